"""Normalization and comparison of ids and names."""

import re
import unicodedata
from itertools import takewhile


def normalize_id(text: str) -> str:
    """Return the id `text` without what spreadsheets change: case, text prefixes, leading zeros and ".0"."""
    text = unicodedata.normalize("NFC", text).strip().casefold().lstrip("#'=").strip('"')
    integer_match = re.fullmatch(r"0*(\d+)(?:[.,]0{1,2})?", text[:100])
    return integer_match[1] if integer_match else text


def find_common_prefix(names: list[str]) -> str:
    """Return the longest prefix of all `names`."""
    columns = takewhile(lambda characters: len(set(characters)) == 1, zip(*names, strict=False))
    return "".join(characters[0] for characters in columns)


def _fold_letters(name: str) -> str:
    """Return `name` without case and accents."""
    letters = unicodedata.normalize("NFKD", name[:300].casefold())
    return "".join(character for character in letters if not unicodedata.combining(character))


def _split_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", _fold_letters(name))


def normalize_group_name(name: str) -> str:
    """Return `name` without case, accents and separators.

    Symbols and the spaces between numbers are kept: C++ is not C#.
    """
    separated = re.sub(r"[\s_-]+", " ", _fold_letters(name).rstrip(". "))
    return re.sub(r"(?<!\d) | (?!\d)", "", separated)


def normalize_person_name(name: str) -> str:
    """Return the letters and digits of `name`, without case and accents."""
    return "".join(_split_words(name))


def compute_name_rotations(name: str) -> set[str]:
    """Return each rotation of the words of `name`, normalized, so the family name may be first or last."""
    words = _split_words(name)
    return {"".join(words[index:] + words[:index]) for index in range(len(words))}


def has_only_words_of(name: str, other_name: str) -> bool:
    """Return whether `name` consists only of words of `other_name`."""
    remainder = normalize_person_name(name)
    for word in sorted(_split_words(other_name), key=len, reverse=True):
        remainder = remainder.replace(word, "", 1)
    return not remainder or normalize_person_name(name) in compute_name_rotations(other_name)


def are_names_compatible(name: str, other_name: str) -> bool:
    """Return False only if `name` and `other_name` are both non-empty and share no word."""
    letters, other_letters = normalize_person_name(name), normalize_person_name(other_name)
    if not letters or not other_letters or letters == other_letters:
        return True
    pairs = [
        *((word, other_letters) for word in _split_words(name)),
        *((word, letters) for word in _split_words(other_name)),
    ]
    return any(word in text for word, text in pairs if len(word) > 1)
