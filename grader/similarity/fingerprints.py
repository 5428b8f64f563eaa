"""The data-flow graph of an answer, which has no variable names, and the fingerprints of its nodes."""

from collections import defaultdict
from collections.abc import Iterable
from zlib import crc32

LineLocation = tuple[int, int]  # the index of a definition in the answer, and a line number in it
Fingerprints = dict[int, set[LineLocation]]  # the lines at which each fingerprint occurs

# A fingerprint is the hash of an operation and its operands down to one of these depths. An edit changes few
# shallow fingerprints. Deep ones stay rare even in a class so large that every single operation is common.
DEPTHS = 3, 7
_MAX_DEPTH = max(DEPTHS)
_COMMUTATIVE_OPERATIONS = frozenset({"Add", "Mult", "BitAnd", "BitOr", "BitXor", "And", "Or", "Eq", "NotEq"})


class FlowNode:
    """An operation and its operands. `hashes[depth]` is its fingerprint at that depth."""

    __slots__ = ("hashes", "line", "operands", "operation")

    def __init__(
        self, operation: str, operands: tuple[FlowNode, ...] = (), line: LineLocation = (0, 0)
    ) -> None:
        self.operation, self.operands, self.line = operation, operands, line
        # `hash` is randomized per process for strings, but deterministic for integers.
        operation_hash = crc32(operation.encode(errors="replace"))
        self.hashes: list[int] = [operation_hash] * (_MAX_DEPTH + 1)
        if operands:
            levels = zip(*[operand.hashes[:-1] for operand in operands], strict=True)
            if operation in _COMMUTATIVE_OPERATIONS:
                self.hashes[1:] = [
                    hash((operation_hash, *sorted(operand_hashes))) for operand_hashes in levels
                ]
            else:
                self.hashes[1:] = [hash((operation_hash, *operand_hashes)) for operand_hashes in levels]


def collect_fingerprints(results: Iterable[FlowNode]) -> dict[int, Fingerprints]:
    """Return, by depth, the fingerprints of the operations that `results` depend on. Dead code has none."""
    fingerprints: dict[int, Fingerprints] = {depth: defaultdict(set) for depth in DEPTHS}
    pending = list(results)
    visited = set(pending)
    while pending:
        node = pending.pop()
        if node.operands:
            for depth in DEPTHS:
                fingerprints[depth][node.hashes[depth]].add(node.line)
        new_operands = set(node.operands) - visited
        pending += new_operands
        visited |= new_operands
    return fingerprints
