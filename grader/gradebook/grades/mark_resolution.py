"""Resolving the mark for an attempt's answer. A mark belongs to the content of the answer that was marked."""

from msgspec import structs

from grader.models.marks import Mark
from grader.models.submission import Attempt, Submission


def get_answer_key(submission: Submission, question_id: str, attempt_digest: str) -> str:
    """Return a key for the answer to `question_id` in the attempt `attempt_digest` of `submission`.

    Two attempts with the same answer have the same key.
    """
    attempts = (attempt for attempt in submission.all_attempts if attempt.upload_digest == attempt_digest)
    return next(
        filter(None, (attempt.answer_digests.get(question_id) for attempt in attempts)), attempt_digest
    )


def resolve_marks(submission: Submission, attempt: Attempt) -> dict[str, Mark]:
    """Return the marks of `submission` that apply to `attempt`, by question id.

    A mark that was given for an identical answer gets the digest of `attempt`. An unmarked answer has the
    submission's current mark, with the digest of another attempt. If that attempt is withdrawn, the previous
    mark applies.
    """
    marks = {}
    withdrawn_digests = {other.upload_digest for other in submission.withdrawn_attempts} - {
        other.upload_digest for other in submission.attempts
    }
    for question_id in submission.marks | submission.archived_marks:
        current_mark = submission.marks.get(question_id)
        if current_mark and current_mark.upload_digest == attempt.upload_digest:
            marks[question_id] = current_mark
            continue
        candidates = list(
            filter(None, [current_mark, *reversed(submission.archived_marks.get(question_id, []))])
        )
        answer_key = get_answer_key(submission, question_id, attempt.upload_digest)
        if matching_marks := [
            mark
            for mark in candidates
            if get_answer_key(submission, question_id, mark.upload_digest) == answer_key
        ]:
            marks[question_id] = structs.replace(matching_marks[0], upload_digest=attempt.upload_digest)
        elif current_mark and (
            fallback_marks := [mark for mark in candidates if mark.upload_digest not in withdrawn_digests]
        ):
            marks[question_id] = fallback_marks[0]
    return marks
