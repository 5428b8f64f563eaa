"""The web application for marking written answers against a rubric, and packets for additional markers."""
