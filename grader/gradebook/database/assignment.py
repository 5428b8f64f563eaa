"""The assignment of a gradebook: its name, problems, written questions and starter files."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import record_point_changes
from grader.gradebook.database.rubrics import read_rubrics, synchronize_rubrics
from grader.gradebook.database.serialization import decode_json, encode_json
from grader.models.marks import Mark, RubricItem
from grader.models.questions import WrittenQuestion
from grader.models.results import sum_scores


class ProblemInfo(NamedTuple):
    """The metadata that a gradebook stores about a problem."""

    id: str
    title: str
    max_score: float
    version: str  # changes with anything that could change a score
    extra: bool


class AssignmentInfo(NamedTuple):
    """The metadata of a gradebook's assignment, with its problems, written questions and rubrics."""

    name: str
    title: str
    course: str
    problems: list[ProblemInfo]
    release: int  # 0 if the assignment was never released
    questions: list[WrittenQuestion]
    rubrics: dict[str, dict[str, RubricItem]]

    @property
    def caption(self) -> str:
        return " · ".join(filter(None, [self.course, f"Release {self.release}" if self.release else ""]))

    def compute_mark_score(self, question: WrittenQuestion, mark: Mark | None) -> float | None:
        """Return the score that `mark` gives for `question`, or None if it gives none."""
        if not (mark and mark.has_score):
            return None
        item_points = (self.rubrics[question.id][id].points for id in mark.rubric_item_ids)
        points = sum_scores([mark.points, *item_points])
        return max(0.0, min(points, question.points) if mark.rubric_item_ids else points)

    def get_max_scores(self) -> dict[str, float]:
        """Return the maximum score of each problem and written question, by item name."""
        written_max_scores = {
            format_written_item(question.id): question.points for question in self.questions
        }
        return {problem.id: problem.max_score for problem in self.problems} | written_max_scores


def format_written_item(question_id: str) -> str:
    """Return the item name of `question_id`. Its suffix distinguishes it from a problem with the same id."""
    return f"{question_id} (written)"


def read_assignment_name(gradebook: Gradebook) -> str | None:
    """Return the name of the assignment, or None if `gradebook` is empty."""
    return next((name for (name,) in gradebook._connection.execute("SELECT name FROM assignment")), None)


def require_assignment(gradebook: Gradebook, name: str, output_directory: Path) -> None:
    """Raise `GraderError` if `gradebook`, in `output_directory`, is of another assignment than `name`."""
    if (stored_name := read_assignment_name(gradebook)) not in (None, name):
        raise GraderError(
            f"{output_directory} holds the results of '{stored_name}'. "
            f"Use a separate output directory for '{name}'."
        )


def read_assignment_info(gradebook: Gradebook) -> AssignmentInfo:
    """Return the assignment of `gradebook`, with the rubrics as markers have edited them."""
    query = "SELECT name, title, course, release FROM assignment"
    name, title, course, release = gradebook._connection.execute(query).fetchone()
    return AssignmentInfo(
        name=name,
        title=title,
        course=course,
        release=release,
        problems=_read_problems(gradebook),
        questions=read_questions(gradebook),
        rubrics=read_rubrics(gradebook),
    )


def _read_problems(gradebook: Gradebook) -> list[ProblemInfo]:
    query = "SELECT id, title, max_score, version, is_extra_credit FROM problems ORDER BY position"
    return [
        ProblemInfo(id=id, title=title, max_score=max_score, version=version, extra=bool(is_extra_credit))
        for id, title, max_score, version, is_extra_credit in gradebook._connection.execute(query)
    ]


def read_questions(gradebook: Gradebook) -> list[WrittenQuestion]:
    """Return the written questions of `gradebook`, with the rubrics as the course defines them."""
    rows = gradebook._connection.execute(
        "SELECT id, title, text, figure, model_answer, rubric, is_extra_credit "
        "FROM questions ORDER BY position"
    )
    return [
        WrittenQuestion(
            id=id,
            title=title,
            text=text,
            figure=figure,
            model_answer=model_answer,
            rubric=decode_json(rubric, list[tuple[float, str]]),
            extra=bool(is_extra_credit),
        )
        for id, title, text, figure, model_answer, rubric, is_extra_credit in rows
    ]


def read_starter_files(gradebook: Gradebook) -> dict[str, str]:
    """Return from `gradebook` the source code that students were given, by file name."""
    return dict(gradebook._connection.execute("SELECT name, source FROM starter_files"))


def save_assignment_info(
    gradebook: Gradebook, assignment_info: AssignmentInfo, starter_files: Mapping[str, str]
) -> None:
    """Replace `assignment_info` and `starter_files` (source code by file name) in `gradebook`.

    Scores and marks of removed problems and questions are kept, and count again if those are restored.
    """
    connection = gradebook._connection
    record_point_changes(gradebook, read_questions(gradebook), assignment_info.questions)
    synchronize_rubrics(gradebook, assignment_info.questions)
    for table in ("assignment", "problems", "questions", "starter_files"):
        connection.execute(f"DELETE FROM {table}")
    connection.execute(
        "INSERT INTO assignment (name, title, course, release) VALUES (?, ?, ?, ?)",
        (assignment_info.name, assignment_info.title, assignment_info.course, assignment_info.release),
    )
    connection.executemany("INSERT INTO starter_files (name, source) VALUES (?, ?)", starter_files.items())
    for position, problem in enumerate(assignment_info.problems):
        connection.execute(
            "REPLACE INTO problems (id, title, max_score, version, is_extra_credit, position) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (problem.id, problem.title, problem.max_score, problem.version, problem.extra, position),
        )
    for position, question in enumerate(assignment_info.questions):
        connection.execute(
            "REPLACE INTO questions "
            "(id, title, text, figure, model_answer, rubric, is_extra_credit, position) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                question.id,
                question.title,
                question.text,
                question.figure,
                question.model_answer,
                encode_json(question.rubric),
                question.extra,
                position,
            ),
        )
    gradebook.increment_revision()
