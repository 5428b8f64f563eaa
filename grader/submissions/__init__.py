"""Converts a submission's files to a load plan and to written answers. No student code runs here."""
