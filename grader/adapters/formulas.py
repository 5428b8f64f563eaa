"""The type adapter of SymPy objects. Only its conversions import SymPy: judging needs mpmath alone."""

import copy
from fractions import Fraction
from functools import lru_cache
from typing import Any, Self

import msgspec
lazy import sympy

from grader.adapters.base import TypeAdapter, ValueJudge
from grader.adapters.formulas_comparison import AnswerComparison, convert_number, list_unevaluated_heads
from grader.adapters.formulas_equivalence import FormulaComparer
from grader.adapters.formulas_evaluation import approximate_constant
from grader.adapters.formulas_text import describe_tree, format_tree
from grader.adapters.formulas_tree import (
    MAX_INTEGER_BITS,
    SETS,
    SYMBOLIC_HEADS,
    SYMBOLS,
    TRUTH_VALUES,
    FormulaTree,
    NodeRow,
    decode_tree,
    encode_tree,
    list_heads,
)
lazy from grader.adapters.formulas_sympy import convert_to_sympy, convert_to_tree

_MAX_TEXT_LENGTH = 600
_MAX_HASHED_DIGITS = 40
_TYPE_NAMES = {"Equality": "Eq", "Unequality": "Ne"}
_CONTAINER_HEADS = ("Matrix", "Tuple", "FiniteSet", "EmptySet")


class Expression(TypeAdapter, frozen=True, dict=True):
    """A SymPy object, as the table of its `nodes`.

    `approximations` has the real and imaginary part of a constant, or of each entry of a container. The
    student's process computes them, so that accepting a formula for a float needs no evaluation by the judge.
    Forging them is no more than returning those numbers.
    """

    nodes: tuple[NodeRow, ...]
    approximations: tuple[tuple[float, float] | None, ...] = ()

    def __post_init__(self) -> None:
        vars(self)["tree"] = decode_tree(self.nodes)

    @property
    def tree(self) -> FormulaTree:
        """The validated tree."""
        tree: FormulaTree = vars(self)["tree"]
        return tree

    def _get_identity(self) -> Any:
        """Return the value by which dict keys and set members are looked up. `Integer(2)` is the key 2."""
        is_short = self.tree.head == "Rational" and max(map(len, self.tree.data)) <= _MAX_HASHED_DIGITS
        return self.get_plain_value() if is_short else self.tree

    def __eq__(self, other: object) -> bool:
        other_identity = other._get_identity() if isinstance(other, Expression) else other
        return (
            isinstance(other_identity, FormulaTree | int | float | Fraction)
            and self._get_identity() == other_identity
        )

    def __hash__(self) -> int:
        return hash(self._get_identity())

    @classmethod
    def from_object(cls, value: Any) -> Self | None:
        """Return the data of the SymPy object `value`, or None for another type."""
        if not isinstance(value, sympy.Basic | sympy.MatrixBase):
            return None
        if isinstance(value, sympy.Rational) and max(abs(value.p), value.q).bit_length() > MAX_INTEGER_BITS:
            return None  # the codec encodes it as an integer or a Fraction
        tree = convert_to_tree(value)
        entries = tree.args if tree.head in _CONTAINER_HEADS else (tree,)
        approximations = tuple(map(_approximate_entry, entries))
        return cls(encode_tree(tree), approximations if any(approximations) else ())

    @classmethod
    def from_number(cls, number: Any) -> Self:
        """Return the constant formula that equals the Python `number`."""
        tree = convert_number(number)
        assert tree
        return cls(encode_tree(tree))

    def restore_object(self) -> Any:
        """Return a new SymPy object with the same structure and assumptions."""
        return convert_to_sympy(self.tree)

    def describe_value(self) -> str:
        """Return a noun phrase, such as "a SymPy expression"."""
        return describe_tree(self.tree)

    def format_text(self) -> str:
        """Return the formula in SymPy's notation."""
        return format_tree(self.tree, _MAX_TEXT_LENGTH)

    def get_type_names(self) -> tuple[str, ...]:
        """Return the name of the SymPy class, and "Expr", "Set" or "Matrix"."""
        head = self.tree.head
        return "Set" if head in SETS else head if head in _CONTAINER_HEADS else "Expr", _TYPE_NAMES.get(
            head, head
        )

    def get_plain_value(self) -> Any:
        """Return the number of a constant, the rows of a matrix, or the items of a tuple or a finite set."""
        tree = self.tree
        if tree.head in TRUTH_VALUES:
            return tree.head == "BooleanTrue"
        if tree.head == "Rational":
            return _get_exact_number(tree)
        if tree.head not in _CONTAINER_HEADS:
            if not (parts := next(iter(self.approximations), None)):
                return None
            return complex(*parts) if parts[1] else parts[0]
        items = list(map(self._get_item, range(len(tree.args))))
        if tree.head != "Matrix":
            return items if tree.head == "Tuple" else set(items)
        values = [None if item.tree.head in _CONTAINER_HEADS else item.get_plain_value() for item in items]
        entries = items if None in values else values
        column_count = max(1, tree.get_shape()[1])
        return [entries[start : start + column_count] for start in range(0, len(entries), column_count)]

    def _get_item(self, index: int) -> Self:
        """Return the argument `index` of the root, in constant time. Its `nodes` are those of this value."""
        item = copy.copy(self)
        msgspec.structs.force_setattr(item, "approximations", self.approximations[index : index + 1])
        vars(item)["tree"] = self.tree.args[index]
        return item

    def compare_answer(self, answer: Any, judge: ValueJudge, name: str) -> None:
        """Raise `Wrong` unless `answer`, referred to as `name`, is equal as a formula."""
        if type(answer) in (int, float) and self.tree.head == "Rational" and self.tree.data[1] == "1":
            judge.compare(answer, self.get_plain_value(), name)
        else:
            AnswerComparison(FormulaComparer(judge)).require_equal(answer, self.tree, name)


@lru_cache(1024)  # a matrix may repeat one large fraction, whose reduction takes quadratic time
def _get_exact_number(tree: FormulaTree) -> int | Fraction:
    numerator, denominator = tree.get_integers()
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def _approximate_entry(tree: FormulaTree) -> tuple[float, float] | None:
    if (
        tree.head == "Rational"
        or list_heads(tree) & (SYMBOLS | SYMBOLIC_HEADS)
        or list_unevaluated_heads(tree)
    ):
        return None
    number = approximate_constant(tree)
    return None if number is None else (number.real, number.imag)
