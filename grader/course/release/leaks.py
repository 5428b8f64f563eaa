"""The leak scan: a search of a bundle for references, model answers, hidden cases and the hidden seed."""

import ast
import builtins
import html
import io
import json
import keyword
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from grader import codec
from grader.codec.values import File
from grader.course.authoring.layout import Course
from grader.course.authoring.questions import load_questions
from grader.course.release.secret_code import extract_secret_code, find_revealed_statements
from grader.judges import Array
from grader.judges.forms import convert_to_array
from grader.models.bundle import SUITE_PATH
from grader.models.suite import BuiltAssignment, Case, Suite
from grader.text import decode_text

_NGRAM_LENGTH = 7  # in tokens
_MIN_MATCH_FRACTION = 0.75
_MIN_FRAGMENT_NGRAM_COUNT = 3  # a shorter region or method body would match by coincidence
_MIN_RAW_BYTE_COUNT = 24
_MIN_DATA_SET_RATIO = 20  # a file this many times larger than a case is a data set that the case samples
_PRESERVED_NAMES = {*keyword.kwlist, *dir(builtins)} - {"id", "input", "filter", "dir"}
_TOKEN = re.compile(r"\.?[^\W\d]\w*|\d+(?:\.\d*)?|\S")
_NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?")


class _SecretText(NamedTuple):
    """The `ngrams` of code or of a model answer. If `ignores_names`, it matches with any identifiers."""

    description: str
    ngrams: list[tuple[str, ...]]
    ignores_names: bool


class _ArgumentSignature(NamedTuple):
    """A hidden argument's bytes, and some consecutive values. Each is empty if too common to search for."""

    description: str
    raw_bytes: bytes
    is_float: bool
    values: list[float]


def find_leaks(course: Course, suites: BuiltAssignment, files: Mapping[str, bytes]) -> list[str]:
    """Return a message for each secret of `course` and `suites` that occurs in the bundle's `files`."""
    code_secrets = list(_create_code_secrets(course, suites))
    # `given.py` is published on purpose, and the build has checked that it holds no graded reference.
    published_descriptions = set(_find_quoted_secrets(code_secrets, suites.given_source.decode()))
    secrets = [secret for secret in code_secrets if secret.description not in published_descriptions]
    secrets += _extract_model_answers(course)
    signatures = [
        _compute_argument_signature(description, array)
        for description, array in _find_hidden_only_arguments(suites)
    ]
    hidden_files = _list_hidden_only_files(suites)
    leaks = list(_find_fully_public_parts(suites))
    scenario_sources = {
        f"The scenario `{name}` of {target.function} in {SUITE_PATH}": scenario.source.encode()
        for problem in suites.public.problems
        for target in problem.targets
        for name, scenario in target.scenarios.items()
    }
    suite_text = _extract_suite_text(suites.public)
    for name, content in expand_archives({**files, SUITE_PATH: suite_text, **scenario_sources}):
        text = _extract_file_text(name, content)
        descriptions = [
            *_find_quoted_secrets(secrets, text),
            *_find_leaked_arguments(signatures, content, text),
            *_find_leaked_files(hidden_files, name, content, text),
        ]
        if _contains_seed(text, course.settings.hidden_seed):
            descriptions.append("the hidden seed")
        leaks += [f"{name} holds {description}." for description in dict.fromkeys(descriptions)]
    return leaks


def _extract_suite_text(suite: Suite) -> bytes:
    """Return the texts of `suite`, without its public cases, its files and its scenarios."""
    texts = []
    for problem in suite.problems:
        messages = (mistake.message for target in problem.targets for mistake in target.mistakes)
        texts += [problem.title, problem.judges_source, *problem.hints, *problem.weights, *messages]
    return "\n".join(dict.fromkeys(texts)).encode()


