"""Comparison of a decoded answer with an expected formula tree, with the messages that students see."""

import math
import numbers
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from grader.adapters.base import ValueJudge
from grader.adapters.formulas_equivalence import Difference, FormulaComparer
from grader.adapters.formulas_evaluation import BudgetExceededError
from grader.adapters.formulas_fractions import clear_denominators
from grader.adapters.formulas_sampling import list_free_symbols
from grader.adapters.formulas_text import describe_tree, format_tree
from grader.adapters.formulas_tree import (
    EQUATIONS,
    MAX_NODE_COUNT,
    PROPOSITIONS,
    SETS,
    SYMBOLS,
    FormulaTree,
    list_heads,
    list_nodes,
    make_float,
    make_rational,
    subtract_trees,
)
from grader.adapters.mismatches import make_mismatch_error
from grader.errors import Wrong

_UNEVALUATED_HEADS = ("Integral", "Derivative", "Sum", "Product", "Limit", "Subs")
_STEP_HEADS = {"Piecewise", "sign", "Heaviside", "floor", "ceiling", "frac", "Mod"}
# SymPy leaves the derivatives of these functions unevaluated.
_NON_DIFFERENTIABLE_HEADS = ("re", "im", "arg", "conjugate", "sign", "floor", "ceiling")


def convert_number(value: Any) -> FormulaTree | None:
    """Return the tree of `value` if it is a Python number or a bool, or else None."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if isinstance(value, bool):
        return FormulaTree(f"Boolean{value}")
    if isinstance(value, numbers.Rational):
        return make_rational(int(value.numerator), int(value.denominator))
    if isinstance(value, complex):
        return _make_complex(_convert_float(value.real), _convert_float(value.imag))
    return _convert_float(float(value)) if isinstance(value, float | Decimal) else None


def _make_complex(real_part: FormulaTree, imaginary_part: FormulaTree) -> FormulaTree:
    return FormulaTree("Add", (real_part, FormulaTree("Mul", (imaginary_part, FormulaTree("ImaginaryUnit")))))


def _convert_exactly(number: Any) -> FormulaTree:
    """Return the tree of the real mpmath `number`. It has no Float, which would enable the tolerances."""
    mantissa, exponent = number.man_exp
    power = FormulaTree("Pow", (make_rational(2), make_rational(exponent)))
    return FormulaTree("Mul", (make_rational(int(mantissa if number > 0 else -mantissa)), power))


def _convert_float(number: float) -> FormulaTree:
    if not math.isfinite(number):
        return FormulaTree("NaN" if math.isnan(number) else "Infinity" if number > 0 else "NegativeInfinity")
    numerator, denominator = number.as_integer_ratio()
    return make_float(numerator, 1 - denominator.bit_length(), 53)


def _is_unevaluated(node: FormulaTree) -> bool:
    """Return whether `node` is an operation that `doit` would evaluate. `f(x).diff(x)` is not one."""
    if node.head == "Subs":
        return node.args[0].head != "Derivative"
    if node.head != "Derivative":
        return node.head in _UNEVALUATED_HEADS
    function, variables = node.args[0], {pair.args[0] for pair in node.args[1:]}
    if function.head == "AppliedUndef":
        return not variables <= set(function.args)
    return function.head not in _NON_DIFFERENTIABLE_HEADS


def list_unevaluated_heads(tree: FormulaTree) -> set[str]:
    """Return the heads of the unevaluated operations in `tree`, such as "Integral"."""
    return {node.head for node in list_nodes(tree) if _is_unevaluated(node)}


def find_unmatched_item(
    items: Sequence[FormulaTree],
    others: Sequence[FormulaTree],
    matches: Callable[[FormulaTree, FormulaTree], bool],
) -> FormulaTree | None:
    """Pair `items` with `others` by `matches(other, item)`. Return an unpaired item, or None."""
    remaining_others, remaining_items = list(others), []
    for item in items:
        if item in remaining_others:
            remaining_others.remove(item)
        else:
            remaining_items.append(item)
    for item in remaining_items:
        index = next((index for index, other in enumerate(remaining_others) if matches(other, item)), None)
        if index is None:
            return item
        del remaining_others[index]
    return None


def find_unevaluable_formula(tree: FormulaTree, judge: ValueJudge) -> FormulaTree | None:
    """Return a formula in the expected `tree` that `judge` cannot compare with an equal one, or None."""
    is_compared_by_parts = tree.head in {"Matrix", "Tuple", "FiniteSet", "Lambda", *EQUATIONS} or (
        tree.head in PROPOSITIONS and _has_sparse_solutions(tree)
    )
    if is_compared_by_parts:
        return next(
            filter(None, (find_unevaluable_formula(item, judge) for item in dict.fromkeys(tree.args))), None
        )
    if not tree.args:  # such as NaN, which has no other form
        return None
    equal_tree = FormulaTree("Piecewise", [FormulaTree("ExprCondPair", (tree, FormulaTree("BooleanTrue")))])
    try:
        return tree if FormulaComparer(judge).find_difference(equal_tree, tree) else None
    except BudgetExceededError:
        return tree


class AnswerComparison:
    """Compares one answer, by `comparer`. It may differ by a term that is constant in `constant_variable`.

    `check_form` is called with each formula of the answer that has the right value, its expected formula,
    and its name. It may raise `Wrong`.
    """

    def __init__(
        self,
        comparer: FormulaComparer,
        constant_variable: str | None = None,
        check_form: Callable[[FormulaTree, FormulaTree, str], None] | None = None,
    ) -> None:
        self._comparer, self._constant_variable, self._check_form = comparer, constant_variable, check_form

    def require_equal(self, answer: Any, expected: FormulaTree, name: str) -> None:
        """Raise `Wrong` unless `answer`, a tree or plain data referred to as `name`, equals `expected`."""
        try:
            self._compare_value(answer, expected, name)
        except BudgetExceededError:
            raise Wrong(
                f"{name} is too large to compare with {format_tree(expected)}. Return a simpler form."
            ) from None
        finally:
            self._comparer.charge_excess_cost()

    def is_equal(self, answer: Any, expected: FormulaTree) -> bool:
        """Return whether `answer` equals `expected`, or raise BudgetExceededError."""
        try:
            self._compare_value(answer, expected, "")
        except Wrong:
            return False
        return True

    def is_proportional(self, answer: FormulaTree, expected: FormulaTree) -> bool:
        """Return whether `answer` is a non-zero constant multiple of `expected`."""
        ratio = self._comparer.find_ratio(answer, expected)
        factor = _make_complex(*map(_convert_exactly, (ratio.real, ratio.imag)))
        return self._comparer.find_difference(FormulaTree("Mul", (factor, answer)), expected) is None

    def _compare_value(self, answer: Any, expected: FormulaTree, name: str) -> None:
        self._comparer.answer_budget.charge_cost(20)
        if hasattr(answer, "tree"):
            answer = answer.tree
        elif (plain_value := getattr(answer, "get_plain_value", lambda: None)()) is not None:
            answer = plain_value
        if isinstance(answer, str):
            raise Wrong(
                f"{name} is text, but should be {describe_tree(expected)}. Return the SymPy object itself, "
                "built from symbols, and not a string."
            )
        if expected.head == "Matrix":
            self._compare_matrix(answer, expected, name)
        elif (
            expected.head in ("Tuple", "FiniteSet", "EmptySet")
            and (items := _list_items(answer, expected)) is not None
        ):
            (self._compare_tuple if expected.head == "Tuple" else self._compare_members)(
                items, expected, name
            )
        elif (tree := answer if isinstance(answer, FormulaTree) else convert_number(answer)) is None:
            raise make_mismatch_error(answer, describe_tree(expected), name)
        elif tree != expected:
            self._compare_trees(tree, expected, name)
            if self._check_form:
                self._check_form(tree, expected, name)

    def _compare_matrix(self, answer: Any, expected: FormulaTree, name: str) -> None:
        shape = expected.get_shape()
        entries: Sequence[Any] | None = None
        if isinstance(answer, FormulaTree):
            entries = answer.args if answer.head == "Matrix" and answer.get_shape() == shape else None
        elif isinstance(answer, np.ndarray):
            is_vector = 1 in shape and answer.shape == (len(expected.args),)
            entries = answer.ravel().tolist() if is_vector or answer.shape == shape else None
        elif isinstance(answer, list | tuple):
            if len(answer) == shape[0] and all(
                isinstance(row, list) and len(row) == shape[1] for row in answer
            ):
                entries = [entry for row in answer for entry in row]
            elif 1 in shape and len(answer) == len(expected.args):
                entries = answer
        if entries is None:
            raise _make_type_error(answer, expected, name)
        for index, (entry, expected_entry) in enumerate(zip(entries, expected.args, strict=True)):
            self._compare_value(entry, expected_entry, f"{name}'s entry {list(divmod(index, shape[1]))}")

    def _compare_tuple(self, items: Sequence[Any], expected: FormulaTree, name: str) -> None:
        if len(items) != len(expected.args):
            raise Wrong(f"{name} has length {len(items)}, but should have length {len(expected.args)}.")
        for index, (item, expected_item) in enumerate(zip(items, expected.args, strict=True)):
            self._compare_value(item, expected_item, f"{name}'s item {index}")

    def _compare_members(self, items: Sequence[Any], expected: FormulaTree, name: str) -> None:
        if len(items) != len(expected.args):
            raise Wrong(f"{name} has size {len(items)}, but should be {format_tree(expected)}.")
        members = sorted(map(_convert_member, items), key=lambda member: member.digest)
        if missing_member := find_unmatched_item(expected.args, members, self.is_equal):
            raise Wrong(f"{name} lacks {format_tree(missing_member)}.")

    def _compare_trees(self, answer: FormulaTree, expected: FormulaTree, name: str) -> None:
        if answer.head in ("Matrix", "Tuple") or expected.head == "Tuple":
            raise _make_type_error(answer, expected, name)
        self._comparer.require_bounded_size(answer, expected)
        text, expected_text = format_tree(answer), format_tree(expected)
        if heads := list_unevaluated_heads(answer) - list_unevaluated_heads(expected):
            raise Wrong(
                f"{name} is {text}, which has an unevaluated {min(heads)}. Evaluate it, as `.doit()` does."
            )
        if (difference := self._find_difference(answer, expected)) is None:
            return
        suffix = f", plus a term without {self._constant_variable}" if self._constant_variable else ""
        explanation = self._explain_difference(answer, expected) or ("" if suffix else difference.description)
        raise Wrong(f"{name} is {text}, but should be {expected_text}{suffix}. {explanation}".rstrip())

    def _explain_difference(self, answer: FormulaTree, expected: FormulaTree) -> str:
        heads, expected_heads = list_heads(answer), list_heads(expected)
        if "Order" in heads - expected_heads:
            return "Remove the O() term with `.removeO()`."
        if "Order" in expected_heads - heads:
            return "The O() term is missing."
        if expected.head in EQUATIONS and answer.head not in PROPOSITIONS - {"BooleanTrue", "BooleanFalse"}:
            return "Write an equation as `Eq(left, right)`, and not with `==`."
        expected_symbols = set(list_nodes(expected))
        symbols = [symbol for symbol in list_free_symbols(answer) if symbol not in expected_symbols]
        if symbols and not self._constant_variable:
            return f"The symbol {format_tree(symbols[0])} should not appear."
        return ""

    def _find_difference(self, answer: FormulaTree, expected: FormulaTree) -> Difference | None:
        if answer.head == expected.head == "Lambda" and len(answer.args[0].args) == len(
            expected.args[0].args
        ):
            body = FormulaTree("Subs", (answer.args[1], answer.args[0], expected.args[0]))
            return self._comparer.find_difference(body, expected.args[1])
        if answer.head == expected.head and expected.head in EQUATIONS:
            return None if self._is_same_equation(answer, expected) else Difference()
        if {answer.head, expected.head} & PROPOSITIONS and _has_sparse_solutions(answer, expected):
            is_equal = answer.head == expected.head in ("And", "Or") and len(answer.args) == len(
                expected.args
            )
            return (
                None
                if is_equal and not find_unmatched_item(expected.args, answer.args, self.is_equal)
                else Difference()
            )
        if self._constant_variable:
            return self._find_nonconstant_difference(answer, expected, self._constant_variable)
        return self._comparer.find_difference(answer, expected)

    def _is_same_equation(self, answer: FormulaTree, expected: FormulaTree) -> bool:
        if any(
            all(map(self.is_equal, sides, expected.args, strict=True))
            for sides in (answer.args, answer.args[::-1])
        ):
            return True
        residual, expected_residual = subtract_trees(*answer.args), subtract_trees(*expected.args)
        # The residuals of all identities are equal, and those of all constant equations are proportional.
        if not list_free_symbols(expected) or not self._comparer.find_difference(
            make_rational(0), expected_residual
        ):
            return False
        if self.is_proportional(residual, expected_residual):
            return True
        budget = self._comparer.answer_budget
        numerators = clear_denominators(residual, budget), clear_denominators(expected_residual, budget)
        return numerators != (residual, expected_residual) and self.is_proportional(*numerators)

    def _find_nonconstant_difference(
        self, answer: FormulaTree, expected: FormulaTree, variable_name: str
    ) -> Difference | None:
        """Compare the derivatives, so that the constant may differ between the intervals of the domain."""
        symbols = (node for node in list_nodes(expected, answer) if node.key == variable_name)
        variable = next(symbols, FormulaTree("Symbol", data=(variable_name, "")))
        if not self._comparer.find_difference(answer, expected):
            return None
        order = FormulaTree("Tuple", (variable, make_rational(1)))
        if not list_heads(answer) & _STEP_HEADS:
            derivatives = (FormulaTree("Derivative", (tree, order)) for tree in (answer, expected))
            return self._comparer.find_difference(*derivatives)
        # A derivative does not show a jump, so compare the differences between two independent points.
        other_variable = FormulaTree("Dummy", data=(variable_name, variable.data[1], "other"))
        substitution = [FormulaTree("Tuple", [symbol]) for symbol in (variable, other_variable)]
        increments = (
            subtract_trees(tree, FormulaTree("Subs", (tree, *substitution))) for tree in (answer, expected)
        )
        return self._comparer.find_difference(*increments)


def _has_sparse_solutions(*propositions: FormulaTree) -> bool:
    """Return whether `propositions` have equations that may hold only at points that sampling cannot find."""
    nodes = list_nodes(*propositions)
    heads = {node.head for node in nodes}
    symbol_count = len({node for node in nodes if node.head in SYMBOLS})
    return bool(heads & EQUATIONS and (symbol_count > 1 or heads & {"ImaginaryUnit", "AppliedUndef"}))


def _list_items(answer: Any, expected: FormulaTree) -> Sequence[Any] | None:
    """Return the items of `answer` if its type is accepted for the Tuple or the set `expected`."""
    is_set_expected = expected.head in SETS
    if isinstance(answer, FormulaTree):
        return (
            answer.args
            if answer.head in (("FiniteSet", "EmptySet") if is_set_expected else ("Tuple",))
            else None
        )
    if isinstance(answer, list | tuple) or (isinstance(answer, np.ndarray) and answer.ndim):
        return list(answer[: MAX_NODE_COUNT + 1])
    return list(answer) if is_set_expected and isinstance(answer, set | frozenset) else None


def _convert_member(value: Any, depth: int = 2) -> FormulaTree:
    """Return the tree of the set member `value`. A value that is no formula becomes an empty Tuple."""
    if isinstance(tree := getattr(value, "tree", value), FormulaTree):
        return tree
    items = value[:100] if depth and isinstance(value, list | tuple) else ()
    return convert_number(value) or FormulaTree("Tuple", (_convert_member(item, depth - 1) for item in items))


def _make_type_error(answer: Any, expected: FormulaTree, name: str) -> Wrong:
    if isinstance(answer, FormulaTree):
        return Wrong(f"{name} is {describe_tree(answer)}, but should be {describe_tree(expected)}.")
    return make_mismatch_error(answer, describe_tree(expected), name)
