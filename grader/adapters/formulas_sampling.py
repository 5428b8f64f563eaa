"""Deterministic sample points at which two formulas are compared."""

import itertools
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from grader.adapters.formulas_evaluation import (
    Budget,
    BudgetExceededError,
    Evaluation,
    Point,
    UndefinedError,
    context,
    is_real,
)
from grader.adapters.formulas_tree import (
    COMPLEX_PARTS,
    CONNECTIVES,
    RELATIONS,
    SYMBOLS,
    FormulaTree,
    list_nodes,
    make_rational,
    subtract_trees,
)

_MAX_TRUTH_TABLE_VARIABLES = 12
_MAX_BOUNDARY_EXPRESSIONS = 40
_BOUNDARY_SEARCH_COST = 100_000
_MAX_SECANT_STEPS = 30
_SECANT_STARTS = (0.3, -0.4, 4.7, -5.3)
# Consecutive points cycle through these ranges of magnitude. Their count is odd, so that each range is
# combined with each pattern of signs.
_MAGNITUDE_RANGES = ((1, 3), (0.1, 1), (0.1, 5), (2, 5), (0.02, 2))
_DISTANT_MAGNITUDES = (10, 40, 1000, 10**6)
_PRIMES = (2, 3, 5, 7, 11, 13, 17)


class Variable(NamedTuple):
    """A `symbol`, the `kind` of values that it takes, and its `assumptions`."""

    symbol: FormulaTree
    kind: Literal["boolean", "integer", "real", "complex"]
    assumptions: dict[str, bool]

    def allows_value(self, value: Any) -> bool:
        """Return whether the real number `value` satisfies the kind and the assumptions."""
        is_integer = bool(context.isint(value))
        if self.kind == "boolean" or (self.kind == "integer" and not is_integer):
            return False
        properties = {
            "positive": value > 0,
            "negative": value < 0,
            "zero": value == 0,
            "real": True,
            "integer": is_integer,
            "even": is_integer and value % 2 == 0,
            "odd": is_integer and value % 2 == 1,
            "prime": value in _PRIMES,
        }
        return all(self.assumptions.get(name, holds) == holds for name, holds in properties.items())


class Sample(NamedTuple):
    """A `point`, and its `kind`. Unless that is "generic", a removable singularity may lie on it."""

    point: Point
    kind: Literal["generic", "integer", "boundary", "distant"]


def list_free_symbols(tree: FormulaTree) -> list[FormulaTree]:
    """Return the symbols of `tree` that no Sum, definite Integral, Limit, Subs or Lambda binds, by name."""
    free_symbols: dict[bytes, set[FormulaTree]] = {}

    def get_symbols(nodes: Sequence[FormulaTree]) -> set[FormulaTree]:
        return set().union(*(free_symbols[node.digest] for node in nodes))

    for node in list_nodes(tree):
        args = node.args
        match node.head:
            case "Symbol" | "Dummy":
                symbols = {node}
            case "Sum" | "Product" | "Integral":
                symbols = get_symbols(args[:1])
                for variable, *bounds in (limit.args for limit in args[1:]):
                    symbols = (symbols - {variable}) | get_symbols(bounds or [variable])
            case "Subs":
                symbols = (get_symbols(args[:1]) - set(args[1].args)) | get_symbols(args[2:])
            case "Limit":
                symbols = (get_symbols(args[:1]) - {args[1]}) | get_symbols(args[2:])
            case "Lambda":
                symbols = get_symbols(args[1:]) - set(args[0].args)
            case _:
                symbols = get_symbols(args[1:] if node.head == "Indexed" else args)
        free_symbols[node.digest] = symbols
    return sorted(free_symbols[tree.digest], key=lambda symbol: symbol.key)


