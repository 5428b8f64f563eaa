"""A forbidden name or a disallowed package costs points exactly where it affects a result."""

import pytest

from tests.support.common import DOUBLE_SOURCE, MAX_SCORE, TOTAL_SOURCE, get_feedback, list_statuses


def make_source_with_extremes(body, preamble=""):
    indented_body = body.replace("\n", "\n    ")
    return (
        f"import numpy as np\n{preamble}\n{DOUBLE_SOURCE}{TOTAL_SOURCE}def "
        f"extremes(x):\n    {indented_body}\n"
    )


FORBIDDEN_DATA_FLOWS = {
    "through a variable": ("y = np.sort(x)\nreturn y[0], y[-1]", ""),
    "through an item": ("y = np.zeros(len(x))\ny[:] = np.sort(x)\nreturn y[0], y[-1]", ""),
    "through a list": ("y = []\ny.extend(np.sort(x))\nreturn y[0], y[-1]", ""),
    "through a loop": ("for last in np.sort(x):\n    pass\nreturn min(x), last", ""),
    "through a correction": ("low = 0\nif low != np.sort(x)[0]:\n    low = min(x)\nreturn low, max(x)", ""),
    "through a loop's exit": (
        "for low in x:\n    if np.sort(x)[0] == low:\n        break\nreturn low, max(x)",
        "",
    ),
    "through an attribute": (
        "return Box(x).y[[0, -1]]",
        "class Box:\n    def __init__(self, x):\n        self.y = np.sort(x)",
    ),
    "through a default": ("return order(x)[[0, -1]]", "def order(x, method=np.sort):\n    return method(x)"),
    "through a library call": ("return np.where(x == x, np.sort(x), 0)[[0, -1]]", ""),
    "through a parameter": ("return order(x)[[0, -1]]", "def order(x, xp=np):\n    return xp.sort(x)"),
    "through a class attribute": ("return Ops.library.sort(x)[[0, -1]]", "class Ops:\n    library = np"),
    "through a callback": ("return next(map(np.sort, [x]))[[0, -1]]", ""),
    "with a fallback": (
        "try:\n    return np.sort(x)[[0, -1]]\nexcept BaseException:\n    return min(x), max(x)",
        "",
    ),
    "in some cases": ("return np.sort(x)[[0, -1]] if x[0] > 0 else (min(x), max(x))", ""),
    "with a setup statement": ("return np.float(np.sort(x)[0]), max(x)", "np.float = float"),
}


@pytest.mark.parametrize(("body", "preamble"), FORBIDDEN_DATA_FLOWS.values(), ids=FORBIDDEN_DATA_FLOWS)
def test_a_forbidden_name_that_affects_the_result_scores_zero(grade, body, preamble):
    record = grade(make_source_with_extremes(body, preamble))
    assert [problem.score for problem in record.result.problems] == [2, 3, 0]
    assert get_feedback(record, 2).startswith("This problem forbids `numpy.sort`")


@pytest.mark.parametrize(
    "preamble",
    [
        "np.order = np.sort",
        "if __name__ == '__main__':\n    setattr(np, 'order', np.sort)",
        "vars(np).update(order=np.sort)",
    ],
)
def test_running_whole_files_does_not_bypass_restrictions(grade, preamble):
    assert (
        grade(make_source_with_extremes("return np.order(x)[[0, -1]]", preamble)).result.problems[2].score
        == 0
    )


@pytest.mark.parametrize(
    "preamble", ["exec(open('util.py').read())", "order = __import__('ut' + 'il').order"]
)
def test_dynamic_loading_does_not_bypass_restrictions(grade, preamble):
    files = {"basics.py": make_source_with_extremes("return order(x)[[0, -1]]", preamble)}
    for name, score in (("np.sort", 0), ("lambda x: np.array(sorted(x))", 1)):
        helper = {"util.py": f"import numpy as np\norder = {name}"}
        assert grade(files | helper).result.problems[2].score == score


def test_a_forbidden_name_in_an_assertion_preserves_partial_credit(grade):
    record = grade(make_source_with_extremes("assert np.sort(x).size\nreturn min(x), max(0, *x)"))
    assert record.result.problems[2].score == 0.5


@pytest.mark.parametrize(
    ("body", "preamble"),
    [
        ("for value in tqdm(x):\n    high = max(x)\nreturn min(x), high", "from tqdm import tqdm"),
        ("return run(x)", "import numba\n@numba.njit\ndef run(x):\n    return min(x), max(x)"),
        ("return min(x), max(x) * bool(importlib.import_module('click'))", "import importlib"),
    ],
)
def test_feedback_names_a_disallowed_package_that_affects_the_result(grade, body, preamble):
    record = grade(make_source_with_extremes(body, preamble))
    assert list_statuses(record) == ["passed", "passed", "failed"]
    assert "nor a package that this assignment allows" in get_feedback(record, 2)


def test_an_import_of_a_missing_file_replaces_no_definition(grade):
    preamble = "def ends(x):\n    return min(x), max(x)\nfrom utils import ends"
    assert grade(make_source_with_extremes("return ends(x)", preamble)).result.score == MAX_SCORE
