"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cleanse.errors import CleanseError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream that takes the place of `path` once the block has ended and its bytes are on disk."""
    # Not mkstemp: its mode 0600 would hide the file from a scheduler's account.
    draft = path.with_name(f".{os.urandom(6).hex()}.cleanse-draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
        _sync(path.parent)
    except OSError as error:
        raise CleanseError(
            f"Can't write {path}: {error.strerror or error}. Close it if it is open in another program, "
            "check that the folder is writable and the disk has room, and run again."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _sync(folder: Path) -> None:
    """A new name outlasts a power cut only once its folder is on disk. Windows can't open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
