"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class CleanseError(Exception):
    """The job can't be done. The message gives the cause, the place and the next step."""


@contextmanager
def explained(path: Path | None = None) -> Iterator[None]:
    """Turn what the system can raise anywhere into a `CleanseError`. `path` is the file being worked on."""
    try:
        yield
    except OSError as error:
        place = error.filename or path or "a file"
        raise CleanseError(
            f"Can't use {place}: {error.strerror or error}. Check it, and run again."
        ) from error
    except MemoryError:
        raise CleanseError(f"There is too little memory for {path or 'this job'}. Split the input.") from None
