"""Values as a spreadsheet: a row for each variant, and a column for each value."""
