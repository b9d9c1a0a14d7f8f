"""A finished timeline as a page, a chart or a table."""
