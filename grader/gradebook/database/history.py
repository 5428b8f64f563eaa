"""The scores that the reports last showed, and the history of changes to them."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct, field

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.serialization import decode_json, encode_json


class PublishedGrade(Struct):
    """A student's scores as the reports last showed them. Its keys are a stored format."""

    state: str
    scores: dict[str, tuple[float | None, str]]  # by item: the score, and the mark or override that gave it
    upload_digest: str = field(default="", name="digest")
    submission_id: str = field(default="", name="hand_in")


class ScoreChange(NamedTuple):
    """One row of the history: the score of `student_id` for `item` went from `old_score` to `new_score`."""

    changed_at: str
    student_id: str
    item: str
    old_score: float | None
    new_score: float | None
    cause: str


def read_published_grades(gradebook: Gradebook) -> dict[str, PublishedGrade]:
    """Return from `gradebook` what the reports last showed, by student id."""
    rows = gradebook._connection.execute("SELECT student_id, content FROM published_grades")
    return {student_id: decode_json(content, PublishedGrade) for student_id, content in rows}


def save_published_grade(gradebook: Gradebook, student_id: str, grade: PublishedGrade | None) -> None:
    """Store `grade` in `gradebook` as what the reports show for `student_id`. None deletes it."""
    if grade is None:
        gradebook._connection.execute("DELETE FROM published_grades WHERE student_id = ?", [student_id])
    else:
        query = "REPLACE INTO published_grades (student_id, content) VALUES (?, ?)"
        gradebook._connection.execute(query, (student_id, encode_json(grade)))


def rename_student(gradebook: Gradebook, old_id: str, new_id: str) -> None:
    """Move the published grade and the history of `old_id` to `new_id`, in `gradebook`."""
    for table in ("published_grades", "history"):
        query = f"UPDATE OR REPLACE {table} SET student_id = ? WHERE student_id = ?"
        gradebook._connection.execute(query, (new_id, old_id))


def read_changes(gradebook: Gradebook, student_id: str | None = None) -> list[ScoreChange]:
    """Return the history in `gradebook` of `student_id`, or of the class, oldest first."""
    condition, parameters = ("WHERE student_id = ?", [student_id]) if student_id else ("", [])
    rows = gradebook._connection.execute(
        f"SELECT changed_at, student_id, item, old_score, new_score, cause FROM history {condition} "
        "ORDER BY rowid",
        parameters,
    )
    return [
        ScoreChange(changed_at=time, student_id=student, item=item, old_score=old, new_score=new, cause=cause)
        for time, student, item, old, new, cause in rows
    ]


def add_changes(gradebook: Gradebook, changes: Iterable[ScoreChange]) -> None:
    """Append `changes` to the history in `gradebook`."""
    gradebook._connection.executemany(
        "INSERT INTO history (changed_at, student_id, item, old_score, new_score, cause) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (
            (
                change.changed_at,
                change.student_id,
                change.item,
                change.old_score,
                change.new_score,
                change.cause,
            )
            for change in changes
        ),
    )