def list_variables(answer: FormulaTree, expected: FormulaTree) -> list[Variable]:
    """Return the free variables of both trees. For a shared symbol, the assumptions of `expected` hold."""
    expected_nodes, nodes = list_nodes(expected), list_nodes(expected, answer)
    free_symbols = {*list_free_symbols(expected), *list_free_symbols(answer)}
    symbols = {node.key: node for node in reversed(nodes) if node in free_symbols}
    booleans = {argument for node in nodes if node.head in CONNECTIVES for argument in node.args}
    limits = [limit for node in nodes if node.head in ("Sum", "Product") for limit in node.args[1:]]
    limit_nodes = set(list_nodes(*limits))
    # `diff` of Abs(x) introduces re(x) and im(x) and their derivatives, though a real x is meant.
    has_derivative = any(node.head == "Derivative" for node in expected_nodes)
    complex_parts = [node for node in expected_nodes if node.head in COMPLEX_PARTS and not has_derivative]
    complex_nodes = set(list_nodes(*complex_parts))
    variables = []
    for symbol in sorted(symbols.values(), key=lambda symbol: symbol.key):
        assumptions = symbol.get_assumptions()
        if symbol in booleans:
            variables.append(Variable(symbol, "boolean", {}))
        elif assumptions.get("integer"):
            variables.append(Variable(symbol, "integer", assumptions))
        elif symbol in limit_nodes:
            variables.append(Variable(symbol, "integer", {"negative": False} | assumptions))
        else:
            may_be_complex = assumptions.get("complex") or symbol in complex_nodes
            is_complex = may_be_complex and not assumptions.get("real")
            variables.append(Variable(symbol, "complex" if is_complex else "real", assumptions))
    return variables


