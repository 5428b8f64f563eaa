"""`grader report`: computes the grades, records their changes, and writes the reports and tables."""

import os
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.api.output_directory import (
    SUBDIRECTORY_NAMES,
    TEMPORARY_FILE_NAME,
    open_locked_gradebook,
    translate_write_errors,
    write_atomically,
    write_if_changed,
)
from grader.api.workbook import update_workbook
from grader.gradebook.database.attempts import set_time_override
from grader.gradebook.database.backups import write_backup
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.history import ScoreChange
from grader.gradebook.database.staff_file_copies import save_staff_file_copies
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.computation import read_grades
from grader.gradebook.grades.history import record_changes
from grader.gradebook.grades.mark_archiving import synchronize_marks
from grader.gradebook.grades.student_results import build_student_result
from grader.gradebook.policy.staff_files import StaffFiles, load_staff_files
from grader.lms.registry import load_adapters
from grader.reports.overview import ClassOverview
from grader.reports.student_reports import (
    compute_report_digest,
    get_file_stem,
    read_report_digest,
    render_report_page,
)
from grader.reports.tables import render_grades_csv

AnyPath = str | PathLike[str]


class ReportResult(NamedTuple):
    """The result of `report`, and of every command that updates the reports."""

    overview: ClassOverview
    changes: list[ScoreChange]


def report(out: AnyPath, *, roster: AnyPath | None = None, dry_run: bool = False) -> ReportResult:
    """Apply the current policy and staff tables to the gradebook in `out`, and write its reports.

    `roster` replaces the stored roster. With `dry_run`, nothing is changed. No student code is run.
    """
    out, roster_path = Path(out), Path(roster) if roster else None
    with open_locked_gradebook(out, dry_run=dry_run) as gradebook:
        staff_files = load_staff_files(out, gradebook, load_adapters(), roster_path=roster_path)
        return publish_grades(out, gradebook, staff_files, dry_run=dry_run)


def load_grades(
    output_directory: Path, gradebook: Gradebook, *, use_stored: bool = False
) -> AssignmentGrades:
    """Compute the grades in `gradebook` with the staff files of `output_directory`.

    With `use_stored`, the gradebook's copies of the staff files are used instead.
    """
    with gradebook.read_transaction():
        return read_grades(
            gradebook, load_staff_files(output_directory, gradebook, load_adapters(), use_stored=use_stored)
        )


def publish_grades(
    output_directory: Path,
    gradebook: Gradebook,
    staff_files: StaffFiles,
    *,
    dry_run: bool = False,
    backup_interval_seconds: float = 0,
) -> ReportResult:
    """Compute and record the grades in `gradebook` under `staff_files`, and write the reports.

    `output_directory`, `dry_run` and `backup_interval_seconds` are passed to `write_reports`.
    """
    with gradebook.write_transaction():
        save_staff_file_copies(gradebook, staff_files.inputs)
        grades = read_grades(gradebook, staff_files)
        changes = record_grades(gradebook, grades)
    return ReportResult(
        write_reports(output_directory, gradebook, grades, dry_run, backup_interval_seconds), changes
    )


def record_grades(gradebook: Gradebook, grades: AssignmentGrades) -> list[ScoreChange]:
    """Store the history, marks and submission times of `grades` in `gradebook`. Return the score changes.

    Call it in the transaction in which `grades` were computed.
    """
    changes = record_changes(gradebook, grades)
    synchronize_marks(gradebook, grades)
    for attempt, time_override in grades.time_overrides.items():
        set_time_override(gradebook, attempt.id, time_override)
    return changes


def write_reports(
    output_directory: Path,
    gradebook: Gradebook,
    grades: AssignmentGrades,
    dry_run: bool = False,
    backup_interval_seconds: float = 0,
) -> ClassOverview:
    """Write the reports and tables of `grades` into the locked `output_directory`, unless it is a `dry_run`.

    Then back up `gradebook`, at most once in `backup_interval_seconds`. A later call repairs whatever an
    interrupted one left.
    """
    if dry_run:
        return ClassOverview(grades, [])
    with translate_write_errors(output_directory):
        _write_student_reports(output_directory, grades, gradebook)
        overview = ClassOverview(grades, update_workbook(output_directory, grades))
        write_if_changed(output_directory / "index.html", overview.render_index(), output_directory)
        write_if_changed(output_directory / "grades.csv", render_grades_csv(grades), output_directory)
        (output_directory / TEMPORARY_FILE_NAME).unlink(missing_ok=True)
    back_up_gradebook(output_directory, gradebook, backup_interval_seconds)
    return overview


def back_up_gradebook(output_directory: Path, gradebook: Gradebook, min_interval_seconds: float = 0) -> None:
    """Back up `gradebook` in the locked `output_directory`, at most once in `min_interval_seconds`."""
    with translate_write_errors(output_directory):
        write_backup(gradebook, output_directory, min_interval_seconds)


def get_filesystem_stem(student_id: str) -> str:
    """Return the file stem of `student_id`, with UTF-8 bytes in every locale to match the index's links."""
    return os.fsdecode(get_file_stem(student_id).encode())


def _write_student_reports(output_directory: Path, grades: AssignmentGrades, gradebook: Gradebook) -> None:
    reports_directory, results_directory = (output_directory / name for name in SUBDIRECTORY_NAMES)
    for directory in (reports_directory, results_directory):
        directory.mkdir(exist_ok=True)
    grades_by_stem = {get_filesystem_stem(grade.id): grade for grade in grades.student_grades}
    for name in os.listdir(reports_directory):
        stem = name.removesuffix(".html")
        if stem not in grades_by_stem and read_report_digest(reports_directory / name):
            (results_directory / f"{stem}.json").unlink(missing_ok=True)
            (reports_directory / name).unlink()
    for stem, grade in grades_by_stem.items():
        result = build_student_result(grade, grades, gradebook)
        report_path = reports_directory / f"{stem}.html"
        encoded_result = msgspec.json.format(msgspec.json.encode(result)) + b"\n"
        digest = compute_report_digest(grades.assignment_info, encoded_result, grade.student.name)
        if digest != read_report_digest(report_path):
            with write_atomically(report_path, output_directory) as temporary_path:
                temporary_path.write_bytes(
                    render_report_page(grades.assignment_info, result, grade.student.name, digest)
                )
        write_if_changed(results_directory / f"{stem}.json", encoded_result, output_directory)
