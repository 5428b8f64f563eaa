"""The selection of the grades to export, and the warnings about the others."""

from collections import defaultdict
from itertools import chain

from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.roster.tables import is_number
from grader.grading.points import round_points
from grader.lms.adapter import LmsAdapter
from grader.lms.export.columns import GradeColumn
from grader.lms.export.diagnostics import MAX_LISTED_ITEMS, ExportError, StudentNote
from grader.lms.export.grade_sheet import ExportEntry
from grader.lms.export.penalties import find_penalty_note, prepare_for_import
from grader.models.diagnostics import Diagnostic, list_messages
from grader.text import format_list, format_points

_EXCUSED = StudentNote(
    "excused_not_importable", "Left out as excused. The import cannot say that, so exempt them by hand"
)
_NOT_DOWNLOADED = StudentNote(
    "work_not_downloaded", "Left out. The download lacks their work, but the LMS has some"
)
_NOT_SUBMITTED = StudentNote("nothing_submitted", "Left out, as they submitted nothing")
_REPLACED = StudentNote("grade_replaced", "These replace another grade")
_FLAGGED = StudentNote("flagged_grade_exported", "Exported, but flagged for attention in index.html")


def require_final_grades(grades: AssignmentGrades) -> None:
    """Raise ExportError if `grades` has an error in a staff table, a grade on hold or an unmarked answer."""
    errors_by_student = {grade.id: grade.errors for grade in grades.student_grades if grade.errors}
    lines = list_messages(grades.errors)
    lines += [f"{id}: {' '.join(list_messages(errors))}" for id, errors in errors_by_student.items()]
    unmarked_grades = [grade for grade in grades.student_grades if grade.state == "not marked"]
    lines += [
        f"{grade.id}: Not marked yet: {format_list(grade.unmarked_items, 4)}." for grade in unmarked_grades
    ]
    if len(lines) > MAX_LISTED_ITEMS:
        lines[MAX_LISTED_ITEMS:] = [f"… and {len(lines) - MAX_LISTED_ITEMS} more, all shown in index.html."]
    if lines:
        message_lines = ["Nothing was exported, because of these:", *(f"  {line}" for line in lines)]
        if unmarked_grades:
            message_lines.append("Enter the marks with `grader mark`, or export with --automatic-only.")
        causes = chain(grades.errors, *errors_by_student.values())
        raise ExportError("grades_not_final", "\n".join(message_lines), causes)


def compute_scale_ratio(
    grades: AssignmentGrades, column: GradeColumn, full_max_points: float, scale: bool
) -> tuple[float, float]:
    """Return the numerator and denominator by which the scores in `grades` are multiplied for `column`.

    Unless `scale`, they are 1, and the column must be worth the maximum of `grades` or `full_max_points`,
    which includes the written questions.
    """
    if scale and not (column.max_points and grades.max_final_score):
        raise ExportError(
            "unknown_maximum",
            f"The export does not say what '{column.title}' is worth, so nothing can be scaled.",
        )
    if scale and column.max_points:
        return column.max_points, grades.max_final_score
    if column.max_points not in (None, full_max_points, grades.max_final_score):
        raise ExportError(
            "maximum_mismatch",
            f"'{column.title}' is worth {format_points(column.max_points)} "
            f"points there, and {grades.assignment_info.name} "
            f"{format_points(grades.max_final_score)} here. Change it there "
            "and export the roster again, or add --scale.",
        )
    return 1, 1


def build_entries(
    grades: AssignmentGrades,
    adapter: LmsAdapter,
    column: GradeColumn,
    ratio: tuple[float, float],
    missing_as_zero: bool,
) -> tuple[list[ExportEntry], list[Diagnostic]]:
    """Return the entries of `grades` for `column` of `adapter`'s roster, scaled by `ratio`, and the warnings.

    A student without a grade gets no entry, so that the platform keeps its value. With `missing_as_zero`,
    one with neither a submission nor such a value gets 0.
    """
    roster = grades.staff_files.roster
    assert roster
    locked_lines = adapter.list_locked_lines(roster.table)
    exempt_note = StudentNote(
        "exempt_in_lms", f"Left out, as {adapter.title} has them excused or not assigned"
    )
    locked_note = StudentNote("grade_locked", f"Left out, as their grade is locked in {adapter.title}")
    entries: list[ExportEntry] = []
    notes: dict[StudentNote | None, list[str]] = defaultdict(list)
    for grade in grades.student_grades:
        row, score = grade.student.row, prepare_for_import(grade, grades, adapter).final_score
        assert row
        old_grade = row.get_cell(column.position)
        is_blank = not old_grade.strip("-")
        if score is None and missing_as_zero and grade.state == "no submission" and is_blank:
            score = 0
        if old_grade.upper() in adapter.exempt_grades:
            notes[exempt_note].append(grade.id)
        elif grade.state == "excused" and adapter.excused_grade:
            entries.append(ExportEntry(grade, row, adapter.excused_grade))
        elif grade.state == "excused":
            notes[_EXCUSED].append(grade.id)
        elif score is None:
            notes[_NOT_SUBMITTED if is_blank or is_number(old_grade) else _NOT_DOWNLOADED].append(grade.id)
        elif row.line in locked_lines:
            notes[locked_note].append(grade.id)
        else:
            score = round_points(score, *ratio)
            if column.max_points and score > column.max_points:
                score, limit_note = adapter.limit_score(score, column.max_points)
                notes[limit_note].append(grade.id)
            notes[find_penalty_note(grade, grades, adapter)].append(grade.id)
            if is_number(old_grade) and float(old_grade.replace(",", ".")) != score:
                notes[_REPLACED].append(f"{grade.id} ({old_grade} -> {format_points(score)})")
            if grade.warnings:
                notes[_FLAGGED].append(grade.id)
            entries.append(ExportEntry(grade, row, format_points(score)))
    return entries, [note.create_diagnostic(students) for note, students in notes.items() if note]
