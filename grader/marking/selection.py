"""The answers that the marking page shows and that an action applies to."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from grader.gradebook.database.marks import MarkingKey
from grader.gradebook.database.merge_conflicts import MergeConflict
from grader.marking.question_queue import QuestionQueue
from grader.marking.session import MarkingSession
from grader.marking.submissions import SubmissionAnswers
from grader.models.marks import Mark, RubricItem


class AnswerSelection(Struct):
    """The displayed answer of `submission` to the question of `queue`. `members` are marked with it."""

    session: MarkingSession
    queue: QuestionQueue
    submission: SubmissionAnswers
    members: list[SubmissionAnswers]  # includes `submission`

    @property
    def rubric(self) -> dict[str, RubricItem]:
        """The question's rubric items by id, including removed ones."""
        return self.session.assignment_info.rubrics[self.queue.question.id]

    def get_mark_key(self, submission: SubmissionAnswers) -> MarkingKey:
        """Return the key of the mark of `submission` for the selected question."""
        return MarkingKey("mark", self.queue.question.id, submission.submission_id)

    def list_conflicts(self) -> list[MergeConflict]:
        """Return the merge conflicts to show. The question's come first, since marks depend on the rubric."""
        return [
            *self.session.list_question_conflicts(self.queue),
            *self.session.conflicts.get(self.get_mark_key(self.submission), ()),
        ]

    def find_identical_answer_mark(self) -> Mark | None:
        """Return an up-to-date mark of an identical answer, or None if the displayed answer has a score."""
        current_mark = self.queue.marks.get(self.submission)
        if current_mark and current_mark.has_score:
            return None
        for submission in self.queue.list_identical_answers(self.submission):
            mark = self.queue.marks.get(submission)
            if mark and mark.has_score and not self.queue.is_stale(submission):
                return mark
        return None

    def save_values(
        self, values: dict[MarkingKey, Any], resolved_conflicts: Sequence[MergeConflict] = ()
    ) -> None:
        """Store `values` and delete `resolved_conflicts`, as one change that can be undone."""
        self.session.apply_change(self.queue, self.submission, values, list(resolved_conflicts))
