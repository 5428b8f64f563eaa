"""The tests and points of an Otter question."""

import pytest

from grader.errors import BuildError
from tests.support.otter_masters import load_master, make_code, make_config, make_question, make_test

FUNCTION_CONFIG = make_config("tests: {ok_format: false}")


def make_tested_question(tests, **config):
    return make_question("q1", "x = 2 # SOLUTION", tests, **config)


@pytest.mark.parametrize(
    ("question_points", "own_points", "expected_weights"),
    [
        (None, [None, None], [0.5, 0.5]),
        (None, [0, None, None], [0, 0.5, 0.5]),
        (None, [0, 0], [0, 0]),
        (None, [0.5, None], [0.5, 0]),
        (4, [1, None, None], [1, 1.5, 1.5]),
        (4, [1, 2], [1, 2]),
        (0, [None], [0]),
        (0.3, [0.1, 0.1, 0.1], [0.1, 0.1, 0.1]),
        ([0, 3], [5, None], [0, 3]),
        ({"each": 2}, [None, None], [2, 2]),
        ({"each": 2}, [1, None], [1, 3]),
    ],
)
def test_points_are_distributed_as_in_otter(tmp_path, question_points, own_points, expected_weights):
    tests = [make_test("x", "2", points=points) for points in own_points]
    master = load_master(tmp_path, make_tested_question(tests, points=question_points))
    [problem] = master.problems
    assert [problem.weights[test.part] for test in problem.tests] == expected_weights
    assert problem.points == pytest.approx(sum(expected_weights))
    assert bool(master.notes) == (own_points == [1, 2])


def test_all_or_nothing_tests_share_one_part(tmp_path):
    tests = [make_test("x", points=1), make_test("x", points=2, hidden=True)]
    [problem] = load_master(tmp_path, make_tested_question(tests, all_or_nothing=True)).problems
    assert (problem.points, problem.weights) == (3, {"All tests": 3})
    assert [test.part for test in problem.tests] == ["All tests", "All tests"]


def test_hidden_flags_and_part_titles(tmp_path):
    tests = [
        "# A hidden check\n1",
        "hidden = 2 # hidden",
        make_test("3", hidden=True, name="a revealing name"),
        make_test("# HIDDEN\n4", hidden=False),
        make_test("# HIDDEN TEST\n5", points=0),
    ]
    master = load_master(tmp_path, make_tested_question(tests))
    assert [(test.part, test.source, test.public_source) for test in master.problems[0].tests] == [
        ("Hidden test 1", "1", ""),
        ("Test 1", "hidden = 2", "hidden = 2"),
        ("Hidden test 2", "3", ""),
        ("Test 2", "4", "4"),
        ("Hidden test 3", "5", ""),
    ]
    assert master.notes == [
        "Cell 11: Otter overlooks its `# HIDDEN` comment and releases this test, but here it is hidden."
    ]


def test_doctest_has_otters_statements_and_saved_output(tmp_path):
    cell = make_test(
        "# A remark\ndef f(a: T) -> T: return a\ny = f(\n1); y;", "text", failure_message="Try again"
    )
    cell["outputs"].append({"output_type": "execute_result", "data": {"text/plain": ["[1,\n", " 2]"]}})
    master = load_master(tmp_path, make_tested_question([cell, "assert x", make_code("x"), "# Nothing"]))
    first, silent, unexecuted, empty = master.problems[0].tests
    assert (first.style, first.source) == ("doctest", "def f(a):\n    return a\ny = f(1)\ny")
    assert (first.saved_output, first.failure_message, first.cell_number) == (
        "text\n[1,\n 2]",
        "Try again",
        7,
    )
    assert (silent.saved_output, unexecuted.saved_output, empty.source) == ("", None, "pass")


def test_function_test_omits_its_call_and_replaces_one_of_the_same_name(tmp_path):
    tests = [f"def {name}(x):\n    assert x > {bound}\n{name}(x)" for bound, name in enumerate("aba")]
    master = load_master(tmp_path, FUNCTION_CONFIG, make_tested_question(tests))
    assert [(test.style, test.source, test.saved_output) for test in master.problems[0].tests] == [
        ("function", "def a(x):\n    assert x > 2", None),
        ("function", "def b(x):\n    assert x > 1", None),
    ]
    assert list(master.problems[0].weights.values()) == [0.5, 0.5]
    assert "Cell 8: as in Otter, this test is not run, since cell 10" in master.notes[0]


def test_questions_of_one_name_are_combined(tmp_path):
    master = load_master(
        tmp_path, make_tested_question(["1"], points=5), make_tested_question(["2"], points=2)
    )
    assert master.problems[0].weights == {"Test 1": 1, "Test 2": 1}
    assert [cell.role for cell in master.cells if "check(" in cell.source] == ["locked", "test"]
    assert "also named q1" in master.notes[0]


@pytest.mark.parametrize(
    ("config", "question", "expected_message"),
    [
        (make_config(), make_tested_question(["1"], points=[1, 2]), "cell 2: .*2 values.* 1 test"),
        (make_config(), make_tested_question([make_test("1", points=3)], points=2), "cell 2: .*sum to 3"),
        (make_config(), make_tested_question(["# HIDDEN\n%time x"]), "cell 8: line 2 .*not valid Python"),
        (make_config(), make_tested_question(['""" # BEGIN TEST CONFIG\nx']), "cell 8: .*not closed"),
        (make_config(), make_tested_question([make_test("1", hidden="maybe")]), "cell 8: .*`hidden`"),
        (FUNCTION_CONFIG, make_tested_question(["assert x"]), "cell 8: .*one function definition"),
    ],
)
def test_invalid_test_names_its_cell(tmp_path, config, question, expected_message):
    with pytest.raises(BuildError, match=expected_message):
        load_master(tmp_path, config, question)
