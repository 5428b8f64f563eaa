"""The setup, the commands and the score parsing of each grader."""
