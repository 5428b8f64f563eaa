"""The students of a class, and the matching of submissions to them."""
