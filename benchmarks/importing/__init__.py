"""Imported notebooks, graded by cv-grader and by the tool that they were written for."""
