"""The `Typed` judge, and the messages for text of several lines."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest

from grader import codec
from grader.grading.patterns import RejectedAnswer, find_error_pattern
from grader.judges import Call, Items, Table, Typed, Value, Wrong

NUMBERS = np.array([1.0, 4.0, 2.0])
TABLE = pd.DataFrame({"year": [2020, 2021], "day": pd.to_datetime(["2020-01-01", "2021-01-01"])})


def transfer(value):
    return codec.decode_answer(codec.encode_answer(value, keep_types=True))


def get_message(judge, answer, expected):
    try:
        judge.check(transfer(answer), Call((), transfer(expected)))
    except Wrong as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    ("judge", "correct", "wrong", "message"),
    [
        (Typed(np.ndarray), NUMBERS, NUMBERS.tolist(), "is of type list, but should be of type ndarray."),
        (Typed(np.ndarray), NUMBERS, -NUMBERS, "is wrong in 3 of its 3 entries"),
        (Typed(np.ndarray), np.array(["a"]), ["a"], "is of type list"),
        (
            Typed(tuple),
            namedtuple("Pair", "x y")(1, 2),
            [1, 2],
            "is of type list, but should be of type tuple.",
        ),
        (Typed(list), [0, 1], range(2), "is of type range"),
        (Typed(int), np.int64(3), 3.0, "is of type float, but should be of type int."),
        (Typed("Series"), pd.Series(NUMBERS), NUMBERS, "is of type ndarray, but should be of type Series."),
        (
            Typed(dtype=np.float32),
            NUMBERS.astype("f4"),
            NUMBERS,
            "has dtype float64, but should have dtype float32",
        ),
        (Typed(dtype=int), NUMBERS.astype("u1"), NUMBERS, "should have dtype integer."),
        (
            Typed(dtype=int),
            pd.Series([1], dtype="Int64"),
            [1],
            "is of type list, but should have dtype integer.",
        ),
        (
            Typed(pd.DataFrame, {"year": int, "day": "datetime64"}, Table(row_order=False)),
            TABLE,
            TABLE[::-1].astype({"year": float}),
            "column 'year' has dtype float64",
        ),
        (Items({"n": Value(), "pair": Typed(tuple)}), [1, (2, 3)], (1, [2, 3]), "`pair` is of type list"),
        (Typed(tuple), (1, 2), None, "Is a `return` missing?"),
    ],
)
def test_typed_requires_the_type_and_the_value(judge, correct, wrong, message):
    assert get_message(judge, correct, correct) is None
    assert message in get_message(judge, wrong, correct)


def test_typed_without_a_requirement_is_refused():
    with pytest.raises(TypeError, match="needs a `type`"):
        Typed()


def test_wrong_type_gets_no_hint_about_values():
    rejected = RejectedAnswer(NUMBERS.tolist(), Call((), NUMBERS), Typed(np.ndarray))
    assert find_error_pattern([rejected]) is None


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("a 1\nb 3\n", "differs in line 2: 'b 3' should be 'b 2'."),
        (
            "a 1 \nb 2\n",
            "line 1: 'a 1 ' should be 'a 1'. Only the whitespace at the end of the line differs.",
        ),
        ("a\xa01\nb 2\n", "'a\\xa01' should be 'a 1'. Only the whitespace differs."),
        ("A 1\nb 2\n", "Only the letter case differs."),
        ("a 1\nb 2", "ends with 0 line breaks, but should end with 1."),
        ("a 1\n", "has 1 line, but should have 2. The first missing line is 'b 2'."),
        ("", "has 0 lines, but should have 2. The first missing line is 'a 1'."),
        ("a 1\nb 2\nNone\n", "The first extra line is 'None'."),
    ],
)
def test_text_message_names_the_first_differing_line(answer, message):
    assert get_message(Value(), answer, "a 1\nb 2\n").endswith(message)


def test_text_message_shows_the_difference_in_a_long_line():
    message = get_message(Value(), "x" * 5000 + "a" + "y" * 5000, "x" * 5000 + "b" + "y" * 5000)
    assert "xay" in message
    assert len(message) < 400
