"""Fuzzer for all code that reads an answer, with corrupted and forged input, under memory and CPU limits.

Run it as `python tests/codec/fuzzing.py COUNT`. It fails if an input raises an exception or exceeds a limit.
"""

import random
import resource
import signal
import sys
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice, product

import msgspec
import numpy as np
from msgspec.msgpack import Ext

from grader import codec
from grader.codec import values
from grader.grading.failure_signatures import _summarize_value
from grader.grading.patterns import RejectedAnswer, find_error_pattern
from grader.grading.value_formatting import format_named_value
from grader.judges import Between, Call, Form, Items, Ranking, TieAware, Value, Wrong

MEMORY_LIMIT_BYTES, CPU_SECONDS_PER_INPUT = 3 * 2**30, 30
LEAF_VALUES = [
    *(None, True, 0, -1, 2**63, -(2**64), 7**6000, 0.5, np.nan, np.inf, 1e308, 1j, "", "é", b"\xff", len),
    *(Fraction(1, 3), Fraction(7**500, 2), Decimal("1.5"), Decimal("1E+9999"), Decimal("NaN")),
    *(
        np.eye(2),
        np.zeros((0, 3)),
        np.arange(3, dtype=np.uint8),
        np.array([2**63 - 1]),
        np.array([1j, np.nan]),
    ),
]
JUDGES = [
    *(Value(), Value(atol=1), Form(), Between(0.0, 1.0), TieAware(np.arange(3.0)), Ranking(np.arange(3.0))),
    Items({"first": Value(), "second": None}),
]
encode_msgpack = msgspec.msgpack.encode


def generate_value(rng, depth):
    """Return a value chosen by `rng`, nested at most `depth` levels."""
    if not depth or rng.random() < 0.3:
        return rng.choice(LEAF_VALUES)
    items = [generate_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    try:
        return rng.choice([list, list, tuple, set, frozenset, dict.fromkeys])(items)
    except TypeError:  # an item is not hashable
        return items


def mutate_bytes(rng, content):
    """Return `content` with up to five edits near its start, chosen by `rng`."""
    content = bytearray(content)
    for _ in range(rng.choice([0, 0, 1, 1, 2, 5])):
        start = rng.randrange(min(len(content), 60) + 1)
        replacement = rng.choice(
            [rng.randbytes(1), bytes([rng.randrange(13)]), b"", content[start : start + 9] * 2]
        )
        content[start : start + 1] = replacement
    return bytes(content)


def generate_forgeries():
    """Yield inputs that would take quadratic time, or far more memory than their size."""
    colliding_tuples = list(islice(product((-1, -2), repeat=20), 200_000))
    yield (
        b"\xdf" + (200_000).to_bytes(4) + b"".join(encode_msgpack(key) + b"\xc0" for key in colliding_tuples)
    )
    colliding_integers = [Ext(values.INTEGER, (n * (2**61 - 1)).to_bytes(12)) for n in range(200_000)]
    yield encode_msgpack(Ext(values.SET, encode_msgpack(colliding_integers)))
    yield encode_msgpack(Ext(values.MAPPING, encode_msgpack([colliding_integers, [0] * 200_000])))
    yield (
        b"\x91\xdf"
        + (200_000).to_bytes(4)
        + b"".join(encode_msgpack(key) + b"\xc0" for key in colliding_integers)
    )
    yield encode_msgpack(
        Ext(values.FRACTION, encode_msgpack([b"\x01" + random.Random(n).randbytes(2**21) for n in range(2)]))
    )
    yield encode_msgpack(Ext(values.INTEGER, b"\x7f" * 2**23))
    yield encode_msgpack(Ext(values.DECIMAL, b"1E+999999999"))
    yield encode_msgpack(Ext(values.ARRAY, encode_msgpack(["<f8", [2**24, 2**24, 0], b""])))
    yield b"\xdd\xff\xff\xff\xff"
    for depth in (900, 5000, 10**6):
        yield b"\x91" * depth + b"\x00"
        yield b"\x81" + b"\x91" * depth + b"\x00\x00"


def process_answer(content, expected):
    """Decode `content`, judge it against `expected`, and format and diagnose it."""
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_PER_INPUT)  # SIGPROF terminates the process
    answer, call = codec.decode_answer(content), Call((), expected)
    for judge in JUDGES if isinstance(expected, list) and len(expected) == 2 else JUDGES[:-1]:
        with suppress(Wrong):
            judge.check(answer, call)
    format_named_value("Yours", answer)
    list(_summarize_value(answer, 2))
    find_error_pattern([RejectedAnswer(answer, call, Value())] * 2)


def main(seed_count):
    """Process every forgery, then one random answer for each of `seed_count` seeds."""
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    np.seterr(all="ignore")
    for content, expected in product(generate_forgeries(), [1.5, 2**70, Fraction(1, 3), {0: 0}, {0}]):
        process_answer(content, expected)
    for seed in range(seed_count):
        rng = random.Random(seed)
        original = codec.encode_answer(generate_value(rng, 3))
        expected = codec.decode(rng.choice([original, codec.encode_answer(generate_value(rng, 2))]))
        try:
            # As a key, NaN equals nothing, in Python too.
            if not (
                codec.find_unserializable_value(value := codec.decode(original))
                or encode_msgpack(np.nan) in original
            ):
                Value().check(codec.decode_answer(original), Call((), value))
            process_answer(mutate_bytes(rng, original), expected)
        except BaseException as error:
            error.add_note(f"seed {seed}")
            raise


if __name__ == "__main__":
    main(int(sys.argv[1]))
