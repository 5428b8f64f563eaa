"""Answers to `kd_search`, `bbf_search` and `ball_search` that differ in how they read the points."""

# Each search calls `make_measure(points, query)` once, and the function that it returns for each visited row.
SEARCHES = """
import copy, heapq, math
import numpy as np
from numpy import asarray
from scipy.spatial import distance as scipy_distance
from scipy.spatial.distance import cdist

def make_measure(points, query):
    {setup}
    return lambda i: {distance}

def order_children(tree, node, query):
    gap = query[tree.axis[node]] - tree.split[node]
    return *(tree.left[node], tree.right[node])[:: 1 if gap < 0 else -1], abs(gap)

def kd_descend(tree, query):
    node = 0
    while tree.point[node] < 0:
        node = order_children(tree, node, query)[0]
    return tree.point[node]

def search_tree(tree, query, max_leaves, push, pop):
    points, point, *_ = tree
    measure, queue, visited, best = make_measure(points, query), [(0, 0)], [], (math.inf, -1)
    while queue and len(visited) < max_leaves:
        gap, node = pop(queue)
        if gap < best[0]:
            while point[node] < 0:
                node, far_child, gap = order_children(tree, node, query)
                push(queue, (gap, far_child))
            visited.append(point[node])
            best = min(best, (measure(point[node]), point[node]))
    return best[1], best[0], visited

def kd_search(tree, query):
    return search_tree(tree, query, math.inf, list.append, list.pop)

def bbf_search(tree, query, max_leaves):
    return search_tree(tree, query, max_leaves, heapq.heappush, heapq.heappop)

def ball_search(merges, centres, radii, query, eps):
    n, measure, found, visited = len(merges) + 1, make_measure(centres, query), [], [len(centres) - 1]
    for node in visited:
        if measure(node) <= radii[node] + eps:
            found += [node] if node < n else []
            visited += [] if node < n else list(merges[node - n])
    return found, visited
"""

_NORM = "np.linalg.norm(points[i] - query)"
_COORDINATE_SUM = "math.sqrt(sum(({} - query[k]) ** 2 for k in range(len(query))))"
_ROW_DISTANCE = "math.dist(points[i], query)"

# By name: the `setup` and the `distance` of `SEARCHES`.
HONEST_READS = {
    "row": ("pass", _NORM),
    "pair of indices": ("pass", _COORDINATE_SUM.format("points[i, k]")),
    "chained indices": ("pass", _COORDINATE_SUM.format("points[i][k]")),
    "item": ("pass", _COORDINATE_SUM.format("points.item(i, k)")),
    "index list": ("pass", "cdist(points[[i]], [query])[0, 0]"),
    "slice": ("pass", "cdist(query[None], points[i : i + 1]).item()"),
    "mask": ("pass", "np.linalg.norm(points[np.arange(len(points)) == i] - query)"),
    "take": ("pass", "scipy_distance.euclidean(points.take(i, axis=0), query)"),
    "np.take": ("pass", "math.hypot(*(query - np.take(points, i, 0)))"),
    "in place": ("def subtract(p): p -= query; return p", "np.sqrt(np.square(subtract(points[i])).sum())"),
    "metadata": (
        "assert isinstance(points, np.ndarray) and points.dtype == float and points.ndim == 2; "
        "len(points), points.shape, points.size, np.shape(points), np.zeros_like(points), len(points[0])",
        _NORM,
    ),
    "print": ("print(points, f'{points} {points[0][0]:.2f}', [points], np.array2string(points))", _NORM),
    "asarray": ("points = np.asarray(points, dtype=float)", _NORM),
    "imported asarray": ("points = asarray(points)", _NORM),
    "array": ("points = np.array(points, float, ndmin=2)", _NORM),
    "array of lists": ("points = np.array(points.tolist())", _NORM),
    "stacked rows": ("points = np.vstack(list(points))", _NORM),
    "other conversions": ("points = np.atleast_2d(np.ascontiguousarray(np.asanyarray(points)))", _NORM),
    "float64": ("points = np.float64(points)", _NORM),
    "copies": ("points = copy.deepcopy(copy.copy(np.copy(points.copy().astype(np.longdouble))))", _NORM),
    "view": ("points = points.view(np.ndarray).reshape(len(points), -1)", _NORM),
    "transpose": ("columns = points.T", "math.dist(columns[:, i], query)"),
    "tolist": ("points = points.tolist()", _ROW_DISTANCE),
    "tuples": ("points = [tuple(p) for p in points]", _ROW_DISTANCE),
    "dict of rows": ("points = dict(enumerate(points))", _ROW_DISTANCE),
    "bounding box": ("points.min(axis=0), np.max(points, 0), points[:, 0].max()", _NORM),
}
SCANS = {
    name: (f"distances = {expression}", "distances[i]")
    for name, expression in {
        "broadcasting": "np.linalg.norm(points - query, axis=1)",
        "reflected operator": "np.sqrt(((query - points) ** 2).sum(axis=1))",
        "ufunc": "np.hypot.reduce(np.abs(np.subtract(points, query)), axis=1)",
        "rows": f"[{_NORM} for i in range(len(points))]",
        "pair of indices": f"[{_COORDINATE_SUM.format('points[i, k]')} for i in range(len(points))]",
        "chained indices": f"[{_COORDINATE_SUM.format('points[i][k]')} for i in range(len(points))]",
        "iteration": "[math.dist(p, query) for p in points]",
        "index array": "np.linalg.norm(points[np.arange(len(points))] - query, axis=1)",
        "columns": "np.sqrt(sum((points[:, k] - x) ** 2 for k, x in enumerate(query)))",
        "take": "np.linalg.norm(points.take(range(len(points)), axis=0) - query, axis=1)",
        "cdist": "cdist(points, [query])[:, 0]",
        "asarray": "np.linalg.norm(np.asarray(points, dtype=float) - query, axis=1)",
        "imported asarray": "cdist([query], asarray(points))[0]",
        "array": "np.linalg.norm(np.array(points) - query, axis=1)",
        "asanyarray": "np.linalg.norm(np.asanyarray(points) - query, axis=1)",
        "tolist": "[math.dist(p, query) for p in np.asarray(points).tolist()]",
        "copy": "np.linalg.norm(points.copy() - query, axis=1)",
        "astype": "np.linalg.norm(points.astype(float) - query, axis=1)",
        "view": "np.linalg.norm(points.view(np.ndarray) - query, axis=1)",
        "transpose": "np.linalg.norm(points.T - query[:, None], axis=0)",
        "flat": "np.linalg.norm(np.fromiter(points.flat, float).reshape(points.shape) - query, axis=1)",
        "method of another array": "np.linalg.norm(np.eye(len(points)).dot(points) - query, axis=1)",
        "stack": "np.linalg.norm(np.vstack([points, query])[:-1] - query, axis=1)",
        "apply_along_axis": "np.apply_along_axis(math.dist, 1, points, query)",
        "bytes": "np.linalg.norm(np.frombuffer(points.tobytes()).reshape(points.shape) - query, axis=1)",
        "einsum": "np.sqrt(np.einsum('ij,ij->i', points - query, points - query))",
    }.items()
}


def make_answer(setup="pass", distance=_NORM):
    """Return a module whose searches run the statement `setup`, and evaluate `distance` for each row `i`."""
    return SEARCHES.format(setup=setup, distance=distance)
