"""All answers to one question, in marking order, with their marks and groups of identical answers."""

from collections import Counter, defaultdict

from grader.marking.submissions import AnswerHash, SubmissionAnswers
from grader.models.marks import Mark
from grader.models.questions import WrittenQuestion


class QuestionQueue:
    """The answers of `submissions` to `question`.

    An answer is pending if it has no score, a stale mark or a merge conflict. The counts are updated
    incrementally, so that a request does not iterate over all submissions.
    """

    def __init__(self, question: WrittenQuestion, submissions: list[SubmissionAnswers]) -> None:
        self.question = question
        self.submissions = submissions
        self.indices = {submission: index for index, submission in enumerate(submissions)}
        self.marks: dict[SubmissionAnswers, Mark] = {}
        self.answer_hashes: dict[SubmissionAnswers, AnswerHash] = {}
        self.item_counts: Counter[str] = Counter()  # marks by rubric item id
        self.comment_counts: Counter[str] = Counter()  # marks by comment line
        self.pending_count = len(submissions)
        self._pending_flags = bytearray([1]) * len(submissions)
        self._submissions_by_digest: dict[str, set[SubmissionAnswers]] = defaultdict(set)

    def set_answer_hash(self, submission: SubmissionAnswers, answer_hash: AnswerHash) -> None:
        """Set or replace the `answer_hash` by which the answer of `submission` is grouped."""
        if old_hash := self.answer_hashes.get(submission):
            self._submissions_by_digest[old_hash.digest].remove(submission)
        self.answer_hashes[submission] = answer_hash
        self._submissions_by_digest[answer_hash.digest].add(submission)

    def set_mark(self, submission: SubmissionAnswers, mark: Mark | None, *, has_conflict: bool) -> None:
        """Replace the mark of `submission` with `mark`. If `has_conflict`, the answer stays pending."""
        if old_mark := self.marks.pop(submission, None):
            self._update_counts(old_mark, -1)
        if mark:
            self._update_counts(mark, 1)
            self.marks[submission] = mark
        index = self.indices[submission]
        is_pending = has_conflict or not (mark and mark.has_score) or self.is_stale(submission)
        self.pending_count += is_pending - self._pending_flags[index]
        self._pending_flags[index] = is_pending

    def _update_counts(self, mark: Mark, increment: int) -> None:
        self.item_counts.update(dict.fromkeys(mark.rubric_item_ids, increment))
        self.comment_counts.update(dict.fromkeys(list_comment_lines(mark), increment))

    def is_stale(self, submission: SubmissionAnswers) -> bool:
        """Return whether the answer of `submission`, or the question's points, changed after marking."""
        mark = self.marks.get(submission)
        return mark is not None and mark.needs_review(submission.attempt.upload_digest)

    def list_identical_answers(self, submission: SubmissionAnswers) -> list[SubmissionAnswers]:
        """Return the submissions with the same answer as `submission`, including it, in marking order."""
        digest = self.answer_hashes[submission].digest
        return sorted(self._submissions_by_digest[digest], key=self.indices.__getitem__)

    def list_group_members(self, submission: SubmissionAnswers) -> list[SubmissionAnswers]:
        """Return the submissions that are marked with `submission`: same answer, and same marking state."""
        state = self._get_marking_state(submission)
        return [
            candidate
            for candidate in self.list_identical_answers(submission)
            if self._get_marking_state(candidate) == state
        ]

    def _get_marking_state(self, submission: SubmissionAnswers) -> object:
        mark = self.marks.get(submission)
        is_pending = self._pending_flags[self.indices[submission]]
        return is_pending, get_comparison_key(mark), mark and mark.previous_max_points

    def find_next_pending(self, after: SubmissionAnswers | None) -> SubmissionAnswers | None:
        """Return the next pending submission after `after`, wrapping around, or the first if that is None."""
        start_index = self.indices[after] + 1 if after else 0
        index = self._pending_flags.find(1, start_index)
        if index < 0:
            index = self._pending_flags.find(1)
        return self.submissions[index] if index >= 0 else None

    def find_adjacent_answer(
        self, submission: SubmissionAnswers, direction: int, *, is_ungrouped: bool
    ) -> SubmissionAnswers:
        """Return the submission after (`direction` 1) or before (-1) `submission`, wrapping around.

        Unless `is_ungrouped`, each group is visited once, at its first member.
        """
        index = self.indices[submission]
        if is_ungrouped:
            return self.submissions[(index + direction) % len(self.submissions)]
        skipped_submissions = set(self.list_group_members(submission))
        for _ in self.submissions:
            index = (index + direction) % len(self.submissions)
            candidate = self.submissions[index]
            if candidate not in skipped_submissions:
                first_member, *other_members = self.list_group_members(candidate)
                if candidate is first_member:
                    return candidate
                skipped_submissions.update(other_members)
        return submission


def list_comment_lines(mark: Mark | None) -> list[str]:
    """Return the distinct non-empty lines of the comment of `mark`, in order."""
    if mark is None:
        return []
    return list(dict.fromkeys(line for line in mark.comment.split("\n") if line))


def get_comparison_key(mark: Mark | None) -> object:
    """Return the fields by which `mark` is compared with other marks: not its marker or its attempt."""
    return mark and (mark.has_score, mark.points, sorted(mark.rubric_item_ids), mark.comment)
