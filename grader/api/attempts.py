"""`grader attempts`, `choose` and `withdraw`. Nothing is deleted, so each action can be undone."""

import getpass
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from grader.api.output_directory import open_locked_gradebook, translate_write_errors
from grader.api.report import AnyPath, ReportResult, load_grades, publish_grades
from grader.errors import GraderError
from grader.gradebook.database.attempts import set_attempt_withdrawn, set_time_override
from grader.gradebook.database.connection import open_gradebook
from grader.gradebook.database.downloads import (
    DownloadInfo,
    read_download_rosters,
    read_downloads,
    set_download_withdrawn,
)
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.history import ScoreChange, add_changes
from grader.gradebook.database.serialization import get_timestamp
from grader.gradebook.database.staff_file_copies import read_staff_file_copies, save_staff_file_copies
from grader.gradebook.database.submissions import read_submissions, select_attempt
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.computation import read_grades
from grader.gradebook.grades.submission_times import WORKSHEET_SOURCE
from grader.gradebook.policy.discovery import ROSTER_ROLE
from grader.gradebook.policy.staff_files import load_staff_files
from grader.lms.registry import load_adapters
from grader.models.results import sum_scores
from grader.models.submission import Attempt, Submission
from grader.text import escape_control_characters


class AttemptSummary(NamedTuple):
    """One row of `grader attempts`."""

    id: int
    student_ids: list[str]
    submission_id: str
    download_id: int  # of the last download that lists the attempt
    submitted_at: str  # or "late" or "" if the time is unknown
    score: float | None  # the raw automatic score
    state: Literal["counts", "chosen", "not counted", "withdrawn"]


def list_downloads(out: AnyPath) -> list[DownloadInfo]:
    """Return the downloads that were imported into the gradebook in the directory `out`."""
    with open_gradebook(Path(out)) as gradebook:
        return read_downloads(gradebook)


def list_attempts(out: AnyPath, student: str | None = None) -> list[AttemptSummary]:
    """Return the attempts in the gradebook in `out`, including withdrawn ones: all, or those of `student`."""
    with open_gradebook(Path(out)) as gradebook:
        grades = load_grades(Path(out), gradebook, use_stored=True)
    students_by_submission = _map_submissions_to_students(grades)
    submissions = list(grades.roster_match.submissions.values())
    if student:
        # Without a roster, a student whose every attempt is withdrawn is known only by the submission's id.
        submissions = [
            submission
            for submission in submissions
            if not submission.attempts and student in (submission.submission_id, submission.platform_id)
        ]
        submissions = submissions or grades.list_submissions(grades.find_grade(student))
    counted_attempts = {grade.attempt for grade in grades.student_grades}
    return [
        _summarize_attempt(
            grades, submission, attempt, students_by_submission[submission], attempt in counted_attempts
        )
        for submission in submissions
        for attempt in sorted(submission.all_attempts, key=lambda attempt: attempt.id)
    ]


def _map_submissions_to_students(grades: AssignmentGrades) -> dict[Submission, list[str]]:
    students_by_submission = defaultdict(list)
    for grade in grades.student_grades:
        for submission in grades.list_submissions(grade):
            students_by_submission[submission].append(grade.id)
    return students_by_submission


def _summarize_attempt(
    grades: AssignmentGrades,
    submission: Submission,
    attempt: Attempt,
    student_ids: list[str],
    is_counted: bool,
) -> AttemptSummary:
    raw_scores = (attempt.scores.get(problem.id) for problem in grades.assignment_info.problems)
    scores = [raw_score.score for raw_score in raw_scores if raw_score and raw_score.score is not None]
    if attempt.time_override:
        submitted_at = attempt.time_override.submitted_at
    else:
        submitted_at = attempt.submitted_at or ("late" if attempt.is_late else "")
    summary = AttemptSummary(
        id=attempt.id,
        student_ids=student_ids,
        submission_id=submission.submission_id,
        download_id=attempt.download_id,
        submitted_at=submitted_at,
        score=sum_scores(scores) if len(scores) == len(grades.assignment_info.problems) else None,
        state="withdrawn" if attempt in submission.withdrawn_attempts else "not counted",
    )
    if is_counted:
        return summary._replace(state="chosen" if attempt.id == submission.selected_attempt_id else "counts")
    return summary


def _find_attempt(submissions: Iterable[Submission], attempt_id: int) -> tuple[Submission, Attempt]:
    for submission in submissions:
        for attempt in submission.all_attempts:
            if attempt.id == attempt_id:
                return submission, attempt
    raise GraderError(f"There is no attempt {attempt_id}. `grader attempts` lists them.")


def extract_attempt(out: AnyPath, attempt: int, directory: AnyPath) -> list[Path]:
    """Write the files of the attempt with the id `attempt` in `out`, and return their paths.

    They are written into `directory`, which must not exist.
    """
    directory = Path(directory)
    paths = []
    with open_gradebook(Path(out)) as gradebook:
        _, stored_attempt = _find_attempt(read_submissions(gradebook).values(), attempt)
        if not stored_attempt.has_files:
            raise GraderError(f"The files of attempt {attempt} are not stored. Grade its download again.")
        manifest = gradebook.file_store.read_manifest(attempt)
        if directory.exists():
            raise GraderError(f"{directory} exists. Name a new directory.")
        with translate_write_errors(directory):
            directory.mkdir(parents=True)
            for name, file in (manifest.original_files or manifest.files).items():
                # An LMS receipt can give a file any name, including one outside `directory`.
                if file.digest and (path := directory / name).resolve().is_relative_to(directory.resolve()):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(gradebook.file_store.read(file.digest))
                    paths.append(path)
    return paths


