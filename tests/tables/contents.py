def contents(table):
    """A table as {name: clean cells}."""
    return {column.name: column.clean_text().to_pylist() for column in table.columns}


def names(table):
    return [column.name for column in table.columns]
