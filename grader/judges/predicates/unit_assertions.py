"""The assertions of `unittest`, without the diffs in their messages, which take more than quadratic time."""

import unittest
from collections.abc import Callable
from typing import Any


class _QuietTestCase(unittest.TestCase):
    """Overrides each method that calls `difflib`. The others call these."""

    def assertSequenceEqual(self, seq1: Any, seq2: Any, msg: Any = None, seq_type: Any = None) -> None:
        if seq_type is not None:
            self.assertTrue(isinstance(seq1, seq_type) and isinstance(seq2, seq_type))
        self.assertTrue(hasattr(seq1, "__len__") and hasattr(seq2, "__len__"))
        if seq1 == seq2:
            return
        self.assertTrue(seq_type is None and type(seq1) is not type(seq2) and len(seq1) == len(seq2))
        try:
            self.assertFalse(any(seq1[index] != seq2[index] for index in range(len(seq1))))
        except TypeError, IndexError, NotImplementedError:
            self.fail()

    def assertDictEqual(self, d1: Any, d2: Any, msg: Any = None) -> None:
        self.assertTrue(isinstance(d1, dict) and isinstance(d2, dict) and d1 == d2)

    def assertMultiLineEqual(self, first: Any, second: Any, msg: Any = None) -> None:
        self.assertTrue(isinstance(first, str) and isinstance(second, str) and first == second)


def get_unittest_assertion(method_name: str) -> Callable[..., Any]:
    """Return the bound method `method_name` of a `unittest.TestCase`."""
    return getattr(_QuietTestCase(), method_name)
