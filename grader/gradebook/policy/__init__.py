"""The staff files: deadlines, late penalties and exceptions for individual students."""
