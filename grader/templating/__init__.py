"""HTML pages from Jinja templates."""
