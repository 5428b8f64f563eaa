"""The score and the feedback of one problem of a notebook. No message quotes a run with hidden tests."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from grader.execution.backend import Termination
from grader.grading import feedback
from grader.grading.notebooks.runs import FailedCell, ProblemRun
from grader.grading.points import compute_part_points, round_points
from grader.models.notebooks import ReleasedNotebook
from grader.models.results import FailingCase, PartResult, ProblemResult, ResultStatus, sum_scores
from grader.models.settings import Limits
from grader.models.suite import Problem
from grader.text import escape_control_characters, format_list, format_points
lazy from grader.grading.notebooks.feedback import describe_test_failure
lazy from grader.grading.notebooks.mistakes import match_notebook_mistake

UNANSWERED_MESSAGE = "Its answer cell is as it was released."
_MAX_FAILED_CELLS = 2  # in the feedback on one problem


def score_parts(problem: Problem, problem_run: ProblemRun) -> list[PartResult]:
    """Return the result of each part of `problem` in `problem_run`. A part earns its lowest verdict."""
    failed_titles = {judged.test.part for judged in problem_run.failures}.union(
        *(judged.result.failed_parts for judged in problem_run.judged_targets)
    )
    # Points are rounded cumulatively. With the passed parts first, their sum is the rounded exact score.
    weights = dict(sorted(problem.weights.items(), key=lambda item: item[0] in failed_titles))
    points = compute_part_points(replace(problem, weights=weights))
    parts = {title: PartResult(title, "passed", points[title], points[title]) for title in problem.weights}
    for test, verdict, _ in reversed(problem_run.failures):
        part = parts[test.part]
        score = (
            round_points(part.max_score, verdict.points, problem.weights[test.part])
            if verdict.points
            else 0.0
        )
        part.status, part.score = verdict.status, min(part.score, score)
    for judged in problem_run.judged_targets:
        for title, status in judged.result.failed_parts.items():
            parts[title].status, parts[title].score = status, 0.0
    return list(parts.values())


def find_test_mistake(problem: Problem, problem_run: ProblemRun) -> str | None:
    """Return the message of the known mistake that fails the tests of `problem` as in `problem_run`."""
    if not problem.test_mistakes or problem_run.failed_targets:  # such a mistake passes the added cases
        return None
    return match_notebook_mistake(problem.test_mistakes, problem_run.judged_tests)


def is_unanswered(notebook: ReleasedNotebook, problem_run: ProblemRun) -> bool:
    """Return whether the cells above the tests of `problem_run` are still those of `notebook`."""
    if not any(cell.is_unanswered for cell in problem_run.cells):
        return False
    released_sources = {cell.source.strip() for cell in notebook.cells}
    return all(cell.is_unanswered or cell.source.strip() in released_sources for cell in problem_run.cells)


def make_missing_result(problem: Problem, message: str) -> ProblemResult:
    """Return the result of `problem` without an answer, with `message` as its feedback."""
    parts = [
        PartResult(title, "missing", 0.0, points) for title, points in compute_part_points(problem).items()
    ]
    return _make_result(problem, parts, [message])


def make_notebook_result(
    problem: Problem, scored_run: ProblemRun, public_run: ProblemRun, source_by_label: Mapping[str, str]
) -> ProblemResult:
    """Return the result of `problem` in `scored_run`, with details from the quotable part of `public_run`.

    `source_by_label` has the student's cells.
    """
    parts = score_parts(problem, scored_run)
    if scored_run.is_passed:
        messages = [judged.test.success_message for judged in scored_run.judged_tests if judged.is_quotable]
        return _make_result(problem, parts, ["All tests pass.", *messages])
    failures, failing_case = scored_run.failures, None
    public_failures = [judged for judged in public_run.failures if judged.is_quotable]
    if not failures:
        messages = []
    elif failures[0].verdict.points is not None:
        messages = [f"The test gives your answer partial credit: {format_points(parts[0].score)}."]
    elif public_failures and public_failures[0].verdict.points is None:
        test, verdict, _ = public_failures[0]
        message, failing_case = describe_test_failure(test, verdict, source_by_label, problem.limits)
        messages = [message, *(judged.test.failure_message for judged in public_failures)]
    else:
        messages = [_describe_hidden_failure(problem, parts, failures[0].verdict.status, public_run)]
    target_results = [judged.result for judged in public_run.judged_targets]
    target_messages = [" ".join(result.messages) for result in target_results]
    messages = [find_test_mistake(problem, scored_run) or "", *target_messages, *messages]
    failing_case = failing_case or next(
        (item.failing_case for item in target_results if item.failing_case), None
    )
    messages += _describe_earlier_failures(public_run, problem.limits)
    return _make_result(problem, parts, messages, failing_case)


def make_predicted_result(
    problem: Problem, notebook: ReleasedNotebook, problem_run: ProblemRun, source_by_label: Mapping[str, str]
) -> ProblemResult:
    """Return the self-test's result of `problem` of `notebook`, in `problem_run` of its public tests.

    A hidden part passes unless a public test fails it, or it has no answer. `source_by_label` has the cells.
    """
    result = make_notebook_result(problem, problem_run, problem_run, source_by_label)
    if is_unanswered(notebook, problem_run) and (not problem_run.is_passed or problem.hidden_parts):
        for part in result.parts:
            if part.status != "passed" or part.title in problem.hidden_parts:
                part.status, part.score = "missing", 0.0 if part.title in problem.hidden_parts else part.score
        return _make_result(problem, result.parts, [UNANSWERED_MESSAGE])
    if problem.hidden_parts and problem_run.is_passed:
        messages = [result.feedback, *_describe_earlier_failures(problem_run, problem.limits)]
        return _make_result(problem, result.parts, messages)
    return result


def _make_result(
    problem: Problem, parts: list[PartResult], messages: list[str], failing_case: FailingCase | None = None
) -> ProblemResult:
    status: ResultStatus = next((part.status for part in parts if part.status != "passed"), "passed")
    return ProblemResult(
        problem.id,
        problem.title,
        status,
        sum_scores(part.score for part in parts),
        sum_scores(part.max_score for part in parts),
        escape_control_characters("\n".join(dict.fromkeys(filter(None, messages)))),
        parts,
        hint=next(iter(problem.hints), "") if status != "passed" else "",
        example=failing_case,
        extra=problem.extra,
    )


def _describe_hidden_failure(
    problem: Problem, parts: list[PartResult], status: ResultStatus, public_run: ProblemRun
) -> str:
    case_titles = {case.part for target in problem.targets for case in target.cases}
    parts = [part for part in parts if part.title not in case_titles]
    failed_parts = [part for part in parts if part.status != "passed"]
    names = f" ({format_list(f'“{part.title}”' for part in failed_parts)})" if len(parts) > 1 else ""
    if status in ("timeout", "memory"):
        termination = Termination("time" if status == "timeout" else "memory")
        cause = feedback.describe_termination(
            termination, problem.limits.cpu_seconds, problem.limits.memory_mb
        )
        return f"A test of your answer {cause}{names}."
    verb = "raises an exception in" if status == "error" else "fails"
    visible_tests = [
        judged
        for judged in public_run.judged_tests
        if not judged.test.is_hidden and (judged.test.checks or judged.test.child_lines)
    ]
    if visible_tests and all(judged.verdict.is_passed for judged in visible_tests):
        return f"Your answer passes the visible tests, but {verb} a hidden one{names}."
    return f"Your answer {verb} a hidden test{names}."


def _describe_earlier_failures(problem_run: ProblemRun, limits: Limits) -> Iterator[str]:
    """Yield a message for each failed cell between the previous tests and those of `problem_run`."""
    failed_cells = [
        failed_cell
        for failed_cell in problem_run.failed_cells
        if failed_cell.cell in problem_run.cells and is_reportable(failed_cell)
    ]
    # An exception from one line of a function is reported once, however many cells and tests call it.
    exceptions = [judged.verdict.exception for judged in problem_run.failures if judged.is_quotable][:1]
    reported_frames = {exception.frames[-1] for exception in exceptions if exception and exception.frames}
    messages = []
    for failed_cell in failed_cells:
        last_frames = failed_cell.result.exception.frames[-1:] if failed_cell.result.exception else []
        if reported_frames.isdisjoint(last_frames):
            reported_frames.update(last_frames)
            messages.append(f"Before the test, {describe_failed_cell(failed_cell, limits)}")
    yield from messages[:_MAX_FAILED_CELLS]


def is_reportable(failed_cell: FailedCell) -> bool:
    """Return whether a student may be told of `failed_cell`, and does not know of it already."""
    cell, result, is_quotable = failed_cell
    return bool(result.termination) or (is_quotable and not cell.is_unanswered)


def describe_failed_cell(failed_cell: FailedCell, limits: Limits) -> str:
    """Return a sentence on the reportable `failed_cell`, which ran under `limits`."""
    cell, result, is_quotable = failed_cell
    if result.termination:
        # Student code controls its exit status.
        termination = result.termination if is_quotable else Termination(result.termination.cause)
        cause = feedback.describe_termination(termination, limits.cpu_seconds, limits.memory_mb)
        return f"{cell.location} {cause}."
    assert result.exception
    if (frames := result.exception.frames) and frames[-1][0] == str(cell.location):
        location = cell.location.with_line(frames[-1][1])
        return f"{location} raised {feedback.describe_exception(replace(result.exception, frames=[]))}"
    return f"{cell.location} raised {feedback.describe_exception(result.exception)}"
