"""The tree that represents a SymPy object outside the student's process, and its wire format.

The wire format is a table of nodes, children first, so a repeated subexpression is stored once. Decoding
needs neither SymPy nor mpmath, and takes time linear in the size of the table.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from grader.adapters.base import UnsupportedValueError

MAX_NODE_COUNT = 20_000
MAX_DEPTH = 120
MAX_INTEGER_BITS = 40_000

type NodeRow = tuple[str, tuple[str, ...], tuple[int, ...]]  # head, data, indices of the arguments


def _split_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


# Each head is the name of a SymPy class.
CONSTANTS = _split_names("Pi Exp1 ImaginaryUnit EulerGamma GoldenRatio Catalan")
NON_FINITE_CONSTANTS = _split_names("Infinity NegativeInfinity ComplexInfinity NaN")
TRUTH_VALUES = _split_names("BooleanTrue BooleanFalse")
CONSTANT_SETS = _split_names("EmptySet Reals Complexes Integers Naturals Naturals0")
SINGLETONS = CONSTANTS | NON_FINITE_CONSTANTS | TRUTH_VALUES | CONSTANT_SETS
SYMBOLS = _split_names("Symbol Dummy")
EQUATIONS = _split_names("Equality Unequality")
RELATIONS = EQUATIONS | _split_names("StrictLessThan LessThan StrictGreaterThan GreaterThan")
CONNECTIVES = _split_names("And Or Not Xor Implies Equivalent ITE")
PROPOSITIONS = RELATIONS | CONNECTIVES | TRUTH_VALUES | {"Contains"}
SETS = CONSTANT_SETS | _split_names("FiniteSet Interval Union Intersection Complement ImageSet")
ELEMENTARY_FUNCTIONS = _split_names(
    "exp log sin cos tan cot sec csc sinc asin acos atan acot asec acsc "
    "sinh cosh tanh coth sech csch asinh acosh atanh acoth asech acsch"
)
# mpmath has no bound on the time of these, so each is compared as an undefined function of its arguments.
UNINTERPRETED_FUNCTIONS = _split_names(
    "airyai airybi bessely besselk expint lowergamma uppergamma "
    "legendre chebyshevt chebyshevu hermite laguerre"
)
COMPLEX_PARTS = _split_names("re im arg conjugate")
# `Evaluation` gives these an arbitrary value, which no message may show.
SYMBOLIC_HEADS = UNINTERPRETED_FUNCTIONS | _split_names(
    "AppliedUndef Indexed Integral Limit Order DiracDelta"
)
_UNARY_HEADS = (ELEMENTARY_FUNCTIONS | COMPLEX_PARTS) | _split_names(
    "Abs sign floor ceiling frac factorial factorial2 gamma loggamma erf erfc erfi Ei li Si Ci Shi Chi "
    "fresnels fresnelc airyai airybi fibonacci Not"
)
_BINARY_HEADS = RELATIONS | _split_names(
    "Pow atan2 Mod binomial RisingFactorial FallingFactorial beta polygamma lowergamma uppergamma expint "
    "besselj bessely besseli besselk legendre chebyshevt chebyshevu hermite laguerre KroneckerDelta "
    "Implies Contains Complement ImageSet Lambda ExprCondPair"
)
_VARIADIC_HEADS = _split_names(
    "Add Mul Min Max Piecewise And Or Xor Equivalent Union Intersection AppliedUndef IndexedBase"
)
_ANY_COUNT = range(MAX_NODE_COUNT)
# The allow-list: the valid numbers of arguments for each head.
ARGUMENT_COUNTS: dict[str, range] = {
    **dict.fromkeys(SINGLETONS | SYMBOLS | {"Rational", "Float"}, range(1)),
    **dict.fromkeys(_UNARY_HEADS | {"zeta"}, range(1, 2)),
    **dict.fromkeys(_BINARY_HEADS, range(2, 3)),
    **dict.fromkeys(("log", "Heaviside", "DiracDelta", "LambertW", "harmonic"), range(1, 3)),
    **dict.fromkeys(("ITE", "Subs", "Limit"), range(3, 4)),
    "Interval": range(4, 5),
    **dict.fromkeys(_VARIADIC_HEADS, _ANY_COUNT[1:]),
    **dict.fromkeys(_split_names("Derivative Integral Sum Product Order Poly Indexed"), _ANY_COUNT[2:]),
    **dict.fromkeys(("Tuple", "FiniteSet", "Matrix"), _ANY_COUNT),
}

_INTEGER = rf"-?[0-9a-f]{{1,{MAX_INTEGER_BITS // 4}}}"
_ASSUMPTIONS = r"(?:!?[a-z_]{1,30},){0,40}"
# The pattern of each head's data, joined by newlines. Integers are hexadecimal, which parses in linear time.
_DATA_PATTERNS = {
    "Rational": rf"{_INTEGER}\n(?![-0]){_INTEGER}",  # numerator, denominator
    "Float": rf"{_INTEGER}\n-?[0-9a-f]{{1,8}}\n(?!0)[0-9a-f]{{1,4}}",  # mantissa, exponent, precision
    "Symbol": rf".{{1,100}}\n{_ASSUMPTIONS}",
    "Dummy": rf".{{1,100}}\n{_ASSUMPTIONS}\n[0-9]{{1,5}}",  # ends with an index among dummies of one name
    "AppliedUndef": rf"[\w\\{{}}^]{{1,100}}'{{0,3}}\n{_ASSUMPTIONS}",
    "Limit": r"\+|-|\+-",
    "Poly": r"|ZZ|QQ|[1-9][0-9]{0,30}",  # the domain, or the modulus
    "Matrix": r"[0-9]{1,4}\n[0-9]{1,4}\n(?:im)?mutable",
}


class FormulaError(UnsupportedValueError):
    """The value has no valid tree. The message describes it as a noun phrase."""


class FormulaTree:
    """An immutable node: the SymPy class `head`, its non-symbolic `data`, and its `args`.

    Equality is structural and takes constant time, except that symbols of one name are equal.
    """

    __slots__ = ("args", "data", "depth", "digest", "head")

    def __init__(self, head: str, args: Iterable[FormulaTree] = (), data: Iterable[str] = ()) -> None:
        self.head, self.args, self.data = head, tuple(args), tuple(data)
        self.depth: int = 1 + max((argument.depth for argument in self.args), default=0)
        fields = (head, self.data, [argument.digest for argument in self.args])
        self.digest: bytes = hashlib.blake2b(msgspec.msgpack.encode(fields), digest_size=16).digest()

    @property
    def key(self) -> str | bytes:
        """The name of a symbol, or else the digest. Variables are bound by this key."""
        if self.head == "Dummy":
            return f"{self.data[0]}\n{self.data[2]}"
        return self.data[0] if self.head == "Symbol" else self.digest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FormulaTree) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def get_integers(self) -> list[int]:
        """Return the data of a Rational or a Float as integers."""
        return [int(text, 16) for text in self.data]

    def get_shape(self) -> tuple[int, int]:
        """Return the row count and the column count of a Matrix."""
        return int(self.data[0]), int(self.data[1])

    def get_assumptions(self) -> dict[str, bool]:
        """Return the assumptions of a symbol or an undefined function."""
        return {name.lstrip("!"): name[0] != "!" for name in self.data[1].split(",")[:-1]}


def make_rational(numerator: int, denominator: int = 1) -> FormulaTree:
    """Return the node of `numerator / denominator`."""
    return FormulaTree("Rational", data=(f"{numerator:x}", f"{denominator:x}"))


def make_float(mantissa: int, exponent: int, precision_bits: int) -> FormulaTree:
    """Return the node of `mantissa * 2**exponent`, a float with `precision_bits`."""
    return FormulaTree("Float", data=(f"{mantissa:x}", f"{exponent:x}", f"{precision_bits:x}"))


def subtract_trees(minuend: FormulaTree, subtrahend: FormulaTree) -> FormulaTree:
    """Return the tree of `minuend - subtrahend`."""
    return FormulaTree("Add", (minuend, FormulaTree("Mul", (make_rational(-1), subtrahend))))


def list_nodes(*roots: FormulaTree) -> list[FormulaTree]:
    """Return each distinct node under `roots` once, children first."""
    nodes: dict[bytes, FormulaTree] = {}

    def visit_node(node: FormulaTree) -> None:
        if node.digest not in nodes:
            for argument in node.args:
                visit_node(argument)
            nodes[node.digest] = node

    for root in roots:
        visit_node(root)
    return list(nodes.values())


def list_heads(*roots: FormulaTree) -> set[str]:
    """Return the heads of all nodes under `roots`."""
    return {node.head for node in list_nodes(*roots)}


def iterate_operands(tree: FormulaTree, head: str) -> Iterator[FormulaTree]:
    """Yield the operands of nested `head` nodes at the root of `tree`. A DAG may have exponentially many."""
    if tree.head == head:
        for argument in tree.args:
            yield from iterate_operands(argument, head)
    else:
        yield tree


def encode_tree(tree: FormulaTree) -> tuple[NodeRow, ...]:
    """Return the node table of `tree`, whose last row is the root."""
    nodes = list_nodes(tree)
    indices = {node.digest: index for index, node in enumerate(nodes)}
    return tuple((node.head, node.data, tuple(indices[item.digest] for item in node.args)) for node in nodes)


def decode_tree(rows: Sequence[NodeRow]) -> FormulaTree:
    """Return the tree of the untrusted node table `rows`, or raise FormulaError."""
    if not rows or sum(1 + len(indices) for _, _, indices in rows) > 4 * MAX_NODE_COUNT:
        raise FormulaError("a formula that is too large")
    nodes: list[FormulaTree] = []
    for head, data, indices in rows:
        if not all(0 <= index < len(nodes) for index in indices):
            raise FormulaError("an invalid formula")
        nodes.append(make_valid_node(head, [nodes[index] for index in indices], data))
    return nodes[-1]


def make_valid_node(head: str, args: Sequence[FormulaTree], data: Sequence[str] = ()) -> FormulaTree:
    """Return the node with `head`, `args` and `data`, or raise FormulaError if the allow-list rejects it."""
    text = "\n".join(data)
    if (
        len(args) not in ARGUMENT_COUNTS.get(head, ())
        or not re.fullmatch(_DATA_PATTERNS.get(head, ""), text)
        or not all(item.isprintable() for item in data)
        or bool(data) != (head in _DATA_PATTERNS)
    ):
        subject = f"{head} node" if head in ARGUMENT_COUNTS else "node"
        raise FormulaError(f"a formula with an invalid or oversized {subject}")
    node = FormulaTree(head, args, data)
    if node.depth > MAX_DEPTH:
        raise FormulaError(f"a formula that is nested more than {MAX_DEPTH} levels deep")
    if not _has_valid_arguments(node):
        raise FormulaError(f"a formula with unsupported arguments of {head}")
    return node


def _has_valid_arguments(node: FormulaTree) -> bool:
    def are_tuples(items: Sequence[FormulaTree], *lengths: int) -> bool:
        return all(item.head == "Tuple" and len(item.args) in lengths for item in items)

    match node.head:
        case "Matrix":
            row_count, column_count = node.get_shape()
            return row_count * column_count == len(node.args)
        case "Piecewise":
            return all(argument.head == "ExprCondPair" for argument in node.args)
        case "Derivative" | "Order":
            return are_tuples(node.args[1:], 2)
        case "Sum" | "Product":
            return are_tuples(node.args[1:], 3)
        case "Integral":
            return are_tuples(node.args[1:], 1, 3)
        case "Subs":
            return are_tuples(node.args[1:], len(node.args[1].args))
        case "Lambda":
            return node.args[0].head == "Tuple"
        case "ImageSet":
            return node.args[0].head == "Lambda" and len(node.args[0].args[0].args) == 1
        case "Indexed":
            return node.args[0].head == "IndexedBase"
        case "IndexedBase":
            return node.args[0].head == "Symbol"
    return True
