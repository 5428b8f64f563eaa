"""Collects a submission's written answers and documents for the marker."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from itertools import islice

from grader.models.diagnostics import Diagnostic, list_flags
from grader.models.suite import Suite
from grader.models.written_work import Excerpt, SubmittedDocument, WrittenAnswer, WrittenWork
from grader.submissions.embedded_images import extract_embedded_images
from grader.submissions.reader import ParsedSubmission
from grader.submissions.unassigned_text import (
    find_misplaced_answers,
    find_text_outside_answers,
    find_unchanged_bundle_files,
)
from grader.submissions.written_answers import (
    DOCUMENT_SUFFIX_PATTERN,
    IMAGE_SUFFIX_PATTERN,
    PARTNERS_KEY,
    SOURCES_KEY,
    ParsedAnswer,
    read_written_answers,
    select_searched_markdown,
)
from grader.text import escape_control_characters
lazy from grader.submissions.alignment.answers import extract_notebook_answers

MAX_PAGES = 200
MAX_CHARACTERS = 50_000
_MAX_DOCUMENTS = 300
_MAX_MEGABYTES = 256
_MAX_EXCERPTS = 1000  # per answer; the documents of further excerpts are still shown


def collect_written_work(
    submission: ParsedSubmission,
    questions: list[str],
    starter_code_by_id: Mapping[str, str] = frozendict(),
    suite: Suite | None = None,
) -> tuple[WrittenWork, dict[str, bytes]]:
    """Return the written work of `submission` for `questions`, and its documents' contents by digest.

    `starter_code_by_id` has the questions whose answers include code. If `suite` has notebooks, their cells
    identify the answers.
    """
    notebook_answers: dict[str, ParsedAnswer] = {}
    if suite and suite.notebooks:
        notebook_answers, submission = extract_notebook_answers(submission, suite)
    else:
        extract_embedded_images(submission)
    keys = [*questions, PARTNERS_KEY, SOURCES_KEY]
    parsed_answers = read_written_answers(submission, keys, starter_code_by_id)
    for question in notebook_answers.keys() & parsed_answers.keys():
        parsed_answers[question].prepend(notebook_answers[question])
    collector = _DocumentCollector()
    linked_paths = {file.path for question in questions for file in parsed_answers[question].files}
    digests, bundle_paths = {}, find_unchanged_bundle_files(submission)
    searched_paths = select_searched_markdown(submission)
    for path in sorted(submission.student_paths, key=lambda path: path not in linked_paths):
        if path in linked_paths or (
            path not in bundle_paths and path not in searched_paths and _may_contain_answer(path, submission)
        ):
            digests[path] = collector.add(path, submission.files.read(path))
    for location, text in find_text_outside_answers(submission, keys, bundle_paths):
        collector.add(f"{location.file.removesuffix('.md')}.md", text.encode(errors="replace"))
    if unanswered_keys := {question for question in questions if not parsed_answers[question].text}:
        for location, text in find_misplaced_answers(
            submission, parsed_answers, unanswered_keys, starter_code_by_id
        ):
            collector.add(f"{location}.txt", text.encode(errors="replace"))
    answers = {}
    for question in questions:
        answer = parsed_answers[question]
        links = dict.fromkeys(
            (digests[file.path], file.pages if file.path.lower().endswith(".pdf") else "")
            for file in answer.files
            if digests.get(file.path)
        )
        excerpts = [
            Excerpt(digest, tuple(dict.fromkeys(_expand_page_ranges(pages))))
            for digest, pages in islice(links, _MAX_EXCERPTS)
        ]
        if len(answer.text) > MAX_CHARACTERS:
            excerpts.append(Excerpt(collector.add(f"{question}.txt", answer.text.encode(errors="replace"))))
        text = escape_control_characters(answer.text[:MAX_CHARACTERS])
        answers[question] = WrittenAnswer(
            text,
            list(dict.fromkeys(excerpts)),
            list(map(escape_control_characters, answer.broken_links[:20])),
        )
    read_errors = list_flags([*submission.files.diagnostics, *collector.diagnostics])
    return WrittenWork(
        answers, collector.documents, list(map(escape_control_characters, read_errors[:20]))
    ), collector.contents


def _may_contain_answer(path: str, submission: ParsedSubmission) -> bool:
    is_text = path.lower().endswith(".txt") and path not in submission.code
    return bool(IMAGE_SUFFIX_PATTERN.search(path) or DOCUMENT_SUFFIX_PATTERN.search(path) or is_text)


def _expand_page_ranges(pages: str) -> Iterator[int]:
    for first, last in re.findall(r"(\d{1,4})(?:\s*[-–]\s*(\d{1,4}))?", pages):
        yield from range(max(int(first), 1), min(int(last or first), MAX_PAGES) + 1)


class _DocumentCollector:
    """Stores distinct documents, up to the limits on their number and total size."""

    def __init__(self) -> None:
        self.documents: list[SubmittedDocument] = []
        self.contents: dict[str, bytes] = {}
        self.diagnostics: list[Diagnostic] = []
        self._remaining_bytes = _MAX_MEGABYTES * 2**20

    def add(self, name: str, content: bytes | None) -> str:
        """Store `content` as `name` and return its digest, or "" if it is empty or exceeds a limit."""
        if not content:
            return ""
        if (digest := hashlib.sha256(content).hexdigest()[:32]) in self.contents:
            return digest
        if len(content) > self._remaining_bytes or len(self.documents) == _MAX_DOCUMENTS:
            message = f"{name} is not shown: the limit is {_MAX_DOCUMENTS} documents and {_MAX_MEGABYTES} MB."
            self.diagnostics.append(Diagnostic("document_limit_exceeded", message, "staff", "warning"))
            return ""
        self._remaining_bytes -= len(content)
        self.contents[digest] = content
        self.documents.append(SubmittedDocument(escape_control_characters(name), digest))
        return digest
