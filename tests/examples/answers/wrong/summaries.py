robust_summary = "mean"
shift_invariant = {"b", "c", "d"}
