"""Running a notebook cell by cell in a child process."""
