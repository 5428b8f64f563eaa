"""End-to-end tests of all assignments of the course, through the runner."""

import shutil

import pytest

import grader
from grader import codec
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_graded_specs
from grader.execution.backend import ExecutionResult
from grader.execution.messages import ExceptionReply, ReturnReply
from grader.grading.verdicts import judge_run
from grader.judges.storage import load_call
from tests.support.common import ROOT, build_real_assignment, get_feedback

pytestmark = pytest.mark.xdist_group("course")
COURSE = grader.open_course(ROOT)
ASSIGNMENT_NAMES = [assignment.name for assignment in COURSE.assignments()]


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_each_function_has_mistakes_and_two_alternatives(name):
    with enable_course_imports(COURSE.assignment(name)):
        for problem_spec in load_graded_specs(COURSE.assignment(name)):
            assert len(problem_spec.hints) >= 2
            assert all(task.mistakes and len(task.alternatives) >= 2 for task in problem_spec.targets)


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_data_includes_attribution_readme(name):
    assert "README.md" in COURSE.assignment(name).settings.data


def test_required_points_sum_to_assignment_totals():
    problem_rows = grader.list_problems(COURSE)
    required_rows = [row for row in problem_rows if row.role == "required"]
    point_totals = [
        sum(row.points + row.written_points for row in required_rows if row.assignment == name)
        for name in ASSIGNMENT_NAMES
    ]
    assert len(problem_rows) == 82
    assert point_totals == pytest.approx([100, 100, 100, 100, 10])


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_release_writes_archive(name, tmp_path):
    build_real_assignment(name)
    # Release from a copy, so that no release is recorded in the repository's course.
    for directory in ("assignments", "solutions", "data", ".grader"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    shutil.copy(ROOT / "course.toml", tmp_path)
    assert grader.release(
        grader.open_course(tmp_path), name, tmp_path / "out", solutions=True
    ).archive.exists()


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_starter_is_reported_as_not_started(grade, name):
    record = grade(build_real_assignment(name).starter_files, suites=build_real_assignment(name))
    assert all(problem.feedback.startswith("Not started") for problem in record.result.problems)
    assert record.result.score == 0


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
@pytest.mark.parametrize(
    "expression",
    ["0", "1.0", "[]", "np.array([])", "a[0]", "np.nan", "np.zeros_like(a[0])", "a[:2]", "a[:3]"],
)
def test_trivial_solution_scores_zero(grade, name, expression):
    function_names = [
        task.function for problem in build_real_assignment(name).hidden.problems for task in problem.targets
    ]
    source = "import numpy as np\n" + "".join(
        f"def {function_name}(*a): return {expression}\n" for function_name in function_names
    )
    assert grade(source, suites=build_real_assignment(name)).result.score == 0


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_each_known_mistake_matches_its_own_message(name):
    for problem in build_real_assignment(name).hidden.problems:
        for task in problem.targets:
            for mistake in task.mistakes:
                outputs = [
                    mistake.failures.get(case_index, case.expected)
                    for case_index, case in enumerate(task.cases)
                ]
                replies = [
                    ReturnReply(output)
                    if isinstance(output, bytes)
                    else ExceptionReply(output.exception_type, "", [])
                    for output in outputs
                ]
                assert judge_run(problem, task, ExecutionResult(replies)).mistake_message == mistake.message


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_public_expected_values_pass_no_hidden_part(name):
    for public_problem, hidden_problem in zip(
        build_real_assignment(name).public.problems, build_real_assignment(name).hidden.problems, strict=True
    ):
        for public_task, task in zip(public_problem.targets, hidden_problem.targets, strict=True):
            if task.sealed:
                continue
            verdict = judge_run(
                hidden_problem,
                task,
                ExecutionResult([ReturnReply(case.expected) for case in public_task.cases]),
            )
            failed_parts = {failure.case.part for failure in verdict.failures.values()}
            seeded_parts = {
                case.part
                for case in task.cases
                if any(isinstance(argument, codec.Seed) for argument in load_call(case).args)
            }
            assert {case.part for case in task.cases} - failed_parts - seeded_parts <= {"the size"}


def test_forbidden_library_tree_scores_zero(grade):
    source = (
        "from scipy.spatial import cKDTree\ndef bbf_search(tree, query, max_leaves):\n"
        "    distance, index = cKDTree(tree.points).query(query)\n    return index, distance, [index]"
    )
    record = grade(source, suites=build_real_assignment("search"))
    assert record.result.score == 0
    assert "forbids `scipy.spatial.cKDTree`" in get_feedback(record, 4)


def test_brute_force_search_scores_zero(grade):
    source = (
        "import numpy as np\ndef bbf_search(tree, query, max_leaves):\n"
        "    distances = np.linalg.norm(tree.points - query, axis=1)\n    order = np.argsort(distances)\n"
        "    return order[0], distances.min(), order[:max_leaves]"
    )
    assert grade(source, suites=build_real_assignment("search")).result.score == 0
