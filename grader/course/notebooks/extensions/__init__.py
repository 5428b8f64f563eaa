"""Check files: what a .py file beside a master adds to its problems."""
