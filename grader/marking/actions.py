"""The actions that marking.js sends. The JSON key `type` holds the class name.

Actions are idempotent: each one states the resulting value of one field, so the changes of two tabs combine.
An action with an `expected_` field is rejected if the stored value differs from it.
"""

import secrets
from typing import Annotated

from msgspec import Meta, Struct, structs

from grader.gradebook.database.marks import MarkingKey
from grader.gradebook.roster.tables import parse_bounded_number
from grader.grading.points import round_points
from grader.marking.question_queue import list_comment_lines
from grader.marking.selection import AnswerSelection
from grader.marking.session import ActionRejectedError
from grader.marking.submissions import NO_QUESTION_ID
from grader.models.marks import DocumentPage, Mark, RubricItem
from grader.text import escape_control_characters

BoundedText = Annotated[str, Meta(max_length=5000)]
_NEW_ITEM_POSITION_OFFSET = 1000  # sorts new rubric items after those of the course


class _MarkingAction(Struct, tag=True):
    """The base of all actions. A subclass overrides `update_mark`, `apply`, or both."""

    def apply(self, selection: AnswerSelection) -> None:
        """Save the result of `update_mark` for each member of `selection`."""
        values = {}
        for submission in selection.members:
            upload_digest = submission.attempt.upload_digest
            old_mark = selection.queue.marks.get(submission) or Mark(
                points=0.0, comment="", marker="", upload_digest=upload_digest, has_score=False
            )
            new_mark = structs.replace(self.update_mark(old_mark, selection), marker=selection.session.marker)
            if not isinstance(self, ToggleComment):  # a comment does not confirm a stale score
                new_mark.upload_digest = upload_digest
                new_mark.previous_max_points = None
            is_empty = not (new_mark.has_score or new_mark.comment)
            values[selection.get_mark_key(submission)] = None if is_empty else new_mark
        selection.save_values(values)

    def update_mark(self, mark: Mark, selection: AnswerSelection) -> Mark:
        """Return the new value of `mark`, which belongs to a member of `selection`, without mutating it."""
        return mark


class ToggleRubricItem(_MarkingAction):
    """Adds the rubric item `item_id` to the mark if `is_selected`, and otherwise removes it."""

    item_id: str
    is_selected: bool

    def update_mark(self, mark: Mark, selection: AnswerSelection) -> Mark:
        """Return `mark` with or without the item, which must be in the rubric of `selection`."""
        if self.item_id not in selection.rubric:
            raise ActionRejectedError("The rubric no longer has that item.")
        item_ids = set(mark.rubric_item_ids) - {self.item_id}
        if self.is_selected:
            item_ids.add(self.item_id)
        return structs.replace(
            mark, rubric_item_ids=sorted(item_ids), has_score=bool(item_ids or mark.points)
        )


class SetZeroScore(_MarkingAction):
    """Replaces the mark's rubric items and adjustment with a score of 0."""

    expected_score: float | None

    def update_mark(self, mark: Mark, selection: AnswerSelection) -> Mark:
        """Return `mark` with a score of 0 for the question of `selection`."""
        score = selection.session.assignment_info.compute_mark_score(selection.queue.question, mark)
        if score != self.expected_score:
            raise ActionRejectedError("This mark has just been changed elsewhere. Look, and try again.")
        return structs.replace(mark, points=0.0, rubric_item_ids=[], has_score=True)


class SetAdjustment(_MarkingAction):
    """Sets the points that are added to those of the mark's rubric items. Blank `points` clear them."""

    points: BoundedText
    expected_points: float

    def update_mark(self, mark: Mark, selection: AnswerSelection) -> Mark:
        """Return `mark` with the new adjustment, which is limited by the question of `selection`."""
        if mark.points != self.expected_points:
            raise ActionRejectedError("These points have just been changed elsewhere. Look, and try again.")
        points = _parse_signed_points(self.points, selection.queue.question.points)
        has_score = bool(mark.rubric_item_ids or self.points.strip())
        return structs.replace(mark, points=points, has_score=has_score)


class ToggleComment(_MarkingAction):
    """Appends the line `text` to the mark's comment if `is_selected`, and otherwise removes it."""

    text: BoundedText
    is_selected: bool

    def update_mark(self, mark: Mark, selection: AnswerSelection) -> Mark:
        """Return `mark` with or without the comment line."""
        toggled_line = _normalize_line(self.text) if self.is_selected else self.text
        lines = [line for line in list_comment_lines(mark) if line != toggled_line]
        if self.is_selected:
            lines.append(toggled_line)
        return structs.replace(mark, comment="\n".join(lines).strip())


