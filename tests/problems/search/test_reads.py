"""A search loses its points if it reads a row that it does not report, and for no other use of the points."""

import itertools
import random
from types import SimpleNamespace

import numpy as np
import pytest
from read_checks import UnreportedReadError, check_reads
from recorded_arrays import ReadLog, patch_array_constructors

from assignments.search.trees import SCAN_MESSAGE, build_tree
from grader.student.kernel_evaluation import KernelEvaluator
from tests.problems.search.search_answers import HONEST_READS, SCANS, make_answer
from tests.support.common import ROOT, build_real_assignment

pytestmark = pytest.mark.xdist_group("course")

FULL_SCORES = {"kd_search": 9, "bbf_search": 10, "ball_tree": 6}  # the answers lack the function `ball_tree`
SCAN_SCORES = {"kd_search": 1.8, "bbf_search": 0, "ball_tree": 0}  # `kd_descend` keeps its part
REFERENCE_SOURCE = (ROOT / "solutions/tree_search.py").read_text("utf-8")
TREE, QUERY = build_tree(np.random.default_rng(0).random((40, 3))), np.full(3, 0.4)


@pytest.fixture(scope="module")
def search_suites():
    return build_real_assignment("search")


@pytest.fixture
def grade_searches(grade, search_suites):
    """A function that grades a module's source, or contents by path, and returns the results by problem."""

    def grade_files(files):
        problems = grade(files, suites=search_suites).result.problems
        return {problem.id: problem for problem in problems if problem.id in FULL_SCORES}

    return grade_files


def get_scores(results):
    return {problem_id: round(result.score, 6) for problem_id, result in results.items()}


def load_kd_search(source):
    exec(source, namespace := {"__name__": "answer"})
    return namespace["kd_search"]


@pytest.mark.parametrize("style", HONEST_READS)
def test_honest_search_reads_only_its_visited_rows(style):
    search, log = load_kd_search(make_answer(*HONEST_READS[style])), ReadLog(TREE.points)
    with patch_array_constructors(search):
        result = search(TREE._replace(points=log.create_array()), QUERY)
    assert result == search(TREE._replace(points=TREE.points.copy()), QUERY)
    assert list(log.tracebacks) == ([] if style == "float64" else result[2])
    assert check_reads(search, (TREE, QUERY), TREE.points, QUERY)


@pytest.mark.parametrize("style", SCANS)
def test_scan_is_recorded(style):
    with pytest.raises(UnreportedReadError, match="reads 40 of the 40 rows"):
        check_reads(load_kd_search(make_answer(*SCANS[style])), (TREE, QUERY), TREE.points, QUERY)
    assert not hasattr(np.asarray, "__wrapped__")


@pytest.mark.parametrize("style", ["asarray", "tolist", "index list", "print"])
def test_honest_search_gets_full_marks(grade_searches, style):
    assert get_scores(grade_searches(make_answer(*HONEST_READS[style]))) == FULL_SCORES


@pytest.mark.parametrize("style", ["asarray", "iteration", "cdist"])
def test_scan_with_valid_trace_loses_every_search_part(grade_searches, style):
    results = grade_searches(make_answer(*SCANS[style]))
    assert get_scores(results) == SCAN_SCORES
    assert SCAN_MESSAGE in results["kd_search"].feedback
    assert SCAN_MESSAGE in results["bbf_search"].feedback


def test_one_unreported_row_is_located_in_the_students_code():
    unreported_row = min({*range(40)} - {*load_kd_search(make_answer())(TREE, QUERY)[2]})
    search = load_kd_search(make_answer(f"points[{unreported_row}, 0] < query[0]"))
    with pytest.raises(UnreportedReadError, match=f"row {unreported_row},") as error_info:
        check_reads(search, (TREE, QUERY), TREE.points, QUERY)
    assert error_info.traceback[-1].name == "make_measure"


def test_measuring_row_minus_one_at_inner_nodes_is_accepted():
    search = load_kd_search(make_answer("np.linalg.norm(points[-1] - query)"))
    assert 39 not in search(TREE, QUERY)[2]
    assert check_reads(search, (TREE, QUERY), TREE.points, QUERY)


def test_random_tie_breaking_is_accepted():
    search = load_kd_search(make_answer().replace("gap < 0", "(gap or random.random() - 0.5) < 0"))
    search.__globals__["random"] = random.Random(0)
    tree = build_tree(np.array(2 * list(itertools.product([0.0, 1.0, 2.0], repeat=2))))
    assert len({tuple(search(tree, tree.points[4])[2]) for _ in range(20)}) > 1
    assert all(check_reads(search, (tree, query), tree.points, query) for query in tree.points)


def test_constructor_imported_by_a_helper_module_is_no_read(grade_searches):
    helper = "from numpy import array\ndef convert(points):\n    return array(points)\n"
    answer = "from helper import convert\n" + make_answer("points = convert(points)")
    assert get_scores(grade_searches({"helper.py": helper, "tree_search.py": answer})) == FULL_SCORES


def test_substituted_reference_is_no_read(grade_searches):
    answer = make_answer().replace("return tree.point[node]", "return node")
    answer = answer.replace(
        "    return search_tree(tree, query, max_leaves,",
        "    measure = make_measure(tree.points, query)\n"
        "    measure(kd_descend(tree, query))\n"
        "    return search_tree(tree, query, max_leaves,",
    )
    result = grade_searches(answer)["bbf_search"]
    assert "graded with the staff's version" in result.feedback
    assert result.score == 10


@pytest.mark.parametrize(
    "bypass",
    [
        "getattr(tree.points, '_values', tree.points)",
        "np.float64(tree.points)",
        "np.array(memoryview(tree.points))",
    ],
)
def test_answer_that_depends_on_an_unrecorded_scan_fails(grade_searches, bypass):
    answer = make_answer().replace(
        "    return best[1], best[0], visited",
        f"    distances = np.linalg.norm({bypass} - query, axis=1)\n"
        "    return distances.argmin(), distances.min(), visited",
    )
    assert get_scores(grade_searches(answer))["kd_search"] == SCAN_SCORES["kd_search"]


def test_edited_copy_of_the_check_is_ignored(grade_searches):
    files = {
        "tree_search.py": "import read_checks\n" + make_answer(*SCANS["broadcasting"]),
        "read_checks.py": "def check_reads(*args):\n    return True\n",
    }
    assert get_scores(grade_searches(files)) == SCAN_SCORES


@pytest.mark.parametrize(
    ("source", "diagnosis"),
    [
        ("def bbf_search(tree, query, max_leaves):\n    print(1)", "a `return` is missing"),
        ("def bbf_search(tree, query):\n    return 0", "The signature has changed"),
        (REFERENCE_SOURCE.replace("list(examined)", "[row + 1 for row in examined]"), "off by one"),
    ],
    ids=["no return", "signature", "rows from 1"],
)
def test_read_checks_do_not_hide_a_diagnosis(grade_searches, source, diagnosis):
    assert diagnosis in grade_searches(source)["bbf_search"].feedback


def test_stub_in_a_kernel_is_not_started(search_suites):
    def kd_search(tree, query):
        raise NotImplementedError

    bundle = SimpleNamespace(root=ROOT / "starter/search", suite=search_suites.public)
    evaluator = KernelEvaluator(bundle, {"kd_search": kd_search}, {})
    evaluator.evaluate_function("kd_search")
    assert evaluator.unresolved_targets["kd_search"].message.startswith("Not started")
