"""Converts the test cells of an Otter question to a problem, with Otter's distribution of points."""

import math
from collections import Counter

from grader.course.notebooks.masters import MasterProblem, MasterTest
from grader.course.notebooks.otter.cases import OtterTestCase
from grader.course.notebooks.otter.config import PointsPerTest
from grader.course.notebooks.otter.outline import OtterQuestion
from grader.course.notebooks.otter.source_cells import CellError, CellNotes
from grader.text import format_points, pluralize

_DEFAULT_POINTS = 1.0
_SHARED_PART = "All tests"


def get_declared_points(question: OtterQuestion) -> float:
    """Return the total that the `points` of `question` state, whatever its tests state."""
    match question.config.points:
        case None:
            return _DEFAULT_POINTS
        case PointsPerTest(each=points):
            return points * max(len(question.test_cells), 1)
        case list(values):
            return math.fsum(filter(None, values))
        case points:
            return points


def create_problem(
    problem_id: str, question: OtterQuestion, cases: list[OtterTestCase], notes: CellNotes
) -> MasterProblem:
    """Return the problem of `question`, whose tests are `cases`. Its title is the question's name."""
    points = question.config.points
    if isinstance(points, PointsPerTest):
        points = points.each * len(cases)
    if isinstance(points, list) and len(points) != len(cases):
        raise CellError(
            question.cell_number,
            f"`points` has {pluralize(len(points), 'value')}, but question {question.name} has "
            f"{pluralize(len(cases), 'test')}. Give one value for each test.",
        )
    own_points = points if isinstance(points, list) else [case.config.points for case in cases]
    indices = _list_effective_indices(cases, notes)
    cases = [cases[index] for index in indices]
    total_points = None if isinstance(points, list) else points
    case_points = _distribute_points(question, total_points, [own_points[index] for index in indices], notes)
    problem_points = round(math.fsum(case_points), 9)
    if question.config.all_or_nothing:
        parts, weights = [_SHARED_PART] * len(cases), {_SHARED_PART: problem_points}
    else:
        parts = _name_parts(cases)
        weights = dict(zip(parts, case_points, strict=True))
    tests = [_convert_case(part, case) for part, case in zip(parts, cases, strict=True)]
    return MasterProblem(problem_id, question.name, problem_points, weights, tests)


def _list_effective_indices(cases: list[OtterTestCase], notes: CellNotes) -> list[int]:
    """Return the indices of the `cases` that Otter runs: a function replaces an earlier one of its name."""
    index_by_name: dict[str | int, int] = {}
    for index, case in enumerate(cases):
        if case.function_name in index_by_name:
            notes.add_note(
                cases[index_by_name[case.function_name]].cell.number,
                f"as in Otter, this test is not run, since cell {case.cell.number} also defines "
                f"`{case.function_name}`. To run both, rename one.",
            )
        index_by_name[case.function_name or index] = index
    return list(index_by_name.values())


def _distribute_points(
    question: OtterQuestion, total_points: float | None, own_points: list[float | None], notes: CellNotes
) -> list[float]:
    """Return the points of each test. Those without `own_points` share what remains of `total_points`."""
    assigned_points = math.fsum(points for points in own_points if points is not None)
    unassigned_count = own_points.count(None)
    if total_points is None:
        remaining_points = 0.0 if assigned_points else _DEFAULT_POINTS
    else:
        remaining_points = round(total_points - assigned_points, 9)
        comparison = (
            f"question {question.name} has `points: {format_points(total_points)}`, "
            f"but the points of its tests sum to {format_points(assigned_points)}."
        )
        if remaining_points < 0:
            raise CellError(question.cell_number, f"{comparison} Make the two equal.")
        if remaining_points and not unassigned_count and not question.config.manual:
            notes.add_note(question.cell_number, f"{comparison} As in Otter, it is worth that sum.")
    return [remaining_points / unassigned_count if points is None else points for points in own_points]


def _name_parts(cases: list[OtterTestCase]) -> list[str]:
    """Return a title for each of `cases`. Public and hidden tests are numbered separately."""
    counts: Counter[str] = Counter()
    titles = []
    for case in cases:
        label = "Hidden test" if case.is_hidden else "Test"
        counts[label] += 1
        titles.append(f"{label} {counts[label]}")
    return titles


def _convert_case(part: str, case: OtterTestCase) -> MasterTest:
    return MasterTest(
        part,
        case.style,
        case.source,
        public_source="" if case.is_hidden else case.source,
        cell_number=case.cell.number,
        saved_output=case.cell.output if case.style == "doctest" else None,
        failure_message=_format_message(case.config.failure_message),
        success_message=_format_message(case.config.success_message),
    )


def _format_message(message: object) -> str:
    return str(message).strip() if isinstance(message, str | int | float) else ""
