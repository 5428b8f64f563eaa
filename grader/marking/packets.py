"""Writing and merging marking packets: partial copies of a gradebook for other markers."""

from collections.abc import Collection
from typing import Any, NamedTuple

from msgspec import structs

from grader.errors import GraderError
from grader.gradebook.database.assignment import (
    read_assignment_info,
    read_assignment_name,
    save_assignment_info,
)
from grader.gradebook.database.attempts import add_attempt, set_attempt_withdrawn
from grader.gradebook.database.downloads import add_download, add_download_entry
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import import_mark, read_marking_values, write_marking_value
from grader.gradebook.database.merge_conflicts import MergeConflict, add_merge_conflict, delete_merge_conflict
from grader.gradebook.database.packet_edits import (
    PacketEdit,
    add_merged_edits,
    assign_packet_id,
    read_edits,
    read_format_2_merge_base,
    read_merged_edit_ids,
    read_packet_id,
    register_packet,
)
from grader.gradebook.database.results import copy_scores, save_written_work
from grader.gradebook.database.rubrics import delete_rubrics
from grader.gradebook.database.submissions import add_submission, read_submissions
from grader.marking.question_queue import get_comparison_key
from grader.marking.submissions import SubmissionAnswers
from grader.models.marks import Mark, RubricItem
from grader.models.submission import DIRECTORY_PLATFORM, Attempt, Submission, Submitter
from grader.models.written_work import WrittenWork


class MergeOutcome(NamedTuple):
    """The number of marks and rubric items that were merged from one packet, and its new conflicts."""

    merged_count: int
    conflicts: list[MergeConflict]


def fill_packet(
    packet: Gradebook, source: Gradebook, question_ids: Collection[str], submissions: list[SubmissionAnswers]
) -> None:
    """Copy from `source` into the empty `packet` what is needed to mark `question_ids` of `submissions`.

    The roster, the policy, and the results and typed answers of other questions are omitted. Every document
    of `submissions` is copied, since any page may hold an answer to one of `question_ids`.
    """
    assignment_info = read_assignment_info(source)
    problems = [problem for problem in assignment_info.problems if problem.id in question_ids]
    questions = [question for question in assignment_info.questions if question.id in question_ids]
    save_assignment_info(packet, assignment_info._replace(problems=problems, questions=questions), {})
    delete_rubrics(packet)  # the source's items, with its ids, are copied below
    download_id = add_download(packet, "", "", DIRECTORY_PLATFORM, False, None)
    for submission in submissions:
        _copy_submission(packet, source, download_id, submission, question_ids)
    submission_ids = {submission.submission_id for submission in submissions}
    for key, value in read_marking_values(source, "item", "pages", "mark").items():
        matches_submission = key.kind == "item" or key.subject_id in submission_ids
        matches_question = key.kind == "pages" or key.question_id in question_ids
        if matches_submission and matches_question:
            write_marking_value(packet, key, value)
    register_packet(source, assign_packet_id(packet))


def _copy_submission(
    packet: Gradebook,
    source: Gradebook,
    download_id: int,
    submission: SubmissionAnswers,
    question_ids: Collection[str],
) -> None:
    """Copy `submission` into `packet`. Its earlier attempts that have a mark are copied as withdrawn."""
    submission_id = submission.submission_id
    submitters = [Submitter(submission_id, submission.student_names)]
    add_submission(
        packet, Submission(DIRECTORY_PLATFORM, submission_id, submitters, submission_id=submission_id)
    )
    current_digest = submission.attempt.upload_digest
    written_work_by_digest = submission.earlier_written_work | {current_digest: submission.written_work}
    for upload_digest, written_work in written_work_by_digest.items():
        attempt = Attempt([], upload_digest=upload_digest)
        attempt_id = add_attempt(packet, submission_id, attempt)
        add_download_entry(packet, download_id, attempt_id, attempt)
        save_written_work(packet, attempt_id, _clear_other_answers(written_work, question_ids))
        for document in written_work.documents:
            packet.file_store.add(source.file_store.read(document.digest))
        if upload_digest == current_digest:
            copy_scores(source, submission.attempt.id, packet, attempt_id, question_ids)
        else:
            set_attempt_withdrawn(packet, attempt_id, True)


def _clear_other_answers(written_work: WrittenWork, question_ids: Collection[str]) -> WrittenWork:
    """Return a copy of `written_work` in which only the answers to `question_ids` have text."""
    answers = {
        question_id: answer if question_id in question_ids else structs.replace(answer, text="")
        for question_id, answer in written_work.answers.items()
    }
    return structs.replace(written_work, answers=answers)


