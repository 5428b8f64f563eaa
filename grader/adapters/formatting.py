"""Decoded values as short text. Any value can be formatted, whatever its size."""

import math
import numbers
import reprlib
from typing import Any

from grader.adapters.base import TypeAdapter

_MAX_INTEGER_BITS = 200
_EDGE_DIGITS = 20


class _ValueFormatter(reprlib.Repr):
    """`reprlib.Repr` formats a value with the method `repr_` followed by the name of its type."""

    def repr1(self, x: Any, level: int) -> str:
        """Format an adapter as its text if that is one short line, and otherwise as its description."""
        if not isinstance(x, TypeAdapter):
            return super().repr1(x, level)
        text = x.format_text()
        return text if len(text) <= self.maxother and "\n" not in text else x.describe_value()

    def repr_TypedSequence(self, items: list[Any], level: int) -> str:
        return self.repr_list(items, level)

    def repr_int(self, number: int, level: int) -> str:
        """Abbreviate a long `number`, since `repr` takes quadratic time and rejects over 4300 digits."""
        if number.bit_length() <= _MAX_INTEGER_BITS:
            return repr(number)
        digit_count = math.floor(math.log10(abs(number))) + 1
        last_digits = abs(number) % 10**_EDGE_DIGITS
        sign = "-" if number < 0 else ""
        return f"{sign}…{last_digits:0{_EDGE_DIGITS}} (about {digit_count} digits)"

    def repr_Fraction(self, number: numbers.Rational, level: int) -> str:
        return "/".join(self.repr_int(int(term), level) for term in (number.numerator, number.denominator))

    def repr_Decimal(self, number: Any, level: int) -> str:
        return self.repr_str(str(number), level).strip("'")

    def repr_UnserializableValue(self, value: Any, level: int) -> str:
        return value.description


format_value = _ValueFormatter(
    maxlevel=3, maxtuple=12, maxlist=12, maxset=12, maxfrozenset=12, maxdict=12, maxstring=200, maxother=200
).repr
