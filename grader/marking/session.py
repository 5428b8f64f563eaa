"""One marker's in-memory view of a gradebook. Each action is one transaction, and can be undone."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec import structs

from grader.errors import GraderError
from grader.gradebook.database.assignment import read_assignment_info
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import MarkingKey, read_marking_values, write_marking_value
from grader.gradebook.database.merge_conflicts import (
    MergeConflict,
    add_merge_conflict,
    delete_merge_conflict,
    read_merge_conflicts,
)
from grader.gradebook.database.packet_edits import log_edit, read_packet_id
from grader.gradebook.database.rubrics import read_rubrics, synchronize_rubrics
from grader.gradebook.database.undo_stack import UndoEntry, pop_undo_entry, push_undo_entry
from grader.gradebook.grades.computation import read_grades
from grader.gradebook.policy.staff_files import load_staff_files
from grader.gradebook.roster.platforms import Platforms
from grader.marking.question_queue import QuestionQueue
from grader.marking.submissions import SubmissionAnswers, read_submission_answers

_CHANGE_DESCRIPTIONS = {
    "mark": "a change to this mark",
    "item": "a change to the rubric",
    "pages": "the assignment of a page",
}


class ActionRejectedError(GraderError):
    """An action was rejected before it changed anything. The page shows the message and the current state."""


class MarkingSession:
    """Caches the marking state of `gradebook`, and writes the changes of `marker` through to it.

    `gradebook_path` is the output directory or the packet from which `gradebook` was opened.
    """

    def __init__(self, gradebook_path: Path, gradebook: Gradebook, platforms: Platforms, marker: str) -> None:
        self.gradebook = gradebook
        self.marker = marker
        self._gradebook_path = gradebook_path
        self._platforms = platforms
        self._lock = threading.Lock()
        self._cached_revision: int | None = None
        with gradebook.write_transaction():
            synchronize_rubrics(gradebook, read_assignment_info(gradebook).questions)
        with self.open_transaction():
            if not self.queues:
                raise GraderError(f"{self.assignment_info.name} has no written questions.")
            if not self.submissions:
                raise GraderError(f"{gradebook_path} has no submissions to mark.")

    @contextmanager
    def open_transaction(self, *, is_write: bool = False) -> Iterator[None]:
        """Lock the session inside a read transaction, or a write transaction if `is_write`.

        The cache is reloaded first if another process has changed the gradebook.
        """
        with self._lock:
            try:
                with self.gradebook.write_transaction() if is_write else self.gradebook.read_transaction():
                    if self._cached_revision != self.gradebook.read_revision():
                        self._load_cache()
                    yield
            except ActionRejectedError:
                raise
            except BaseException:
                self._cached_revision = None  # the cache may hold changes that were rolled back
                raise

    def _load_cache(self) -> None:
        staff_files = load_staff_files(self._gradebook_path, self.gradebook, self._platforms, use_stored=True)
        grades = read_grades(self.gradebook, staff_files)
        submissions = read_submission_answers(grades, self.gradebook)
        self.assignment_info = grades.assignment_info
        self.submissions = {submission.anonymous_id: submission for submission in submissions}
        self._by_submission_id = {submission.submission_id: submission for submission in submissions}
        self.queues = {
            question.id: QuestionQueue(question, submissions) for question in self.assignment_info.questions
        }
        self.conflicts: dict[MarkingKey, list[MergeConflict]] = defaultdict(list)
        for conflict in read_merge_conflicts(self.gradebook):
            self.conflicts[conflict.key].append(conflict)
        for submission in submissions:
            self._update_answer_hashes(submission)
        for key, mark in read_marking_values(self.gradebook, "mark").items():
            self._cache_value(key, mark)
        self._cached_revision = self.gradebook.read_revision()

    def _update_answer_hashes(self, submission: SubmissionAnswers) -> None:
        for question_id, answer_hash in submission.compute_answer_hashes(list(self.queues)).items():
            self.queues[question_id].set_answer_hash(submission, answer_hash)

    def _cache_value(self, key: MarkingKey, value: Any) -> None:
        submission = self._by_submission_id.get(key.subject_id)
        if key.kind == "item":
            self.assignment_info = self.assignment_info._replace(rubrics=read_rubrics(self.gradebook))
        elif submission and key.kind == "pages":
            submission.page_assignments[key.question_id] = value or []
            self._update_answer_hashes(submission)
        elif submission and key.question_id in self.queues:
            has_conflict = bool(self.conflicts.get(key))
            self.queues[key.question_id].set_mark(submission, value, has_conflict=has_conflict)

    def list_question_conflicts(self, queue: QuestionQueue) -> list[MergeConflict]:
        """Return the conflicts that are shown with every answer of `queue`, since they belong to no answer.

        These are on a rubric item, or on the mark of a submission that no longer counts. The first queue also
        gets all conflicts of removed questions. Each of them blocks `export`.
        """
        is_first_queue = queue is next(iter(self.queues.values()))
        return [
            conflict
            for key, conflicts in self.conflicts.items()
            if (key.question_id == queue.question.id and (key.kind == "item" or not self.is_active(key)))
            or (is_first_queue and key.question_id not in self.queues)
            for conflict in conflicts
        ]

    def is_active(self, key: MarkingKey) -> bool:
        """Return whether the question of `key` still exists and its submission, if it has one, counts."""
        return key.question_id in self.queues and (
            key.kind == "item" or key.subject_id in self._by_submission_id
        )

    def is_pending(self, queue: QuestionQueue) -> bool:
        """Return whether `queue` has a pending answer or an unresolved conflict."""
        return bool(queue.pending_count or self.list_question_conflicts(queue))

    def get_value(self, key: MarkingKey) -> Any:
        """Return the rubric item, page list or mark that is stored under `key`, or None."""
        if key.kind == "item":
            return self.assignment_info.rubrics.get(key.question_id, {}).get(key.subject_id)
        submission = self._by_submission_id.get(key.subject_id)
        if submission is None or (key.kind == "mark" and key.question_id not in self.queues):  # not cached
            return read_marking_values(self.gradebook, key.kind).get(key)
        if key.kind == "pages":
            return submission.page_assignments.get(key.question_id) or None
        return self.queues[key.question_id].marks.get(submission)

    def apply_change(
        self,
        queue: QuestionQueue,
        submission: SubmissionAnswers,
        values: dict[MarkingKey, Any],
        resolved_conflicts: list[MergeConflict],
    ) -> None:
        """Store `values`, delete `resolved_conflicts` and push an undo entry, unless nothing would change.

        Undoing it returns the page to the answer of `submission` in `queue`.
        """
        old_values = {key: self.get_value(key) for key in values}
        new_values = {key: value or None for key, value in values.items()}
        if not resolved_conflicts and old_values == new_values:
            return
        entry = UndoEntry(
            queue.question.id, submission.anonymous_id, old_values, new_values, resolved_conflicts
        )
        push_undo_entry(self.gradebook, self.marker, entry)
        for conflict in resolved_conflicts:
            delete_merge_conflict(self.gradebook, conflict.key, conflict.source_id)
            self.conflicts[conflict.key].remove(conflict)
        self._write_values(values)

    def undo(self) -> tuple[str, str, str]:
        """Undo this marker's last action. Return its question id, its anonymous id, and a message."""
        if (entry := pop_undo_entry(self.gradebook, self.marker)) is None:
            raise ActionRejectedError("There is nothing to undo.")
        location = entry.question_id, entry.anonymous_id
        if not self._is_unchanged(entry):
            return *location, "That has been changed since, so it was left as it is."
        for conflict in entry.resolved_conflicts:
            add_merge_conflict(self.gradebook, conflict)
            self.conflicts[conflict.key].append(conflict)
        values = dict(entry.old_values)
        for key, new_value in entry.new_values.items():
            if key.kind == "item" and values[key] is None:  # a mark may refer to the new item already
                values[key] = structs.replace(new_value, is_removed=True)
        self._write_values(values)
        kind = next((key.kind for key in values), "mark")
        return *location, f"Undone: {_CHANGE_DESCRIPTIONS[kind]}."

    def _is_unchanged(self, entry: UndoEntry) -> bool:
        """Return whether every key of `entry` still has the value that it wrote."""
        return all(
            (entry.resolved_conflicts or key.kind != "mark" or self.is_active(key))
            and self.get_value(key) == new_value
            for key, new_value in entry.new_values.items()
        )

    def _write_values(self, values: dict[MarkingKey, Any]) -> None:
        is_packet = bool(read_packet_id(self.gradebook))
        for key, value in values.items():
            if is_packet:
                log_edit(self.gradebook, self.marker, key, self.get_value(key), value or None)
            write_marking_value(self.gradebook, key, value)
            self._cache_value(key, value)
        self.gradebook.increment_revision()
        self._cached_revision = self.gradebook.read_revision()
