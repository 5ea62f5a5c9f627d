"""CSV or workbook -> cells as typed, parsed values, their places, and the conventions seen."""
