"""Sandboxed grading on dask.distributed workers, which share no filesystem with the client."""
