"""The predicates of a notebook's checks, which the grader's process evaluates."""
