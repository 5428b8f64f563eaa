"""Progress reporting for long-running operations."""

from collections.abc import Callable, Iterable, Iterator

ProgressCallback = Callable[[str, int, int], None]  # (activity, completed count, total count)


def track_progress[Item](
    items: Iterable[Item], total: int, activity: str, progress: ProgressCallback | None
) -> Iterator[Item]:
    """Yield `items`, and report each to the `progress` callback as one of `total` steps of `activity`."""
    if progress:
        progress(activity, 0, total)
    for completed_count, item in enumerate(items, 1):
        if progress:
            progress(activity, completed_count, total)
        yield item
