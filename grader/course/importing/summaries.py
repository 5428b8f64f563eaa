"""The report of `grader import`: what each question became, and what was not imported."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from grader.course.authoring.layout import Assignment
from grader.course.notebooks.loading import list_question_ids
from grader.course.notebooks.masters import Master
from grader.course.notebooks.recordings import MasterRecording
from grader.models.suite import Problem
from grader.text import format_list, format_points


class ImportedQuestion(NamedTuple):
    """One question of a master. A question that is both tested and marked has two of these."""

    notebook: str
    id: str
    kind: Literal["automatic", "written", "omitted"]
    points: float
    test_count: int = 0
    hidden_test_count: int = 0
    judged_test_count: int = 0  # of the tests that are decided wholly outside the student's process
    notes: tuple[str, ...] = ()


class ImportResult(NamedTuple):
    """One imported assignment. `notes` say what was not imported, apart from single questions."""

    name: str
    directory: Path
    questions: list[ImportedQuestion]
    files: list[str]
    packages: list[str]
    kept_files: list[str]  # edited since an earlier import, and so left as they are
    notes: list[str]


def summarize_questions(
    assignment: Assignment, masters: Sequence[Master], recordings: Sequence[MasterRecording]
) -> Iterator[ImportedQuestion]:
    """Yield the questions of the `masters` of `assignment` in order, with the results in `recordings`."""
    for master, recording in zip(masters, recordings, strict=True):
        problems = {problem.id: problem for problem in recording.problems}
        questions = {question.id: question for question in recording.questions}
        for id in list_question_ids(master):
            is_omitted = assignment.get_problem_settings(id).role == "omitted"
            if id in problems:
                yield _summarize_problem(master.path.name, problems[id], recording, is_omitted)
            if id in questions:
                kind: Literal["written", "omitted"] = "omitted" if is_omitted else "written"
                yield ImportedQuestion(master.path.name, id, kind, questions[id].points)


def _summarize_problem(
    notebook: str, problem: Problem, recording: MasterRecording, is_omitted: bool
) -> ImportedQuestion:
    if reason := recording.failures.get(problem.id):
        note = f"The master fails it at {reason.rstrip('.')}."
        return ImportedQuestion(
            notebook, problem.id, "omitted" if is_omitted else "automatic", problem.points, notes=(note,)
        )
    notes = []
    if is_omitted:
        notes.append("The master passes it, but assignment.toml omits it.")
    if stub_score := recording.stub_scores.get(problem.id):
        notes.append(f"The unchanged release earns {format_points(stub_score)} of its points.")
    unjudged_tests = [test for test in problem.tests if test.child_lines or not test.checks]
    if unjudged_tests:
        descriptions = (
            (f"“{test.part}”" if len(problem.tests) > 1 else "its test")
            + (f" (line {format_list(map(str, test.child_lines), 4)})" if test.child_lines else "")
            for test in unjudged_tests
        )
        notes.append(f"Decided in the student's process: {format_list(descriptions, 4)}.")
    return ImportedQuestion(
        notebook,
        problem.id,
        "omitted" if is_omitted else "automatic",
        problem.points,
        len(problem.tests),
        sum(test.is_hidden for test in problem.tests),
        len(problem.tests) - len(unjudged_tests),
        tuple(notes),
    )
