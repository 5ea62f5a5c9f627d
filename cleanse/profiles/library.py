"""Profiles on disk: the user's own, and those that cleanse ships."""

import tomllib
from importlib.resources import files
from importlib.resources.abc import Traversable
from importlib.util import find_spec
from pathlib import Path

from cleanse.errors import CleanseError
from cleanse.profiles.profile import Profile
from cleanse.profiles.validation import make_profile

LARGEST = 2**21  # bytes
MOST_DOTS = 64  # in a line: tomllib's work grows with the square of a dotted key's length


def shipped() -> dict[str, Traversable]:
    """The shipped profiles' files, by name."""
    # Python run in a checkout imports the source from there, where plants/ stands beside the package.
    folder = files("cleanse.plants") if find_spec("cleanse.plants") else Path(__file__).parents[2] / "plants"
    found = sorted(folder.iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): file for file in found if file.name.endswith(".toml")}


def load_profile(name_or_path: str | Path) -> Profile:
    """A shipped profile by its name, or the one in a TOML file."""
    file = shipped().get(str(name_or_path)) or Path(name_or_path)
    origin = f"Profile {name_or_path}"
    text = _text(file, origin)
    try:
        content = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise CleanseError(f"{origin} is not valid TOML: {error}. Correct it and run again.") from None
    return make_profile({"name": Path(file.name).stem} | content, origin)


def _text(file: Traversable | Path, origin: str) -> str:
    try:
        with file.open("rb") as stream:
            raw = stream.read(LARGEST + 1)
        if len(raw) > LARGEST:
            raise CleanseError(
                f"{origin} is over the limit of {LARGEST >> 20} MiB. Check that it is a profile."
            )
        text = raw.decode("utf-8-sig")
    except OSError as error:
        raise CleanseError(
            f"{origin} can't be read: {error.strerror}. "
            f"Give --plant a TOML file, or one of {', '.join(shipped())}."
        ) from None
    except UnicodeDecodeError:
        raise CleanseError(f"{origin} is not UTF-8 text. Save it as UTF-8 and run again.") from None
    for number, line in enumerate(text.split("\n"), 1):
        if line.count(".") > MOST_DOTS:
            raise CleanseError(f"{origin}, line {number}, has over {MOST_DOTS} dots. Break it into lines.")
    return text
