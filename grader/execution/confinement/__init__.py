"""The Linux sandbox for student code. docs/confinement.md describes its guarantees and limits."""
