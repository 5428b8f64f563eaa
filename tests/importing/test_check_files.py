"""Check files beside a master: added cases, known mistakes and hints, in `build` and in grading."""

import shutil

import msgspec
import pytest

import grader
from grader import codec
from grader.errors import BuildError
from tests.support.common import replace_in_file
from tests.support.extended_courses import ANSWERS, CHECKS, FULL_SCORES, build_with_checks, import_master
from tests.support.imported_courses import get_scores, grade_answers
from tests.support.otter_masters import make_code, make_config, make_question, make_test, write_master

IMPORTS = "from grader import *\n"
SQUARES = IMPORTS + "target = extend('correct_squares', 'squares')\n"
CASES = "@target.cases\ndef _(rng):\n    yield case('sizes', int(rng.integers(5, 50)))\n"


@pytest.fixture(scope="module")
def original_course(tmp_path_factory):
    course = import_master(tmp_path_factory.mktemp("check_files"))
    grader.build(course, jobs=1)
    return course


@pytest.fixture(scope="module")
def assignment(original_course, tmp_path_factory):
    root = shutil.copytree(original_course.root, tmp_path_factory.mktemp("extended") / "course")
    return build_with_checks(grader.open_course(root), CHECKS)


@pytest.fixture
def course(original_course, tmp_path):
    return grader.open_course(shutil.copytree(original_course.root, tmp_path / "course"))


def grade_problem(assignment, launcher, problem_id, **answers):
    record = grade_answers(assignment, launcher, ANSWERS | answers)
    return next(problem for problem in record.result.problems if problem.id == problem_id)


def test_master_keeps_its_points_and_weights_divide_them(assignment, launcher):
    record = grade_answers(assignment, launcher, ANSWERS)
    assert get_scores(record) == FULL_SCORES
    assert [part.max_score for part in record.result.problems[0].parts] == [3, 2, 1]
    assert [part.max_score for part in record.result.problems[3].parts] == [1, 1]


def test_unchanged_release_is_not_answered(assignment, launcher):
    record = grade_answers(assignment, launcher, {})
    assert {(problem.status, problem.score) for problem in record.result.problems} == {("missing", 0)}


def test_hard_coded_answer_earns_only_the_notebook_tests(assignment, launcher):
    record = grade_answers(assignment, launcher, ANSWERS | {"squares": "def squares(n): return [1, 4, 9]"})
    problem = record.result.problems[0]
    assert (problem.status, problem.score, problem.hint) == ("failed", 3, "Start at 1.")
    assert problem.example.reproduce.startswith("from grader import arguments; squares(*arguments('correct_")
    assert "hidden case 1" in record.staff_messages["correct_squares"]


def test_report_quotes_no_hidden_case(assignment, launcher):
    source = """
        def squares(n):
            calls.append(n)
            if n != 3:
                print(calls)
                raise ValueError(calls)
            return [1, 4, 9]
    """
    answers = ANSWERS | {"squares": source, "draw": "raise ValueError(calls)"}
    report = msgspec.json.encode(grade_answers(assignment, launcher, answers).result).decode()
    hidden, public = (
        codec.decode(suite.problems[0].targets[0].cases[-1].args[0])
        for suite in (assignment.hidden, assignment.public)
    )
    assert hidden != public
    assert "ValueError" in report
    assert str(hidden) not in report


def test_cases_leave_no_state_for_later_tests(assignment, launcher):
    source = """
        import os
        def squares(n):
            if n not in (0, 3, 4):
                calls.extend([np.random.rand()] * 9)
                open("trace.txt", "w").close()
            return [index**2 for index in range(1, n + 1)]
    """
    answers = ANSWERS | {
        "squares": source,
        "draw": "assert not os.path.exists('trace.txt')\n" + ANSWERS["draw"],
    }
    assert get_scores(grade_answers(assignment, launcher, answers)) == FULL_SCORES


def test_timeout_in_a_case_costs_only_the_added_parts(assignment, launcher):
    source = ANSWERS["squares"].replace("    return", "    while n > 4: pass\n    return")
    record = grade_answers(assignment, launcher, ANSWERS | {"squares": source})
    assert get_scores(record) == FULL_SCORES | {"correct_squares": 3}
    assert "ran past its limit" in record.result.problems[0].feedback


