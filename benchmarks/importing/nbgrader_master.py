"""An nbgrader master on regression with NumPy, and students' answers to it."""

from typing import Any

from benchmarks.importing.submissions import (
    AnswerVariant,
    BenchmarkMaster,
    create_text_cell,
    normalize_source,
)
from benchmarks.peers.notebooks import CellJson, create_code_cell, create_notebook


def _add_metadata(cell: CellJson, grade_id: str, **fields: Any) -> CellJson:
    defaults = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    return cell | {"id": grade_id, "metadata": {"nbgrader": defaults | fields | {"grade_id": grade_id}}}


def _create_answer_cell(grade_id: str, solution: str, signature: str = "") -> CellJson:
    """Return a cell with `solution` in a region, which is the body of the function `signature`, if given."""
    source = f"### BEGIN SOLUTION\n{normalize_source(solution)}\n### END SOLUTION"
    if signature:
        source = f"def {signature}:\n{source}".replace("\n", "\n    ")
    return _add_metadata(create_code_cell(source), grade_id, solution=True)


def _create_test_cell(grade_id: str, points: float, public_source: str, hidden_source: str = "") -> CellJson:
    source = normalize_source(public_source)
    if hidden_source:
        source += f"\n### BEGIN HIDDEN TESTS\n{normalize_source(hidden_source)}\n### END HIDDEN TESTS"
    return _add_metadata(create_code_cell(source), grade_id, grade=True, locked=True, points=points)


_CELLS: list[str | CellJson] = [
    create_text_cell("# Linear regression\n\nEach row of `X` describes a flat, and `y` has the rents."),
    "import numpy as np\nfrom numpy.testing import assert_allclose, assert_array_equal",
    normalize_source("""
        rng = np.random.RandomState(7)
        X = rng.normal([60, 3, 25], [15, 1, 10], size=(200, 3))
        y = X @ [9.0, 40.0, -4.0] + 300 + rng.normal(0, 20, 200)
        X[:5]
    """),
    create_text_cell("## Summaries\n\nAssign the mean of each column of `X` to `result`."),
    _create_answer_cell("means", "result = X.mean(axis=0)"),
    _create_test_cell("means_shape", 0, "assert result.shape == (3,)"),
    _create_test_cell(
        "means_values", 0.5, "assert result[0] > 50", "assert_allclose(result, X.sum(0) / 200)"
    ),
    create_text_cell("Now assign the number of rents above 900 to `result`."),
    _create_answer_cell("count", "result = int((y > 900).sum())"),
    _create_test_cell("count_value", 0.5, "assert 0 < result < 200", "assert result == len(y[y > 900])"),
    create_text_cell("## Standardizing\n\nThe next cell raises, since the shapes do not broadcast."),
    "X - X.mean(axis=1)",
    create_text_cell("Return a new array whose columns have mean 0 and standard deviation 1."),
    _create_answer_cell("standardize", "return (A - A.mean(axis=0)) / A.std(axis=0)", "standardize(A)"),
    _create_test_cell(
        "standardize_values",
        2,
        "assert_allclose(standardize(np.array([[1.0, 10.0], [3.0, 30.0]])), [[-1, -1], [1, 1]])",
        """
        Z = standardize(X.copy())
        assert_allclose(Z.mean(axis=0), 0, atol=1e-9)
        assert_allclose(Z.std(axis=0), 1)
        """,
    ),
    _create_test_cell("standardize_copy", 1, "A = X.copy()\nstandardize(A)\nassert_array_equal(A, X)"),
    create_text_cell("## Distances\n\nReturn the Euclidean distance of each row of `A` to each row of `B`."),
    _create_answer_cell("distances", "return np.sqrt(((A[:, None] - B) ** 2).sum(-1))", "distances(A, B)"),
    _create_test_cell(
        "distances_values",
        2,
        "assert_allclose(distances(np.zeros((1, 2)), np.array([[3.0, 4.0]])), [[5]])",
        """
        D = distances(X[:20], X[20:50])
        assert D.shape == (20, 30)
        for i, j in [(0, 0), (3, 17), (19, 29), (11, 2)]:
            assert abs(D[i, j] - np.linalg.norm(X[i] - X[20 + j])) < 1e-8
        """,
    ),
    create_text_cell("## Ranks\n\nReturn the rank of each value, from 0. Equal values share the lowest."),
    _create_answer_cell("rank", "return np.searchsorted(np.sort(values), values)", "rank(values)"),
    _create_test_cell(
        "rank_credit",
        3,
        "assert len(rank(np.array([5, 7]))) == 2",
        """
        score = 0
        for values, ranks in [([1, 2, 3], [0, 1, 2]), ([30, 10, 20], [2, 0, 1]), ([4, 4, 1], [1, 1, 0])]:
            if np.array_equal(rank(np.array(values)), ranks):
                score += 1
        score
        """,
    ),
    create_text_cell("## Least squares\n\nReturn the intercept and the weights. Reject unequal lengths."),
    _create_answer_cell(
        "fit",
        """
        if len(A) != len(b):
            raise ValueError("A and b differ in length")
        return np.linalg.lstsq(np.c_[np.ones(len(A)), A], b)[0]
        """,
        "fit(A, b)",
    ),
    _create_test_cell(
        "fit_values",
        2,
        "assert np.allclose(fit(np.array([[0.0], [1.0], [2.0]]), np.array([1.0, 3.0, 5.0])), [1, 2])",
        "assert_allclose(fit(X, X @ [1.0, 2.0, 3.0] + 4), [4, 1, 2, 3], rtol=1e-6)",
    ),
    _create_test_cell(
        "fit_error",
        1,
        """
        try:
            fit(X, y[:10])
        except ValueError:
            pass
        else:
            raise AssertionError("fit did not raise ValueError")
        """,
    ),
    create_text_cell("Use `fit` to assign the root mean squared error of the rents to `error`."),
    _create_answer_cell("error", "w = fit(X, y)\nerror = np.sqrt(np.mean((w[0] + X @ w[1:] - y) ** 2))"),
    _create_test_cell("error_value", 1, "assert error > 0", "assert 17 < error < 23"),
    create_text_cell("Why is the error not 0?"),
    _add_metadata(create_text_cell("The rents have noise."), "noise", grade=True, solution=True, points=2),
]

