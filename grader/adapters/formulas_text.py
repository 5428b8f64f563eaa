"""Formula trees as text in SymPy's notation. Time and length are bounded, whatever the size of the tree."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context

from grader.adapters.formulas_tree import SETS, SINGLETONS, FormulaTree, make_float, make_rational

_MAX_INTEGER_BITS = 200
_RELATION, _CONNECTIVE, _SUM, _PRODUCT, _POWER, _ATOM = range(6)  # precedence levels
_OPERATORS = {
    "StrictLessThan": (" < ", _RELATION),
    "LessThan": (" <= ", _RELATION),
    "StrictGreaterThan": (" > ", _RELATION),
    "GreaterThan": (" >= ", _RELATION),
    "And": (" & ", _CONNECTIVE),
    "Or": (" | ", _CONNECTIVE),
    "Xor": (" ^ ", _CONNECTIVE),
}
_NAMES = {
    "Pi": "pi",
    "Exp1": "E",
    "ImaginaryUnit": "I",
    "Infinity": "oo",
    "NegativeInfinity": "-oo",
    "ComplexInfinity": "zoo",
    "NaN": "nan",
    "BooleanTrue": "True",
    "BooleanFalse": "False",
    "Equality": "Eq",
    "Unequality": "Ne",
    "Order": "O",
    "Tuple": "",
    "ExprCondPair": "",
}
_ZERO, _ONE, _HALF = make_rational(0), make_rational(1), make_rational(1, 2)


def format_tree(tree: FormulaTree, max_length: int = 200) -> str:
    """Return `tree` as text, truncated with an ellipsis after `max_length` characters."""
    text = ""
    for token in _emit_node(tree):
        text += token
        if len(text) > max_length:
            return f"{text[:max_length]}…"
    return text


def describe_tree(tree: FormulaTree) -> str:
    """Return a noun phrase for the type of `tree`."""
    if tree.head == "Matrix":
        return "a {} by {} SymPy matrix".format(*tree.get_shape())
    if tree.head == "Tuple":
        return f"a tuple of length {len(tree.args)}"
    return "a SymPy set" if tree.head in SETS else "a SymPy expression"


def _format_scaled_integer(mantissa: int, exponent: int = 0) -> str:
    """Return `mantissa * 2**exponent` with 15 significant digits."""
    context = Context(30, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
    shift = max(0, mantissa.bit_length() - 100)
    number = context.multiply(mantissa >> shift, context.power(2, exponent + shift))
    context.prec = 15
    number = context.normalize(number)
    text = f"{number:f}" if -5 < number.adjusted() < 15 else f"{number:e}"
    return text if "." in text or "e" in text else f"{text}.0"


def _format_integer(number: int) -> str:
    return str(number) if number.bit_length() <= _MAX_INTEGER_BITS else _format_scaled_integer(number)


def _is_negative(node: FormulaTree) -> bool:
    number = node.args[0] if node.head == "Mul" else node
    return number.head in ("Rational", "Float") and number.data[0].startswith("-")


def _negate_node(node: FormulaTree) -> FormulaTree:
    """Return the negation of `node`, a number or a product that starts with one."""
    if node.head == "Mul":
        return FormulaTree("Mul", (_negate_node(node.args[0]), *node.args[1:]))
    first, *others = node.get_integers()
    return (make_rational if node.head == "Rational" else make_float)(-first, *others)


def _is_reciprocal(node: FormulaTree) -> bool:
    return node.head == "Pow" and node.args[1].head == "Rational" and _is_negative(node.args[1])


def _get_precedence(node: FormulaTree) -> int:
    if node.head in _OPERATORS:
        return _OPERATORS[node.head][1]
    if node.head in ("Add", "NegativeInfinity") or _is_negative(node):
        return _SUM
    if node.head == "Mul" or _is_reciprocal(node) or (node.head == "Rational" and node.data[1] != "1"):
        return _PRODUCT
    return _POWER if node.head == "Pow" and node.args[1] != _HALF else _ATOM


def _emit_operands(nodes: Iterable[FormulaTree], separator: str, precedence: int = 0) -> Iterator[str]:
    """Yield `nodes` between `separator`s, in parentheses if they bind less tightly than `precedence`."""
    for index, node in enumerate(nodes):
        needs_parentheses = _get_precedence(node) < precedence
        yield (separator if index else "") + ("(" if needs_parentheses else "")
        yield from _emit_node(node)
        yield ")" if needs_parentheses else ""


def _emit_call(prefix: str, args: Iterable[FormulaTree], suffix: str = ")") -> Iterator[str]:
    yield prefix
    yield from _emit_operands(args, ", ")
    yield suffix


def _get_term_order(term: FormulaTree) -> tuple[bool, int]:
    """Return a key that sorts the terms of a sum by descending degree, with O() last."""
    degree = 0
    for factor in term.args[:10] if term.head == "Mul" else (term,):
        base, exponent = factor.args if factor.head == "Pow" else (factor, _ONE)
        if base.args or base.head == "Symbol":
            is_integer = exponent.head == "Rational" and exponent.data[1] == "1"
            degree += exponent.get_integers()[0] if is_integer else 1
    return term.head == "Order", -degree


def _emit_sum(terms: Sequence[FormulaTree]) -> Iterator[str]:
    for index, term in enumerate(sorted(terms, key=_get_term_order)):
        if _is_negative(term):
            yield " - " if index else "-"
            yield from _emit_operands([_negate_node(term)], "", _PRODUCT)
        else:
            yield " + " if index else ""
            yield from _emit_operands([term], "", _SUM)


def _emit_product(factors: Sequence[FormulaTree]) -> Iterator[str]:
    numerators, denominators = [], []
    for factor in factors:
        if factor.head == "Rational":
            numerator, denominator = factor.get_integers()
            numerators += [make_rational(numerator)] if numerator != 1 else []
            denominators += [make_rational(denominator)] if denominator != 1 else []
        elif _is_reciprocal(factor):
            base, exponent = factor.args[0], _negate_node(factor.args[1])
            denominators.append(base if exponent == _ONE else FormulaTree("Pow", (base, exponent)))
        else:
            numerators.append(factor)
    yield from _emit_operands(numerators or [_ONE], "*", _PRODUCT)
    if denominators:
        yield "/(" if len(denominators) > 1 else "/"
        yield from _emit_operands(denominators, "*", _POWER)
        yield ")" if len(denominators) > 1 else ""


def _emit_node(node: FormulaTree) -> Iterator[str]:
    head, args = node.head, node.args
    match head:
        case "Rational":
            numerator, denominator = node.get_integers()
            yield _format_integer(numerator) + (f"/{_format_integer(denominator)}" if denominator > 1 else "")
        case "Float":
            yield _format_scaled_integer(*node.get_integers()[:2])
        case "Symbol" | "Dummy":
            yield node.data[0] if head == "Symbol" else f"_{node.data[0]}"
        case "Add":
            yield from _emit_sum(args)
        case "Mul":
            yield from _emit_sum([node]) if _is_negative(node) else _emit_product(args)
        case "Pow" if _is_reciprocal(node):
            yield from _emit_product([node])
        case "Pow":
            yield from (
                _emit_call("sqrt(", args[:1]) if args[1] == _HALF else _emit_operands(args, "**", _ATOM)
            )
        case "Not":
            yield "~"
            yield from _emit_operands(args, "", _ATOM)
        case "Matrix" if args:
            column_count = node.get_shape()[1]
            for start in range(0, len(args), column_count):
                yield from _emit_call(
                    ", [" if start else "Matrix([[", args[start : start + column_count], "]"
                )
            yield "])"
        case "FiniteSet":
            yield from _emit_call("{", args, "}")
        case "Interval":
            openness = tuple(flag.head == "BooleanTrue" for flag in args[2:])
            suffix = {(True, True): ".open", (True, False): ".Lopen", (False, True): ".Ropen"}
            yield from _emit_call(f"Interval{suffix.get((openness[0], openness[1]), '')}(", args[:2])
        case "Indexed":
            yield from _emit_call(f"{args[0].args[0].data[0]}[", args[1:], "]")
        case "Derivative" | "Integral":
            variables = [item.args[0] if item.args[1:] in ((), (_ONE,)) else item for item in args[1:]]
            yield from _emit_call(f"{head}(", [args[0], *variables])
        case "Order" if all(item.args[1] == _ZERO for item in args[1:]):
            yield from _emit_call("O(", args[:1])
        case "Limit":
            yield from _emit_call("Limit(", args, f", dir='{node.data[0]}')")
        case "Tuple" if len(args) == 1:
            yield from _emit_call("(", args, ",)")
        case _ if head in _OPERATORS:
            yield from _emit_operands(args, _OPERATORS[head][0], _SUM)
        case _ if head in SINGLETONS:
            yield _NAMES.get(head, head)
        case _:
            yield from _emit_call(
                f"{node.data[0] if head == 'AppliedUndef' else _NAMES.get(head, head)}(", args
            )