def _generate_value(variable: Variable, index: int, sign: int, scale: int, is_integer: bool) -> Any:
    """Return the value of `variable` at the point `index`, with `sign` if the assumptions allow it."""
    rng = random.Random(f"{variable.symbol.key!r}/{index}/{scale}/{is_integer}")
    if variable.kind == "boolean":
        return sign > 0

    def generate_decimal() -> Any:
        low, high = (scale / 2, scale) if scale > 1 else _MAGNITUDE_RANGES[index % len(_MAGNITUDE_RANGES)]
        return context.mpf(int(rng.uniform(low, high) * 10**4) | 1) / 10**4

    if variable.kind == "complex":
        real_part = 0 if variable.assumptions.get("imaginary") else sign * generate_decimal()
        return context.mpc(real_part, rng.choice((-1, 1)) * generate_decimal())
    magnitudes = [] if is_integer or variable.kind == "integer" else [generate_decimal()]
    if scale == 1:
        magnitudes += rng.sample(range(10), 10) if magnitudes or index >= 4 else [index, *range(1, 10)]
    else:
        magnitudes += [rng.randint(scale // 2, scale) + offset for offset in range(2)]
    candidates = (context.mpf(factor * magnitude) for magnitude in magnitudes for factor in (sign, -sign))
    return next(filter(variable.allows_value, candidates), generate_decimal())


def generate_sample(
    variables: Sequence[Variable], index: int, scale: int = 1, is_integer: bool = False
) -> Sample:
    """Return the sample `index` of `variables`, with integer values if `is_integer`.

    A `scale` above 1 is the magnitude of the values. The first 16 samples have every pattern of signs of the
    first 4 variables. From then on, every second sample is positive, as the domain of a formula often is.
    """
    point: Point = {}
    for position, variable in enumerate(variables):
        if index < 16 and position < 4:
            is_negative = bool(index >> position & 1)
        else:
            is_negative = index % 2 == 1 and random.Random(f"{index}/{position}").random() < 0.5
        point[variable.symbol.key] = _generate_value(
            variable, index, -1 if is_negative else 1, scale, is_integer
        )
    has_integers = is_integer or any(variable.kind == "integer" for variable in variables)
    return Sample(point, "distant" if scale > 1 else "integer" if has_integers else "generic")


def generate_distant_samples(variables: Sequence[Variable], max_magnitude: float) -> Iterator[Sample]:
    """Yield a positive and a negative sample of `variables` at each large scale up to `max_magnitude`."""
    for scale, index in itertools.product(_DISTANT_MAGNITUDES, (0, 15)):
        if scale <= max_magnitude:
            yield generate_sample(variables, index, scale)


def generate_truth_table(variables: Sequence[Variable]) -> Iterator[Sample]:
    """Yield a sample for each assignment to the Boolean `variables`, or a random subset of a larger table."""
    keys = [variable.symbol.key for variable in variables if variable.kind == "boolean"]
    if not keys:
        return
    samples = [generate_sample(variables, index) for index in range(17)]
    for index in range(2 ** min(len(keys), _MAX_TRUTH_TABLE_VARIABLES)):
        bits = (
            index if len(keys) <= _MAX_TRUTH_TABLE_VARIABLES else random.Random(index).getrandbits(len(keys))
        )
        point, kind = samples[index % len(samples)]
        yield Sample(point | {key: bool(bits >> position & 1) for position, key in enumerate(keys)}, kind)


def _list_boundary_expressions(tree: FormulaTree) -> list[FormulaTree]:
    """Return the expressions at whose zeros `tree` may switch to another branch, or stop being real."""
    expressions: list[FormulaTree] = []
    for node in list_nodes(tree):
        head, args = node.head, node.args
        if head in RELATIONS or head in ("Min", "Max", "KroneckerDelta"):
            expressions += itertools.starmap(subtract_trees, itertools.combinations(args[:5], 2))
        elif head in ("Abs", "sign", "Heaviside", "log", "floor", "ceiling", "atan2"):
            expressions.append(args[0])
        elif head == "Pow" and (args[1].head != "Rational" or args[1].data[1] != "1"):
            base = args[0]
            expressions += (
                [item.args[0] if item.head == "Pow" else item for item in base.args[:5]]
                if base.head == "Mul"
                else []
            )
            expressions.append(base.args[0] if base.head == "Pow" else base)
        elif head in ("asin", "acos", "atanh", "acosh"):
            expressions += [subtract_trees(args[0], make_rational(bound)) for bound in (-1, 1)]
        if len(expressions) > 100 * _MAX_BOUNDARY_EXPRESSIONS:
            break
    return [
        expression
        for expression in dict.fromkeys(expressions)
        if expression.depth > 1 or expression.head in SYMBOLS
    ]


def _find_zeros(expression: FormulaTree, point: Point, key: str | bytes, budget: Budget) -> Iterator[Any]:
    """Yield real values of the variable `key` at which `expression` is zero, by the secant method."""

    def evaluate_at(position: Any) -> Any:
        value = Evaluation(budget).evaluate(expression, point | {key: position})
        if not is_real(value) or not context.isfinite(value):
            raise UndefinedError
        return value

    for start in _SECANT_STARTS:
        with suppress(UndefinedError, ZeroDivisionError):
            previous, current = context.mpf(start), context.mpf(start) * 1.25
            previous_value = evaluate_at(previous)
            for step_index in range(_MAX_SECANT_STEPS):
                if not (value := evaluate_at(current)):
                    yield current
                    if step_index == 1:
                        return  # `expression` is linear
                    break
                step = value * (current - previous) / (value - previous_value)
                previous, previous_value = current, value
                current = Evaluation(budget).add_terms([current, -step])


def generate_boundary_samples(variables: Sequence[Variable], *trees: FormulaTree) -> Iterator[Sample]:
    """Yield samples of `variables` on, beside and between the points at which one of `trees` has a branch."""
    numeric_variables = [variable for variable in variables if variable.kind in ("integer", "real")]
    base_indices = (0, 1, 6, 11) if len(numeric_variables) > 1 else (0,)
    expressions = [
        (expression, set(list_nodes(expression)))
        for expression in dict.fromkeys(
            expression
            for tree in trees
            for expression in _list_boundary_expressions(tree)[:_MAX_BOUNDARY_EXPRESSIONS]
        )
    ]
    budget = Budget(_BOUNDARY_SEARCH_COST)
    for index, variable in itertools.product(base_indices, numeric_variables):
        if not expressions or budget.cost > budget.max_cost:
            return
        key, base_point = variable.symbol.key, generate_sample(variables, index).point
        zeros: dict[float, Any] = {}
        with suppress(BudgetExceededError):
            for expression in (expression for expression, nodes in expressions if variable.symbol in nodes):
                for zero in _find_zeros(expression, base_point, key, budget):
                    zeros.setdefault(float(zero), zero)
        for value in list_neighboring_values(list(zeros.values()), variable.kind == "integer"):
            if variable.allows_value(value):
                budget.cost += 200  # bounds the number of samples
                yield Sample(base_point | {key: value}, "boundary")


def list_neighboring_values(boundaries: Sequence[Any], is_integer: bool = False) -> list[Any]:
    """Return `boundaries`, values on both sides of each, and one between each two consecutive real ones."""
    boundaries = [value for value in boundaries if context.isfinite(value)]
    if is_integer:
        return [context.nint(value) + offset for value in boundaries for offset in (0, -1, 1)]
    real_values = sorted(filter(is_real, boundaries))
    midpoints = [(low + high) / 2 for low, high in itertools.pairwise(real_values)]
    neighbors = [value + context.mpf(offset) / 1000 for value in real_values for offset in (-613, 613, -7, 7)]
    return [*midpoints, *neighbors, *boundaries]