class KeepLocal(_MarkingAction):
    """Resolves the first conflict with the gradebook's value, or else confirms a stale mark."""

    def apply(self, selection: AnswerSelection) -> None:
        """Resolve or confirm for `selection`. Do nothing if it has no conflict and no stale mark."""
        if conflicts := selection.list_conflicts():
            conflict = conflicts[0]
            selection.save_values({conflict.key: selection.session.get_value(conflict.key)}, [conflict])
        elif selection.queue.is_stale(selection.submission):
            super().apply(selection)


class AcceptIncoming(_MarkingAction):
    """Resolves the first conflict with the packet's value, or else copies the mark of an identical answer."""

    def apply(self, selection: AnswerSelection) -> None:
        """Resolve or copy for `selection`. Do nothing if it has no conflict and there is no mark to copy."""
        if conflicts := selection.list_conflicts():
            conflict = conflicts[0]
            selection.save_values({conflict.key: conflict.value}, [conflict])
        elif selection.find_identical_answer_mark():
            super().apply(selection)

    def update_mark(self, mark: Mark, selection: AnswerSelection) -> Mark:
        """Return the mark of an answer identical to that of `selection`, plus the comments of `mark`."""
        source_mark = selection.find_identical_answer_mark()
        if mark.has_score or not source_mark:
            return mark
        unique_lines = dict.fromkeys(list_comment_lines(source_mark) + list_comment_lines(mark))
        return structs.replace(source_mark, comment="\n".join(unique_lines))


class EditRubricItem(_MarkingAction):
    """Updates the rubric item `item_id`, or creates one if `item_id` is empty. A blank `text` removes it."""

    item_id: str
    points: BoundedText
    text: BoundedText
    expected_item: tuple[float, str] | None = None  # points and text

    def apply(self, selection: AnswerSelection) -> None:
        """Save the item in the rubric of `selection`. Reject the removal of an item that is in use."""
        question = selection.queue.question
        old_item = selection.rubric.get(self.item_id)
        text = _normalize_line(self.text)
        if self.expected_item != (old_item and (old_item.points, old_item.text)):
            raise ActionRejectedError("That item has just been changed elsewhere. Look, and try again.")
        if text:
            if not self.points.strip():
                raise ActionRejectedError("Give the item its points.")
            points = _parse_signed_points(self.points, question.points)
            if old_item:
                new_item = structs.replace(old_item, points=points, text=text, is_removed=False)
            else:
                new_item = RubricItem(points, text, _NEW_ITEM_POSITION_OFFSET + len(selection.rubric))
        elif old_item:
            if use_count := selection.queue.item_counts[self.item_id]:
                raise ActionRejectedError(f"{use_count} of the answers have that item, so it stays.")
            new_item = structs.replace(old_item, is_removed=True)
        else:
            return
        item_id = self.item_id or secrets.token_hex(4)
        selection.save_values({MarkingKey("item", question.id, item_id): new_item})


class AssignPage(_MarkingAction):
    """Assigns `page` to the question `question_id` if `is_assigned`, and otherwise unassigns it."""

    page: DocumentPage
    question_id: str
    is_assigned: bool

    def apply(self, selection: AnswerSelection) -> None:
        """Update the page assignments of each member of `selection` that has the page's document."""
        if (
            self.question_id not in (NO_QUESTION_ID, *selection.session.queues)
            or self.page.digest not in selection.submission.documents
        ):
            raise ActionRejectedError("That page or question is gone.")
        values = {}
        for submission in selection.members:
            if self.page.digest not in submission.documents:
                continue
            pages = set(submission.page_assignments.get(self.question_id, ())) - {self.page}
            if self.is_assigned:
                pages.add(self.page)
            values[MarkingKey("pages", self.question_id, submission.submission_id)] = sorted(pages)
        selection.save_values(values)


class UndoLastAction(_MarkingAction):
    """Reverts the marker's last action. It has no selection, so `MarkingSession.undo` handles it."""


AnyMarkingAction = (
    ToggleRubricItem
    | SetZeroScore
    | SetAdjustment
    | ToggleComment
    | KeepLocal
    | AcceptIncoming
    | EditRubricItem
    | AssignPage
    | UndoLastAction
)


def _parse_signed_points(text: str, max_points: float) -> float:
    """Parse `text` as points between `-max_points` and `max_points`. Blank `text` is 0."""
    text = text.strip()
    magnitude = parse_bounded_number(text.lstrip("-−") or "0", "Points", max_points)
    if magnitude and text.startswith(("-", "−")):
        return -round_points(magnitude)
    return round_points(magnitude)


def _normalize_line(text: str) -> str:
    """Collapse the whitespace of `text`, and escape its control characters."""
    return escape_control_characters(" ".join(text.split()))
