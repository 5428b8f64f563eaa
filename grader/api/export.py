"""`grader export`: the platform's import file and feedback archive."""

import zipfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from grader.api.output_directory import (
    open_locked_gradebook,
    translate_write_errors,
    write_atomically,
    write_if_changed,
)
from grader.api.report import AnyPath, publish_grades
from grader.errors import make_unknown_name_error
from grader.gradebook.database.assignment import read_assignment_info
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.history import ScoreChange
from grader.gradebook.database.staff_file_copies import InputFile
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.computation import read_grades
from grader.gradebook.grades.student_grade import StudentGrade, assess_submission
from grader.gradebook.grades.student_results import build_student_result
from grader.gradebook.policy.discovery import GRADE_COLUMN_ROLE
from grader.gradebook.policy.staff_files import load_staff_files
from grader.gradebook.roster.rosters import Roster
from grader.lms.adapter import LmsAdapter
from grader.lms.export.diagnostics import ExportError
from grader.lms.export.entries import build_entries, compute_scale_ratio, require_final_grades
from grader.lms.export.feedback import FeedbackFile, list_feedback_files
from grader.lms.export.grade_sheet import GradeSheet
from grader.lms.export.penalties import prepare_for_import, require_penalty_setting
from grader.lms.registry import EXPORT_TARGETS, load_adapters
from grader.models.diagnostics import Diagnostic, list_messages
from grader.reports.student_reports import format_report_lines, render_report_page

_GROUP_NOTE = "This is the score of the shared work, before any member's late penalty or adjustment."


class ExportResult(NamedTuple):
    """The files that `export` wrote. `notices` end with the messages of its own `diagnostics`."""

    grades: Path
    feedback: Path | None
    column: str
    students: int
    notices: list[str]
    changes: list[ScoreChange]
    diagnostics: list[Diagnostic]


def export(
    out: AnyPath,
    to: str,
    *,
    roster: AnyPath | None = None,
    column: str | None = None,
    automatic_only: bool = False,
    missing_as_zero: bool = False,
    scale: bool = False,
) -> ExportResult:
    """Write the import file and the feedback archive of the platform `to` into `out/export/`.

    The import file fills in `column` of `roster`, that platform's export; both are remembered.
    `automatic_only` omits the written questions, `missing_as_zero` gives 0 to students without a submission,
    and `scale` scales scores to the column's maximum. Raise GraderError while a grade is not final.
    """
    out = Path(out)
    if to not in EXPORT_TARGETS:
        raise make_unknown_name_error("platform", to, EXPORT_TARGETS)
    adapter = load_adapters()[to]
    grades_path, archive_path = (out / "export" / f"{to}-{name}" for name in ("grades.csv", "feedback.zip"))
    with open_locked_gradebook(out) as gradebook:
        staff_files = load_staff_files(
            out, gradebook, load_adapters(), roster_path=Path(roster) if roster else None
        )
        inputs, assignment_info = staff_files.inputs, read_assignment_info(gradebook)
        lms_roster = _require_platform_roster(adapter, staff_files.roster)
        column = column or (inputs[GRADE_COLUMN_ROLE].name if GRADE_COLUMN_ROLE in inputs else None)
        grade_column = adapter.find_grade_column(
            lms_roster, assignment_info.name, assignment_info.title, column
        )
        if not adapter.has_worksheet:
            inputs[GRADE_COLUMN_ROLE] = InputFile(grade_column.id or grade_column.title, b"")
        overview, changes = publish_grades(out, gradebook, staff_files)
        grades = (
            read_grades(gradebook, staff_files, automatic_only=True) if automatic_only else overview.grades
        )
        with translate_write_errors(out):  # so that a refused export leaves no older one to be uploaded
            grades_path.unlink(missing_ok=True)
            archive_path.unlink(missing_ok=True)

        require_final_grades(grades)
        ratio = compute_scale_ratio(grades, grade_column, overview.grades.max_final_score, scale)
        entries, diagnostics = build_entries(grades, adapter, grade_column, ratio, missing_as_zero)
        require_penalty_setting(grades, adapter, (entry.student_grade for entry in entries))
        sheet = GradeSheet(
            lms_roster.table, grade_column, entries, partial(_render_comment, grades, gradebook)
        )
        feedback_files, feedback_diagnostics = list_feedback_files(grades, adapter)
        diagnostics += [*adapter.check_grade_sheet(sheet), *feedback_diagnostics]

        with translate_write_errors(out):
            grades_path.parent.mkdir(exist_ok=True)
            if feedback_files:
                with write_atomically(archive_path, out) as temporary_path:
                    _write_feedback_archive(temporary_path, feedback_files, grades, gradebook, adapter)
            write_if_changed(grades_path, adapter.render_import_file(sheet), out)
    notices = list_messages([*overview.list_diagnostics(), *diagnostics])
    archive = archive_path if feedback_files else None
    return ExportResult(grades_path, archive, grade_column.title, len(entries), notices, changes, diagnostics)


def _require_platform_roster(adapter: LmsAdapter, roster: Roster | None) -> Roster:
    if not roster or roster.platform is not adapter:
        description = adapter.roster_description.format(title=adapter.title)
        reason = f"{roster.table.name} lacks its columns, or their order. " if roster else ""
        raise ExportError("wrong_roster", f"This fills in {description}. {reason}Give that file as --roster.")
    return roster


def _render_comment(grades: AssignmentGrades, gradebook: Gradebook, grade: StudentGrade) -> str:
    return "\n".join(
        format_report_lines(grades.assignment_info, build_student_result(grade, grades, gradebook))
    )


def _write_feedback_archive(
    path: Path, files: list[FeedbackFile], grades: AssignmentGrades, gradebook: Gradebook, adapter: LmsAdapter
) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.writestr(
                file.path, file.render(_SubmissionReport(file.members, grades, gradebook, adapter))
            )


class _SubmissionReport:
    """A `FeedbackReport`. All `members` of a group receive it, so it has nothing about only one of them."""

    def __init__(
        self, members: list[StudentGrade], grades: AssignmentGrades, gradebook: Gradebook, adapter: LmsAdapter
    ) -> None:
        grade, is_group = members[0], len(members) > 1
        assert grade.submission and grade.attempt
        if is_group:
            grade = assess_submission(
                grades.assignment_info, grade.submission, grade.attempt, grades.staff_files.tables.full_credit
            )
        else:
            grade = prepare_for_import(grade, grades, adapter)
        self._assignment_info, self._name = grades.assignment_info, grade.student.name
        self._result = build_student_result(grade, grades, gradebook)
        if is_group and self._result.final:
            self._result.final.notes.append(_GROUP_NOTE)

    def render_html(self) -> bytes:
        """Return the report as an HTML page."""
        return render_report_page(self._assignment_info, self._result, self._name)

    def render_text(self) -> str:
        """Return the report as plain text."""
        return "\n\n".join(format_report_lines(self._assignment_info, self._result))
