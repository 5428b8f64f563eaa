"""Choice questions on summary statistics."""

# One of "mean", "median" and "range".
robust_summary = "median"

# A list of letters from "a" to "d".
shift_invariant = ["b", "d"]
