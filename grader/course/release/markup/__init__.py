"""The instructor's Markdown, LaTeX and HTML: reading it, normalizing it, and validating it."""
