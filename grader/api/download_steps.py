"""The steps of `grade` that read a download, check it and store its attempts."""

from functools import partial
from typing import NamedTuple

from grader.api.download_checks import (
    check_assignment,
    check_order,
    compare_attempts,
    compare_worksheets,
    list_course_functions,
)
from grader.api.grade_request import GradeRequest
from grader.api.ingest import (
    IncomingDownload,
    fingerprint_uploads,
    record_download,
    restrict_download,
    store_files,
)
from grader.errors import GraderError, make_unknown_name_error
from grader.execution.pool import WorkerPool
from grader.gradebook.database.assignment import save_assignment_info
from grader.gradebook.database.connection import open_gradebook
from grader.gradebook.database.downloads import read_download_rosters
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.staff_file_copies import read_staff_file_copies, save_staff_file_copies
from grader.gradebook.database.submissions import read_submissions
from grader.gradebook.grades.computation import read_grades
from grader.gradebook.grades.student_rules import resolve_student_rules
from grader.gradebook.policy.discovery import ROSTER_ROLE
from grader.gradebook.policy.settings import POLICY_FILE_NAME
from grader.gradebook.policy.staff_files import StaffFiles
from grader.gradebook.roster.matching import match_roster
from grader.lms import downloads
from grader.lms.registry import load_adapters
from grader.models.submission import Submission
from grader.progress import ProgressCallback, track_progress
from grader.submissions.files import decode_file_name
from grader.text import decode_text
lazy from grader.cluster.pool import ClusterPool
lazy from grader.similarity.starter_code import extract_starter_sources


class StoredDownload(NamedTuple):
    """The result of `store_attempts`."""

    attempt_ids: set[int] | None  # None if there was no download
    selected_submission_ids: set[str] | None  # None unless the request names students


def read_download(
    request: GradeRequest, staff_files: StaffFiles, progress: ProgressCallback | None
) -> IncomingDownload | None:
    """Read and fingerprint the download of `request`, if any, with the roster's ids from `staff_files`."""
    if request.download_path is None:
        return None
    ignored_paths = [request.output_directory, *filter(None, [request.roster_path])]
    students = staff_files.roster.students if staff_files.roster else []
    known_ids = {id for student in students for id in (student.download_id, *student.ids) if id}
    download = IncomingDownload(
        decode_file_name(request.download_path.resolve().name),
        downloads.parse_download(
            request.download_path, ignored_paths, known_ids, request.built_assignment.hidden
        ),
    )
    attempts = download.list_attempts()
    for submission, attempt in track_progress(attempts, len(attempts), "Reading", progress):
        adapter = load_adapters()[submission.platform]
        attempt.upload_digest, attempt.modified_at = fingerprint_uploads(attempt.uploads, adapter)
    return download


def store_attempts(
    gradebook: Gradebook,
    request: GradeRequest,
    staff_files: StaffFiles,
    download: IncomingDownload | None,
    pool: WorkerPool | ClusterPool,
    progress: ProgressCallback | None,
) -> StoredDownload:
    """Store the assignment of `request`, and the attempts in `download` with `staff_files`, in `gradebook`.

    Raise GraderError before the first write if `download` or `staff_files` are refused, or if `pool` cannot
    confine code.
    """
    selected_ids = _find_selected_submissions(request, staff_files, download) if request.students else None
    if download and selected_ids is not None:
        download = restrict_download(gradebook, download, selected_ids)
    stored_submissions = read_submissions(gradebook)
    older_ids = (
        _check_download(gradebook, request, staff_files, download, stored_submissions) if download else None
    )
    _check_staff_files(request, staff_files, stored_submissions)
    pool.wait_until_ready()

    _store_assignment(gradebook, request)
    if download is None:
        return StoredDownload(None, selected_ids)
    attempts = download.list_attempts()
    manifests = store_files(
        gradebook,
        track_progress(attempts, len(attempts), "Storing", progress),
        stored_submissions,
        request.force,
    )
    with gradebook.write_transaction():
        save_staff_file_copies(gradebook, staff_files.inputs)
        attempt_ids = record_download(
            gradebook, download, manifests, staff_files.inputs.get(ROSTER_ROLE), older_ids
        )
    return StoredDownload(attempt_ids, selected_ids)


def _store_assignment(gradebook: Gradebook, request: GradeRequest) -> None:
    starter_sources = {
        name: decode_text(code)
        for name, code in request.built_assignment.starter_files.items()
        if name.endswith(".py")
    }
    for notebook in request.built_assignment.hidden.notebooks:
        starter_sources |= extract_starter_sources(notebook)
    with gradebook.write_transaction():
        save_assignment_info(gradebook, request.assignment_info, starter_sources)


def _find_selected_submissions(
    request: GradeRequest, staff_files: StaffFiles, download: IncomingDownload | None
) -> set[str]:
    """Return the submission ids of `request.students`.

    Roster matching needs `download` to be imported, so it is imported into a copy of the gradebook.
    """
    with (
        open_gradebook(request.output_directory, create=True, as_copy=True) as gradebook_copy,
        gradebook_copy.write_transaction(),
    ):
        _store_assignment(gradebook_copy, request)
        if download:
            record_download(gradebook_copy, download, {}, None)
        grades = read_grades(gradebook_copy, staff_files)
    available_submissions = download.submissions if download else grades.roster_match.submissions.values()
    available_ids = {submission.submission_id for submission in available_submissions}
    selected_ids: set[str] = set()
    for student in request.students:
        submission_ids = {
            submission.submission_id for submission in grades.list_submissions(grades.find_grade(student))
        }
        if submission_ids.isdisjoint(available_ids):
            source = "download" if download else "gradebook"
            raise GraderError(f"The {source} contains no submission by {student}.")
        selected_ids |= submission_ids
    return selected_ids


def _check_download(
    gradebook: Gradebook,
    request: GradeRequest,
    staff_files: StaffFiles,
    download: IncomingDownload,
    stored_submissions: dict[str, Submission],
) -> set[str] | None:
    """Raise GraderError if `download` is outdated or is for another assignment.

    Return the ids of `stored_submissions` that are newer than in `download`, or None if `request` trusts it.
    """
    if request.trust_download:
        return None
    list_other_functions = partial(list_course_functions, request.course, request.assignment_info.name)
    check_assignment(
        download.name,
        download.submissions,
        stored_submissions,
        request.built_assignment.hidden,
        list_other_functions,
    )
    worksheets = compare_worksheets(
        staff_files,
        read_staff_file_copies(gradebook).get(ROSTER_ROLE),
        list(read_download_rosters(gradebook).values()),
    )
    orders = {
        submission.submission_id: compare_attempts(
            submission, stored_submissions.get(submission.submission_id), worksheets
        )
        for submission in download.submissions
    }
    check_order(download.name, download.submissions, orders, worksheets.order)
    return {id for id, order in orders.items() if order == "older"}


def _check_staff_files(
    request: GradeRequest, staff_files: StaffFiles, stored_submissions: dict[str, Submission]
) -> None:
    """Raise GraderError if `staff_files` contradict `stored_submissions` or the course of `request`."""
    if staff_files.roster:
        resolve_student_rules(
            request.assignment_info, staff_files, match_roster(staff_files, stored_submissions)
        )
    if staff_files.policy.assignments:
        known_names = [assignment.name for assignment in request.course.assignments()]
        for name in staff_files.policy.assignments:
            if name not in known_names:
                raise GraderError(
                    f"{POLICY_FILE_NAME}: {make_unknown_name_error('assignment', name, known_names)}"
                )
