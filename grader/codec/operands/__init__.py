"""The operands of a notebook's checks as bytes, with the types that decide a predicate."""

from grader.codec.operands.decoding import decode_operand
from grader.codec.operands.encoding import (
    MAX_OPERAND_BYTES,
    encode_operand,
    encode_operands,
    is_exact_operand,
)
from grader.codec.operands.foreign_objects import ForeignObject

__all__ = [
    "MAX_OPERAND_BYTES",
    "ForeignObject",
    "decode_operand",
    "encode_operand",
    "encode_operands",
    "is_exact_operand",
]
