"""The audit of a course's checks: mutation tests, seed sweeps, unstable parts and trivial solutions."""
