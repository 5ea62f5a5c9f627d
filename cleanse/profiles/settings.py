"""The settings of learning, which a profile's `[settings]` table holds."""

from dataclasses import dataclass
from typing import Literal

Method = Literal["auto", "lob-svdd", "svdd"]


@dataclass(frozen=True)
class Settings:
    """`None` leaves a choice to the method."""

    method: Method = "auto"
    false_alarm_rate: float = 0.01
    kernel: Literal["rbf", "poly", "sigmoid", "linear"] = "rbf"
    width: float | None = None  # the Gaussian's σ, as a multiple of the method's own choice
    nu: float | None = None  # C = 1 / (ν n)
    n_neighbors: int | None = None
    window: int = 10_000  # the latest heats that `update` remembers
