"""Listing the pages of a submission's documents, grouped by their relation to one question."""

from typing import NamedTuple

from grader.marking.documents import DocumentRenderer, get_document_kind, get_suffix
from grader.marking.submissions import SubmissionAnswers
from grader.models.marks import DocumentPage
from grader.models.written_work import SubmittedDocument
from grader.submissions.written_work import MAX_CHARACTERS
from grader.text import decode_text, escape_control_characters, truncate_text

_MAX_BYTES_PER_CHARACTER = 4


class PageView(NamedTuple):
    """What the template needs to display the document page at `location`."""

    location: DocumentPage
    kind: str  # a `DocumentKind`, or "markdown"
    title: str
    text: str = ""
    is_assigned: bool = False  # by a marker, to the displayed question


class PageGroups(NamedTuple):
    """A submission's pages: those of the displayed answer, those of no answer, and all others."""

    answer_pages: list[PageView]
    unassigned_pages: list[PageView]
    other_pages: list[PageView]


def group_pages(
    submission: SubmissionAnswers, question_id: str, renderer: DocumentRenderer, show_names: bool
) -> PageGroups:
    """Group the pages of `submission`, as `renderer` counts them, for the question `question_id`.

    Titles contain file names only if `show_names`.
    """
    assigned_keys = {(page.digest, page.page) for page in submission.list_assigned_pages(question_id)}
    answer_pages: dict[tuple[str, int], PageView] = {}  # by digest and page number
    for excerpt in submission.list_excerpts(question_id):
        if excerpt.digest not in submission.documents:
            continue
        pages = _list_document_pages(submission.documents[excerpt.digest], renderer, show_names)
        linked_pages = [page for page in pages if page.location.page in excerpt.pages]
        for page in linked_pages or pages:  # an excerpt that names no existing page shows all pages
            key = excerpt.digest, page.location.page
            answer_pages[key] = page._replace(is_assigned=key in assigned_keys)

    groups = PageGroups(list(answer_pages.values()), [], [])
    for document in submission.written_work.documents:
        referenced_numbers = submission.get_referenced_page_numbers(document.digest)
        for page in _list_document_pages(document, renderer, show_names):
            if (document.digest, page.location.page) in answer_pages:
                continue
            if referenced_numbers is None or page.location.page in referenced_numbers:
                groups.other_pages.append(page)
            else:
                groups.unassigned_pages.append(page)
    return groups


def list_earlier_pages(
    submission: SubmissionAnswers,
    earlier_version: SubmissionAnswers,
    question_id: str,
    renderer: DocumentRenderer,
    show_names: bool,
) -> list[PageView]:
    """Return the pages of the answer in `earlier_version`, and of documents that `submission` no longer has.

    `question_id`, `renderer` and `show_names` are passed to `group_pages`.
    """
    groups = group_pages(earlier_version, question_id, renderer, show_names)
    candidate_pages = list(groups.unassigned_pages)
    if not (groups.answer_pages or earlier_version.get_answer(question_id).text):
        candidate_pages += groups.other_pages
    removed_pages = [page for page in candidate_pages if page.location.digest not in submission.documents]
    return [page._replace(is_assigned=False) for page in groups.answer_pages + removed_pages]


def _list_document_pages(
    document: SubmittedDocument, renderer: DocumentRenderer, show_names: bool
) -> list[PageView]:
    page_count = renderer.count_pages(document)
    kind = get_document_kind(document)
    suffix = get_suffix(document)
    # A file name may identify the student.
    title = document.name if show_names else f"{suffix.lstrip('.').upper()} file"
    if not page_count or kind == "other":
        return [PageView(DocumentPage(document.digest, 1, 1), "other", title)]
    text = ""
    if kind == "text":
        content = (renderer.read_file(document.digest) or b"")[: _MAX_BYTES_PER_CHARACTER * MAX_CHARACTERS]
        text = escape_control_characters(truncate_text(decode_text(content), MAX_CHARACTERS))
    return [
        PageView(
            location=DocumentPage(document.digest, page_number, page_count),
            kind="markdown" if suffix == ".md" else kind,
            title=f"{title}, page {page_number} of {page_count}" if page_count > 1 else title,
            text=text,
        )
        for page_number in range(1, page_count + 1)
    ]
