"""The leak scan of an imported assignment: a search of its bundle for what the masters keep from students."""

import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from grader.course.authoring.layout import Assignment
from grader.course.notebooks.loading import load_masters
from grader.course.notebooks.masters import Master
from grader.course.release.leaks import expand_archives, find_leaks, generate_ngrams, tokenize_text
from grader.course.release.notebooks.solutions import read_solution_files
from grader.errors import GraderError
from grader.models.bundle import SUITE_PATH
from grader.models.suite import BuiltAssignment, Suite
from grader.text import decode_text

_MIN_MATCH_FRACTION = 0.75
_MIN_NGRAM_COUNT = 6  # a shorter statement, such as one that reads a data file, would match by coincidence
_MAX_SCANNED_CHARACTERS = 2_000_000  # of one file, without a notebook's outputs; a longer one is a data set
# These identify a master even if its solutions are too short to search for, or have changed since.
_MARKER = re.compile(
    r"^[ \t#=]*[#=][ \t]*BEGIN (?:SOLUTION|HIDDEN TESTS|MARK SCHEME)\b"
    r"|#[ \t]?SOLUTION(?: NO PROMPT)?[ \t\r]*$",
    re.MULTILINE,
)
_BINARY_SIGNATURES = (b"\x93NUMPY", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8", b"GIF8", b"%PDF", b"\x1f\x8b")

type _Ngram = tuple[str, ...]


class _SecretText(NamedTuple):
    description: str
    ngrams: set[_Ngram]


def find_master_leaks(
    assignment: Assignment, masters: list[Master], suites: BuiltAssignment, notebooks: Mapping[str, bytes]
) -> list[str]:
    """Return a message for each file of a bundle that holds a solution or a hidden test of the course.

    The bundle has the public one of `suites`, its files, and the released `notebooks` of `masters`, which
    are those of `assignment`. Text that the masters release is not secret, even if a solution repeats it.
    """
    suite = suites.public
    public_texts = (text for master in masters for text in _list_public_texts(master))
    public_ngrams = set().union(*map(_compute_ngrams, public_texts))
    suite_text = "\n".join(_list_suite_texts(suite))
    # A visible autotest shows the master's value, which may be the text of its solution.
    tested_ngrams = public_ngrams | _compute_ngrams(suite_text)
    all_masters = [*masters, *_load_other_masters(assignment)]
    secrets = [
        *_create_secrets(_list_solutions(all_masters), tested_ngrams),
        *_create_secrets(_list_hidden_tests(all_masters), public_ngrams),
        *_create_secrets(_list_solution_files(assignment, masters), public_ngrams),
    ]
    texts = {name: _extract_text(name, content) for name, content in expand_archives(suite.provided_files)}
    # The secrets of the assignments that were not imported.
    leaks = find_leaks(
        assignment.course, suites, {name: text.encode(errors="replace") for name, text in texts.items()}
    )
    for name, text in texts.items():
        if marker := _MARKER.search(text):
            leaks.append(f"{name} has the marker `{marker[0].strip()}`, so it holds staff's text.")
    texts |= {name: _extract_text(name, content) for name, content in notebooks.items()}
    texts[SUITE_PATH] = suite_text
    all_ngrams = set().union(*(secret.ngrams for secret in secrets))
    for name, text in texts.items():
        matches = all_ngrams.intersection(generate_ngrams(tokenize_text(text, ignore_names=False)))
        for secret in secrets:
            if len(secret.ngrams & matches) >= _MIN_MATCH_FRACTION * len(secret.ngrams):
                leaks.append(f"{name} holds {secret.description}.")
                break
    return leaks


def _load_other_masters(assignment: Assignment) -> Iterator[Master]:
    """Yield the masters of the other assignments of the course, unless `assignment` reveals them."""
    for other in assignment.course.assignments():
        if other.is_imported and other.name not in (assignment.name, *assignment.settings.reveals):
            with suppress(GraderError):  # the build of that assignment reports its errors
                yield from load_masters(other)


def _list_suite_texts(suite: Suite) -> Iterator[str]:
    yield from (test.source for problem in suite.problems for test in problem.tests)
    for notebook in suite.notebooks:
        yield from (cell.source for cell in notebook.cells)
        yield from (test.code for tests in notebook.ungraded_tests.values() for test in tests)


def _list_public_texts(master: Master) -> Iterator[str]:
    yield "\n".join(cell.released_source or "" for cell in master.cells)
    yield "\n".join(test.public_source for problem in master.problems for test in problem.tests)


def _create_secrets(texts: Iterable[tuple[str, str]], public_ngrams: set[_Ngram]) -> Iterator[_SecretText]:
    """Yield each (description, text) of `texts` that has enough n-grams other than `public_ngrams`."""
    for description, text in texts:
        if len(ngrams := _compute_ngrams(text) - public_ngrams) >= _MIN_NGRAM_COUNT:
            yield _SecretText(description, ngrams)


def _list_hidden_tests(masters: list[Master]) -> Iterator[tuple[str, str]]:
    for master in masters:
        for test in (test for problem in master.problems for test in problem.tests):
            for text in _list_removed_runs(test.source, test.public_source):
                yield f"the hidden test in cell {test.cell_number} of {master.path.name}", text


def _list_solutions(masters: list[Master]) -> Iterator[tuple[str, str]]:
    for master in masters:
        for cell in master.cells:
            # Other cells that are not released, such as an instructor's own imports, answer no question.
            if cell.role == "answer" or (cell.released_source is not None and cell.role != "test"):
                for text in _list_removed_runs(cell.source, cell.released_source or ""):
                    yield f"the solution in cell {cell.number} of {master.path.name}", text


def _list_solution_files(assignment: Assignment, masters: list[Master]) -> Iterator[tuple[str, str]]:
    for name, content in read_solution_files(assignment, masters).items():
        yield f"the master's {name}", _extract_text(name, content)


def _list_removed_runs(source: str, released_source: str) -> Iterable[str]:
    released_lines = {line.strip() for line in released_source.split("\n")} - {""}
    runs = groupby(source.split("\n"), key=lambda line: line.strip() in released_lines)
    texts = ("\n".join(lines) for is_released, lines in runs if not is_released)
    # A copy of a solution need not have its markers, and imports are in every module.
    pattern = r"(?m)^\W*(BEGIN|END) [A-Z ]+\W*$|# ?SOLUTION.*|^\s*(from \S+ )?import [\w., ]+$"
    return (re.sub(pattern, "", text) for text in texts)


def _compute_ngrams(text: str) -> set[_Ngram]:
    return set(generate_ngrams(tokenize_text(text, ignore_names=False)))


def _extract_text(name: str, content: bytes) -> str:
    """Return the text in the file `name`. Of a notebook under any name, that is its strings."""
    if content.startswith(_BINARY_SIGNATURES):
        return ""
    text = decode_text(content)
    if '"cell_type"' in text and text.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            text = "\n".join(_list_strings(json.loads(text)))
    elif name.lower().endswith((".html", ".htm")):
        text = html.unescape(re.sub(r"<[^<>]*>", "", text))
    return text[:_MAX_SCANNED_CHARACTERS]


def _list_strings(value: object) -> Iterator[str]:
    """Yield the strings in the JSON `value`, without saved outputs and attachments."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in ("outputs", "attachments"):
                yield from _list_strings(item)
    elif isinstance(value, list):
        for item in value:
            yield from _list_strings(item)
