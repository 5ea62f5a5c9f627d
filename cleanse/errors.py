"""The one error that users are meant to see."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class CleanseError(Exception):
    """The job can't be done. The message gives the cause, the place and the next step."""


@contextmanager
def explained(path: Path | None = None) -> Iterator[None]:
    """Turn whatever goes wrong into a `CleanseError`. `path` is the file being worked on."""
    try:
        yield
    except OSError as error:
        place = error.filename or path or "a file"
        raise CleanseError(
            f"Can't use {place}: {error.strerror or error}. Check it, and run again."
        ) from error
    except MemoryError:
        raise CleanseError(f"There is too little memory for {path or 'this job'}. Split the input.") from None
    except CleanseError:
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise CleanseError(
            f"A fault in cleanse stopped {path or 'this job'} ({cause}, at {Path(frame.filename).name}:"
            f"{frame.lineno}). Please report it, with the input if you can."
        ) from error
