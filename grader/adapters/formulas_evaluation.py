"""Numerical evaluation of untrusted formula trees with mpmath, within a deterministic budget of operations.

An object without a numerical value (an undefined function, an unevaluated Integral or Limit, O()) is
evaluated as a fixed pseudorandom function of its parts. So it equals only itself, with equal parts.
"""

import itertools
import math
import operator
import random
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import mpmath

from grader.adapters.formulas_tree import (
    ELEMENTARY_FUNCTIONS,
    RELATIONS,
    SETS,
    UNINTERPRETED_FUNCTIONS,
    FormulaTree,
)

# A private context: a notebook's code shares this process, and may change `mpmath.mp`.
context = mpmath.MPContext()

type Point = dict[str | bytes, Any]  # the value of each variable, by `FormulaTree.key`

# These limits are on the absolute binary exponent of a value.
_MAX_EXPONENT = 2**32
_EXTREME_EXPONENT = 250  # beyond it, a cancellation may exceed the precision
_MAX_ARGUMENT_EXPONENT = 64
_MAX_SPECIAL_ARGUMENT_EXPONENT = 6
_MIN_ARGUMENT_EXPONENT = -2048

_MAX_PRECISION_BITS = 8192
_MAX_SPECIAL_PRECISION_BITS = 2048
_MAX_TERM_COUNT = 2000
_IMAGE_INDEX_LIMIT = 30
_GUARD_BITS = 64
_APPROXIMATION_PRECISION_BITS = 512
_APPROXIMATION_COST = 100_000

_CONSTANTS = {
    "Pi": "pi",
    "Exp1": "e",
    "ImaginaryUnit": "j",
    "EulerGamma": "euler",
    "GoldenRatio": "phi",
    "Catalan": "catalan",
    "Infinity": "inf",
    "NegativeInfinity": "ninf",
}
_MPMATH_NAMES = {
    "RisingFactorial": "rf",
    "FallingFactorial": "ff",
    "factorial2": "fac2",
    "LambertW": "lambertw",
    "ceiling": "ceil",
    "conjugate": "conj",
    "Abs": "fabs",
    **{name: name.lower() for name in ("Ei", "Si", "Ci", "Shi", "Chi")},
}
_GAMMA_FUNCTIONS = frozenset(
    (
        "gamma",
        "loggamma",
        "factorial",
        "factorial2",
        "binomial",
        "beta",
        "RisingFactorial",
        "FallingFactorial",
    )
)
# For some complex arguments, these take seconds.
_REAL_FUNCTIONS = ("factorial2", "polygamma", "harmonic")
_COMPARISONS: dict[str, Callable[[Any, int], Any]] = {
    "Equality": operator.eq,
    "Unequality": operator.ne,
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
}
_CONNECTIVES: dict[str, Callable[[list[bool]], bool]] = {
    "And": all,
    "Or": any,
    "Not": lambda values: not values[0],
    "Xor": lambda values: sum(values) % 2 == 1,
    "Implies": lambda values: values[1] or not values[0],
    "Equivalent": lambda values: len(set(values)) == 1,
    "ITE": lambda values: values[1] if values[0] else values[2],
}


class UndefinedError(Exception):
    """The formula has no value at the point."""


class SingularityError(UndefinedError):
    """The formula has a pole at the point, or an intermediate value is out of range."""


class BudgetExceededError(Exception):
    """The evaluation needs more operations than its budget has."""


class Budget:
    """A limit of `max_cost` on operations. One unit is about one multiplication."""

    def __init__(self, max_cost: float) -> None:
        self.max_cost, self.cost = max_cost, 0.0

    def charge_cost(self, cost: float) -> None:
        """Add `cost`, or raise BudgetExceededError."""
        self.cost += cost
        if self.cost > self.max_cost:
            raise BudgetExceededError


