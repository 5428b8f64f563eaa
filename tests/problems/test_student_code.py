"""Grade submissions to the real course that contain self-checks, added helpers or a faulty dependency."""

from contextlib import closing

import pytest

from grader.execution.launchers import open_launcher
from grader.grading.records import grade_load_plan
from grader.models.sandbox import SandboxConfig
from grader.submissions.planner import plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files
from tests.support.common import build_real_assignment

ASSIGNMENT_NAMES = ["neighbors", "pca_cca", "search", "embeddings"]  # their references call each other
LOOP_MULTIPLY_SOURCE = """
import collections, operator
import numpy as np
def multiply(A, B):
    C = np.zeros((len(A), len(B[0])))
    for i, j, k in np.ndindex(*C.shape, len(B)):
        C[i, j] += A[i][k] * B[k][j]
    return C
"""


@pytest.fixture(scope="module")
def grade_function():
    """Return the status of each part in which `function_name` has cases."""
    with closing(open_launcher(SandboxConfig(["numpy", "scipy", "matplotlib"], "required"))) as launcher:

        def get_statuses(assignment, function_name, files):
            suites = build_real_assignment(assignment)
            problem, contents = (
                suites.hidden.get_problem(function_name),
                {path: text.encode() for path, text in files.items()},
            )
            plan = plan_submission(
                parse_submission_files(make_file_tree(contents), suites.hidden.provided_files), suites.hidden
            )
            (result,) = grade_load_plan(suites, [problem], launcher, plan, "s01").result.problems
            other_function_parts = {
                case.part for task in problem.targets if task.function != function_name for case in task.cases
            }
            return {part.status for part in result.parts if part.title not in other_function_parts}

        yield get_statuses


@pytest.mark.parametrize("assignment", ASSIGNMENT_NAMES)
def test_caller_passes_when_graded_callee_is_wrong(grade_function, assignment):
    references = build_real_assignment(assignment).references
    statuses = {}
    for function_name, reference in references.items():
        for callee_name in reference.called_targets:
            submission_source = f"{reference.source}\ndef {callee_name}(*arguments):\n    return None\n"
            statuses[function_name, callee_name] = grade_function(
                assignment, function_name, {"work.py": submission_source}
            )
    assert statuses
    assert statuses == {pair: {"passed"} for pair in statuses}


def test_off_by_one_k_fails_only_knn_classify(grade_function):
    source = build_real_assignment("neighbors").references["reduction_curves"].source
    submission_source = source.replace("def knn_classify(", "def classify(") + (
        "\ndef knn_classify(*arguments):\n    return classify(*arguments[:-1], arguments[-1] + 1)\n"
    )
    assert "failed" in grade_function("neighbors", "knn_classify", {"work.py": submission_source})
    assert grade_function("neighbors", "reduction_curves", {"work.py": submission_source}) == {"passed"}


def test_helper_added_to_provided_module_is_importable(grade_function):
    suites = build_real_assignment("neighbors")
    helper_source = suites.references["ChiSquareDist"].source.replace("def ChiSquareDist(", "def helper(")
    files = {
        "patch_scores.py": f"{suites.hidden.provided_files['patch_scores.py'].decode()}\n{helper_source}",
        "work.py": "import patch_scores\ndef ChiSquareDist(x, y):\n    return patch_scores.helper(x, y)\n",
    }
    assert grade_function("neighbors", "ChiSquareDist", files) == {"passed"}


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("assert np.allclose(C, A @ B)", "passed"),
        ("print(np.abs(C - A.dot(B)).max())", "passed"),
        ("np.testing.assert_allclose(C, np.matmul(A, B), atol=1e-9)", "passed"),
        ("C = Matrix(A).dot(B) if len(A) % 2 else Matrix(A) @ B", "passed"),
        ("C = collections.namedtuple('Result', 'dot')(C).dot", "passed"),
        ("C = A @ B", "failed"),
        ("C = np.array(list(map(B.T.dot, A)))", "failed"),
        ("C = operator.matmul(A, B)", "failed"),
        ("C = A.__matmul__(B)", "failed"),
        ("C = A.tolist() @ B", "failed"),
        ("C[:] = A.dot(B)", "failed"),
        ("np.dot(A * 1.0, B * 1.0, out=C)", "failed"),
        ("C = np.eye(len(A)); C @= np.eye(len(A)); C = multiply(multiply(C, A), B)", "failed"),
    ],
)
def test_forbidden_matmul_fails_only_if_result_depends_on_it(grade_function, line, status):
    submission_source = f"""{LOOP_MULTIPLY_SOURCE}
class Matrix:
    def __init__(self, rows):
        self.rows = rows
    def dot(self, other):
        return multiply(self.rows, other)
    __matmul__ = dot
def loop_product(A, B):
    C = multiply(A, B)
    {line}
    return C, [(A[i, k], B[k, j]) for i, j, k in np.ndindex(*C.shape, len(B))]
"""
    assert grade_function("embeddings", "loop_product", {"work.py": submission_source}) == {status}
