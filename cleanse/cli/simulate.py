"""`cleanse simulate`."""

from pathlib import Path
from typing import Annotated

import typer

MOST_HEATS = 5_000_000


def simulate(
    file: Annotated[Path, typer.Argument(help="The .csv or .xlsx file to write.")],
    heats: Annotated[int, typer.Option(min=1, max=MOST_HEATS, help="How many heats.")] = 600,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same heats.")] = 0,
    fault_rate: Annotated[float, typer.Option(min=0, max=1, help="The share with a fault.")] = 0.03,
    batch: Annotated[Path | None, typer.Option(help="Also write the heats that follow, here.")] = None,
    batch_heats: Annotated[int, typer.Option(min=1, max=MOST_HEATS, help="How many follow.")] = 50,
    batch_fault_rate: Annotated[float, typer.Option(min=0, max=1, help="Their share with a fault.")] = 0.12,
) -> None:
    """Write synthetic converter heats with known faults, listed in STEM.truth.csv.

    Example: cleanse simulate plant.xlsx --batch new_batch.csv
    """
    from cleanse.studies.saving import Part, write_synthetic

    parts = [Part(file, heats, fault_rate)]
    if batch:
        parts.append(Part(batch, batch_heats, batch_fault_rate))
    for part, faults in zip(parts, write_synthetic(parts, seed), strict=True):
        typer.echo(
            f"{part.path}: {part.heats:,} synthetic heats, {faults:,} with a fault ({part.truth_path})"
        )