def test_mistake_is_named_from_added_cases(assignment, launcher):
    source = "def squares(n): return [index * index for index in range(n)]"
    problem = grade_problem(assignment, launcher, "correct_squares", squares=source)
    assert problem.feedback.startswith("The range starts at 0.\n")
    source = "def squares(n): return [0, 1, 4]"  # it fails the notebook's test with the same value
    assert (
        "starts at 0" not in grade_problem(assignment, launcher, "correct_squares", squares=source).feedback
    )


@pytest.mark.parametrize(
    ("expression", "is_named"),
    [
        ("sum(squares(n)) * 10.0", True),
        ("n and 300.0 + 1e-11", True),
        ("n * 1.0", False),
        ("n and 1 / 0", False),
    ],
)
def test_mistake_is_named_from_the_values_in_notebook_tests(assignment, launcher, expression, is_named):
    record = grade_answers(assignment, launcher, ANSWERS | {"total": f"def total(n): return {expression}"})
    assert record.result.problems[1].score == 0
    assert ("multiply by the divisor" in record.result.problems[1].feedback) == is_named
    assert bool(record.failure_signatures["correct_total"].mistake) == is_named
    assert assignment.public.problems[1].test_mistakes == []  # only a hidden test catches it


def test_truth_value_is_no_evidence_of_a_mistake(assignment, launcher):
    problem = grade_problem(assignment, launcher, "parity", even="def is_even(n): return False")
    assert problem.status == "failed"
    assert "odd numbers" not in problem.feedback


def test_scenario_grades_a_class(assignment, launcher):
    problem = grade_problem(
        assignment, launcher, "stacking", stack=ANSWERS["stack"].replace("pop()", "pop(0)")
    )
    assert problem.score == 1
    assert "instance.push(item)" in problem.example.script


def test_hints_and_mistakes_do_not_change_a_version(assignment, original_course, launcher):
    original_problems = grader.build(original_course, jobs=1)[0].hidden.problems
    changed_ids = [
        problem.id
        for problem, original in zip(assignment.hidden.problems, original_problems, strict=True)
        if problem.compute_version() != original.compute_version()
    ]
    assert changed_ids == ["correct_squares", "stacking"]
    assert grade_problem(assignment, launcher, "state", draw="sample = 0").hint == "Draw once."


def test_own_judge_sealed_cases_and_provided_module(course, launcher):
    (course.root / "assignments/hw/judges.py").write_text(
        "from grader.judges import Judge, require\n"
        "class Length(Judge, frozen=True):\n"
        "    def check(self, answer, call):\n"
        "        assert answer != [0]\n"
        "        require(isinstance(answer, list) and len(answer) == len(call.expected), 'Wrong length.')\n"
    )
    source = """
        import helpers
        from grader import case, extend
        from assignments.hw.judges import Length
        target = extend("correct_squares", "squares", judge=Length(), sealed=True)
        @target.cases
        def _(rng):
            yield case("length", helpers.DIVISOR + int(rng.integers(50)))
    """
    assignment = build_with_checks(course, source)
    assert codec.decode(assignment.public.problems[0].targets[0].cases[0].expected) is None
    answer = "def squares(n): return [1] * n"
    assert grade_problem(assignment, launcher, "correct_squares", squares=answer).score == 3
    record = grade_answers(assignment, launcher, ANSWERS | {"squares": "def squares(n): return [0]"})
    assert [problem.status for problem in record.result.problems[:3]] == ["grader_fault", "failed", "passed"]


