"""Each command as a Python function. `grader.cli` only parses the options and prints the results."""
