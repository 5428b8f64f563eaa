"""Grading the notebooks of an imported assignment, in the order of their cells."""
