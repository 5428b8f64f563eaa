"""The judge of choice questions, with one right option or several."""

import numbers
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import force_setattr

from grader.adapters import TypeAdapter
from grader.adapters.formatting import format_value
from grader.judges.base import Call, Judge, Wrong, require
from grader.judges.forms import RESULT_NAME, convert_to_float, make_mismatch_error

_OPENING, _CLOSING = " \t\n\"'([{", " \t\n\"')]}.:"
_PREFIX = re.compile(r"^(?:option|choice|answer):? +")
_SEPARATORS = re.compile(r"[,;\n]"), re.compile(r"[,;&+/\s]+|\band\b")
_MAX_CHARACTERS = 2000
_MAX_ITEMS = 200


class Choice(Judge, frozen=True):
    """Accepts exactly those of `options` that the reference names. A string has one option per character.

    Case, spacing, brackets, order and repeats do not matter, and text may stand for a number.
    """

    options: str | Sequence[str | float]

    def __post_init__(self) -> None:
        is_sequence = isinstance(self.options, str | list | tuple | range)
        if not is_sequence or not all(isinstance(option, str | numbers.Real) for option in self.options):
            raise TypeError('Choice takes its options as "abcd", or as a list of strings or numbers')
        keys = {_normalize_option(option) for option in self.options} - {""}
        if not len(keys) == len(self.options) > 1:
            raise ValueError(
                f"Choice needs two or more options that differ in more than case or spacing, "
                f"got {self.options!r}"
            )
        if isinstance(self.options, range):
            force_setattr(self, "options", list(self.options))

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless `answer` selects the same options as `call.expected`."""
        actual, expected = self._parse_selection(answer), self._parse_selection(call.expected)
        require(
            actual == expected,
            f"{RESULT_NAME} is {self._format_selection(actual)}, "
            f"but should be {self._format_selection(expected)}.",
        )

    def resembles(self, answer: Any, mistake: Any, call: Call) -> bool:
        """Return whether `answer` and `mistake` select the same options. `call` is not used."""
        return self._parse_selection(answer) == self._parse_selection(mistake)

    def _format_selection(self, indices: set[int]) -> str:
        return ", ".join(repr(self.options[index]) for index in sorted(indices)) or "no option"

    def _parse_selection(self, answer: Any) -> set[int]:
        """Return the indices of the options that `answer` selects, or raise `Wrong`."""
        if isinstance(answer, TypeAdapter) and (plain_value := answer.get_plain_value()) is not None:
            answer = plain_value
        if isinstance(answer, np.ndarray) and answer.ndim <= 1 and answer.size <= _MAX_ITEMS:
            answer = answer.tolist()
        items = answer if isinstance(answer, list | tuple | set | frozenset) else [answer]
        choices = f"among the options {', '.join(map(repr, self.options))}"
        if len(items) > _MAX_ITEMS or not all(
            isinstance(item, str | numbers.Real | np.bool_) for item in items
        ):
            raise make_mismatch_error(answer, choices, RESULT_NAME)
        indices = {_normalize_option(option): index for index, option in enumerate(self.options)}
        selection = set()
        for item in items:
            if (keys := _split_options(item, set(indices))) is None:
                raise Wrong(f"{RESULT_NAME} has {format_value(item)}, which is not {choices}.")
            selection |= {indices[key] for key in keys}
        return selection


class AnyChoice(Choice, frozen=True):
    """Accepts any selection of `options`. It replaces `Choice` in the self-test of a sealed answer."""

    def check(self, answer: Any, call: Call) -> None:
        """Raise `Wrong` unless all that `answer` selects is an option. `call` is not used."""
        self._parse_selection(answer)


def _normalize_option(value: Any) -> str:
    """Return the key under which `value`, which is text or a number, is compared with the options."""
    if isinstance(value, str):
        text = " ".join(value[:_MAX_CHARACTERS].casefold().split())
        try:
            value = float(text)
        except ValueError:
            return text
    if isinstance(value, bool | np.bool_):
        return str(value).casefold()
    return f"{convert_to_float(value) + 0.0:.12g}"


def _split_options(item: Any, keys: set[str]) -> list[str] | None:
    """Return the `keys` that `item` names, or None unless it consists of nothing else."""

    def find_key(text: str) -> str | None:
        bare_text = _PREFIX.sub("", text.casefold().lstrip(_OPENING)).lstrip(_OPENING).rstrip(_CLOSING)
        candidates = _normalize_option(text), _normalize_option(bare_text)
        key = next((candidate for candidate in candidates if candidate in keys), None)
        unspaced_keys = [other for other in keys if other.replace(" ", "") == candidates[0].replace(" ", "")]
        return key or (unspaced_keys[0] if len(unspaced_keys) == 1 else None)

    if not isinstance(item, str):
        return [key] if (key := _normalize_option(item)) in keys else None
    if len(item) > _MAX_CHARACTERS:
        return None
    splits = [[item], *(separator.split(item.casefold()) for separator in _SEPARATORS)]
    if all(len(key) == 1 for key in keys):
        splits.append([character for word in splits[-1] for character in word.strip(_OPENING + _CLOSING)])
    for pieces in splits:
        selected_keys = [find_key(piece) for piece in pieces if piece.strip()]
        if selected_keys and all(selected_keys):
            return list(filter(None, selected_keys))
    return None
