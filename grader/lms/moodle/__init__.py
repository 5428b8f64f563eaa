"""Moodle: its `adapter`, and the parsers of its grading worksheet."""
