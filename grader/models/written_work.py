"""The records of a submission's written answers and documents, which the marker reads."""

import re
from collections.abc import Mapping
lazy import hashlib

from msgspec import Struct, field

# A document that was extracted from a notebook, a script or a Markdown file is named after that file.
_EXTRACTED_NAME = re.compile(r"\.(ipynb|py|md)\b", re.IGNORECASE)
_TEXT_SUFFIXES = (".md", ".txt")


class SubmittedDocument(Struct, frozen=True, omit_defaults=True):
    """An image, a scan or a text file. `digest` identifies its content. Its keys are a stored format."""

    name: str
    digest: str


class Excerpt(Struct, frozen=True, omit_defaults=True):
    """The `pages` of the document with `digest`, counted from 1, or all pages if `pages` is empty.

    Its keys are a stored format.
    """

    digest: str
    pages: tuple[int, ...] = ()


class WrittenAnswer(Struct, omit_defaults=True):
    """The answer to one written question, with the excerpts of documents that it links to.

    Its keys are a stored format.
    """

    text: str = ""
    excerpts: list[Excerpt] = []
    broken_links: list[str] = []


class WrittenWork(Struct, omit_defaults=True):
    """The written `answers` of a submission by question id, and its `documents`, whether linked or not.

    `read_errors` are messages about the files that could not be read.
    Its keys are a stored format.
    """

    answers: dict[str, WrittenAnswer] = {}
    documents: list[SubmittedDocument] = []
    read_errors: list[str] = field(default_factory=list, name="problems")


def compute_answer_digests(written_work: WrittenWork, has_figure: Mapping[str, bool]) -> dict[str, str]:
    """Return a digest of each question's possible answer in `written_work`, for the ids in `has_figure`.

    An empty answer may be in any document. A non-empty one may continue in a file that no answer links to,
    and its figure may be a notebook's output.
    """
    linked_digests = {
        excerpt.digest for answer in written_work.answers.values() for excerpt in answer.excerpts
    }
    unlinked_documents = [
        document for document in written_work.documents if document.digest not in linked_digests
    ]
    files = [document for document in unlinked_documents if not _EXTRACTED_NAME.search(document.name)]
    files_and_plots = files + [
        document for document in unlinked_documents if not document.name.endswith(_TEXT_SUFFIXES)
    ]
    digests = {}
    for question_id in has_figure:
        answer = written_work.answers.get(question_id) or WrittenAnswer()
        if not (answer.text or answer.excerpts):
            documents = written_work.documents
        elif has_figure[question_id] and not answer.excerpts:
            documents = files_and_plots
        else:
            documents = files
        lines = [line.rstrip() for line in answer.text.split("\n") if line.strip()]
        parts = lines, answer.excerpts, sorted({document.digest for document in documents})
        # The `repr` includes the class and field names of `Excerpt`, so renaming them changes the digest.
        digests[question_id] = hashlib.sha256(repr(parts).encode()).hexdigest()
    return digests
