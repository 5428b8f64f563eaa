"""The checks that reject a download from another assignment, or one older than the previous download."""

import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Literal, NamedTuple

from grader.api.list_problems import list_problems
from grader.course.authoring.layout import Course
from grader.errors import GraderError
from grader.gradebook.database.staff_file_copies import InputFile
from grader.gradebook.grades.roster_statuses import parse_zip_date
from grader.gradebook.policy.discovery import ROSTER_ROLE
from grader.gradebook.policy.staff_files import StaffFiles
from grader.gradebook.roster.rosters import Roster, read_roster
from grader.lms.registry import load_adapters
from grader.models.settings import DateOrder
from grader.models.submission import Attempt, Submission
from grader.models.suite import Suite
from grader.submissions.files import collect_files
from grader.submissions.reader import parse_submission_files
from grader.submissions.release_stamps import find_release_stamps
from grader.text import format_list, pluralize
lazy from grader.submissions.alignment.selection import measure_release_overlap

RelativeAge = Literal["older", "same", "newer"]
_SAMPLE_SIZE = 20
_MIN_MATCHING_FRACTION = 0.25
_DEFINITION = re.compile(r"\bdef\s+(\w+)|^(\w+) *= *lambda\b", re.MULTILINE)
_ASSIGNMENT = re.compile(r"\b(\w{1,100}) *[=:,]")
_TRUST_DOWNLOAD_MESSAGE = "Nothing was changed. If the download is right, add --trust-download."


class _Mismatch(NamedTuple):
    """A submission that does not answer the assignment: what it defines, and which assignments it names."""

    functions: set[str]
    assignments: set[str]
    is_replacement: bool  # the gradebook has an attempt by its submitter


def check_assignment(
    name: str,
    submissions: list[Submission],
    stored_submissions: Mapping[str, Submission],
    suite: Suite,
    list_other_functions: Callable[[], Mapping[str, str]],
) -> None:
    """Raise GraderError if a sample of `submissions`, the download `name`, belongs to another assignment.

    That is when few answer `suite` or are in `stored_submissions`, and other evidence agrees.
    `list_other_functions` gives the assignment of each function in the rest of the course.
    """
    sample = random.Random(0).sample(submissions, min(len(submissions), _SAMPLE_SIZE))
    target_functions = {target.function for problem in suite.problems for target in problem.targets}
    matching_count = 0
    mismatches: list[_Mismatch] = []
    for submission in sample:
        attempt = submission.attempts[-1]
        stored_attempts = _get_attempts(stored_submissions.get(submission.submission_id))
        if any(other.upload_digest == attempt.upload_digest for other in stored_attempts):
            matching_count += 1
        elif contents := _read_functions_and_assignments(attempt, suite):
            functions, assignments = contents
            if suite.assignment in assignments or (functions & target_functions and not assignments):
                matching_count += 1
            else:
                mismatches.append(_Mismatch(functions, assignments, is_replacement=bool(stored_attempts)))
        if matching_count >= _MIN_MATCHING_FRACTION * len(sample):
            return
    read_count = matching_count + len(mismatches)
    if matching_count >= _MIN_MATCHING_FRACTION * read_count:
        return
    other_functions = list_other_functions()
    candidates = [
        assignments or {other_functions[function] for function in functions & other_functions.keys()}
        for functions, assignments, _ in mismatches
    ]
    if 2 * sum(map(bool, candidates)) > len(mismatches):
        names = format_list(f"'{other}'" for other in sorted(set[str]().union(*candidates)))
        raise GraderError(
            f"{name} holds work for {names}, not for '{suite.assignment}'. {_TRUST_DOWNLOAD_MESSAGE}"
        )
    # A single submission may contain anything, unless it replaces stored answers with other code.
    is_class = len(mismatches) > 1 and any(map(_get_attempts, stored_submissions.values()))
    if is_class or any(mismatch.functions and mismatch.is_replacement for mismatch in mismatches):
        evidence = "hold a notebook" if suite.notebooks else "define a function"
        raise GraderError(
            f"{name} seems to be another assignment's: of {pluralize(read_count, 'submission')} read, "
            f"{matching_count} {evidence} of '{suite.assignment}'. {_TRUST_DOWNLOAD_MESSAGE}"
        )


def _get_attempts(submission: Submission | None) -> list[Attempt]:
    return submission.attempts if submission else []


def list_course_functions(course: Course, excluded_assignment: str) -> dict[str, str]:
    """Return the assignment of each function in `course`, apart from `excluded_assignment`.

    Return none if the course fails to load: an unfinished assignment must not stop another's grading.
    """
    with suppress(GraderError):
        problems = (problem for problem in list_problems(course) if problem.assignment != excluded_assignment)
        return {function: problem.assignment for problem in problems for function in problem.functions}
    return {}


def _read_functions_and_assignments(attempt: Attempt, suite: Suite) -> tuple[set[str], set[str]] | None:
    """Return the functions and graded variables that `attempt` defines, and the assignments that it names.

    A version of an imported notebook names its assignment. Return None if `attempt` cannot be read.
    """
    with suppress(Exception):  # grading reports it, for this submission alone
        submission = parse_submission_files(collect_files(attempt.uploads), suite.provided_files)
        if not submission.files.errors_by_path:
            functions = {
                match[1] or match[2]
                for path, blocks in submission.code.items()
                if path not in submission.provided_paths
                for block in blocks
                for match in _DEFINITION.finditer(block.text)
            }
            variables = {
                target.function
                for problem in suite.problems
                for target in problem.targets
                if target.kind == "variable"
            }
            for path, blocks in submission.code.items() if variables else ():
                if path not in submission.provided_paths:
                    functions.update(
                        *(variables.intersection(_ASSIGNMENT.findall(block.text)) for block in blocks)
                    )
            assignments = {name for name, _ in find_release_stamps(submission)}
            if suite.notebooks and measure_release_overlap(submission, suite) >= _MIN_MATCHING_FRACTION:
                assignments.add(suite.assignment)
            return functions, assignments
    return None