def expand_archives(files: Mapping[str, bytes]) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each of `files`, and of each member of those that are zips."""
    for name, content in files.items():
        yield name, content
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as archive:
            yield from expand_archives(
                {f"{name}/{member}": archive.read(member) for member in archive.namelist()}
            )


def _extract_file_text(name: str, content: bytes) -> str:
    if content.startswith((b"\x93NUMPY", b"PK\x03\x04", b"\x89PNG", b"\xff\xd8", b"GIF8", b"%PDF")):
        return ""
    text = decode_text(content)
    if name.endswith(".ipynb"):
        with suppress(ValueError, KeyError, TypeError):
            return "\n".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    return html.unescape(text)


def tokenize_text(text: str, ignore_names: bool) -> list[str]:
    """Return the tokens of `text` in lower case, or with `ignore_names`, with one token for any name."""
    tokens = [token for token in _TOKEN.findall(text.replace("'", '"')) if token != "#"]
    if ignore_names:
        # The stem in `"wind.csv"` is no identifier: a call that reads another file is other code.
        return [
            "name"
            if token.isidentifier()
            and token not in _PRESERVED_NAMES
            and not (suffix.startswith(".") and quote == '"')
            else token
            for token, suffix, quote in zip(tokens, [*tokens[1:], ""], [*tokens[2:], "", ""], strict=False)
        ]
    return [token.lower() for token in tokens]


def _create_code_secrets(course: Course, suites: BuiltAssignment) -> Iterator[_SecretText]:
    """Yield the secret code of `course`, without the n-grams that the starter of `suites` gives."""
    modules = {target.path for problem in suites.public.problems for target in problem.targets}
    sources = [suites.starter_files[name].decode() for name in modules if not suites.public.notebooks]
    given_statements = [node for source in sources for node in ast.parse(source).body]
    given_code = "\n".join(map(_remove_documentation, sources))
    given_ngrams = {flag: set(generate_ngrams(tokenize_text(given_code, flag))) for flag in (True, False)}
    revealed_statements = find_revealed_statements(course.assignment(suites.public.assignment))
    for secret in extract_secret_code(course, given_statements, revealed_statements):
        tokens = tokenize_text(secret.code, ignore_names=True)
        has_attributes = sum(token[0] == "." for token in tokens) >= 2
        # Without its names, a short call such as `f(a, b, c)` would match unrelated code.
        is_distinctive = len(tokens) >= 20 or (
            has_attributes and not (secret.is_fragment and len(tokens) < 14)
        )
        ngrams = list(generate_ngrams(tokenize_text(secret.code, is_distinctive)))
        if secret.may_repeat_given_code:
            ngrams = [ngram for ngram in ngrams if ngram not in given_ngrams[is_distinctive]]
        if len(ngrams) >= _MIN_FRAGMENT_NGRAM_COUNT or not secret.is_fragment:
            yield _SecretText(secret.description, ngrams, is_distinctive)


def _remove_documentation(source: str) -> str:
    """Return `source` without its comments and docstrings, which are scanned like any other text."""
    lines = re.sub(r"#.*", "", source).split("\n")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            for index in range(node.lineno - 1, node.end_lineno or 0):
                lines[index] = ""
    return "\n".join(lines)


def _extract_model_answers(course: Course) -> Iterator[_SecretText]:
    """Yield each model answer of `course`, and each of its paragraphs that has at least 10 words."""
    for assignment in course.assignments():
        for question in () if assignment.is_imported else load_questions(assignment):
            # A paragraph that is only a formula may be in the question too.
            paragraphs = [
                paragraph
                for paragraph in question.model_answer.split("\n\n")
                if len(re.findall(r"(?<![\\\w])[a-z]{2,} ", paragraph)) >= 10
            ]
            for text in [question.model_answer, *paragraphs]:
                ngrams = list(generate_ngrams(tokenize_text(text, ignore_names=False)))
                yield _SecretText(f"the model answer of {question.id}", ngrams, ignores_names=False)


def generate_ngrams(tokens: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield each run of `_NGRAM_LENGTH` consecutive `tokens`."""
    return zip(*(tokens[start:] for start in range(_NGRAM_LENGTH)), strict=False)


def _find_quoted_secrets(secrets: list[_SecretText], text: str) -> Iterator[str]:
    """Yield the description of each of `secrets` that has most of its n-grams in `text`."""
    text_ngrams = {
        ignore_names: set(generate_ngrams(tokenize_text(text, ignore_names)))
        for ignore_names in (True, False)
    }
    for secret in secrets:
        matches = [ngram in text_ngrams[secret.ignores_names] for ngram in secret.ngrams]
        if matches and sum(matches) >= _MIN_MATCH_FRACTION * len(matches):
            yield secret.description


def _contains_seed(text: str, seed: int) -> bool:
    prefix = "" if seed >= 10**6 else r"seed\W{1,6}"  # a small number alone would match by coincidence
    text_without_separators = re.sub(r"(?<=\d)[_,](?=\d{3})", "", text)
    return re.search(rf"(?i){prefix}(?<![\d.]){seed}(?!\d)", text_without_separators) is not None


def _find_fully_public_parts(suites: BuiltAssignment) -> Iterator[str]:
    """Yield a message for each part whose hidden cases are all public, so that they could be hard-coded.

    A single fixed edge case is in both suites by design. A case that expects an exception has no value to
    copy. A case without inputs cannot vary, so it needs only another hidden case of its target.
    """
    for hidden, public in zip(suites.hidden.problems, suites.public.problems, strict=True):
        for target, public_target in zip(hidden.targets, public.targets, strict=True):
            if target.sealed or (target.kind == "variable" and not any(case.inputs for case in target.cases)):
                continue
            public_calls = set(map(_get_call_key, public_target.cases))
            parts_with_hidden_cases = {
                case.part for case in target.cases if _get_call_key(case) not in public_calls
            }
            cases = [
                case for case in target.cases if not (case.raises or case.part in parts_with_hidden_cases)
            ]
            for part in dict.fromkeys(case.part for case in cases):
                message = f"Every hidden case of '{part}' in {hidden.id} is public too."
                if any(case.inputs for case in cases if case.part == part):
                    yield f"{message} Generate them from `rng` or, if there are no others, set `sealed=True`."
                elif not parts_with_hidden_cases:
                    yield f"{message} Give its cases arguments from `rng`, or set `sealed=True`."


def _get_call_key(case: Case) -> tuple[object, ...]:
    return case.scenario, tuple(case.args), frozenset(case.kwargs.items())


