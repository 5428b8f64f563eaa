robust_summary = ["MEDIAN"]
shift_invariant = "(d) and (b)"
