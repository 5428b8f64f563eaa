"""Reads the master notebooks of Otter Assign, in its current format and its legacy format."""
