robust_summary = "median"
shift_invariant = ["b", "d"]
