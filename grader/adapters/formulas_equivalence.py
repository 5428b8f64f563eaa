"""The search for a point at which two scalar formulas, propositions or sets of numbers differ."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from grader.adapters.base import ValueJudge
from grader.adapters.comparison_budget import charge_shared_cost, get_remaining_cost
from grader.adapters.formulas_evaluation import (
    Budget,
    BudgetExceededError,
    Evaluation,
    Point,
    SetValue,
    SingularityError,
    UndefinedError,
    context,
)
from grader.adapters.formulas_sampling import (
    Sample,
    generate_boundary_samples,
    generate_distant_samples,
    generate_sample,
    generate_truth_table,
    list_free_symbols,
    list_neighboring_values,
    list_variables,
)
from grader.adapters.formulas_tree import SYMBOLIC_HEADS, SYMBOLS, FormulaTree, list_heads, list_nodes

_PRECISION_BITS = 512
CONFIRMATION_PRECISION_BITS = 1024  # a difference must persist at this precision
_TOLERANCE_BITS = 400  # exact formulas agree to 120 digits
_FLOAT_RESOLUTION_BITS = 44
_SAMPLE_COUNT = 20
_MIN_REAL_SAMPLE_COUNT = 4
_MAX_SAMPLE_INDEX = 200
_MAX_EXTRA_SYMBOL_COUNT = 50
_MIN_SAMPLE_COUNT = 6
_SAMPLING_COST = 100_000  # beyond it, a costly expected formula gets no more samples of one kind
_MAX_REFERENCE_COST = 1_000_000  # for one formula
_BASE_ANSWER_COST = 300_000
_MIN_ANSWER_COST = 10_000  # once the shared budget is spent
_ANSWER_COST_FACTOR = 10  # times the cost of evaluating the expected formulas
_MAX_ANSWER_ALLOWANCE = 700_000  # unless the expected formulas cost as much


class Difference(NamedTuple):
    """Two formulas differ. The `description` of a point at which they do is a sentence, or empty."""

    description: str = ""


class _Reference(NamedTuple):
    """The `value` of the expected formula at `sample`, and whether it is in the formula's real domain."""

    sample: Sample
    value: Any
    is_in_domain: bool


class FormulaComparer:
    """Compares formulas within one shared budget. The tolerances of `judge` apply only to floats."""

    def __init__(self, judge: ValueJudge) -> None:
        self.judge = judge
        self.reference_budget = Budget(_MAX_REFERENCE_COST)
        self._answer_budget = Budget(_BASE_ANSWER_COST)

    @property
    def answer_budget(self) -> Budget:
        """The budget for answers, which grows with the cost of the expected formulas."""
        allowance = _BASE_ANSWER_COST + min(
            _ANSWER_COST_FACTOR * self.reference_budget.cost, _MAX_ANSWER_ALLOWANCE
        )
        self._answer_budget.max_cost = self._get_own_allowance() + min(allowance, get_remaining_cost())
        return self._answer_budget

    def _get_own_allowance(self) -> float:
        return _MIN_ANSWER_COST + 2 * self.reference_budget.cost

    def charge_excess_cost(self) -> None:
        """Charge the shared budget for what the answers have cost beyond this comparer's own allowance."""
        charge_shared_cost(max(0, self._answer_budget.cost - self._get_own_allowance()))

    def require_bounded_size(self, answer: FormulaTree, expected: FormulaTree) -> None:
        """Charge for a traversal of `answer`, and limit the number of its symbols that `expected` lacks."""
        nodes = list_nodes(answer)
        self.answer_budget.charge_cost(sum(2 + len(node.args) for node in nodes))
        extra_symbols = {node for node in nodes if node.head in SYMBOLS} - set(list_nodes(expected))
        if len(extra_symbols) > _MAX_EXTRA_SYMBOL_COUNT:
            raise BudgetExceededError

    def find_difference(self, answer: FormulaTree, expected: FormulaTree) -> Difference | None:
        """Return how `answer` differs from `expected`, or None. May raise BudgetExceededError."""
        if answer == expected:
            return None
        self.require_bounded_size(answer, expected)
        self.reference_budget.max_cost = self.reference_budget.cost + _MAX_REFERENCE_COST
        if answer.head == expected.head == "Rational" and not self.judge.atol:
            (numerator, denominator), other = answer.get_integers(), expected.get_integers()
            return None if numerator * other[1] == denominator * other[0] else Difference()
        with context.workprec(CONFIRMATION_PRECISION_BITS):
            return _DifferenceSearch(self, answer, expected).find_difference()

    def find_ratio(self, answer: FormulaTree, expected: FormulaTree) -> Any:
        """Return `expected / answer` at the first sample where it is finite and non-zero, or else 1."""
        self.require_bounded_size(answer, expected)
        variables = list_variables(answer, expected)
        with context.workprec(CONFIRMATION_PRECISION_BITS):
            for index in range(_SAMPLE_COUNT):
                point = generate_sample(variables, index).point
                try:
                    numerator = Evaluation(self.reference_budget).evaluate(expected, point)
                    ratio = context.convert(numerator) / Evaluation(self.answer_budget).evaluate(
                        answer, point
                    )
                except UndefinedError, ZeroDivisionError, TypeError:
                    continue
                if ratio and abs(context.mag(ratio)) < 1000:
                    return ratio
        return context.one


