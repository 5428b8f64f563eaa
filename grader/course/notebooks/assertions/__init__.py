"""Splits the assertions of a master's tests into operands for the child and predicates for the grader."""
