"""The release of an assignment whose source is master notebooks."""
