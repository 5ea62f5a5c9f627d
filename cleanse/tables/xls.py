"""The survey of an XLS workbook, by xlrd, which reads number formats."""

import io
from pathlib import Path

import xlrd

from cleanse.tables.survey import Survey, is_percent


def survey_xls(path: Path) -> dict[str, Survey]:
    """Survey every sheet."""
    book = xlrd.open_workbook(
        file_contents=path.read_bytes(),
        formatting_info=True,
        ragged_rows=True,
        logfile=io.StringIO(),  # it would print its warnings on standard output
        ignore_workbook_corruption=True,
    )
    codes = {key: entry.format_str or "" for key, entry in book.format_map.items()}
    percents = {style.xf_index for style in book.xf_list if is_percent(codes.get(style.format_key, ""))}
    return {sheet.name: _survey(sheet, percents) for sheet in book.sheets()}


def _survey(sheet: xlrd.sheet.Sheet, percents: set[int]) -> Survey:
    survey = Survey()
    for row in range(sheet.nrows):
        kinds = sheet.row_types(row)
        columns = [
            at for at, kind in enumerate(kinds) if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK)
        ]
        if columns:
            survey.reach(row, columns[-1])
            survey.filled += len(columns)
            survey.percents += [(row, at) for at in columns if sheet.cell_xf_index(row, at) in percents]
    return survey
