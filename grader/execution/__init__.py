"""Execution of student code: it maps a compiled program and arguments to return values."""
