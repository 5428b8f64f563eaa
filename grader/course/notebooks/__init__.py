"""Assignments whose source is an nbgrader or Otter master notebook."""