class SetValue(NamedTuple):
    """A set of numbers: its membership test, and the `boundaries` at which membership may change."""

    contains: Callable[[Any], bool]
    boundaries: list[Any]


@lru_cache(4096)
def _get_coefficient(seed: str) -> float:
    """Return a number from 0.5 to 1 that depends only on `seed`."""
    return random.Random(seed).uniform(0.5, 1)


def is_real(value: Any) -> bool:
    """Return whether `value` is a real number of the context."""
    return isinstance(value, context.mpf)


class Evaluation:
    """Evaluates trees at the context's precision, charging `budget`.

    A sum that is smaller than its largest term by a factor of `2**resolution_bits` is zero. Each float is
    multiplied by about `1 ± float_perturbation`.
    """

    def __init__(
        self, budget: Budget, resolution_bits: int | None = None, float_perturbation: float = 0.0
    ) -> None:
        self._budget, self._resolution_bits = budget, resolution_bits
        self._float_perturbation = float_perturbation
        self.is_extreme = False  # an intermediate value was very large or very small
        self.left_real_domain = False  # a function of real, non-constant arguments had a complex value
        self._variable_read_count = 0

    def evaluate(self, tree: FormulaTree, point: Point) -> Any:
        """Return the number, bool or SetValue of `tree` at `point`, or raise UndefinedError."""
        try:
            return self._evaluate_node(tree, _Scope(point, {}))
        except ArithmeticError, ValueError, context.NoConvergence:
            raise SingularityError from None
        except TypeError, AttributeError, NotImplementedError:  # such as an inequality of complex numbers
            raise UndefinedError from None
        except RecursionError:
            raise BudgetExceededError from None

    def _charge_cost(self, cost: float) -> None:
        self._budget.charge_cost(cost * max(1.0, context.prec / 1024) ** 2)

    def _evaluate_node(self, node: FormulaTree, scope: _Scope) -> Any:
        key = node.key
        if key in scope.point:
            self._variable_read_count += 1
            return scope.point[key]
        if key not in scope.cache:
            self._charge_cost(1 + len(node.args))
            read_count = self._variable_read_count
            value = self._normalize_value(self._compute_value(node, scope))
            is_variable = self._variable_read_count > read_count
            if is_variable and isinstance(value, context.mpc):
                arguments = [scope.get_value(argument) for argument in node.args]
                self.left_real_domain |= bool(arguments) and all(map(is_real, arguments))
            scope.cache[key] = value, is_variable
        value, is_variable = scope.cache[key]
        self._variable_read_count += is_variable
        return value

    def _evaluate_number(self, node: FormulaTree, scope: _Scope) -> Any:
        value = self._evaluate_node(node, scope)
        if isinstance(value, bool | SetValue):
            raise UndefinedError
        return value

    def _evaluate_as[T](self, value_type: type[T], node: FormulaTree, scope: _Scope) -> T:
        value = self._evaluate_node(node, scope)
        if not isinstance(value, value_type):
            raise UndefinedError
        return value

    def _is_negligible(self, value: Any, scale_exponent: Any) -> bool:
        resolution_bits = self._resolution_bits or context.prec - _GUARD_BITS
        return bool(context.mag(value) < scale_exponent - resolution_bits)

    def _normalize_value(self, value: Any) -> Any:
        """Check the range of `value`, and remove a real or imaginary part that is a rounding error."""
        if isinstance(value, bool | SetValue):
            return value
        value = context.convert(value)
        if context.isnan(value) or (context.isinf(value) and not is_real(value)):
            raise SingularityError
        if not value or context.isinf(value):
            return value.real
        exponent = context.mag(value)
        if abs(exponent) > _MAX_EXPONENT:
            raise SingularityError
        self.is_extreme |= abs(exponent) > _EXTREME_EXPONENT
        if is_real(value) or self._is_negligible(value.imag, exponent):
            return value.real
        return context.mpc(0, value.imag) if self._is_negligible(value.real, exponent) else value

    def add_terms(self, terms: Sequence[Any]) -> Any:
        """Return the sum of `terms`, which is exactly zero if they cancel up to a rounding error."""
        total = context.fsum(terms)
        if context.isfinite(total) and self._is_negligible(total, max(map(context.mag, terms), default=0)):
            return context.zero
        return total

    def _compare_numbers(self, head: str, left: Any, right: Any) -> bool:
        return bool(_COMPARISONS[head](0 if left == right else self.add_terms([left, -right]), 0))

    def _round_down(self, value: Any) -> Any:
        nearest = context.nint(value)
        return nearest if self._compare_numbers("Equality", value, nearest) else context.floor(value)

    def _compute_value(self, node: FormulaTree, scope: _Scope) -> Any:
        head, args = node.head, node.args
        match head:
            case "Rational":
                self._charge_cost(sum(map(len, node.data)) / 100)
                numerator, denominator = node.get_integers()
                return context.mpf(numerator) / context.mpf(denominator)
            case "Float":
                self._charge_cost(len(node.data[0]) / 100)
                value = context.ldexp(*node.get_integers()[:2])
                if not self._float_perturbation:
                    return value
                coefficient = _get_coefficient(f"{node.data[:2]}{self._float_perturbation}")
                direction = 1 if int(coefficient * 2**20) % 2 else -1
                return value + value * (2 * direction * coefficient * self._float_perturbation)
            case "BooleanTrue" | "BooleanFalse":
                return head == "BooleanTrue"
            case "Poly":
                return self._evaluate_number(args[0], scope)
            case "Piecewise":
                for expression, condition in (pair.args for pair in args):
                    if self._evaluate_as(bool, condition, scope):
                        return self._evaluate_node(expression, scope)
                raise UndefinedError
            case "AppliedUndef":
                return self._apply_generic_function(node.data[0], self._evaluate_numbers(args, scope))
            case "Indexed":
                name = f"{args[0].args[0].data[0]}[]"
                return self._apply_generic_function(name, self._evaluate_numbers(args[1:], scope))
            case "Derivative":
                return self._differentiate_expression(args[0], args[1:], scope)
            case "Subs":
                values = self._evaluate_numbers(args[2].args, scope)
                return self._evaluate_number(args[0], self._bind_variables(scope, args[1].args, values))
            case "Integral" | "Sum" | "Product":
                return self._reduce_over_limits(head, args[0], args[1:], scope)
            case "Limit":
                position = self._replace_infinity(self._evaluate_number(args[2], scope))
                inner_scope = self._bind_variables(
                    scope, args[1:2], [position + _get_coefficient(node.data[0])]
                )
                return _get_coefficient(head) * self._evaluate_number(args[0], inner_scope)
            case "Order":
                centers = self._evaluate_numbers([pair.args[1] for pair in args[1:]], scope)
                factor = self._apply_generic_function("O()", list(map(self._replace_infinity, centers)))
                return factor * self._evaluate_number(args[0], scope)
            case "Contains":
                return self._evaluate_as(SetValue, args[1], scope).contains(
                    self._evaluate_number(args[0], scope)
                )
        if head in _CONSTANTS:
            return +getattr(context, _CONSTANTS[head])
        if head in _CONNECTIVES:
            return _CONNECTIVES[head]([self._evaluate_as(bool, argument, scope) for argument in args])
        if head in SETS:
            return self._evaluate_set(node, scope)
        if not args or head in ("Tuple", "Matrix", "Lambda", "ExprCondPair", "IndexedBase"):
            raise UndefinedError
        return self._apply_function(head, self._evaluate_numbers(args, scope))

    def _evaluate_numbers(self, nodes: Iterable[FormulaTree], scope: _Scope) -> list[Any]:
        return [self._evaluate_number(node, scope) for node in nodes]

    def _bind_variables(
        self, scope: _Scope, variables: Sequence[FormulaTree], values: Iterable[Any]
    ) -> _Scope:
        self._charge_cost(1 + len(scope.point) / 100)
        bindings = {variable.key: value for variable, value in zip(variables, values, strict=True)}
        return _Scope(scope.point | bindings, {})

    def _apply_function(self, head: str, values: list[Any]) -> Any:
        first = values[0]
        match head:
            case "Add":
                return self.add_terms(values)
            case "Mul":
                return context.fprod(values)
            case "Pow":
                return self._raise_to_power(*values)
            case "Min" | "Max":
                return (min if head == "Min" else max)(values)
            case "Abs" | "sign" | "re" | "im" | "arg" | "conjugate":
                self._charge_cost(0 if is_real(first) else 20)
                return getattr(context, _MPMATH_NAMES.get(head, head))(first)
            case "floor":
                return self._round_down(first)
            case "ceiling":
                return -self._round_down(-first)
            case "frac" | "Mod":
                modulus = values[1] if head == "Mod" else 1
                return self.add_terms([first, -modulus * self._round_down(first / modulus)])
            case "Heaviside":
                return int(first > 0) if first else [*values, 0.5][1]
            case "KroneckerDelta":
                return int(self._compare_numbers("Equality", *values))
            case _ if head in UNINTERPRETED_FUNCTIONS:
                return self._apply_generic_function(f"{head}()", values)
            case "DiracDelta":
                return self._apply_generic_function("DiracDelta()", [abs(first), *values[1:]])
            case "log" if first and is_real(first) and len(values) == 1:
                self._charge_cost(20)
                return context.zero if self._compare_numbers("Equality", first, 1) else context.log(first)
        if head in RELATIONS:
            return self._compare_numbers(head, *values)
        return self._apply_mpmath_function(head, values)

    def _raise_to_power(self, base: Any, exponent: Any) -> Any:
        self._require_argument_range([exponent], _MAX_ARGUMENT_EXPONENT)
        is_small_integer = context.isint(exponent) and abs(exponent) < 64
        self._charge_cost(2 if is_small_integer else 40)
        return context.power(base, exponent)

    def _require_argument_range(self, values: Iterable[Any], max_exponent: int) -> None:
        if not all(_MIN_ARGUMENT_EXPONENT <= context.mag(value) <= max_exponent for value in values if value):
            raise SingularityError

    def _apply_mpmath_function(self, head: str, values: list[Any]) -> Any:
        is_elementary = head in ELEMENTARY_FUNCTIONS or head == "atan2"
        if not is_elementary and context.prec > _MAX_SPECIAL_PRECISION_BITS:
            raise BudgetExceededError
        is_fast = is_elementary or head in _GAMMA_FUNCTIONS or head in ("fibonacci", "LambertW")
        self._require_argument_range(
            values, _MAX_ARGUMENT_EXPONENT if is_fast else _MAX_SPECIAL_ARGUMENT_EXPONENT
        )
        if not is_fast and any(value and context.mag(value) < -_MAX_ARGUMENT_EXPONENT for value in values):
            raise SingularityError
        if head in _REAL_FUNCTIONS and not all(map(is_real, values)):
            raise UndefinedError
        cost = 20 if is_elementary else 200 if is_fast else 2000
        self._charge_cost(cost if all(map(is_real, values)) else 4 * cost)
        match head, values:
            case "harmonic", [count, order] if order != 1:
                result = context.zeta(order) - context.zeta(order, count + 1)
            case "harmonic", [count, *_]:
                result = context.harmonic(count)
            case _:
                result = getattr(context, _MPMATH_NAMES.get(head, head))(*values)
        if not context.isfinite(result):
            raise SingularityError
        # A multiple of pi has a rounding error, so zeros and poles are not exact.
        if head in ("sin", "cos", "tan", "cot", "sec", "csc") and is_real(values[0]) and abs(values[0]) > 1:
            if self._is_negligible(result, context.mag(values[0])):
                return context.zero
            if self._is_negligible(1 / result, context.mag(values[0])):
                raise SingularityError
        return result

    def _apply_generic_function(self, name: str, values: list[Any]) -> Any:
        """Evaluate a smooth function of `values`, selected by `name`, that has no symmetry or simple ODE."""
        self._require_argument_range(values, _MAX_ARGUMENT_EXPONENT)
        self._charge_cost(60 + 10 * len(values))
        result = context.zero
        for term_index in range(3):
            seed = f"{name}/{len(values)}/{term_index}"
            phase = context.fsum(
                (4 * _get_coefficient(f"{seed}/{index}") - 1.5) * value
                for index, value in enumerate([1, *values])
            )
            result += context.sin(phase) * _get_coefficient(seed)
        return result

    def _differentiate_expression(
        self, expression: FormulaTree, counts: Sequence[FormulaTree], scope: _Scope
    ) -> Any:
        """Return the central difference of `expression`, for the (variable, order) tuples in `counts`."""
        orders: dict[FormulaTree, int] = {}
        for variable, count in (pair.args for pair in counts):
            order = self._evaluate_number(count, scope)
            if not context.isint(order) or not 0 <= order.real <= 32:
                raise SingularityError
            orders[variable] = orders.get(variable, 0) + int(order.real)
        step_bits = context.prec // 2
        precision_bits = context.prec + step_bits * sum(orders.values()) + _GUARD_BITS
        if precision_bits > _MAX_PRECISION_BITS:
            raise BudgetExceededError
        variables, step = list(orders), context.ldexp(1, -step_bits)
        inner = Evaluation(self._budget, None, self._float_perturbation)
        with context.workprec(precision_bits):
            centers = inner._evaluate_numbers(variables, _Scope(scope.point, {}))
            terms = []
            for offsets in itertools.product(*(range(order + 1) for order in orders.values())):
                pairs = list(zip(orders.values(), offsets, strict=True))
                weight = math.prod((-1) ** offset * math.comb(order, offset) for order, offset in pairs)
                values = [
                    center + step * (order / 2 - offset)
                    for center, (order, offset) in zip(centers, pairs, strict=True)
                ]
                inner_scope = inner._bind_variables(scope, variables, values)
                terms.append(weight * inner._evaluate_number(expression, inner_scope))
            self._variable_read_count += 1
            self.left_real_domain |= inner.left_real_domain
            return inner.add_terms(terms) / step ** sum(orders.values())

    def _replace_infinity(self, value: Any) -> Any:
        return context.sign(value) * 10 * _get_coefficient("oo") if context.isinf(value) else value

    def _reduce_over_limits(
        self, head: str, expression: FormulaTree, limits: Sequence[FormulaTree], scope: _Scope
    ) -> Any:
        """Evaluate the Integral, Sum or Product `head` of `expression`. The last of `limits` is outermost."""
        if not limits:
            return self._evaluate_number(expression, scope)
        variable, *bounds = limits[-1].args

        def evaluate_at(position: Any) -> Any:
            inner_scope = self._bind_variables(scope, [variable], [position])
            return self._reduce_over_limits(head, expression, limits[:-1], inner_scope)

        if head == "Integral":
            # The rule is linear in the integrand, and changes sign if the bounds are swapped.
            ends = self._evaluate_numbers(bounds, scope) or [0, self._evaluate_number(variable, scope)]
            lower, upper = map(self._replace_infinity, ends)
            middle, radius = (lower + upper) / 2, (upper - lower) / 2
            offsets = [sign * radius * _get_coefficient(head) / scale for sign in (-1, 1) for scale in (1, 3)]
            total = self.add_terms([evaluate_at(middle + offset) for offset in offsets])
            return total * radius * _get_coefficient(f"{head}/{len(bounds)}")
        lower, upper = self._evaluate_numbers(bounds, scope)
        if context.isinf(lower) or context.isinf(upper):
            start = (
                upper if context.isfinite(upper) else lower if context.isfinite(lower) else context.mpf(-6)
            )
            direction = -1 if context.isfinite(upper) else 1
            return self.add_terms(
                [
                    evaluate_at(start + direction * index) * _get_coefficient(f"{head}/{index}")
                    for index in range(12)
                ]
            )
        term_count = upper - lower + 1
        if not context.isint(term_count) or not 0 <= term_count <= _MAX_TERM_COUNT:
            raise SingularityError
        terms = [evaluate_at(lower + index) for index in range(int(term_count))]
        return self.add_terms(terms) if head == "Sum" else context.fprod(terms)

    def _evaluate_set(self, node: FormulaTree, scope: _Scope) -> SetValue:
        head, args = node.head, node.args
        members: list[Any] = []
        boundaries: list[Any] = []
        subsets: list[SetValue] = []
        if head in ("FiniteSet", "Interval"):
            boundaries = members = self._evaluate_numbers(args if head == "FiniteSet" else args[:2], scope)
        elif head == "ImageSet":
            if args[1].head not in ("Integers", "Naturals", "Naturals0"):
                raise UndefinedError
            signature, expression = args[0].args
            indices = sorted(range(-_IMAGE_INDEX_LIMIT, _IMAGE_INDEX_LIMIT), key=abs)
            members = [
                self._evaluate_number(expression, self._bind_variables(scope, signature.args, [index]))
                for index in filter(self._evaluate_set(args[1], scope).contains, map(context.mpf, indices))
            ]
            boundaries = members[:5]
        elif args:
            subsets = [self._evaluate_as(SetValue, argument, scope) for argument in args]
            self._charge_cost(sum(len(subset.boundaries) for subset in subsets))
            boundaries = [boundary for subset in subsets for boundary in subset.boundaries]

        def contains(value: Any) -> bool:
            self._charge_cost(1 + 2 * len(members))
            match head:
                case "Union" | "Intersection":
                    return (any if head == "Union" else all)(subset.contains(value) for subset in subsets)
                case "Complement":
                    return subsets[0].contains(value) and not subsets[1].contains(value)
                case "Interval":
                    is_open = [flag.head == "BooleanTrue" for flag in args[2:]]
                    heads = ["StrictLessThan" if flag else "LessThan" for flag in is_open]
                    return (
                        all(map(is_real, [value, *members]))
                        and self._compare_numbers(heads[0], members[0], value)
                        and self._compare_numbers(heads[1], value, members[1])
                    )
                case "Reals" | "Complexes":
                    return head == "Complexes" or is_real(value)
                case "Integers" | "Naturals" | "Naturals0":
                    minimum = {"Naturals": 1, "Naturals0": 0}.get(head, context.ninf)
                    return is_real(value) and context.isint(value) and value >= minimum
            return any(self._compare_numbers("Equality", value, member) for member in members)

        return SetValue(contains, boundaries)


class _Scope(NamedTuple):
    """A `point`, and the `cache` of each node's value there, with whether that depends on a variable."""

    point: Point
    cache: dict[str | bytes, tuple[Any, bool]]

    def get_value(self, node: FormulaTree) -> Any:
        """Return the value of `node` if it has been evaluated, or else None."""
        return self.point.get(node.key, self.cache.get(node.key, (None,))[0])


def approximate_constant(tree: FormulaTree) -> complex | None:
    """Return the value of `tree`, which has no symbols, or None if it is not a number or is too costly."""
    try:
        with context.workprec(_APPROXIMATION_PRECISION_BITS):
            value = Evaluation(Budget(_APPROXIMATION_COST)).evaluate(tree, {})
    except UndefinedError, BudgetExceededError:
        return None
    return None if isinstance(value, bool | SetValue) else complex(value)
