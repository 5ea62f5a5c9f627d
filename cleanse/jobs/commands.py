"""Commands to suggest, quoted so that they can be pasted into this system's shell."""

import os
import shlex
import subprocess
from pathlib import Path


def command_line(*words: str | Path) -> str:
    quoted = ["cleanse", *map(_argument, words)]
    return subprocess.list2cmdline(quoted) if os.name == "nt" else shlex.join(quoted)


def _argument(word: str | Path) -> str:
    """A path that starts with a dash would be taken for an option."""
    return f".{os.sep}{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)
