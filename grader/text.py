"""Reading and decoding of text files, and formatting of text for messages."""

import re
from collections.abc import Iterable
from pathlib import Path

lazy from charset_normalizer import from_bytes
lazy from charset_normalizer.utils import iana_name

from grader.errors import GraderError

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ENCODING_DECLARATION = re.compile(
    rb"(?:[ \t\f]*+(?:#[^\r\n]*+)?(?:\r\n?|\n))??[ \t\f]*+#[^\r\n]*?coding[:=][ \t]*+([-\w.]+)"
)
_ASCII_REPLACEMENTS = {
    "“": '"',
    "”": '"',
    "…": "...",
    "–": "-",
    "×": "x",
    "²": "^2",
    "π": "pi",
    "√": "sqrt ",
    "Λ": "Lambda",
}


def read_file(path: Path, max_megabytes: int) -> bytes:
    """Return the content of `path`. Raise GraderError if it is unreadable or exceeds `max_megabytes`."""
    try:
        with path.open("rb") as file:
            content = file.read(max_megabytes * 2**20 + 1)
    except OSError as error:
        raise GraderError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > max_megabytes * 2**20:
        raise GraderError(f"{path} is larger than {max_megabytes} MB, the limit for this kind of file.")
    return content


def decode_text(data: bytes) -> str:
    """Decode `data`, normalize its line ends and remove null characters.

    Unicode takes precedence over a PEP 263 declaration, which editors leave behind when they convert a file.
    """
    declared_encodings = (
        [iana_name(match[1].decode(), strict=False)] if (match := _ENCODING_DECLARATION.match(data)) else []
    )
    encodings = ["utf_8", "utf_16", "utf_32", *declared_encodings, "cp1252", "latin_1"]
    # The detector's scores assume prose, so sample one character and only test which encodings are valid.
    matches = from_bytes(
        data, cp_isolation=encodings, threshold=100, steps=1, chunk_size=1, preemptive_behaviour=False
    )
    return normalize_decoded_text(
        str(min(matches, key=lambda match: encodings.index(match.encoding), default=""))
    )


def normalize_decoded_text(text: str) -> str:
    """Remove the byte order mark and null characters from `text`, and normalize its line ends."""
    return text.removeprefix("\ufeff").replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")


def escape_control_characters(text: str) -> str:
    """Escape the control characters, bidirectional overrides and lone surrogates in `text`."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def replace_unencodable_characters(error: UnicodeError) -> tuple[str, int]:
    """Return ASCII for the characters in `error`: a `codecs` error handler for non-Unicode terminals."""
    assert isinstance(error, UnicodeEncodeError)
    characters = error.object[error.start : error.end]
    return "".join(
        _ASCII_REPLACEMENTS.get(character) or ascii(character)[1:-1] for character in characters
    ), error.end


def truncate_text(text: str, max_length: int) -> str:
    """Return the first `max_length` characters of `text`, with a marker if any were removed."""
    return text if len(text) <= max_length else f"{text[:max_length]}… [cut short]"


def pluralize(number: int, noun: str) -> str:
    """Return `number` followed by `noun`, in the plural unless `number` is 1."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def format_list(items: Iterable[str], limit: int = 8) -> str:
    """Join the first `limit` of `items` with commas, followed by the number of omitted items."""
    texts = list(items)
    suffix = f" and {len(texts) - limit} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + suffix


def format_points(score: float | None) -> str:
    """Format `score` with at most two decimals, or as a dash if it is None."""
    return "–" if score is None else f"{score:.2f}".rstrip("0").rstrip(".")
