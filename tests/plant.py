"""A small made-up plant, and a way to run commands on it."""

import json

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from cleanse.cli import app


def heats(count, first=1, seed=None, start="2026-01-01", spread=1.0):
    """Three heats a day, with product and air tied to the feed."""
    rng = np.random.default_rng(first if seed is None else seed)

    def normal(mean, deviation):
        return rng.normal(mean, deviation * spread, count)

    number = np.arange(first, first + count)
    feed = normal(200, 15)
    return pd.DataFrame(
        {
            "heat": [f"{each:04}" for each in number],
            "time": pd.Timestamp(start) + pd.to_timedelta((number - 1) * 8, "h"),
            "feed (t)": feed.round(1),
            "product (t)": (0.6 * feed + normal(0, 1)).round(1),
            "air": (900 * feed + normal(0, 2000)).round(),
            "flux": normal(15, 1).round(2),
            "heat_c": normal(1220, 10).round(1),
            "assay": normal(4, 0.3).round(2),
        }
    )


def typical(count, first=301):
    """Heats near the middle, which chance won't flag."""
    return heats(count, first, spread=0.4)


def with_cell(frame, heat, column, value):
    changed = frame.copy()
    changed[column] = changed[column].where(changed["heat"] != heat, value)
    return changed


def save(frame, path):
    frame.to_csv(path, index=False)
    return path


def read(path):
    return pd.read_csv(path, dtype={"heat": str}).set_index("heat")


def run(*words, code=0, env=None):
    result = CliRunner().invoke(app, [str(word) for word in words], env=env, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def document(*words, code=0):
    return json.loads(run(*words, "--json", code=code).stdout)
