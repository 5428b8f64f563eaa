"""Conversion between SymPy objects and formula trees. No text is parsed, and no node is evaluated."""

from collections import Counter
from functools import cache
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.functions.elementary.piecewise import ExprCondPair

from grader.adapters.formulas_tree import (
    ARGUMENT_COUNTS,
    CONNECTIVES,
    MAX_DEPTH,
    MAX_NODE_COUNT,
    SINGLETONS,
    FormulaError,
    FormulaTree,
    list_nodes,
    make_float,
    make_rational,
    make_valid_node,
)

# The constructors of these classes have no `evaluate` parameter, or treat it as an assumption.
_HEADS_WITHOUT_EVALUATE = CONNECTIVES | {
    *("Integral", "Sum", "Product", "Order", "Subs", "Lambda", "Tuple", "ExprCondPair"),
    *("Interval", "ImageSet", "Indexed", "IndexedBase"),
}


def _get_class(head: str) -> Any:
    if head in SINGLETONS:
        return type(getattr(sympy.S, head))
    return {"ExprCondPair": ExprCondPair, "AppliedUndef": AppliedUndef}.get(head) or getattr(sympy, head)


@cache
def _get_heads_by_class() -> dict[type, str]:
    return {_get_class(head): head for head in ARGUMENT_COUNTS}


def _format_assumptions(assumptions: dict[str, Any]) -> str:
    return "".join(
        f"{'' if value else '!'}{name}," for name, value in sorted(assumptions.items()) if value is not None
    )


class _TreeBuilder:
    """Converts the subexpressions of one object, each once."""

    def __init__(self) -> None:
        # Holds each object too, so that its id is not reused.
        self._nodes_by_id: dict[int, tuple[Any, FormulaTree]] = {}
        self._dummy_indices: dict[Any, int] = {}
        self._dummy_counts: Counter[str] = Counter()

    def convert_object(self, value: Any, depth: int) -> FormulaTree:
        """Return the tree of `value`, which is `depth` levels below the root."""
        if id(value) not in self._nodes_by_id:
            if depth > MAX_DEPTH:
                raise FormulaError(f"a formula that is nested more than {MAX_DEPTH} levels deep")
            if len(self._nodes_by_id) > MAX_NODE_COUNT:
                raise FormulaError("a formula that is too large")
            head, arguments, data = self._split_object(value)
            children = [self.convert_object(argument, depth + 1) for argument in arguments]
            self._nodes_by_id[id(value)] = value, make_valid_node(head, children, data)
        return self._nodes_by_id[id(value)][1]

    def _split_object(self, value: Any) -> tuple[str, Any, tuple[str, ...]]:
        """Return the head, the arguments and the data of `value`."""
        if isinstance(value, sympy.MatrixBase):
            if value.rows * value.cols > MAX_NODE_COUNT:
                raise FormulaError("a formula that is too large")
            mutability = "immutable" if isinstance(value, sympy.Basic) else "mutable"
            return "Matrix", value.flat(), (str(value.rows), str(value.cols), mutability)
        if isinstance(value, sympy.Rational):
            return "Rational", (), make_rational(int(value.p), int(value.q)).data
        if isinstance(value, sympy.Float):
            is_negative, mantissa, exponent, _ = value._mpf_
            return (
                "Float",
                (),
                make_float(int(-mantissa if is_negative else mantissa), exponent, value._prec).data,
            )
        if isinstance(value, sympy.Symbol):
            return self._split_symbol(value)
        if isinstance(value, AppliedUndef):
            return "AppliedUndef", value.args, (value.name, _format_assumptions(value.func._kwargs))
        if isinstance(value, sympy.Poly):
            domain = value.domain
            domain_name = str(domain) if domain.is_ZZ or domain.is_QQ else ""
            return "Poly", (value.as_expr(), *value.gens), (str(domain.mod) if domain.is_FF else domain_name,)
        if isinstance(value, sympy.Limit):
            return "Limit", value.args[:3], (str(value.args[3]),)
        if isinstance(value, sympy.UnevaluatedExpr):
            return "Mul", value.args, ()
        if (head := _get_heads_by_class().get(type(value))) is None:
            name = "".join(filter(str.isprintable, type(value).__name__[:60]))
            raise FormulaError(f"a formula with the unsupported SymPy type {name}")
        return head, () if head in SINGLETONS else value.args, ()

    def _split_symbol(self, symbol: Any) -> tuple[str, Any, tuple[str, ...]]:
        if not symbol.is_commutative:
            raise FormulaError("a formula with a non-commutative symbol")
        data = (symbol.name, _format_assumptions(symbol.assumptions0))
        if not isinstance(symbol, sympy.Dummy):
            return "Symbol", (), data
        # `dummy_index` is random, and encoded cases must not vary between runs.
        if symbol not in self._dummy_indices:
            self._dummy_indices[symbol] = self._dummy_counts[symbol.name]
            self._dummy_counts[symbol.name] += 1
        return "Dummy", (), (*data, str(self._dummy_indices[symbol]))


def convert_to_tree(value: Any) -> FormulaTree:
    """Return the tree of the SymPy object `value`, or raise FormulaError."""
    return _TreeBuilder().convert_object(value, 1)


def convert_to_sympy(tree: FormulaTree) -> Any:
    """Return the SymPy object of `tree`.

    SymPy's constructors have no bound on their time, so a judge must not call this on an answer.
    """
    objects: dict[bytes, Any] = {}
    for node in list_nodes(tree):
        objects[node.digest] = _construct_object(node, [objects[argument.digest] for argument in node.args])
    return objects[tree.digest]


def _construct_object(node: FormulaTree, args: list[Any]) -> Any:
    match node.head:
        case "Rational":
            return sympy.Rational(*node.get_integers())
        case "Float":
            mantissa, exponent, precision_bits = node.get_integers()
            fields = (int(mantissa < 0), abs(mantissa), exponent, mantissa.bit_length())
            return sympy.Float(fields, precision=precision_bits)
        case "Symbol":
            return sympy.Symbol(node.data[0], **node.get_assumptions())
        case "Dummy":
            return sympy.Dummy(node.data[0], int(node.data[2]), **node.get_assumptions())
        case "AppliedUndef":
            return sympy.Function(node.data[0], **node.get_assumptions())(*args)
        case "Matrix":
            matrix_class = sympy.Matrix if node.data[2] == "mutable" else sympy.ImmutableMatrix
            return matrix_class(*node.get_shape(), args)
        case "Poly" if node.data[0].isdigit():
            return sympy.Poly(*args, modulus=int(node.data[0]))
        case "Poly":
            return sympy.Poly(*args, domain={"ZZ": sympy.ZZ, "QQ": sympy.QQ}.get(node.data[0]))
        case "Limit":
            return sympy.Limit(*args, dir=node.data[0])
    if node.head in SINGLETONS:
        return getattr(sympy.S, node.head)
    options = {} if node.head in _HEADS_WITHOUT_EVALUATE else {"evaluate": False}
    return _get_class(node.head)(*args, **options)
