"""`grader explain` and `grader history`, which only read the gradebook."""

from collections.abc import Iterator
from pathlib import Path

from grader.api.report import AnyPath, load_grades
from grader.errors import make_unknown_name_error
from grader.gradebook.database.assignment import format_written_item
from grader.gradebook.database.connection import open_gradebook
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.history import ScoreChange, read_changes
from grader.gradebook.database.results import read_grading_details, read_problem_results
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.history import LATE_PENALTY_ITEM
from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.policy.discovery import discover_inputs
from grader.gradebook.policy.staff_tables import FINAL_SCORE_ITEM
from grader.models.results import GradingDetails
from grader.reports import explanation


def explain(out: AnyPath, student: str, problem: str | None = None) -> str:
    """Return text that explains the grade of `student`, as the reports in the directory `out` give it.

    With `problem`, only that problem or written question is explained, and the graded code is included.
    """
    out = Path(out)
    with open_gradebook(out) as gradebook:
        grades = load_grades(out, gradebook, use_stored=True)
        grade = grades.find_grade(student)
        assignment_info = grades.assignment_info
        known_ids = [problem_info.id for problem_info in assignment_info.problems]
        known_ids += [question.id for question in assignment_info.questions]
        if problem and problem not in known_ids:
            raise make_unknown_name_error("problem", problem, known_ids)
        header = list(explanation.format_grade_header(grade, grades))
        if discover_inputs(out, grades.staff_files.inputs).by_role != grades.staff_files.inputs:
            header.append("The policy or a table has been edited since. Run `grader report` to apply that.")
        changes = read_changes(gradebook, grade.id)
        if problem:
            items = (problem, format_written_item(problem), LATE_PENALTY_ITEM, FINAL_SCORE_ITEM)
            changes = [change for change in changes if change.item in items]
        sections = [
            header,
            *_format_item_sections(gradebook, grades, grade, problem),
            list(explanation.format_final_score(grade)),
            list(explanation.format_history(changes)),
        ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _format_item_sections(
    gradebook: Gradebook, grades: AssignmentGrades, grade: StudentGrade, selected_id: str | None
) -> Iterator[list[str]]:
    """Yield the lines for each problem and written question of `grade`, or only for `selected_id`."""
    if not grade.attempt:
        return
    results = read_problem_results(gradebook, grade.attempt)
    details_by_id = read_grading_details(gradebook, grade.attempt)
    for problem in grades.assignment_info.problems:
        if selected_id in (None, problem.id):
            result = results.get(problem.id)
            details = details_by_id.get(problem.id, GradingDetails())
            yield list(
                explanation.format_problem_score(
                    grade, problem, result, details, is_verbose=bool(selected_id)
                )
            )
    for question in grades.assignment_info.questions:
        if selected_id in (None, question.id):
            yield list(explanation.format_question_score(grade, grades.assignment_info, question))


def history(out: AnyPath, student: str | None = None) -> list[ScoreChange]:
    """Return the score changes in the gradebook in `out`, oldest first: all, or those of `student`."""
    with open_gradebook(Path(out)) as gradebook:
        if student and not read_changes(gradebook, student):
            student = load_grades(Path(out), gradebook, use_stored=True).find_grade(student).id
        return read_changes(gradebook, student)
