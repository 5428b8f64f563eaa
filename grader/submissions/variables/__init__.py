"""Variables as answers: where each is read, what it is computed from, and the program that computes it."""
