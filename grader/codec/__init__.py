"""Values as bytes, without pickle: arguments, answers and the fields of judges."""

from grader.codec.answers import encode_answer
from grader.codec.canonical import canonicalize
from grader.codec.decoding import create_decoder, decode, decode_answer
from grader.codec.encoding import encode
from grader.codec.values import (
    MAX_ANSWER_BYTES,
    OVERSIZED_VALUE,
    File,
    Provided,
    Seed,
    TypedSequence,
    UnserializableValue,
    find_unserializable_value,
)

__all__ = [
    "MAX_ANSWER_BYTES",
    "OVERSIZED_VALUE",
    "File",
    "Provided",
    "Seed",
    "TypedSequence",
    "UnserializableValue",
    "canonicalize",
    "create_decoder",
    "decode",
    "decode_answer",
    "encode",
    "encode_answer",
    "find_unserializable_value",
]
