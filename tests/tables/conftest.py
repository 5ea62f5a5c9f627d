import openpyxl
import pytest

from cleanse.tables.read import read_tables


@pytest.fixture
def read_csv(tmp_path):
    """Read text or bytes as a file."""

    def read(content, **options):
        path = tmp_path / "heats.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        [table] = read_tables(path, **options)
        return table

    return read


@pytest.fixture
def read_column(read_csv):
    """Read cells as the column beside an id, with the history's convention if one is given."""

    def read(*cells, name="x", known=None):
        text = f"heat\t{name}\n" + "".join(f"H{row}\t{cell}\n" for row, cell in enumerate(cells))
        return read_csv(text, known={name: known} if known else {}).columns[1]

    return read


@pytest.fixture
def write_xlsx(tmp_path):
    """Write sheets of rows. A cell may be (value, number format), and `edit` gets the workbook last."""

    def write(edit=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row, cells in enumerate(rows, 1):
                for column, cell in enumerate(cells, 1):
                    value, code = cell if isinstance(cell, tuple) else (cell, None)
                    written = sheet.cell(row, column, value)
                    written.number_format = code or written.number_format
        if edit:
            edit(book)
        book.save(tmp_path / "heats.xlsx")
        return tmp_path / "heats.xlsx"

    return write
