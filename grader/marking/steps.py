"""Handling one step of the marking page: apply an action, navigate, and render the resulting answer."""

from typing import Any, Literal

from msgspec import Struct

from grader.errors import GraderError
from grader.marking.actions import AnyMarkingAction, UndoLastAction
from grader.marking.documents import DocumentRenderer
from grader.marking.selection import AnswerSelection
from grader.marking.session import ActionRejectedError, MarkingSession
from grader.marking.views import render_view

Navigation = Literal[
    "none", "next_pending", "next_answer", "previous_answer", "next_question", "previous_question"
]


class StepRequest(Struct):
    """The JSON that marking.js posts: the displayed answer, the display options, and what to do."""

    question_id: str = ""
    anonymous_id: str = ""
    member_ids: list[str] = []  # anonymous ids of the displayed group
    answer_digest: str = ""
    is_ungrouped: bool = False
    show_names: bool = False
    navigation: Navigation = "none"
    action: AnyMarkingAction | None = None


def handle_step(step: StepRequest, session: MarkingSession, renderer: DocumentRenderer) -> dict[str, Any]:
    """Apply `step` to `session`, and return the JSON response. `renderer` counts the documents' pages."""
    message = ""
    is_rejected = False
    if step.action:
        try:
            with session.open_transaction(is_write=True):
                if isinstance(step.action, UndoLastAction):
                    step.question_id, step.anonymous_id, message = session.undo()
                    step.member_ids = []
                else:
                    step.action.apply(_get_displayed_selection(step, session))
        except GraderError as error:
            message = str(error)
            is_rejected = True
            step.member_ids = []
    with session.open_transaction():
        selection = _find_next_selection(step, session)
        if step.navigation == "next_pending":
            if not any(map(session.is_pending, session.queues.values())):
                message = "Every answer is marked."
            elif selection.list_conflicts():
                message = "Markers disagree here. Choose with k or t, since export waits for that."
        view = render_view(selection, renderer, step.show_names)
        return view | {"message": message, "is_rejected": is_rejected}


def _get_displayed_selection(step: StepRequest, session: MarkingSession) -> AnswerSelection:
    """Return the answers that the page showed when it sent `step`. Reject them if they have changed since."""
    queue = session.queues.get(step.question_id)
    if (
        not queue
        or step.anonymous_id not in step.member_ids
        or any(member_id not in session.submissions for member_id in step.member_ids)
    ):
        raise ActionRejectedError("Not saved: that answer is no longer among those to mark.")
    members = [session.submissions[member_id] for member_id in step.member_ids]
    if any(queue.answer_hashes[member].digest != step.answer_digest for member in members):
        raise ActionRejectedError("Not saved: this answer has just changed. Look, and try again.")
    return AnswerSelection(session, queue, session.submissions[step.anonymous_id], members)


def _find_next_selection(step: StepRequest, session: MarkingSession) -> AnswerSelection:
    """Return the answers to display after the navigation of `step`."""
    queues = list(session.queues.values())
    if not (queues and session.submissions):
        raise GraderError("There is no longer anything to mark.")
    queue = session.queues.get(step.question_id) or next(filter(session.is_pending, queues), queues[0])
    queue_index = queues.index(queue)
    submission = session.submissions.get(step.anonymous_id)
    direction = -1 if step.navigation in ("previous_answer", "previous_question") else 1
    if step.navigation in ("next_question", "previous_question"):
        queue = queues[(queue_index + direction) % len(queues)]
        submission = None

    if submission is None:
        submission = queue.find_next_pending(None) or queue.submissions[0]
    elif step.navigation == "next_pending":
        queue = next(filter(session.is_pending, queues[queue_index:] + queues[:queue_index]), queue)
        is_same_queue = queue is queues[queue_index]
        submission = queue.find_next_pending(submission if is_same_queue else None) or submission
    elif step.navigation != "none":
        submission = queue.find_adjacent_answer(submission, direction, is_ungrouped=step.is_ungrouped)

    members = [submission] if step.is_ungrouped else queue.list_group_members(submission)
    if step.action and step.member_ids:  # an action must not add members to the displayed group
        displayed_ids = set(step.member_ids)
        members = [member for member in members if member.anonymous_id in displayed_ids]
    return AnswerSelection(session, queue, submission, members)
