"""Late penalties in an export: some platforms subtract their own from an imported score."""

from collections.abc import Iterable

from msgspec import structs

from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.policy.late_penalties import LatePenalty
from grader.gradebook.policy.settings import POLICY_FILE_NAME
from grader.gradebook.policy.staff_tables import FINAL_SCORE_ITEM
from grader.lms.adapter import LmsAdapter
from grader.lms.export.diagnostics import ExportError, StudentNote
from grader.lms.registry import load_adapters
from grader.models.results import sum_scores
from grader.text import format_list


def require_penalty_setting(
    grades: AssignmentGrades, adapter: LmsAdapter, exported_grades: Iterable[StudentGrade]
) -> None:
    """Raise ExportError if the policy of `grades` lets `adapter` penalize `exported_grades` twice."""
    title, late_rule = adapter.title, grades.staff_files.policy.late
    # Without a late rule the only penalty is a cut-off, and nothing can be subtracted from its 0.
    if not adapter.applies_late_penalty or not late_rule or late_rule.applied_by:
        return
    if penalized_ids := [grade.id for grade in exported_grades if grade.penalty_points]:
        raise ExportError(
            "penalty_setting_missing",
            f"Nothing was exported. The scores of {format_list(penalized_ids)} carry a late penalty, and "
            f"{title} subtracts its own from imported scores if it has one. "
            f"Set late.applied_by: add one of these lines under [late] in {POLICY_FILE_NAME}.\n"
            f'  applied_by = "grader"  # {title}\'s penalty is off: export scores after the penalty\n'
            f'  applied_by = "lms"     # {title}\'s penalty is on: export scores before the penalty',
        )


def prepare_for_import(grade: StudentGrade, grades: AssignmentGrades, adapter: LmsAdapter) -> StudentGrade:
    """Return `grade`, from `grades`, as the import file and the feedback archive of `adapter` show it.

    A 100% penalty is kept: the LMS does not know the cut-off, and such a submission need not be marked.
    """
    if not (
        adapter.applies_late_penalty and _is_penalty_delegated(grades) and grade.late_penalty.late_periods
    ):
        return grade
    if grade.final_score is None or grade.penalty_points is None or grade.late_penalty.percent >= 100:
        return grade
    return structs.replace(
        grade,
        final_score=sum_scores([grade.final_score, grade.penalty_points]),
        penalty_points=0,
        late_penalty=LatePenalty(
            [f"This score is before any late penalty, which {adapter.title} subtracts."]
        ),
    )


def find_penalty_note(
    grade: StudentGrade, grades: AssignmentGrades, adapter: LmsAdapter
) -> StudentNote | None:
    """Return a note if `adapter`'s platform cannot apply the policy of `grades` to `grade` by itself."""
    if not _is_penalty_delegated(grades):
        return None
    title, lateness = adapter.title, grade.late_penalty
    if not adapter.applies_late_penalty:
        if grade.penalty_points:
            titles = sorted(other.title for other in load_adapters().values() if other.applies_late_penalty)
            return StudentNote(
                "penalty_applied_by_grader",
                f"Exported after the late penalty, as only {' and '.join(titles)} subtract one on import",
            )
    elif FINAL_SCORE_ITEM in grade.adjustments:
        if lateness.late_periods or lateness.error or grade.has_extension:
            return StudentNote(
                "override_penalized_by_lms",
                f"The final score is overridden, so remove {title}'s late penalty from it",
            )
    elif lateness.percent >= 100:
        return StudentNote(
            "late_work_exported_as_zero", "Exported as 0, as the work is too late to earn anything"
        )
    elif grade.is_earlier_attempt:
        return StudentNote(
            "earlier_attempt_penalized_by_lms",
            f"An earlier attempt counts, so check the penalty that {title} takes for the latest",
        )
    elif lateness.used_free_periods or grade.has_extension:
        return StudentNote(
            "extension_unknown_to_lms",
            f"{title} does not know their free periods or extensions.csv, so extend their deadline there",
        )
    return None


def _is_penalty_delegated(grades: AssignmentGrades) -> bool:
    return grades.staff_files.policy.late is not None and grades.staff_files.policy.late.applied_by == "lms"
