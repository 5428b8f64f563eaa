"""The students' commands for an assignment whose source is master notebooks."""
