"""The steps of an export that all platforms share."""
