"""How the grader checks that a search reads only the rows that it reports in `visited`."""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from typing import Any

import numpy as np
from recorded_arrays import ReadLog, patch_array_constructors


class UnreportedReadError(Exception):
    """A search reads a row that is not in its `visited`."""


def check_reads(
    search: Callable[..., Any], arguments: tuple[Any, ...], points: np.ndarray, query: np.ndarray
) -> bool:
    """Raise UnreportedReadError if `search(*arguments)` reads a row of `points` that it does not report.

    `points` and `query` are objects within `arguments`. The result of `search` ends with its answer (a
    distance or a list of rows) and `visited`. Other cases judge that result, so here every search without an
    unreported read gives True, even one that raises an exception.
    """

    def run_search(replacement: Any) -> tuple[np.ndarray, set[int]]:
        """Return the sorted answer and the visited rows, with `replacement` for `points`."""
        *_, answer, visited = search(*deepcopy(arguments, {id(points): replacement}))
        return np.sort(list(answer) if np.iterable(answer) else [answer]).astype(float), set(
            map(int, visited)
        )

    try:
        answer, visited_rows = run_search(points.copy())
    except Exception:
        return True

    # Ties may be broken at random, so the recorded run may report other rows. The last row is exempt, because
    # `tree.point[node]` is -1 at an inner node, and a search may measure that row before it tests for a leaf.
    log, allowed_rows = ReadLog(points), visited_rows | {len(points) - 1}
    with suppress(Exception), patch_array_constructors(search):
        allowed_rows |= run_search(log.create_array())[1]
    if unreported_rows := [row for row in log.tracebacks if row not in allowed_rows]:
        raise UnreportedReadError(
            f"You compute with row {unreported_rows[0]}, which is not in `visited`. Your search reads "
            f"{len(log.tracebacks)} of the {len(points)} rows, and reports {len(visited_rows)}."
        ).with_traceback(log.tracebacks[unreported_rows[0]])

    # A read that bypasses the log still shows if the answer depends on it.
    moved_points = np.where(np.isin(range(len(points)), list(visited_rows))[:, None], points, query)
    try:
        new_answer, new_visited_rows = run_search(moved_points)
    except Exception:
        return True
    is_same_answer = new_answer.shape == answer.shape and np.allclose(new_answer, answer, equal_nan=True)
    if new_visited_rows == visited_rows and not is_same_answer:
        raise UnreportedReadError("Your answer changes when the rows that are not in `visited` change.")
    return True