def test_timed_case_provided_function_and_second_target(course, launcher):
    (course.root / "assignments/hw/helpers.py").write_text("DIVISOR = 10\ndef double(x): return 2 * x\n")
    source = """
        from grader import Provided, case, extend
        total = extend("correct_total", "total")
        squares = total.also("squares")
        @total.cases
        def _(rng):
            yield case("speed", int(rng.integers(100, 200)), cpu_seconds=0.2)
        @squares.scenario
        def apply(code, function, n):
            return code.squares(function(n))
        @squares.cases
        def _(rng):
            yield case("doubled", Provided("helpers.double"), int(rng.integers(9, 50)), scenario=apply)
    """
    assignment = build_with_checks(course, source)
    answer = ANSWERS["total"].replace("    return", "    while n > 99: pass\n    return")
    problem = grade_problem(assignment, launcher, "correct_total", total=answer)
    assert [part.status for part in problem.parts] == ["passed", "timeout", "passed"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            IMPORTS + "extend('correct_square', hint='x')",
            r"checks.py, line 2: .*Did you mean 'correct_squares'",
        ),
        (IMPORTS + "extend('correct_squares', 'square')", r"checks.py, line 2: .*Did you mean 'squares'"),
        (IMPORTS + "extend('correct_squares', 'total')", "line 2: the master does not define `total` above"),
        (IMPORTS + "extend('state', 'squares')", "line 2: `squares` is a variable at hw.ipynb"),
        (IMPORTS + "\n1 / 0", "checks.py, line 3: ZeroDivisionError"),
        (IMPORTS + "def (", "checks.py, line 2: SyntaxError"),
        (IMPORTS + "extend('parity', 'is_even', forbid=['for'])", r"line 2: .*takes no forbid="),
        (IMPORTS + "extend('parity', points=2)", r"line 2: .*assignment.toml"),
        (IMPORTS + "extend('parity', weights={'tests': 2})", r"line 2: weights=: .*notebook tests"),
        (IMPORTS + "problem('x', lambda: 0, points=1, hint='x')", r"line 2: .*use extend\(\)"),
        (IMPORTS + "target = extend('parity')\n" + CASES, "line 2: name the function or class too"),
        (SQUARES + CASES.replace("50))", "50)), forbid=['for']"), "line 2: a case of 'sizes' has forbid="),
        (SQUARES + CASES.replace("int(", "str("), "the reference at hw.ipynb.* fails a hidden case"),
        (SQUARES + "@target.mistake('x')\ndef _(n): return [1, 4, 9]", "line 4 passes the notebook's tests"),
        (SQUARES + "@target.mistake('x')\ndef _(n): return typo", "line 4 crashes on every test"),
        (SQUARES + "@target.alternative\ndef _(n): return [1]", "line 4 fails the notebook's test"),
        (SQUARES + CASES + "@target.alternative\ndef _(n): return [1, 4, 9]", "line 7 fails a hidden case"),
    ],
)
def test_invalid_check_file_is_reported_with_its_line(course, source, message):
    with pytest.raises(BuildError, match=message):
        build_with_checks(course, source)


def test_module_that_declares_nothing_is_not_run_or_released(course):
    assignment = build_with_checks(course, "[].extend([])\nraise SystemExit('it ran')")
    assert list(assignment.public.provided_files) == ["helpers.py"]


def test_unlisted_module_that_the_master_imports_is_reported(course):
    replace_in_file(course.root / "assignments/hw/assignment.toml", '"helpers.py"', "")
    with pytest.raises(BuildError, match=r'cannot import helpers.py.*Add "helpers.py" to `files`'):
        grader.build(course, jobs=1)


def test_otter_question_takes_plot_cases_and_a_mistake_in_printed_output(tmp_path, launcher):
    double, draw = "def double(x):\n    return 2 * x", "def draw(y):\n    plt.plot(y)"
    path = write_master(
        tmp_path / "source/hw.ipynb",
        make_config("generate: {seed: 42}"),
        make_code("import matplotlib.pyplot as plt"),
        make_question("q1", f"{double} # SOLUTION", [make_test("double(4)", "8")]),
        make_question("q2", f"{draw} # SOLUTION", [make_test("callable(draw)", "True")]),
    )
    grader.import_assignments(tmp_path / "course", path, jobs=1)
    source = """
        from grader import case, extend
        @extend("q1", "double").mistake("You square it.")
        def _(x):
            return x**2
        @extend("q2", "draw").cases
        def _(rng):
            yield case("line", rng.normal(size=4))
    """
    assignment = build_with_checks(grader.open_course(tmp_path / "course"), source)
    answer_ids = [cell.id for cell in assignment.hidden.notebooks[0].cells if cell.role == "answer"]
    assert get_scores(
        grade_answers(assignment, launcher, dict(zip(answer_ids, [double, draw], strict=True)))
    ) == {"q1": 1, "q2": 1}
    answers = [double.replace("2 *", "x *"), draw.replace("plot(y)", "plot(-y)")]
    record = grade_answers(assignment, launcher, dict(zip(answer_ids, answers, strict=True)))
    assert get_scores(record) == {"q1": 0, "q2": 0.5}
    assert record.result.problems[0].feedback.startswith("You square it.")
