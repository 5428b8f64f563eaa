"""Parses written answers from `answers.md` or a notebook, with the images and scans that they link to."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate, chain, pairwise
from urllib.parse import unquote

from msgspec import Struct

from grader.models.diagnostics import SourceLocation
from grader.submissions.answer_cells import (
    format_code_block,
    is_starter_code,
    iter_answer_cells,
    remove_starter_code,
)
from grader.submissions.files import FileTree
from grader.submissions.reader import ParsedSubmission
from grader.submissions.source.modules import SourceBlock
from grader.text import decode_text

IMAGE_SUFFIX_PATTERN = re.compile(r"\.(pdf|png|jpe?g|gif|webp|heic|heif|svg|tiff?|bmp)$", re.IGNORECASE)
DOCUMENT_SUFFIX_PATTERN = re.compile(r"\.(docx?|odt|rtf|pages|pptx?|tex|md|html?)$", re.IGNORECASE)
_ANSWER_HEADING = re.compile(
    r"^ {0,3}#++[^\n\[]{0,200}+\[([\w-]{1,100})\\?\](?![(\[])[ \t#*:.]*", re.MULTILINE
)
PARTNERS_KEY, SOURCES_KEY = "partners", "sources"
ANSWER_PLACEHOLDER_PREFIX = "Double-click here, and write"  # a notebook does not show comments
COMMENT_PATTERN = re.compile(
    rf"<!--(?:[^<-]++|(?!<!--|-->).)*+-->|\*{ANSWER_PLACEHOLDER_PREFIX}[^*\n]{{0,200}}+\*", re.DOTALL
)
_LINK = re.compile(
    r"\]\(\s*+<?((?:[^()<>\s]|[ \t]++(?![\")])|\([^()\n]{0,300}+\)){1,300}+)>?"
    r"(?:\s++\"[^\"\n]{0,1000}+\")?\s*+\)|\bsrc=[\"']([^\"'\n]{1,300})"
)
MAX_MARKDOWN_BYTES = 2**24  # of all files together
_NOT_A_FILE = re.compile(r"(?i)[a-z]{3,10}:|#")


class FileLink(Struct, omit_defaults=True):
    """A figure or a scan of an answer, as `submission.json` lists it."""

    path: str
    pages: str = ""  # of a PDF, such as "2-3"


class ParsedAnswer(Struct):
    """An answer that links to files by path. It is stored as a `WrittenAnswer`, which links by digest."""

    text: str = ""
    files: list[FileLink] = []
    broken_links: list[str] = []

    @property
    def has_image(self) -> bool:
        """Whether the answer links to an image or a scan, or embeds one."""
        return bool(self.files) or "](attachment:" in self.text or "](data:image" in self.text

    def prepend(self, other: ParsedAnswer) -> None:
        """Insert the text and the links of `other` before those of this answer."""
        self.text = "\n\n".join(filter(None, (other.text, self.text)))
        self.files[:0] = other.files
        self.broken_links[:0] = other.broken_links


def format_answer_heading(title: str, key: str) -> str:
    """Return the Markdown heading, with `title`, under which the question `key` is answered."""
    return f"### {title} [{key}]"


def read_written_answers(
    submission: ParsedSubmission, keys: list[str], starter_code_by_key: Mapping[str, str] = frozendict()
) -> dict[str, ParsedAnswer]:
    """Return the answer in `submission` to each of `keys`.

    It has the text under each heading that ends in `[key]`, and each image that is named after the key.
    For a key in `starter_code_by_key`, its code cells follow as fenced blocks, without the unchanged starter.
    """
    answers = {key: ParsedAnswer() for key in keys}
    bodies: dict[str, list[str]] = defaultdict(list)
    link_resolver = LinkResolver(submission.files)
    for location, text in read_answer_blocks(submission):
        for key, _, raw_body in iter_sections(text, answers):
            body = remove_starter_code(raw_body, starter_code_by_key.get(key, ""))
            if body := COMMENT_PATTERN.sub("", body).strip():
                bodies[key].append(body)
                link_resolver.attach_files(answers[key], body, posixpath.dirname(location.file))
    key_by_heading_cell = {
        cell.location: key
        for cell in submission.text_cells
        for key, _, _ in iter_sections(cell.text, answers)
    }
    read_locations = {cell.location for cell, is_answer in classify_text_cells(submission) if is_answer}
    for key, (location, text), is_code in iter_answer_cells(submission, answers, key_by_heading_cell):
        if not text.strip() or (not is_code and location in read_locations):
            continue
        if not is_code:
            bodies[key].append(text.strip())
            link_resolver.attach_files(answers[key], text, posixpath.dirname(location.file))
        elif key in starter_code_by_key and not is_starter_code(text, starter_code_by_key[key]):
            bodies[key].append(format_code_block(text))
    for key, answer in answers.items():
        answer.text = "\n\n".join(bodies[key])
    existing_links = {(key, file.path) for key, answer in answers.items() for file in answer.files}
    for path in filter(IMAGE_SUFFIX_PATTERN.search, submission.student_paths):
        question_id = find_question_for_image(posixpath.basename(path), keys)
        if question_id and (question_id, path) not in existing_links:
            answers[question_id].files.append(FileLink(path))
    return answers


def iter_sections(text: str, keys: Collection[str]) -> Iterator[tuple[str, int, str]]:
    """Yield (key, start offset, body) for each section of `text` whose heading has one of `keys`."""
    keys_by_lowercase = {key.lower(): key for key in reversed(list(keys))}
    matches = (match for match in _ANSWER_HEADING.finditer(text) if match[1].lower() in keys_by_lowercase)
    for match, next_match in pairwise(chain(matches, [None])):
        assert match is not None
        key = match[1] if match[1] in keys else keys_by_lowercase[match[1].lower()]
        yield key, match.start(), text[match.end() : next_match.start() if next_match else None]


def parse_list_items(text: str, separator: str) -> list[str]:
    """Split `text` at the regex `separator`, without list markers and placeholders such as "none"."""
    entries = (re.sub(r"^([-*+]|\d+\.)\s+", "", item.strip()) for item in re.split(separator, text))
    return [item for item in entries if item.lower().strip(".") not in ("", "none", "n/a", "-")]


def parse_partners(text: str) -> list[str]:
    """Return the partners that `text` lists."""
    return parse_list_items(text, "[\n,;]")


def find_question_for_image(file_name: str, keys: list[str]) -> str | None:
    """Return the longest of `keys` that starts `file_name`, or None."""
    matching_keys = (
        key for key in keys if re.match(rf"{re.escape(key.lower())}(?![a-z])", file_name.lower())
    )
    return max(matching_keys, key=len, default=None)


def is_markdown(path: str) -> bool:
    """Return whether `path` has the suffix of a Markdown file."""
    return path.lower().endswith((".md", ".md.txt"))


def select_searched_markdown(submission: ParsedSubmission) -> set[str]:
    """Return the Markdown paths of `submission` that fit in `MAX_MARKDOWN_BYTES`, smallest files first."""
    files = sorted(
        (submission.files.by_path[path].size, path) for path in filter(is_markdown, submission.student_paths)
    )
    totals = accumulate(size for size, _ in files)
    return {path for (_, path), total in zip(files, totals, strict=True) if total < MAX_MARKDOWN_BYTES}


def read_answer_blocks(submission: ParsedSubmission) -> Iterator[SourceBlock]:
    """Yield each Markdown file of `submission`, then the joined answer cells of each notebook."""
    searched_paths = select_searched_markdown(submission)
    for path in submission.student_paths:
        if path in searched_paths:
            yield SourceBlock(SourceLocation(path), decode_text(submission.files.read(path) or b""))
    texts_by_path: dict[str, list[str]] = defaultdict(list)
    for cell, is_answer in classify_text_cells(submission):
        texts = texts_by_path[cell.location.file]
        if is_answer:
            texts.append(cell.text)
    for path, texts in texts_by_path.items():
        yield SourceBlock(SourceLocation(path), "\n\n".join(texts))


def classify_text_cells(submission: ParsedSubmission) -> Iterator[tuple[SourceBlock, bool]]:
    """Yield each text cell of `submission`, and whether it is in an answer, which ends at a heading."""
    is_answer, previous_path = False, ""
    for cell in submission.text_cells:
        is_continuation = cell.location.file == previous_path and not cell.text.lstrip().startswith("#")
        is_answer = bool(_ANSWER_HEADING.search(cell.text)) or (is_answer and is_continuation)
        previous_path = cell.location.file
        yield cell, is_answer


class LinkResolver:
    """Resolves links case-insensitively, because they may have been written on Windows or macOS."""

    def __init__(self, files: FileTree) -> None:
        self.by_lowercase_path = {path.lower(): path for path in files.by_path}
        self.by_lowercase_name: dict[str, list[str]] = defaultdict(list)
        for lowercase_path, path in self.by_lowercase_path.items():
            self.by_lowercase_name[posixpath.basename(lowercase_path)].append(path)

    def attach_files(self, answer: ParsedAnswer, text: str, directory: str) -> None:
        """Add the images that `text` links to `answer`. Links are relative to `directory`."""
        for link in _LINK.finditer(text):
            target = link[1] or link[2]
            name, _, fragment = unquote(target).replace("\\", "/").partition("#")
            if not _NOT_A_FILE.match(target) and IMAGE_SUFFIX_PATTERN.search(name):
                # A link may hold the file's path on the student's machine.
                same_name_paths = self.by_lowercase_name[posixpath.basename(name).lower()]
                exact_path = self.by_lowercase_path.get(
                    posixpath.normpath(posixpath.join(directory, name)).lower()
                )
                if path := exact_path or (same_name_paths[0] if len(same_name_paths) == 1 else None):
                    answer.files.append(FileLink(path, fragment.rpartition("=")[2]))
                else:
                    answer.broken_links.append(name)