def _list_hidden_only_files(suites: BuiltAssignment) -> dict[bytes, str]:
    """Map the normalized content of each `File` argument that only hidden cases have to its problem's id."""
    hidden_files, public_files = (
        {
            _normalize_whitespace(value.content): problem_id
            for problem_id, value in _iter_argument_values(suite)
            if isinstance(value, File)
        }
        for suite in (suites.hidden, suites.public)
    )
    return {
        content: problem_id
        for content, problem_id in hidden_files.items()
        if len(content) >= _MIN_RAW_BYTE_COUNT and not any(content in other for other in public_files)
    }


def _find_leaked_files(files: dict[bytes, str], name: str, content: bytes, text: str) -> Iterator[str]:
    """Yield a description of each of `files` that occurs in the `content` or `text` of the file `name`."""
    versions = [_normalize_whitespace(content), _normalize_whitespace(text)] if files else []
    for file_content, problem_id in files.items():
        is_sample = name.startswith("data/") and len(content) >= _MIN_DATA_SET_RATIO * len(file_content)
        if not is_sample and any(file_content in version for version in versions):
            yield f"a hidden case of {problem_id}"


def _normalize_whitespace(content: str | bytes) -> bytes:
    return b" ".join((content.encode(errors="replace") if isinstance(content, str) else content).split())


def _find_hidden_only_arguments(suites: BuiltAssignment) -> Iterator[tuple[str, Array]]:
    seen_arrays = {array.tobytes() for _, array in _extract_numeric_arguments(suites.public)}
    for problem, array in _extract_numeric_arguments(suites.hidden):
        if array.tobytes() not in seen_arrays:
            seen_arrays.add(array.tobytes())
            yield f"a hidden case of {problem}", array


def _extract_numeric_arguments(suite: Suite) -> Iterator[tuple[str, Array]]:
    for problem_id, value in _iter_argument_values(suite):
        if _is_numeric(value):
            yield problem_id, np.asarray(value)


def _is_numeric(value: object) -> bool:
    return isinstance(value, float | np.ndarray) or (
        isinstance(value, list)
        and convert_to_array(value) is not None
        and not any(isinstance(item, np.ndarray) for item in value)
    )


def _iter_argument_values(suite: Suite) -> Iterator[tuple[str, Any]]:
    """Yield each positional or keyword argument of `suite` and each item in one, with its problem's id."""
    for problem in suite.problems:
        pending_values = [
            codec.decode(value)
            for target in problem.targets
            for case in target.cases
            for value in case.inputs
        ]
        for value in pending_values:  # a work list, which the loop extends
            yield problem.id, value
            if isinstance(value, dict):
                pending_values += value.values()
            elif isinstance(value, list | tuple) and not _is_numeric(value):
                pending_values += value


def _find_leaked_arguments(signatures: list[_ArgumentSignature], content: bytes, text: str) -> Iterator[str]:
    """Yield the description of each of `signatures` that occurs in a file's `content` or its `text`."""
    numbers = np.array(_NUMBER.findall(text), dtype=float)
    for signature in signatures:
        # A data set from which cases are sampled is no leak, unless the case is a large fraction of it.
        raw_bytes = signature.raw_bytes
        is_searchable = raw_bytes and (
            signature.is_float or len(content) < _MIN_DATA_SET_RATIO * len(raw_bytes)
        )
        if (is_searchable and raw_bytes in content) or _contains_sequence(signature.values, numbers):
            yield signature.description


def _compute_argument_signature(description: str, array: Array) -> _ArgumentSignature:
    raw_bytes = array.tobytes() if array.nbytes >= _MIN_RAW_BYTE_COUNT and len(np.unique(array)) > 2 else b""
    values = array.ravel().real.astype(float)
    if len(values) > 1:
        values = values[max(0, int(np.argmax(values != values[0])) - 1) :][:12]
        # Round numbers and arithmetic progressions occur in many examples.
        digit_count = sum(min(4, _count_significant_digits(value)) for value in np.unique(values))
        is_rare = digit_count >= 11 and not np.allclose(np.diff(values), values[-1] - values[-2:][0])
    else:
        is_rare = any(_count_significant_digits(value) >= 6 for value in values)
    return _ArgumentSignature(
        description, raw_bytes, array.dtype.kind == "f", values.tolist() if is_rare else []
    )


def _count_significant_digits(value: float) -> int:
    if not np.isfinite(value):
        return 0
    mantissa = f"{abs(value):.9e}".partition("e")[0]
    return len(mantissa.replace(".", "").rstrip("0"))


def _contains_sequence(values: list[float], numbers: Array) -> bool:
    """Return whether `values` occur consecutively in `numbers`, allowing for rounding."""
    rtol, atol = (1e-3, 1e-9) if len(values) > 1 else (1e-9, 0)
    start_indices = np.arange(len(numbers) - len(values) + 1 if values else 0)
    for offset, value in enumerate(values):
        if start_indices.size:
            start_indices = start_indices[
                np.abs(numbers[start_indices + offset] - value) <= atol + rtol * abs(value)
            ]
    return bool(start_indices.size)
