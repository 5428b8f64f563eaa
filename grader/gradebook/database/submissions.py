"""Stored submissions. All of them are read with one query for each table."""

from collections.abc import Iterable, Mapping

from grader.gradebook.database.assignment import read_questions
from grader.gradebook.database.attempts import read_attempts
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import move_marks, read_marks
from grader.gradebook.database.results import read_scores, read_written_work
from grader.gradebook.database.serialization import decode_json, encode_json
from grader.models.submission import Attempt, Submission, Submitter
from grader.models.written_work import compute_answer_digests


def read_submissions(gradebook: Gradebook) -> dict[str, Submission]:
    """Return the submissions in `gradebook` by id, without scores or marks. Some have no attempt."""
    rows = gradebook._connection.execute("""
        SELECT id, platform, platform_id, submitters, previous_id, selected_attempt_id,
            last_reviewed_attempt_id
        FROM submissions ORDER BY id
    """)
    submissions = {
        id: Submission(
            submission_id=id,
            platform=platform,
            platform_id=platform_id,
            submitters=decode_json(submitters, list[Submitter]),
            previous_id=previous_id,
            selected_attempt_id=selected_id,
            last_reviewed_attempt_id=reviewed_id,
        )
        for id, platform, platform_id, submitters, previous_id, selected_id, reviewed_id in rows
    }
    for attempt in read_attempts(gradebook):
        submission = submissions[attempt.submission_id]
        is_withdrawn = attempt.is_withdrawn or attempt.is_download_withdrawn
        (submission.withdrawn_attempts if is_withdrawn else submission.attempts).append(attempt)
    for submission in submissions.values():
        _order_repaired_copies(submission.attempts)
    return submissions


def _order_repaired_copies(attempts: list[Attempt]) -> None:
    """Sort a repaired copy of an upload after the original, even if a later download lists the original."""
    if len(attempts) > 1:
        last_indices = {attempt.sort_key or attempt.id: index for index, attempt in enumerate(attempts)}
        attempts.sort(key=lambda attempt: (last_indices[attempt.sort_key or attempt.id], attempt.id))


def read_scored_submissions(gradebook: Gradebook) -> dict[str, Submission]:
    """Return the submissions in `gradebook` by id, with their attempts' scores and their marks."""
    with gradebook.read_transaction():
        submissions = read_submissions(gradebook)
        attempts = {
            attempt.id: attempt for submission in submissions.values() for attempt in submission.all_attempts
        }
        for attempt_id, problem_id, score in read_scores(gradebook):
            attempts[attempt_id].scores[problem_id] = score
        _attach_marks(gradebook, submissions)
    return submissions


def _attach_marks(gradebook: Gradebook, submissions: Mapping[str, Submission]) -> None:
    for key, mark in read_marks(gradebook, "marks"):
        if key.subject_id in submissions:
            submissions[key.subject_id].marks[key.question_id] = mark
    for key, mark in read_marks(gradebook, "archived_marks"):
        if key.subject_id in submissions:
            submissions[key.subject_id].archived_marks.setdefault(key.question_id, []).append(mark)
    has_figure = {question.id: bool(question.figure) for question in read_questions(gradebook)}
    for submission in submissions.values():
        if (submission.marks or submission.archived_marks) and len(submission.all_attempts) > 1:
            for attempt in submission.all_attempts:
                if written_work := read_written_work(gradebook, attempt):
                    attempt.answer_digests = compute_answer_digests(written_work, has_figure)


def add_submission(gradebook: Gradebook, submission: Submission) -> None:
    """Add `submission` to `gradebook` without attempts, or update its platform id and submitters."""
    submitters = encode_json(submission.submitters)
    gradebook._connection.execute(
        """
        INSERT INTO submissions (id, platform, platform_id, submitters) VALUES (?, ?, ?, ?)
        ON CONFLICT (id) DO UPDATE SET platform_id = excluded.platform_id, submitters = excluded.submitters
        WHERE (platform_id, submitters) != (excluded.platform_id, excluded.submitters)
        """,
        (submission.submission_id, submission.platform, submission.platform_id, submitters),
    )


def select_attempt(gradebook: Gradebook, submission_ids: Iterable[str], attempt_id: int | None) -> None:
    """Make `attempt_id` count for `submission_ids` in `gradebook`. None lets the policy select one."""
    gradebook._connection.executemany(
        "UPDATE submissions SET selected_attempt_id = ?, "
        "last_reviewed_attempt_id = (SELECT max(id) FROM attempts) WHERE id = ?",
        ((attempt_id, submission_id) for submission_id in submission_ids),
    )


def rename_submission(gradebook: Gradebook, old_id: str, new_id: str) -> None:
    """Move the attempts and marks in `gradebook` from `old_id` to `new_id`, which may exist already."""
    connection, ids = gradebook._connection, (new_id, old_id)
    connection.execute("UPDATE OR IGNORE submissions SET id = ?, previous_id = id WHERE id = ?", ids)
    connection.execute("DELETE FROM submissions WHERE id = ?", [old_id])
    connection.execute("UPDATE attempts SET submission_id = ? WHERE submission_id = ?", ids)
    move_marks(gradebook, old_id, new_id)
