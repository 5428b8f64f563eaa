"""Renders grades as HTML pages, CSV and Excel tables, and plain text."""
