"""Running whole commands, as users do."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

CLEANSE = [sys.executable, "-m", "cleanse"]


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    mebibytes: int


def cost(command: list[str], folder: Path, **environment: str) -> Cost:
    """The wall time and peak memory of one run. Linux only."""
    # A child starts with its parent's peak, so a fresh, small parent does the measuring.
    words = [sys.executable, __file__, *command]
    done = subprocess.run(words, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    seconds, kibibytes = done.stdout.split()
    return Cost(float(seconds), int(kibibytes) >> 10)


if __name__ == "__main__":
    start = time.perf_counter()
    child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    print(time.perf_counter() - start, usage.ru_maxrss)
    sys.exit(os.waitstatus_to_exitcode(status))
