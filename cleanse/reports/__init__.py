"""One summary, rendered as terminal text, CSV, workbook, HTML and JSON."""
