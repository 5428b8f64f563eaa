"""Synchronizing the stored marks with the attempts that count."""

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import MarkingKey, write_archived_marks, write_marking_value
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.mark_resolution import get_answer_key


def synchronize_marks(gradebook: Gradebook, grades: AssignmentGrades) -> None:
    """Store the resolved marks of `grades` as the current ones in `gradebook`, and archive all others.

    Markers edit the current marks. So marking a changed answer does not overwrite the old answer's mark,
    which is restored if that answer counts again.
    """
    for submission, grade in grades.get_marked_grades().items():
        assert grade.attempt
        for question_id in submission.marks | submission.archived_marks:
            key, current_mark = (
                MarkingKey("mark", question_id, submission.submission_id),
                submission.marks.get(question_id),
            )
            archived_marks = submission.archived_marks.get(question_id, [])
            marks_by_answer = {
                get_answer_key(submission, question_id, mark.upload_digest): mark
                for mark in filter(None, [*archived_marks, current_mark])
            }
            marks_by_answer.pop(get_answer_key(submission, question_id, grade.attempt.upload_digest), None)
            other_marks = list(marks_by_answer.values())
            if other_marks != archived_marks:
                write_archived_marks(gradebook, key, other_marks)
                submission.archived_marks[question_id] = other_marks
            if (resolved_mark := grade.marks.get(question_id)) != current_mark:
                write_marking_value(gradebook, key, resolved_mark)
                gradebook.increment_revision()
        submission.marks = dict(grade.marks)
