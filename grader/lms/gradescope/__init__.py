"""Gradescope: `adapter` reads its export, and `autograder` runs on it."""
