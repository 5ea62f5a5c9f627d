"""The words and number formats that all the renderings share."""

import math
import re
from datetime import datetime

from cleanse.detection.verdicts import Verdict

MEANINGS = {
    Verdict.invalid: "an impossible, unreadable or conflicting value",
    Verdict.outlier: "unlike the history",
    Verdict.off_spec: "believable, but breaks the normal rule",
    Verdict.incomplete: "too little recorded to judge yet",
    Verdict.normal: "nothing found",
}

# Control codes, the marks that reverse the text after them, and what UTF-8 or XML can't hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+")


def one_line(text: str, longest: int | None = None) -> str:
    """Users' text as one harmless line, cut to `longest` characters."""
    line = _UNPRINTABLE.sub(" ", text)
    return line if longest is None or len(line) <= longest else line[: longest - 3] + "..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], most: int = 12) -> str:
    shown = ", ".join(one_line(name, 60) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def figure(value: float, digits: int = 4) -> str:
    """A number for a table: `digits` significant ones or all the whole ones; blank if there is none."""
    if not math.isfinite(value):
        return ""
    if value == 0:
        return "0"
    if not 1e-6 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - math.floor(math.log10(abs(value))), 0)
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def moment(time: datetime) -> str:
    """To the minute, or the day alone at midnight."""
    return time.isoformat(" ", "minutes").removesuffix(" 00:00")


def score(value: float) -> str:
    """Two decimals, so that a column of scores lines up."""
    return f"{value:z.2f}" if 0.005 <= abs(value) < 1000 else figure(value, 2)


def percent(share: float) -> str:
    return f"{figure(100 * share, 3)}%"


def change(share: float) -> str:
    """A signed percentage; blank if there is none."""
    if not math.isfinite(share):
        return ""
    return f"{share:+,.1%}" if abs(share) >= 0.0005 else "0.0%"