_MEANS_FAILED = {"means_values": 0.0}
_STANDARDIZE_FAILED = {"standardize_values": 0.0, "standardize_copy": 0.0}
_FIT_FAILED = {"fit_values": 0.0, "error_value": 0.0}
_ANSWERS_BY_CELL_ID = {
    "means": [
        AnswerVariant("result = X.mean(axis=0)"),
        AnswerVariant("result = np.array([np.mean(column) for column in X.T])\nprint(result)"),
        AnswerVariant("result = X.mean(axis=1)", _MEANS_FAILED),
        AnswerVariant("result = np.median(X, axis=0)", _MEANS_FAILED),
        AnswerVariant("result = X.mean()", _MEANS_FAILED),
        AnswerVariant(None, _MEANS_FAILED),
    ],
    "count": [
        AnswerVariant("result = int((y > 900).sum())"),
        AnswerVariant("result = (y > 900).mean()", {"count_value": 0}),
        AnswerVariant("result = np.count_nonzero(y > 900)\nresult"),
        AnswerVariant("result = len(y > 900)", {"count_value": 0}),
        AnswerVariant("result = 0\nfor rent in y:\n    if rent > 900:\n        result += 1"),
    ],
    "standardize": [
        AnswerVariant("def standardize(A):\n    return (A - A.mean(axis=0)) / A.std(axis=0)"),
        AnswerVariant("def standardize(A):\n    return (A - A.mean()) / A.std()", {"standardize_values": 0}),
        AnswerVariant(
            "def standardize(A):\n    return (A - A.mean(0)) / A.std(0, ddof=1)", {"standardize_values": 0}
        ),
        AnswerVariant(
            "def standardize(A):\n    B = A - np.mean(A, 0)\n    return B / np.sqrt(np.mean(B**2, 0))"
        ),
        AnswerVariant(
            "def standardize(A):\n    A -= A.mean(0)\n    return A / A.std(0)", {"standardize_copy": 0}
        ),
        AnswerVariant("def standardize(A)\n    return (A - A.mean(0)) / A.std(0)", _STANDARDIZE_FAILED),
    ],
    "distances": [
        AnswerVariant("def distances(A, B):\n    return np.linalg.norm(A[:, None] - B[None], axis=2)"),
        AnswerVariant("""
            def distances(A, B):
                D = np.zeros((len(A), len(B)))
                for i in range(len(A)):
                    for j in range(len(B)):
                        D[i, j] = np.sqrt(np.sum((A[i] - B[j]) ** 2))
                return D
        """),
        AnswerVariant(
            "def distances(A, B):\n    return ((A[:, None] - B) ** 2).sum(-1)", {"distances_values": 0}
        ),
        AnswerVariant(None, {"distances_values": 0}),
        AnswerVariant(
            "def distances(A, B):\n    return np.linalg.norm(B[:, None] - A, axis=2)", {"distances_values": 0}
        ),
    ],
    "rank": [
        AnswerVariant("def rank(values):\n    return np.searchsorted(np.sort(values), values)"),
        AnswerVariant("def rank(values):\n    return np.argsort(np.argsort(values))", {"rank_credit": 2}),
        AnswerVariant("def rank(values):\n    return np.argsort(values)", {"rank_credit": 1}),
        AnswerVariant("def rank(values):\n    return [int((values < value).sum()) for value in values]"),
        AnswerVariant("def rank(values):\n    return np.argsort(np.argsort(values)) + 1", {"rank_credit": 0}),
        AnswerVariant("def rank(values):\n    print(np.argsort(values))", {"rank_credit": 0}),
    ],
    "fit": [
        AnswerVariant("""
            def fit(A, b):
                if A.shape[0] != b.shape[0]:
                    raise ValueError("wrong length")
                return np.linalg.pinv(np.hstack([np.ones((len(A), 1)), A])) @ b
        """),
        AnswerVariant("""
            def fit(A, b):
                design = np.insert(A, 0, 1, axis=1)
                return np.linalg.solve(design.T @ design, design.T @ b)
        """),
        AnswerVariant("def fit(A, b):\n    return np.linalg.lstsq(A, b)[0]", _FIT_FAILED),
        AnswerVariant(
            """
            def fit(A, b):
                assert len(A) == len(b)
                return np.linalg.lstsq(np.c_[np.ones(len(A)), A], b)[0]
            """,
            {"fit_error": 0},
        ),
        AnswerVariant(
            "def fit(A, b):\n    return np.linalg.lstsq(np.c_[A, np.ones(len(A))], b)[0]", _FIT_FAILED
        ),
    ],
    "error": [
        AnswerVariant("w = fit(X, y)\nerror = np.sqrt(np.mean((w[0] + X @ w[1:] - y) ** 2))"),
        AnswerVariant("w = fit(X, y)\nerror = np.mean((w[0] + X @ w[1:] - y) ** 2)", {"error_value": 0}),
        AnswerVariant(
            "residuals = np.c_[np.ones(200), X] @ fit(X, y) - y\nerror = (residuals**2).mean() ** 0.5"
        ),
        AnswerVariant("w = fit(X, y)\nerror = np.sqrt(np.mean((w[0] + X @ w[1:] - y) ** 2))\nprint(error)"),
        AnswerVariant("error = np.sqrt(np.mean((predictions - y) ** 2))", {"error_value": 0}),
    ],
}


def _list_max_scores() -> dict[str, float]:
    metadata = (cell["metadata"].get("nbgrader", {}) for cell in _CELLS if not isinstance(cell, str))
    return {item["grade_id"]: item["points"] for item in metadata if item.get("locked")}


NBGRADER_MASTER = BenchmarkMaster(
    "regression", {"regression.ipynb": create_notebook(*_CELLS)}, _list_max_scores(), _ANSWERS_BY_CELL_ID
)