class _DifferenceSearch:
    """One comparison of `answer` with `expected`. Points are generated at the context's precision."""

    def __init__(self, comparer: FormulaComparer, answer: FormulaTree, expected: FormulaTree) -> None:
        self._comparer, self._answer, self._expected = comparer, answer, expected
        self._variables = list_variables(answer, expected)
        self._has_floats = "Float" in list_heads(answer, expected)
        self._typical_magnitude = context.one

    def find_difference(self) -> Difference | None:
        """Return the first difference at a sample in the domain of the expected formula, or None."""
        references = self._list_references()
        real_references = [reference for reference in references if reference.is_in_domain]
        if len(real_references) >= _MIN_REAL_SAMPLE_COUNT:
            references = real_references
        values = [reference.value for reference in references if reference.sample.kind != "distant"]
        magnitudes = sorted(abs(value) for value in values if _is_finite_number(value) and value)
        self._typical_magnitude = magnitudes[len(magnitudes) // 2] if magnitudes else context.zero
        match_count = 0
        for reference in references:
            result = self._compare_at_sample(reference)
            if isinstance(result, Difference):
                return result
            match_count += result
        return None if 3 * match_count >= max(1, len(references)) else Difference()

    def _list_references(self) -> list[_Reference]:
        """Evaluate the expected formula at each sample, and omit those at which it is undefined."""
        variables = self._variables
        if not variables:
            return list(self._evaluate_references([Sample({}, "generic")]))
        references, in_domain_count = [], 0
        samples = (generate_sample(variables, index) for index in range(_MAX_SAMPLE_INDEX))
        for reference in self._evaluate_references(samples):
            references.append(reference)
            in_domain_count += reference.is_in_domain
            if in_domain_count == _SAMPLE_COUNT:
                break
        if in_domain_count < _MIN_REAL_SAMPLE_COUNT:
            references = references[:_SAMPLE_COUNT]
        # The real domain of (-1)**n is the integers.
        integer_count = 4 if in_domain_count >= _MIN_REAL_SAMPLE_COUNT else _SAMPLE_COUNT
        # Far from the origin, a Sum has too many terms, and the rounding error of a high power dominates.
        is_local = self._has_floats or list_heads(self._answer, self._expected) & {"Sum", "Product"}
        for special_samples in (
            (generate_sample(variables, index, is_integer=True) for index in range(integer_count)),
            generate_boundary_samples(variables, self._expected, self._answer),
            generate_distant_samples(variables, 10 if is_local else context.inf),
        ):
            references += self._evaluate_references(special_samples)
        return [*references, *self._evaluate_references(generate_truth_table(variables), 5 * _SAMPLING_COST)]

    def _evaluate_references(
        self, samples: Iterable[Sample], sampling_cost: int = _SAMPLING_COST
    ) -> Iterator[_Reference]:
        budget = self._comparer.reference_budget
        max_cost = budget.cost + sampling_cost
        for index, sample in enumerate(samples):
            if index >= _MIN_SAMPLE_COUNT and budget.cost > max_cost:
                return
            try:
                value, evaluation = self._evaluate_tree(self._expected, sample, _PRECISION_BITS)
            except UndefinedError:
                continue
            yield _Reference(sample, value, not evaluation.left_real_domain)

    def _evaluate_tree(
        self, tree: FormulaTree, sample: Sample, precision_bits: int, float_perturbation: float = 0.0
    ) -> tuple[Any, Evaluation]:
        budget = self._comparer.reference_budget if tree is self._expected else self._comparer.answer_budget
        budget.charge_cost(len(sample.point))
        # A boundary at 1/3 and one at 0.333… are the same boundary.
        is_coarse = self._has_floats and sample.kind in ("boundary", "integer")
        evaluation = Evaluation(budget, _FLOAT_RESOLUTION_BITS if is_coarse else None, float_perturbation)
        with context.workprec(precision_bits):
            return evaluation.evaluate(tree, sample.point), evaluation

    def _compare_at_sample(self, reference: _Reference) -> bool | Difference:
        """Return True if the formulas agree at `reference.sample`, and False if that is inconclusive."""
        sample, expected_value = reference.sample, reference.value
        try:
            value, _ = self._evaluate_tree(self._answer, sample, _PRECISION_BITS)
        except UndefinedError as error:
            if isinstance(error, SingularityError) and sample.kind != "generic":
                return False
            return self._describe_difference(sample.point, None, expected_value)
        if isinstance(value, SetValue) and isinstance(expected_value, SetValue):
            return self._compare_sets(sample.point, value, expected_value)
        if not (_is_finite_number(value) and _is_finite_number(expected_value)):
            is_equal = type(value) is type(expected_value) and value == expected_value
            return is_equal or self._describe_difference(sample.point, value, expected_value)
        if self._is_within_tolerance(sample, value, expected_value):
            return True
        initial_error = abs(value - expected_value)
        try:
            value, evaluation = self._evaluate_tree(self._answer, sample, CONFIRMATION_PRECISION_BITS)
            expected_value, expected_evaluation = self._evaluate_tree(
                self._expected, sample, CONFIRMATION_PRECISION_BITS
            )
        except UndefinedError:
            return False
        if not (_is_finite_number(value) and _is_finite_number(expected_value)):
            return False
        # A rounding error of a value that is exactly zero shrinks as the precision grows.
        is_rounding_error = abs(value - expected_value) <= context.ldexp(
            min(initial_error, 1), -_TOLERANCE_BITS // 2
        )
        if (is_rounding_error and initial_error < 1e-50) or self._is_within_tolerance(
            sample, value, expected_value
        ):
            return True
        if expected_evaluation.is_extreme or (evaluation.is_extreme and sample.kind == "distant"):
            return False
        return self._describe_difference(sample.point, value, expected_value)

    def _is_within_tolerance(self, sample: Sample, value: Any, expected_value: Any) -> bool:
        """Return whether the error of `value` at `sample` is one that rounding of the floats explains."""
        judge, error = self._comparer.judge, abs(value - expected_value)
        if error <= context.ldexp(abs(expected_value), -_TOLERANCE_BITS) + judge.atol:
            return True
        if not self._has_floats:
            return False
        if not self._typical_magnitude:
            return bool(error <= judge.floor)
        # Only the expected formula sets this bound, so that an answer cannot widen it.
        is_constant = not self._variables
        bound = (
            judge.rtol * abs(expected_value)
            + max(judge.floor, judge.rtol * (not is_constant)) * self._typical_magnitude
        )
        if error > bound + judge.atol or is_constant:
            return bool(error <= bound + judge.atol)
        # The second bound is the effect of changing each float by `rtol`, which rejects x + 1e-9 for x.
        sensitivity = context.zero
        for perturbation, (tree, center) in itertools.product(
            (judge.rtol, -judge.rtol * 0.9), ((self._answer, value), (self._expected, expected_value))
        ):
            try:
                sensitivity += abs(
                    self._evaluate_tree(tree, sample, _PRECISION_BITS, perturbation)[0] - center
                )
            except UndefinedError, TypeError:
                continue
            if error <= sensitivity + judge.atol:
                return True
        return bool(sample.kind != "generic" and error <= judge.floor * self._typical_magnitude)

    def _compare_sets(self, point: Point, value: SetValue, expected_value: SetValue) -> bool | Difference:
        boundaries = [*expected_value.boundaries, *value.boundaries]
        self._comparer.answer_budget.charge_cost(20 * len(boundaries))
        constants = [*map(context.mpf, (0, 1, -1, 0.5)), context.mpc(0, 1)]
        with context.workprec(_FLOAT_RESOLUTION_BITS + 64 if self._has_floats else _PRECISION_BITS):
            for member in [*list_neighboring_values(boundaries), *constants]:
                try:
                    is_member, is_expected = value.contains(member), expected_value.contains(member)
                except RecursionError:
                    raise BudgetExceededError from None
                if is_member != is_expected:
                    verb = "contains" if is_member else "lacks"
                    return Difference(f"{self._format_point(point) or 'It'} {verb} {_format_number(member)}.")
        return True

    def _format_point(self, point: Point) -> str:
        """Return "At x = 1.5, it" for the free symbols' values in `point`, or "" if there are none."""
        symbols = dict.fromkeys([*list_free_symbols(self._expected), *list_free_symbols(self._answer)])
        values = [f"{symbol.data[0]} = {_format_number(point[symbol.key])}" for symbol in list(symbols)[:12]]
        return f"At {', '.join(values)}, it" if values else ""

    def _describe_difference(self, point: Point, value: Any, expected_value: Any) -> Difference:
        location = self._format_point(point)
        heads = list_heads(self._answer, self._expected)
        has_no_value = heads & SYMBOLIC_HEADS
        is_infinite_sum = heads & {"Sum", "Product"} and heads & {"Infinity", "NegativeInfinity"}
        is_set = isinstance(value, SetValue) or isinstance(expected_value, SetValue)
        if not location or has_no_value or is_infinite_sum or is_set:
            return Difference()
        text, expected_text = _format_number(value), _format_number(expected_value)
        if text == expected_text:
            return Difference(f"{location} is off by {_format_number(value - expected_value, 3)}.")
        return Difference(f"{location} is {text}, but should be {expected_text}.")


def _is_finite_number(value: Any) -> bool:
    return not isinstance(value, bool | SetValue) and bool(context.isfinite(value))


def _format_number(value: Any, digit_count: int = 8) -> str:
    if value is None or isinstance(value, bool):
        return "undefined" if value is None else str(value)
    text: str = context.nstr(value, digit_count)
    return text.removesuffix(".0").replace("j", "*I").strip("()")
