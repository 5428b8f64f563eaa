"""Aligning a submitted notebook with its release, to decide which cells and tests run in which order."""
