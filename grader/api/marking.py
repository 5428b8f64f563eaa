"""The options of `grader mark` that exchange files: mark sheets, and packets for other markers."""

import getpass
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from grader.api.output_directory import open_locked_gradebook, require_directory
from grader.api.report import AnyPath, ReportResult, back_up_gradebook, load_grades, report
from grader.csv_output import encode_csv, escape_formula
from grader.errors import GraderError, make_unknown_name_error
from grader.gradebook.database.connection import open_gradebook
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import MarkingKey, import_mark
from grader.gradebook.database.merge_conflicts import MergeConflict
from grader.gradebook.database.rubrics import synchronize_rubrics
from grader.gradebook.database.staff_file_copies import InputFile
from grader.gradebook.grades.mark_archiving import synchronize_marks
from grader.gradebook.grades.mark_sheets import create_mark_sheet, parse_mark_sheet
from grader.gradebook.roster.tables import MAX_TABLE_MEGABYTES
from grader.marking.packets import fill_packet, merge_packet
from grader.marking.submissions import read_submission_answers
from grader.text import pluralize, read_file


class PacketMergeResult(NamedTuple):
    """The result of `merge_packets`."""

    merged_count: int
    conflicts: list[MergeConflict]
    report_result: ReportResult


def write_mark_sheet(out: AnyPath, sheet: AnyPath) -> None:
    """Write a CSV file of the marks in the gradebook in `out` to the new path `sheet`, to be filled in."""
    with open_gradebook(Path(out)) as gradebook:
        rows = create_mark_sheet(load_grades(Path(out), gradebook))
    with _create_new_file(Path(sheet)) as path:
        path.write_bytes(encode_csv(map(escape_formula, row) for row in rows))


def enter_marks(out: AnyPath, sheet: AnyPath, *, marker: str | None = None) -> tuple[int, ReportResult]:
    """Import the marks in the CSV file `sheet` into the gradebook in `out`: either all of them or none.

    They are attributed to `marker`, by default the login name. Return the number of new marks, and the result
    of updating the reports.
    """
    out = Path(out)
    sheet_file = InputFile(str(sheet), read_file(Path(sheet), MAX_TABLE_MEGABYTES))
    require_directory(out)
    with open_gradebook(out) as gradebook, gradebook.write_transaction():
        grades = load_grades(out, gradebook)
        synchronize_marks(gradebook, grades)
        marks = parse_mark_sheet(sheet_file, grades, marker or getpass.getuser())
        for (submission, question_id), mark in marks.items():
            import_mark(gradebook, MarkingKey("mark", question_id, submission.submission_id), mark)
        gradebook.increment_revision()
    return len(marks), report(out)


def write_packets(
    out: AnyPath,
    packet: AnyPath,
    *,
    questions: Collection[str] = (),
    students: Collection[str] = (),
    split: int = 1,
) -> list[Path]:
    """Write the answers in the gradebook in `out` to the new file `packet`, and return the paths written.

    `questions` and `students` restrict the answers, unless they are empty. A `split` above 1 distributes the
    students over that many numbered packets.
    """
    out = Path(out)
    with open_locked_gradebook(out) as gradebook:
        paths = _create_packets(out, gradebook, Path(packet), questions, students, split)
        back_up_gradebook(out, gradebook)
    return paths


def _create_packets(
    output_directory: Path,
    gradebook: Gradebook,
    packet_path: Path,
    questions: Collection[str],
    students: Collection[str],
    packet_count: int,
) -> list[Path]:
    with gradebook.write_transaction():
        grades = load_grades(output_directory, gradebook)
        synchronize_marks(gradebook, grades)
        question_ids = [question.id for question in grades.assignment_info.questions]
        for question_id in questions:
            if question_id not in question_ids:
                raise make_unknown_name_error("written question", question_id, question_ids)
        submission_ids = {
            submission.submission_id
            for student in students
            for submission in grades.list_submissions(grades.find_grade(student))
        }
        submissions = [
            submission
            for submission in read_submission_answers(grades, gradebook)
            if not students or submission.submission_id in submission_ids
        ]
        if not question_ids or len(submissions) < packet_count:
            raise GraderError(
                f"There are not enough written answers for {pluralize(packet_count, 'packet')}."
            )
        synchronize_rubrics(gradebook, grades.assignment_info.questions)
        paths = [packet_path]
        if packet_count > 1:
            paths = [
                packet_path.with_stem(f"{packet_path.stem}-{index + 1}") for index in range(packet_count)
            ]
        with ExitStack() as stack:
            for index, path in enumerate(paths):
                with (
                    open_gradebook(stack.enter_context(_create_new_file(path)), create=True) as packet,
                    packet.write_transaction(),
                ):
                    fill_packet(
                        packet, gradebook, questions or question_ids, submissions[index::packet_count]
                    )
    return paths


def merge_packets(out: AnyPath, packets: Collection[AnyPath]) -> PacketMergeResult:
    """Merge the edits in the files `packets` into the gradebook in `out`, and update the reports."""
    merged_count = 0
    conflicts = []
    require_directory(Path(out))
    with open_gradebook(Path(out)) as gradebook, gradebook.write_transaction():
        for path in map(Path, packets):
            with _open_packet(path) as packet:
                merge_result = merge_packet(gradebook, packet, str(path))
            merged_count += merge_result.merged_count
            conflicts += merge_result.conflicts
    return PacketMergeResult(merged_count, conflicts, report(out))


@contextmanager
def _open_packet(path: Path) -> Iterator[Gradebook]:
    if not path.is_file():
        raise GraderError(f"There is no packet {path}.")
    with open_gradebook(path, as_copy=True) as packet:
        yield packet


@contextmanager
def _create_new_file(path: Path) -> Iterator[Path]:
    """Create and yield `path`, and delete it if the block fails.

    An existing file may contain marks, so it is never replaced.
    """
    try:
        path.touch(exist_ok=False)
        try:
            yield path
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise GraderError(f"Cannot write {path}: {error.strerror}.") from None