def choose_attempt(out: AnyPath, attempt: int, *, undo: bool = False, reason: str = "") -> ReportResult:
    """Make the attempt with the id `attempt` count for its students, and update the reports in `out`.

    This overrides the policy's `attempts` setting. With `undo`, the policy applies again. `reason` is
    recorded in the history.
    """
    out = Path(out)
    with open_locked_gradebook(out) as gradebook:
        staff_files = load_staff_files(out, gradebook, load_adapters())
        with gradebook.write_transaction():
            grades = read_grades(gradebook, staff_files)
            submission, stored_attempt = _find_attempt(grades.roster_match.submissions.values(), attempt)
            if undo and submission.selected_attempt_id != attempt:
                raise GraderError(f"Attempt {attempt} has not been chosen.")
            if not undo and stored_attempt not in submission.attempts:
                raise GraderError(
                    f"Attempt {attempt} is withdrawn. Restore it with `grader withdraw --undo`."
                )
            students = _map_submissions_to_students(grades)[submission]
            submission_ids = {
                other_submission.submission_id
                for student in students
                for other_submission in grades.list_submissions(grades.find_grade(student))
            }
            select_attempt(gradebook, submission_ids, None)
            select_attempt(gradebook, [submission.submission_id], None if undo else attempt)
            _record_action(
                gradebook,
                students or [submission.submission_id],
                f"attempt {attempt}",
                "no longer chosen" if undo else "chosen",
                reason,
            )
        return publish_grades(out, gradebook, staff_files)


def withdraw(
    out: AnyPath,
    *,
    attempt: int | None = None,
    download: int | None = None,
    undo: bool = False,
    reason: str = "",
) -> ReportResult:
    """Exclude an attempt or a download from the grades, and update the reports in `out`.

    Pass the id of either `attempt` or `download`. With `undo`, it is restored. `reason` is recorded in the
    history.
    """
    out = Path(out)
    if (attempt is None) == (download is None):
        raise GraderError("Give either an attempt or a download to withdraw. `grader attempts` lists them.")
    with open_locked_gradebook(out) as gradebook:
        with gradebook.write_transaction():
            grades = load_grades(out, gradebook)
            if attempt is not None:
                _withdraw_attempt(gradebook, grades, attempt, undo)
            elif download is not None:
                _withdraw_download(gradebook, download, undo)
            # Withdrawing a download may have restored an earlier roster.
            staff_files = load_staff_files(out, gradebook, load_adapters())
            new_grades = read_grades(gradebook, staff_files)
            item = f"attempt {attempt}" if download is None else f"download {download}"
            students = _list_affected_students(grades, new_grades) or [""]
            _record_action(gradebook, students, item, "restored" if undo else "withdrawn", reason)
        return publish_grades(out, gradebook, staff_files)


def _withdraw_attempt(gradebook: Gradebook, grades: AssignmentGrades, attempt_id: int, undo: bool) -> None:
    _, attempt = _find_attempt(grades.roster_match.submissions.values(), attempt_id)
    if undo and attempt.is_download_withdrawn:
        raise GraderError(
            f"Attempt {attempt_id} came with download {attempt.download_id}. Restore that download."
        )
    if attempt.is_withdrawn != undo:
        raise GraderError(f"Attempt {attempt_id} is {'not' if undo else 'already'} withdrawn.")
    set_attempt_withdrawn(gradebook, attempt_id, not undo)


def _withdraw_download(gradebook: Gradebook, download_id: int, undo: bool) -> None:
    downloads = {download.id: download for download in read_downloads(gradebook)}
    if download_id not in downloads:
        raise GraderError(f"There is no download {download_id}. `grader attempts` lists them.")
    if downloads[download_id].is_withdrawn != undo:
        raise GraderError(f"Download {download_id} is {'not' if undo else 'already'} withdrawn.")
    old_rosters = read_download_rosters(gradebook)
    set_download_withdrawn(gradebook, download_id, not undo)
    new_rosters, staff_file_copies = read_download_rosters(gradebook), read_staff_file_copies(gradebook)
    if not (old_rosters and new_rosters):
        return
    old_roster, new_roster = old_rosters[max(old_rosters)], new_rosters[max(new_rosters)]
    # Keep a roster that staff supplied after the last import.
    if staff_file_copies.get(ROSTER_ROLE) == old_roster != new_roster:
        save_staff_file_copies(gradebook, staff_file_copies | {ROSTER_ROLE: new_roster})
        for submission in read_submissions(gradebook).values():
            for attempt in submission.attempts[-1:]:
                if (
                    attempt.has_current_roster
                    and attempt.time_override
                    and attempt.time_override.source == WORKSHEET_SOURCE
                ):
                    set_time_override(gradebook, attempt.id, None)


def _list_affected_students(old_grades: AssignmentGrades, new_grades: AssignmentGrades) -> list[str]:
    """Return the ids of students whose submissions gained or lost an attempt in `new_grades`."""
    affected_ids: set[str] = set()
    for grades, other_grades in ((old_grades, new_grades), (new_grades, old_grades)):
        for submission, student_ids in _map_submissions_to_students(grades).items():
            other_submission = other_grades.roster_match.submissions[submission.submission_id]
            if len(submission.attempts) > len(other_submission.attempts):
                affected_ids.update(student_ids)
    return sorted(affected_ids)


def _record_action(
    gradebook: Gradebook, students: Collection[str], item: str, action: str, reason: str
) -> None:
    reason_suffix = f": {reason}" if reason else ""
    cause = escape_control_characters(f"{action} by {getpass.getuser()}{reason_suffix}")
    add_changes(
        gradebook, (ScoreChange(get_timestamp(), student, item, None, None, cause) for student in students)
    )
    gradebook.increment_revision()
