"""Loading the written answers, documents and page assignments of each submission for marking."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import read_marking_values
from grader.gradebook.database.results import read_written_work
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.models.marks import DocumentPage
from grader.models.submission import Attempt
from grader.models.written_work import Excerpt, SubmittedDocument, WrittenAnswer, WrittenWork

NO_QUESTION_ID = ""  # for pages that a marker assigns to no question
_UNREAD_WRITTEN_WORK = WrittenWork(
    read_errors=["The written part of this work has not been read yet. Run `grader grade` on it."]
)


class AnswerHash(NamedTuple):
    """The hash of an answer's content. Answers with the same `digest` are marked as a group."""

    digest: str
    is_blank: bool


@dataclass(eq=False)
class SubmissionAnswers:
    """The written answers of the `attempt` that counts for a submission, and its page assignments."""

    submission_id: str
    student_names: str
    attempt: Attempt
    written_work: WrittenWork
    # Of the other attempts that have a mark, by upload digest.
    earlier_written_work: dict[str, WrittenWork] = field(default_factory=dict)
    page_assignments: dict[str, list[DocumentPage]] = field(default_factory=dict)  # by question id

    def __post_init__(self) -> None:
        self.anonymous_id = compute_anonymous_id(self.submission_id)
        self.documents = {document.digest: document for document in self.written_work.documents}

    def find_document(self, digest: str) -> SubmittedDocument | None:
        """Return the document with `digest` from the current attempt or an earlier one."""
        for written_work in (self.written_work, *self.earlier_written_work.values()):
            for document in written_work.documents:
                if document.digest == digest:
                    return document
        return None

    def get_earlier_version(self, upload_digest: str) -> SubmissionAnswers | None:
        """Return this submission with the answers of the attempt `upload_digest`, if they are stored."""
        written_work = self.earlier_written_work.get(upload_digest)
        return replace(self, written_work=written_work) if written_work else None

    def get_answer(self, question_id: str) -> WrittenAnswer:
        """Return the answer to `question_id`, which is empty if there is none."""
        return self.written_work.answers.get(question_id) or WrittenAnswer()

    def list_assigned_pages(self, question_id: str) -> list[DocumentPage]:
        """Return the pages of this attempt's documents that a marker assigned to `question_id`."""
        return [page for page in self.page_assignments.get(question_id, ()) if page.digest in self.documents]

    def list_excerpts(self, question_id: str) -> list[Excerpt]:
        """Return the excerpts of the answer to `question_id`, followed by one for each assigned page."""
        page_excerpts = (Excerpt(page.digest, (page.page,)) for page in self.list_assigned_pages(question_id))
        return [*self.get_answer(question_id).excerpts, *page_excerpts]

    def get_referenced_page_numbers(self, digest: str) -> set[int] | None:
        """Return the pages of the document `digest` that are linked or assigned, or None for all of them."""
        page_numbers: set[int] = set()
        for answer in self.written_work.answers.values():
            for excerpt in answer.excerpts:
                if excerpt.digest != digest:
                    continue
                if not excerpt.pages:
                    return None
                page_numbers.update(excerpt.pages)
        assigned_pages = [
            page for pages in self.page_assignments.values() for page in pages if page.digest == digest
        ]
        page_numbers.update(page.page for page in assigned_pages)
        if assigned_pages and page_numbers.issuperset(range(1, assigned_pages[0].page_count + 1)):
            return None
        return page_numbers

    def compute_answer_hashes(self, question_ids: list[str]) -> dict[str, AnswerHash]:
        """Return the hash of the answer to each of `question_ids`."""
        # Any page may hold any answer, whichever question it is assigned to, so every document is hashed.
        # So may an unreadable file: the submission id then makes the hashes unique.
        common_parts = sorted(self.documents)
        if self.written_work.read_errors:
            common_parts.insert(0, self.submission_id)
        answer_hashes = {}
        for question_id in question_ids:
            text = self.get_answer(question_id).text
            lines = [line.rstrip() for line in text.split("\n") if line.strip()]
            parts = [*lines, *self.list_excerpts(question_id), *common_parts]
            answer_hashes[question_id] = AnswerHash(_compute_short_digest(repr(parts)), is_blank=not parts)
        return answer_hashes


def compute_anonymous_id(submission_id: str) -> str:
    """Return the id by which the marking page names and sorts `submission_id`. Undo entries store it."""
    return _compute_short_digest(submission_id)


def _compute_short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def read_submission_answers(grades: AssignmentGrades, gradebook: Gradebook) -> list[SubmissionAnswers]:
    """Read the answers of each submission in `grades` from `gradebook`, sorted by anonymous id.

    A submission is omitted if all of its students are excused.
    """
    answers_by_id = {}
    for submission, grade in grades.get_marked_grades().items():
        attempt = grade.attempt
        if grade.state == "excused" or not attempt:
            continue
        member_grades = grades.by_submission[submission]
        marked_digests = {mark.upload_digest for mark in submission.marks.values()} - {attempt.upload_digest}
        earlier_written_work = {
            other_attempt.upload_digest: written_work
            for other_attempt in submission.all_attempts
            if other_attempt.upload_digest in marked_digests
            and (written_work := read_written_work(gradebook, other_attempt))
        }
        answers_by_id[submission.submission_id] = SubmissionAnswers(
            submission_id=submission.submission_id,
            student_names="; ".join(member.student.name or member.id for member in member_grades),
            attempt=attempt,
            written_work=read_written_work(gradebook, attempt) or _UNREAD_WRITTEN_WORK,
            earlier_written_work=earlier_written_work,
        )
    for key, pages in read_marking_values(gradebook, "pages").items():
        if key.subject_id in answers_by_id:
            answers_by_id[key.subject_id].page_assignments[key.question_id] = pages
    return sorted(answers_by_id.values(), key=lambda answers: answers.anonymous_id)
