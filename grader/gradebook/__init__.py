"""Stored attempts and marks, and the grades that the roster and the policy derive from them."""