class WorksheetComparison(NamedTuple):
    """`has_advanced` says for each participant number whether the new worksheet has a later time."""

    order: RelativeAge = "same"
    has_advanced: Mapping[str, bool] = {}


def compare_worksheets(
    staff_files: StaffFiles, old_file: InputFile | None, imported_files: Sequence[InputFile]
) -> WorksheetComparison:
    """Compare the roster in `staff_files` with `old_file` by their submission times.

    `imported_files` are the rosters of earlier downloads.
    """
    new_file = staff_files.inputs.get(ROSTER_ROLE)
    if not (staff_files.roster and new_file and old_file) or new_file.content == old_file.content:
        return WorksheetComparison()
    old_roster = read_roster(old_file.content, old_file.name, staff_files.platforms)
    new_times = _read_submission_times(staff_files.roster, staff_files.policy.dates)
    old_times = _read_submission_times(old_roster, staff_files.policy.dates)
    pairs = {
        download_id: (new_times[download_id], old_times[download_id])
        for download_id in new_times.keys() & old_times.keys()
    }
    # Removing a submission clears its time, so then only the import history gives the order.
    has_changed_time = any(new_time != old_time for new_time, old_time in pairs.values())
    contents = [file.content for file in imported_files]
    if new_file.content in contents and new_file.content != contents[-1] and has_changed_time:
        return WorksheetComparison("older")
    has_advanced = {
        download_id: bool(new_time and (not old_time or new_time > old_time))
        for download_id, (new_time, old_time) in pairs.items()
    }
    if any(has_advanced.values()):
        return WorksheetComparison("newer", has_advanced)
    is_older = any(new_time and old_time and new_time < old_time for new_time, old_time in pairs.values())
    return WorksheetComparison("older" if is_older else "same", has_advanced)


def _read_submission_times(roster: Roster, date_order: DateOrder | None) -> dict[str, datetime | None]:
    platform, table, students = roster
    with suppress(GraderError):  # it is reported when grades are computed
        statuses = platform.read_statuses(table, [student.download_id for student in students], date_order)
        return {download_id: status.modified_at for download_id, status in statuses.items()}
    return {}


def compare_attempts(
    submission: Submission, stored_submission: Submission | None, worksheets: WorksheetComparison
) -> RelativeAge:
    """Compare the latest attempts of `submission` and `stored_submission`, with `worksheets` as evidence."""
    if not (stored_attempts := _get_attempts(stored_submission)):
        return "newer"
    new_attempt = max(submission.attempts, key=lambda attempt: attempt.sort_key)
    old_attempt = stored_attempts[-1]
    new_key, old_key = new_attempt.sort_key, old_attempt.sort_key
    identical_attempts = [
        attempt
        for attempt in stored_attempts
        if attempt.sort_key == new_key and attempt.upload_digest == new_attempt.upload_digest
    ]
    if old_attempt in identical_attempts or (identical_attempts and new_key and new_key == old_key):
        return "same"
    if new_key and old_key:
        is_incomplete = new_key == old_key and set(new_attempt.entry_names) < set(old_attempt.entry_names)
        return "older" if is_incomplete or max(new_key, new_attempt.newest_sort_key) < old_key else "newer"
    has_worksheet = load_adapters()[submission.platform].has_worksheet
    # A group has no participant number.
    if has_worksheet and worksheets.has_advanced.get(submission.platform_id, worksheets.order == "newer"):
        return "newer"
    if any(attempt.modified_at == new_attempt.modified_at for attempt in identical_attempts):
        return "older"
    if not has_worksheet:
        return "newer"  # the dates of a student's own files are no evidence
    new_date, old_date = parse_zip_date(new_attempt.modified_at), parse_zip_date(old_attempt.modified_at)
    return "older" if identical_attempts or (new_date and old_date and new_date < old_date) else "newer"


def check_order(
    name: str, submissions: list[Submission], orders: Mapping[str, RelativeAge], worksheet_order: RelativeAge
) -> None:
    """Raise GraderError if `orders` or `worksheet_order` show that the download `name` is an older one.

    That takes more older `submissions` than newer ones. If there are fewer, they go on hold.
    """
    older_ids = list(_list_ids(submissions, orders, "older"))
    # One older submission may be a student who has reactivated an earlier upload.
    tolerance = int(load_adapters()[submissions[0].platform].can_reactivate_uploads)
    if len(older_ids) > max(tolerance, len(list(_list_ids(submissions, orders, "newer")))):
        raise GraderError(
            f"{name} is older than a download that was graded: the gradebook has later or more work by "
            f"{format_list(older_ids, 4)}. To grade the stored work again, leave out the download. "
            f"{_TRUST_DOWNLOAD_MESSAGE}"
        )
    if worksheet_order == "older":
        raise GraderError(
            "The worksheet is older than the one in the gradebook, or from an account in another time zone: "
            f"it lacks later submission times. {_TRUST_DOWNLOAD_MESSAGE}"
        )


def _list_ids(
    submissions: list[Submission], orders: Mapping[str, RelativeAge], order: RelativeAge
) -> Iterator[str]:
    return (
        submission.submitters[0].name or submission.platform_id
        for submission in submissions
        if orders[submission.submission_id] == order
    )
