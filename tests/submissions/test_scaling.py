"""Reading a submission takes time linear in its size, and the amount of parsed code is bounded."""

import cProfile
from unittest.mock import Mock

import pytest

from grader.submissions import compiler, planner, written_answers
from grader.submissions.reader import make_file_tree, parse_submission_files
from grader.submissions.source import modules
from grader.submissions.written_work import collect_written_work
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    TOTAL_SOURCE,
    list_warning_and_error_codes,
    make_source_with_double,
    to_bytes,
)

# For each index: the files to add, or the text to append to them.
GENERATORS = {
    "answer headings": lambda i: {f"d{i}/a.md": f"# T [curve]\n![](p{i}.png)", f"d{i}/p{i}.png": str(i)},
    "modules of one name": lambda i: {
        f"d{i}/a.py": "from util import double\n",
        f"d{i}/util.py": CORRECT_SOURCE,
    },
    "relative imports": lambda i: {
        f"d{i}/a.py": "from .util import double\n",
        f"d{i}/util.py": CORRECT_SOURCE,
    },
    "edited provided files": lambda i: {f"d{i}/tools.py": f"import tools\ntools.f{i}()\n"},
    "reassigned answers": lambda i: {"a.py": "double = f(x)\n"},
    "repeated imports": lambda i: {
        "a.py": f"import numpy as np\nnp.f{i}()\n" + (CORRECT_SOURCE if i == 0 else "")
    },
}
PADDING = f"# {'x' * 1000}\n"


def read_files(files, provided):
    return parse_submission_files(
        make_file_tree({path: to_bytes(text) for path, text in files.items()}), provided
    )


def count_calls(generate_files, size, suite):
    files = {}
    for index in range(size):
        for path, text in generate_files(index).items():
            files[path] = files.get(path, "") + text
    with cProfile.Profile() as profile:
        submission = read_files(files, suite.provided_files)
        planner.plan_submission(submission, suite)
        collect_written_work(submission, ["curve"])
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("generate_files", GENERATORS.values(), ids=GENERATORS)
def test_the_number_of_calls_is_linear(suites, generate_files):
    _, small_count, large_count = (count_calls(generate_files, size, suites.hidden) for size in (2, 200, 800))
    assert large_count < 4.4 * small_count


@pytest.fixture
def parse_spy(monkeypatch):
    """Limit the search to one padded file, and parsing to two."""
    monkeypatch.setattr(planner, "MAX_SEARCHED_CHARACTERS", 1500)
    monkeypatch.setattr(planner, "MAX_PARSED_CHARACTERS", 3000)
    monkeypatch.setattr(modules, "parse_statements", spy := Mock(wraps=modules.parse_statements))
    return spy


def get_scores(record):
    return [problem.score for problem in record.result.problems]


def test_only_the_preferred_large_version_is_parsed(grade, parse_spy):
    files = {f"hw_v{number}.py": make_source_with_double("return x") + PADDING for number in range(1, 10)}
    record = grade(files | {"hw_v10.py": CORRECT_SOURCE + PADDING, "basics.py": "print(double)\n" + PADDING})
    assert get_scores(record) == [2, 3, 1]
    assert sum(PADDING in call.args[0] for call in parse_spy.call_args_list) == 1
    assert list_warning_and_error_codes(record) == ["analysis_limit_exceeded"]
    assert "hw_v9.py, hw_v8.py" in record.diagnostics[0].message


@pytest.mark.parametrize(
    ("files", "scores"),
    [
        ({"a.py": TOTAL_SOURCE + EXTREMES_SOURCE + PADDING, "b.py": DOUBLE_SOURCE + PADDING}, [None, 3, 1]),
        (
            {"a.py": make_source_with_double("return d.K * x", "import b, c, d")}
            | {f"{name}.py": "K = 2\n" + PADDING for name in "bcd"},
            [None, 3, 1],
        ),
        (
            {"a.py": make_source_with_double("return x")}
            | {f"{name}.py": "K = 2\n" + PADDING for name in "bcd"},
            [0, 3, 1],
        ),
    ],
    ids=["unsearched answer", "unparsed import", "unused files"],
)
def test_an_answer_beyond_the_analysis_limit_is_on_hold(grade, parse_spy, files, scores):
    assert get_scores(grade(files)) == scores


def test_markdown_over_the_total_limit_is_a_document(monkeypatch):
    monkeypatch.setattr(written_answers, "MAX_MARKDOWN_BYTES", 1500)
    files = {"a.md": PADDING + "a", "b.md": PADDING + "bb", "c.md": "# T [curve]\nA parabola."}
    written_work, _ = collect_written_work(read_files(files, {}), ["curve"])
    assert written_work.answers["curve"].text == "A parabola."
    assert "b.md" in [document.name for document in written_work.documents]


def test_a_data_file_that_the_code_names_has_priority(grade):
    files = {f"data/{number}.txt": "0" for number in range(compiler.MAX_DATA_FILES + 1)}
    answers = make_source_with_double("return int(open('data/my factor.txt').read()) * x")
    assert get_scores(grade(files | {"data/my factor.txt": "2", "a.py": answers})) == [2, 3, 1]
