"""Importing nbgrader and Otter assignments: finding their masters and files, and writing them."""
