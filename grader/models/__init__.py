"""Records that more than one layer uses."""
