"""The instructor's course: loading, building, auditing and releasing its assignments."""
