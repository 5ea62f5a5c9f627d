"""The page of a run: one offline file, findings first."""

from collections import Counter
from datetime import datetime
from typing import BinaryIO

from markupsafe import Markup

from cleanse.reports.charts import bar_chart
from cleanse.reports.evidence import evidence
from cleanse.reports.page import render
from cleanse.reports.run import Run
from cleanse.reports.run_charts import Drawn, map_chart, score_chart
from cleanse.reports.similar import Examples
from cleanse.reports.summary import Summary
from cleanse.reports.wording import MEANINGS, one_line

MOST_LISTED = 500
MOST_BYTES = 2_900_000  # small enough to mail
MOST_BLAMED = 10


def write_page(run: Run, summary: Summary, stream: BinaryIO) -> None:
    examples = Examples.of(run.model)
    listed = MOST_LISTED
    while len(page := _page(summary, examples, listed)) > MOST_BYTES and listed > 50:
        listed //= 2
    stream.write(page)


def _page(summary: Summary, examples: Examples, most: int) -> bytes:
    run = summary.run
    listed = summary.findings(summary.worst(most))
    drawn = Drawn.choose(run, listed)
    names = [one_line(measure.header, 80) for measure in run.heats.measures]
    page = render(
        "run.html",
        summary=summary,
        run=run,
        meanings=MEANINGS,
        listed=listed,
        evidence={"columns": names, "heats": evidence(run, listed, examples)},
        thinned=drawn.is_thinned,
        score_chart=score_chart(drawn),
        map_chart=map_chart(drawn, examples),
        column_chart=_tally("Suspect cells by column", Counter({b.column: b.heats for b in summary.blamed})),
        stage_chart=_tally("Suspect cells by stage", _stages(summary)),
        written=f"{datetime.now():%Y-%m-%d %H:%M}",
    )
    return page.encode(errors="replace")  # a file's name may not be valid Unicode


def _stages(summary: Summary) -> Counter[str]:
    stages: Counter[str] = Counter()
    for blamed in summary.blamed:
        stages[blamed.stage or "no stage"] += blamed.heats
    return stages if any(blamed.stage for blamed in summary.blamed) else Counter()


def _tally(title: str, counts: Counter[str]) -> Markup | None:
    top = counts.most_common(MOST_BLAMED)
    return (
        bar_chart(title, [one_line(name, 80) for name, _ in top], [count for _, count in top])
        if top
        else None
    )
