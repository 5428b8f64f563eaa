"""The codec's limits, its MessagePack extension codes, and the values that stand for objects."""

from typing import Any

import msgspec
import numpy as np

MAX_ANSWER_BYTES = 16 * 2**20
MAX_ANSWER_DEPTH = 32
MAX_DECIMAL_DIGITS = 20_000  # also bounds the exponent: converting 1E+999999999 to a ratio would not end
ARRAY_KINDS = "biufc"
# The codes are hashed into each problem's version, so new ones go last.
ARRAY, COMPLEX, OPAQUE, TUPLE, RECORD, SEED, PROVIDED = range(7)
INTEGER, FRACTION, DECIMAL, SET, FROZENSET, MAPPING = range(7, 13)


class Seed(msgspec.Struct, frozen=True):
    """An argument that reaches the function as `numpy.random.default_rng(value)`."""

    value: int

    @classmethod
    def drawn_from(cls, rng: np.random.Generator) -> Seed:
        return cls(int(rng.integers(2**32)))


class Provided(msgspec.Struct, frozen=True):
    """An argument that reaches the function as the provided function `module.name`."""

    name: str


class Opaque(msgspec.Struct, frozen=True):
    """Stands for a returned value that is not data."""

    description: str


TOO_LARGE = Opaque(f"a value of more than {MAX_ANSWER_BYTES // 2**20} MB")


def find_opaque(value: Any) -> Opaque | None:
    """Return the first `Opaque` at any depth of the decoded answer `value`."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, Opaque):
            return item
        if isinstance(item, list | tuple | set | frozenset | dict):
            pending.extend(item.items() if isinstance(item, dict) else item)
    return None
