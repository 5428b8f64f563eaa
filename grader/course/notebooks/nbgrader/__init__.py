"""Reads master notebooks that were written for nbgrader."""
