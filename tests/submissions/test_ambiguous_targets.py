"""A target whose code is unreadable or in a merge conflict has no score until staff override it."""

import pytest

import grader
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    TOTAL_SOURCE,
    make_cell,
    make_notebook,
    write_files,
)

INCORRECT_DOUBLE = "def double(x):\n    return x\n"


def format_conflict(first, second):
    return f"<<<<<<< HEAD\n{first}=======\n{second}>>>>>>> theirs\n"


def create_conflicted_notebook(text, old, new):
    line = next(line for line in text.splitlines(keepends=True) if old in line)
    return text.replace(line, format_conflict(line, line.replace(old, new)))


NOTEBOOK_JSON = make_notebook(
    make_cell(DOUBLE_SOURCE, execution_count=7), TOTAL_SOURCE, EXTREMES_SOURCE, "print(total([1]))"
)
FILES_AND_SCORES = {
    "execution counts": ({"a.ipynb": create_conflicted_notebook(NOTEBOOK_JSON, ": 7", ": 9")}, [2, 3, 1]),
    "experiments": ({"a.ipynb": create_conflicted_notebook(NOTEBOOK_JSON, "[1]", "[2]")}, [2, 3, 1]),
    "comments": (
        {
            "a.py": format_conflict(DOUBLE_SOURCE, f"# Twice.\n{DOUBLE_SOURCE}")
            + TOTAL_SOURCE
            + EXTREMES_SOURCE
        },
        [2, 3, 1],
    ),
    "a mistake on both sides": (
        {"a.py": INCORRECT_DOUBLE + TOTAL_SOURCE + EXTREMES_SOURCE + format_conflict("a = 1\n", "a = 2\n")},
        [0, 3, 1],
    ),
    "an answer in a notebook": (
        {"a.ipynb": create_conflicted_notebook(NOTEBOOK_JSON, "2 * x", "x")},
        [None, 3, 1],
    ),
    "an answer on the second side": (
        {"a.py": format_conflict("", DOUBLE_SOURCE) + TOTAL_SOURCE + EXTREMES_SOURCE},
        [None, 3, 1],
    ),
    "a constant": (
        {"a.py": format_conflict("K = 2\n", "K = 3\n") + CORRECT_SOURCE.replace("2 * x", "K * x")},
        [None, 3, 1],
    ),
    "a truncated notebook": ({"a.ipynb": NOTEBOOK_JSON[: NOTEBOOK_JSON.index("def extremes")]}, [2, 3, None]),
}


@pytest.mark.parametrize(("files", "scores"), FILES_AND_SCORES.values(), ids=FILES_AND_SCORES)
def test_only_uncertain_targets_have_no_score(grade, files, scores):
    assert [problem.score for problem in grade(files).result.problems] == scores


def test_a_conflict_is_on_hold_until_its_score_is_overridden(course, tmp_path):
    submissions = write_files(
        tmp_path / "in",
        {"ada.py": format_conflict(INCORRECT_DOUBLE, DOUBLE_SOURCE) + TOTAL_SOURCE + EXTREMES_SOURCE},
    )
    grade_result = grader.grade(grader.open_course(course), "basics", submissions, tmp_path / "out", jobs=1)
    assert grade_result.results["ada"].final.state == "on hold"
    error = grade_result.overview.get_attention_reasons()["ada"][0]
    assert error.code == "score_withheld"
    assert "Git merge conflict in ada.py differ in `double`" in error.message
    write_files(
        tmp_path / "out", {"overrides.csv": "student,problem,points,reason\nada,double,2,second side\n"}
    )
    grade_result = grader.grade(grader.open_course(course), "basics", submissions, tmp_path / "out", jobs=1)
    assert grade_result.results["ada"].final.state == "not marked"
    assert grade_result.results["ada"].score == 6