def merge_packet(gradebook: Gradebook, packet: Gradebook, packet_name: str) -> MergeOutcome:
    """Merge into `gradebook` the edits of `packet` that have not been merged from any copy of it.

    This is a three-way merge: a value that both sides changed differently becomes a conflict. `packet_name`
    is used in error messages.
    """
    format_2_base = read_format_2_merge_base(gradebook, read_packet_id(packet))
    if format_2_base is None:
        _register_unknown_packet(gradebook, packet, packet_name)
        format_2_base = {}
    merged_ids = read_merged_edit_ids(gradebook)
    local_values = read_marking_values(gradebook, "item", "pages", "mark")
    current_id_by_previous_id = {
        submission.previous_id: submission.submission_id
        for submission in read_submissions(gradebook).values()
        if submission.previous_id
    }
    local_max_points = _read_max_points(gradebook)
    packet_max_points = _read_max_points(packet)
    merged_count = 0
    conflicts = []
    for packet_key, edits in sorted(read_edits(packet).items()):
        new_edits = _drop_merged_edits(edits, merged_ids, format_2_base.get(packet_key))
        add_merged_edits(gradebook, (edit for edit in edits if edit.id not in merged_ids))
        if not new_edits:
            continue
        key = packet_key
        if key.kind != "item":
            key = key._replace(subject_id=current_id_by_previous_id.get(key.subject_id, key.subject_id))
        last_edit = new_edits[-1]
        base_value = new_edits[0].old_value
        local_value = local_values.get(key)
        incoming_value = _preserve_course_fields(last_edit.new_value, local_value)
        if _are_equivalent(incoming_value, base_value) and not _is_confirmation(incoming_value, base_value):
            continue
        if isinstance(incoming_value, Mark):
            max_points = incoming_value.previous_max_points or packet_max_points[key.question_id]
            is_current = max_points == local_max_points.get(key.question_id)
            incoming_value.previous_max_points = None if is_current else max_points
        for source_id in (read_packet_id(packet), *(edit.id for edit in edits[: -len(new_edits)])):
            delete_merge_conflict(gradebook, key, source_id)  # superseded by this copy's new edits
        if key.kind == "pages":
            removed_pages = set(base_value or ()) - set(incoming_value or ())
            all_pages = {*(local_value or ()), *(incoming_value or ())}
            write_marking_value(gradebook, key, sorted(all_pages - removed_pages))
        elif _are_equivalent(local_value, base_value):
            if isinstance(incoming_value, Mark):
                import_mark(gradebook, key, incoming_value)
            else:
                write_marking_value(gradebook, key, incoming_value)
            merged_count += 1
        elif not _are_equivalent(local_value, incoming_value):
            conflict = MergeConflict(key, last_edit.id, last_edit.marker, incoming_value)
            add_merge_conflict(gradebook, conflict)
            conflicts.append(conflict)
    gradebook.increment_revision()
    return MergeOutcome(merged_count, conflicts)


def _read_max_points(gradebook: Gradebook) -> dict[str, float]:
    return {question.id: question.points for question in read_assignment_info(gradebook).questions}


def _register_unknown_packet(gradebook: Gradebook, packet: Gradebook, packet_name: str) -> None:
    """Register a `packet` that another copy of `gradebook` wrote, as after restoring an older backup.

    The packet's initial values that `gradebook` lacks are restored, since its edits depend on them.
    """
    local_uploads = _read_uploads(gradebook)
    packet_uploads = _read_uploads(packet)
    if (
        not read_packet_id(packet)
        or read_assignment_name(packet) != read_assignment_name(gradebook)
        or local_uploads.isdisjoint(packet_uploads)
    ):
        raise GraderError(f"{packet_name} is not a packet from this gradebook.")
    local_ids = {submission_id for submission_id, _ in local_uploads}
    if any(submission_id not in local_ids for submission_id, _ in packet_uploads):
        raise GraderError(
            f"{packet_name} has submissions that this gradebook lacks. Grade the latest download first."
        )
    local_values = read_marking_values(gradebook, "item", "pages", "mark")
    initial_values = read_marking_values(packet, "item", "pages", "mark")
    initial_values |= {key: edits[0].old_value for key, edits in read_edits(packet).items()}
    for key, value in initial_values.items():
        if key not in local_values:
            write_marking_value(gradebook, key, value)
    register_packet(gradebook, read_packet_id(packet))


def _read_uploads(gradebook: Gradebook) -> set[tuple[str, str]]:
    """Return the submission id and upload digest of every attempt in `gradebook`."""
    return {
        (submission_id, attempt.upload_digest)
        for submission_id, submission in read_submissions(gradebook).items()
        for attempt in submission.all_attempts
    }


def _drop_merged_edits(
    edits: list[PacketEdit], merged_ids: set[str], format_2_value: Any
) -> list[PacketEdit]:
    """Return the `edits` after the last one in `merged_ids`.

    Gradebook format 2 stored no merged ids, only the resulting value, `format_2_value`.
    """
    merged_indices = [index for index, edit in enumerate(edits) if edit.id in merged_ids]
    if format_2_value and not merged_indices:
        merged_indices = [index for index, edit in enumerate(edits) if edit.new_value == format_2_value]
    return edits[max(merged_indices, default=-1) + 1 :]


def _are_equivalent(first: Any, second: Any) -> bool:
    """Compare the marking values `first` and `second` by the fields that a marker edits.

    A mark's upload digest is ignored, since it changes when the mark is carried over to another attempt.
    """
    if isinstance(first, RubricItem) and isinstance(second, RubricItem):
        return (first.points, first.text, first.is_removed) == (second.points, second.text, second.is_removed)
    if isinstance(first, Mark) and isinstance(second, Mark):
        return get_comparison_key(first) == get_comparison_key(second)
    return first == second


def _is_confirmation(incoming_value: Any, base_value: Any) -> bool:
    """Return whether `base_value` is a stale mark that the equivalent `incoming_value` confirms."""
    return (
        isinstance(base_value, Mark)
        and base_value.needs_review(incoming_value.upload_digest)
        and not incoming_value.needs_review(incoming_value.upload_digest)
    )


def _preserve_course_fields(incoming_value: Any, local_value: Any) -> Any:
    """Return `incoming_value`, with the course definition and position of `local_value` if both are items."""
    if isinstance(local_value, RubricItem) and incoming_value:
        return structs.replace(
            incoming_value, course_definition=local_value.course_definition, position=local_value.position
        )
    return incoming_value
