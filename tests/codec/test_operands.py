"""The transport of a check's operands."""

import datetime
import random
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import msgspec
import numpy as np
import pandas as pd
import pytest
import sympy

from grader import codec
from grader.adapters.registry import adapt_object
from grader.adapters.table_columns import Column
from grader.codec.operands import (
    ForeignObject,
    decode_operand,
    encode_operand,
    is_exact_operand,
)

Point = namedtuple("Point", "x y")
FRAME = pd.DataFrame(
    {
        "count": [1, 2],
        "name": ["a", None],
        "kind": pd.Categorical(["u", "v"], ordered=True),
        "time": pd.to_datetime(["2020-01-01", None], utc=True),
        "nullable": pd.array([1, None], "Int64"),
        "bin": pd.cut([1, 2], 2),
    }
)
EXACT_VALUES = [
    *(
        None,
        ...,
        True,
        1,
        2**70,
        -0.0,
        np.nan,
        1j,
        "é\ud800",
        b"a",
        bytearray(b"a"),
        Fraction(1, 3),
        Decimal("0.10"),
    ),
    *([1, (2, [3])], {1: {2}, (1, 2): frozenset({3})}, list(range(20)), list(np.arange(20.0)), Point(1, 2)),
    *(
        range(1, 9, 2),
        slice(1, None),
        deque([1]),
        OrderedDict(b=1, a=2),
        Counter("aab"),
        defaultdict(list, a=[1]),
    ),
    *({1: 2}.keys(), {1: 2}.values(), {1: 2}.items(), int, type(None), np.ndarray, np.float64, pd.DataFrame),
    *(
        np.float32(0.1),
        np.int8(3),
        np.True_,
        np.str_("a"),
        np.datetime64("2020-01"),
        np.dtype("U3"),
        np.dtype(object),
    ),
    *(np.array(1.5), np.eye(2, dtype=">f4"), np.zeros((0, 3)), np.array(["a", "bc"]), np.array(["a"], "T")),
    *(
        np.array([None, (1, 2)], object),
        np.array([(1, 2.5)], np.dtype("i1,f8", align=False)),
        np.eye(2).view(np.matrix),
    ),
    *(datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3), datetime.timedelta(1, 2)),
    *(
        FRAME,
        FRAME["kind"],
        FRAME.columns,
        FRAME.index,
        FRAME.dtypes["name"],
        FRAME.dtypes["kind"],
        FRAME["kind"].array,
    ),
    *(
        FRAME.set_index(["count", "kind"]),
        pd.Timestamp("2020-01-01"),
        pd.NA,
        pd.NaT,
        pd.Series([(1, 2), [3]]),
    ),
    *(pd.Series([1, 2], pd.date_range("2020", periods=2)), pd.DataFrame()),
]


@pytest.mark.parametrize("value", EXACT_VALUES, ids=lambda value: type(value).__name__)
def test_value_keeps_its_type_and_content(value):
    data = encode_operand(value)
    decoded = decode_operand(data)
    assert is_exact_operand(data)
    assert type(decoded).__name__ == type(value).__name__
    assert repr(decoded) == repr(value)
    if isinstance(value, pd.DataFrame):
        pd.testing.assert_frame_equal(decoded, value, check_index_type=True)


@pytest.mark.parametrize(
    "value",
    [object(), [len], iter([]), sympy.Symbol("x"), np.ma.array([1], mask=True), pd.Series([object()]), Point],
    ids=lambda value: type(value).__name__,
)
def test_unsupported_value_is_decoded_but_not_exact(value):
    data = encode_operand(value)
    decode_operand(data)
    assert not is_exact_operand(data)


def test_cyclic_value_becomes_a_placeholder():
    items = []
    items.append(items)
    assert repr(decode_operand(encode_operand(items))) == "a value that is nested too deeply"


def test_exact_operands_leave_a_margin_for_wider_entries():
    assert is_exact_operand(encode_operand(np.zeros(10**6)))
    assert decode_operand(encode_operand(np.zeros(10**6, complex))).dtype == complex
    assert not is_exact_operand(encode_operand(np.zeros(3 * 10**6, np.uint8)))
    assert isinstance(decode_operand(encode_operand(np.zeros(3 * 10**6))), ForeignObject)


def make_forged_series(column):
    series = msgspec.structs.replace(adapt_object(pd.Series([1])), column=column)
    return {"pandas": [series]}


@pytest.mark.parametrize(
    "tree",
    [
        {"unknown": []},
        {"bytearray": [10**10]},
        {"tuple": [{"range": [0, 10**10, 1]}]},
        {"array": [{"dtype": ["|O"]}, [1], b"12345678"]},
        {"array": [{"dtype": ["<f8"]}, [10**9, 10**9, 0], b""]},
        {"set": [[index * (2**61 - 1) for index in range(2000)]]},
        {"defaultdict": [[], [], "builtins.exec"]},
        {"pandas": [adapt_object(sympy.Symbol("x"))]},
        make_forged_series(Column(None, "U500000000", ["a"])),
    ],
)
def test_forged_operand_is_rejected(tree):
    with pytest.raises(ValueError, match="invalid"):
        decode_operand(b"\1" + codec.encode(tree))


def test_corrupted_operand_raises_only_value_error():
    rng, decoded_count = random.Random(0), 0
    for data in map(encode_operand, EXACT_VALUES * 5):
        corrupted = bytearray(data)
        corrupted[rng.randrange(len(data))] = rng.randrange(256)
        with suppress(ValueError):
            decode_operand(bytes(corrupted))
            decoded_count += 1
    assert 0 < decoded_count < 5 * len(EXACT_VALUES)
