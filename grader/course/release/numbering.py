"""`releases.json`: the number and the content digests of each assignment's latest release."""

from collections.abc import Mapping

import msgspec

from grader.course.authoring.layout import Assignment, Course
from grader.course.authoring.outline import OutlineEntry
from grader.course.release.content_digest import compute_content_digest, compute_supplement_digest
from grader.errors import GraderError
from grader.models.suite import BuiltAssignment
from grader.text import decode_text

_FILE_NAME = "releases.json"


class ReleaseRecord(msgspec.Struct):
    """An entry of `releases.json`. One that version 0.1.0 wrote has no `supplement_digest`."""

    release: int = 0
    digest: str = ""
    supplement_digest: str = ""
    points_by_id: dict[str, float] | msgspec.UnsetType = (
        msgspec.UNSET
    )  # of an imported assignment's questions


def _read_release_records(course: Course) -> dict[str, ReleaseRecord]:
    try:
        return msgspec.json.decode(
            decode_text((course.root / _FILE_NAME).read_bytes()), type=dict[str, ReleaseRecord]
        )
    except FileNotFoundError:
        return {}
    except (OSError, msgspec.DecodeError) as error:
        raise GraderError(f"Cannot read {course.root / _FILE_NAME}: {error}.") from None


def read_latest_release(course: Course, assignment_name: str) -> ReleaseRecord:
    """Return the entry of `assignment_name` in `course`. Its number is 0 before the first release."""
    return _read_release_records(course).get(assignment_name, ReleaseRecord())


def compute_next_release(
    assignment: Assignment,
    entries: list[OutlineEntry],
    suites: BuiltAssignment,
    pictures: Mapping[str, bytes],
) -> ReleaseRecord:
    """Return the entry for `assignment` as it is now. Its number rises only if a stored digest differs.

    `entries` is its outline, `suites` its build, and `pictures` the files that students' texts show, by path.
    """
    digest = compute_content_digest(assignment, entries, suites)
    return make_next_record(assignment, digest, compute_supplement_digest(assignment, entries, pictures))


def make_next_record(assignment: Assignment, digest: str, supplement_digest: str) -> ReleaseRecord:
    """Return the entry of `assignment` with `digest` and `supplement_digest`, numbered after its last."""
    previous_record = read_latest_release(assignment.course, assignment.name)
    has_changed = digest != previous_record.digest or previous_record.supplement_digest not in (
        "",
        supplement_digest,
    )
    number = previous_record.release + 1 if has_changed else previous_record.release
    return ReleaseRecord(number, digest, supplement_digest)


def record_release(course: Course, assignment_name: str, release: ReleaseRecord) -> None:
    """Store `release` as the entry of `assignment_name` in `course`, if it differs."""
    if read_latest_release(course, assignment_name) != release:
        content = msgspec.json.format(
            msgspec.json.encode(_read_release_records(course) | {assignment_name: release}, order="sorted")
        )
        try:
            (course.root / _FILE_NAME).write_bytes(content + b"\n")
        except OSError as error:
            raise GraderError(
                f"Cannot record the release in {course.root / _FILE_NAME}: {error.strerror}."
            ) from None
