"""Turns a finished timeline into a page, a chart or a table."""
