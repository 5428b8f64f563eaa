"""The judges of choice questions and of sealed variables."""

import numpy as np
import pytest

from grader import codec
from grader.judges import Between, Choice, Judge, Value, Wrong
from grader.judges.base import Call
from grader.judges.kind import make_sealed_judge

WORDS = ["mean", "median", "standard deviation", "mean, trimmed"]


def is_accepted(judge, answer, expected):
    try:
        judge.check(codec.decode_answer(codec.encode_answer(answer)), Call((), expected))
    except Wrong:
        return False
    return True


@pytest.mark.parametrize(
    ("options", "expected", "answers"),
    [
        ("abcd", "b", ["b", " B ", "b)", "(b)", "B.", "Option B", ["b"], {"b"}, "bb", np.str_("b")]),
        (
            "abcd",
            ["a", "c"],
            ["ac", "CA", "a, c", "a and c", "c;a", ("c", "a", "a"), {"a", "C"}, "['a', 'c']"],
        ),
        ("abcd", "ad", ["a and d", "(a), (d)", np.array(["d", "a"]), ["a, d"]]),
        ("abcd", [], [[], (), set()]),
        ([1, 2, 3], 2, [2, 2.0, "2", "2)", "2.", np.int64(2), np.array(2), [2]]),
        ([1, 2, 3], [1, 3], ["1, 3", "13", np.array([3, 1]), {1, "3"}]),
        (range(1, 13), 12, [12, "12"]),
        ([-1, 0.5, 1], -1, [-1.0, "-1"]),
        ([True, False], False, [False, "false", np.False_]),
        (WORDS, "standard deviation", ["Standard  Deviation", "standarddeviation"]),
        (WORDS, "mean, trimmed", ["Mean, trimmed"]),
        (WORDS, ["mean", "standard deviation"], ["standard deviation, mean"]),
        (["O(n)", "O(n log n)"], "O(n log n)", ["o(nlogn)", "O(n log n)"]),
    ],
)
def test_choice_accepts_each_spelling(options, expected, answers):
    assert [answer for answer in answers if not is_accepted(Choice(options), answer, expected)] == []


@pytest.mark.parametrize(
    ("options", "expected", "answers"),
    [
        (
            "abcd",
            "b",
            ["a", "abcd", ["b", "c"], "", [], None, 2, "not b", "b or c", {"b": 1}, [["b"]], "b" * 10**6],
        ),
        ("abcd", ["a", "c"], ["a", "abc", ["a", "c", "e"], ["a", None]]),
        ("abcd", [], ["", None, "a", ["a"]]),
        ([1, 2, 3], 1, [True, 1.5, float("nan"), 10**5000, "one", -1, 1j]),
        ([1, 2, 3], [1, 3], [13, 1.3, "1.3"]),
        (range(1, 13), [1, 2], ["12"]),
        (WORDS, "mean", ["me", "median", "mean, trimmed"]),
    ],
)
def test_choice_rejects_any_other_selection(options, expected, answers):
    assert not any(is_accepted(Choice(options), answer, expected) for answer in answers)


@pytest.mark.parametrize("options", ["a", "aA", "a b", [1, "1"], [["a"], ["b"]], 4])
def test_invalid_options_are_refused(options):
    with pytest.raises((TypeError, ValueError), match="Choice"):
        Choice(options)


@pytest.mark.parametrize(
    ("judge", "first", "second"),
    [
        (Choice("abcd"), "a", ["b", "c", "d"]),
        (Value(), 3, -0.25),
        (Value(), True, False),
        (Value(), [], np.ones((4, 2))),
        (Value(), ["x"], {1, 2}),
        (Value(), {"a": 1}, {}),
        (Between(1, 2), 1.5, 2),
    ],
)
def test_a_sealed_judge_is_the_same_for_all_values_of_a_kind(judge, first, second):
    sealed_judge = make_sealed_judge(judge, first)
    assert repr(sealed_judge) == repr(make_sealed_judge(judge, second))
    assert is_accepted(sealed_judge, first, None)
    assert is_accepted(sealed_judge, second, None)
    assert not is_accepted(sealed_judge, "some text", None)
    assert not is_accepted(sealed_judge, object(), None)


def test_a_custom_judge_is_sealed_without_a_type():
    assert is_accepted(make_sealed_judge(Judge(), 0.5), "1/2", None)
