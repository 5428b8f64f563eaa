"""The messages by which a test in the child has its checks decided, and the child's `__observe__`.

A test's code has these forms:

    __observe__(index, *operands)                           # "assertion"; for "points", the last value
    __observe__(index, *operands, message=lambda: message)  # an assertion with a message
    with __observe__.capture_text(index):                   # "text": its one operand is the output
        __observe__.display(expression)                     # or any statements
"""

import builtins
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Annotated, Any

import msgspec

from grader.codec.operands import MAX_OPERAND_BYTES, encode_operands

# The reply that makes the child repeat the observation, with the items of the iterators among its operands.
ITERATION_REPLY = b"?"
_MAX_OPERAND_COUNT = 256
_BUILTINS = vars(builtins)


class Observation(msgspec.Struct, array_like=True):
    """One execution of a check. `codec.operands` decodes each of `operands`, and tells if it is exact.

    If `is_partial`, the operands exceed one message, and the next observation has more of them.
    """

    check_index: Annotated[int, msgspec.Meta(ge=0)]
    operands: Annotated[list[bytes], msgspec.Meta(max_length=_MAX_OPERAND_COUNT)]
    is_partial: bool = False


_encode_msgpack = msgspec.msgpack.Encoder().encode
_decode_observation = msgspec.msgpack.Decoder(Observation).decode


def decode_observation(payload: bytes) -> Observation:
    """Decode the untrusted `payload`. Raise ValueError if it is invalid."""
    try:
        return _decode_observation(payload)
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ValueError("payload is not an observation") from error


def encode_reply(exception_class: type[BaseException] | None = None) -> bytes:
    """Return the reply that makes `__observe__` raise `exception_class`, or return if that is None.

    It names only the nearest built-in class, since a message could reveal an expected value.
    """
    if exception_class is None:
        return b""
    bases = exception_class.__mro__
    return next(base.__name__ for base in bases if getattr(builtins, base.__name__, None) is base).encode()


def replace_builtins(objects_by_name: dict[str, Any]) -> None:
    """Make `objects_by_name` the built-in names. Another thread never misses a name that remains."""
    _BUILTINS.update(objects_by_name)
    for name in _BUILTINS.keys() - objects_by_name.keys():
        _BUILTINS.pop(name, None)


class ObserveFunction:
    """The built-in `__observe__`. `exchange` sends a payload to the grader, and returns the reply."""

    def __init__(self, exchange: Callable[[bytes], bytes]) -> None:
        self._exchange = exchange
        self._original_builtins = _BUILTINS.copy()

    def __call__(self, check_index: int, *operands: Any, message: Callable[[], Any] | None = None) -> None:
        """Raise what the check `check_index` raises on `operands`. `message` is called only on a failure."""
        # A test may forbid a built-in function by a mock or by `del`, and the encoder needs the original.
        current_builtins = _BUILTINS.copy()
        _BUILTINS.update(self._original_builtins)
        try:
            reply = self._send_operands(check_index, operands, consume_iterators=False)
            if reply == ITERATION_REPLY:
                reply = self._send_operands(check_index, operands, consume_iterators=True)
        finally:
            replace_builtins(current_builtins)
        if reply == b"AssertionError":
            raise AssertionError(*([message()] if message else []))
        if reply:
            exception_class = getattr(builtins, reply.decode())
            raise exception_class.__new__(exception_class)  # some constructors require arguments

    def _send_operands(self, check_index: int, operands: tuple[Any, ...], consume_iterators: bool) -> bytes:
        batch: list[bytes] = []
        for operand in encode_operands(operands, consume_iterators):
            if batch and sum(map(len, batch)) + len(operand) > MAX_OPERAND_BYTES:
                self._exchange(_encode_msgpack(Observation(check_index, batch, is_partial=True)))
                batch = []
            batch.append(operand)
        return self._exchange(_encode_msgpack(Observation(check_index, batch)))

    @contextmanager
    def capture_text(self, check_index: int) -> Iterator[None]:
        """Send what the block prints as the operand of the check `check_index`, unless the block raises.

        As in a doctest, text that is not empty ends with a newline.
        """
        with redirect_stdout(io.StringIO()) as stream:
            yield
        text = stream.getvalue()
        self(check_index, text if not text or text.endswith("\n") else f"{text}\n")

    @staticmethod
    def display(value: Any) -> None:
        """Print `value` as the interactive interpreter does."""
        if value is not None:
            print(repr(value))


def create_observe_function(exchange: Callable[[bytes], bytes]) -> ObserveFunction:
    """Return the child's `__observe__`, which calls `exchange` with each payload for the grader's reply."""
    return ObserveFunction(exchange)
