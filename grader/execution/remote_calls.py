"""Remote calls between a student's process and the reference process. The worker relays the payloads."""

import builtins
import inspect
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain, repeat
from typing import Any

import msgspec
import numpy as np

from grader import codec
from grader.execution import calls
from grader.execution.input_files import INPUT_FILES
from grader.execution.loader import ProgramLoader
from grader.execution.remote_objects import HANDLE_PREFIX, ObjectTable, perform_access
from grader.models.program import ExportedReference

type RemoteFunction = Callable[..., Any]
_CALLBACK_PREFIX = "#"
_ACCESS_FUNCTION = "."


class _RemoteCall(msgspec.Struct, tag=True, array_like=True):
    function_name: str
    arguments: bytes  # the positional and the keyword arguments


class _RemoteResult(msgspec.Struct, tag=True, array_like=True):
    value: bytes


class _RemoteFailure(msgspec.Struct, tag=True, array_like=True):
    exception_type: str
    message: str


_decode_payload = msgspec.msgpack.Decoder(_RemoteCall | _RemoteResult | _RemoteFailure).decode


def adapt_reference(reference: RemoteFunction, export: ExportedReference) -> RemoteFunction:
    """Wrap `reference` to convert between lists and arrays, to match the examples in `export`.

    The wrapper then takes and returns the same container types as the student's implementation.
    """
    example_arguments = list(map(codec.decode, export.example_arguments))
    example_result = codec.decode_answer(export.example_result) if export.example_result else None

    def call_adapted(*arguments: Any, **keywords: Any) -> Any:
        examples = chain(example_arguments, repeat(None))
        return _match_containers(
            reference(*map(_match_containers, arguments, examples, strict=False), **keywords), example_result
        )

    return call_adapted


def _match_containers(value: Any, example: Any) -> Any:
    if isinstance(example, np.ndarray) and isinstance(value, list | tuple):
        with suppress(ValueError):  # a ragged list
            return np.asarray(value)
    if isinstance(example, list) and isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(example, list) and type(value) is tuple and len(value) == len(example):
        return tuple(map(_match_containers, value, example, strict=True))
    return value


def _convert_floats(value: Any) -> Any:
    """Convert the floats in `value` to `np.float64`.

    The codec does not distinguish NumPy's floats from Python's, and NumPy's are a subclass of those.
    """
    if type(value) is tuple:
        return tuple(map(_convert_floats, value))
    return np.float64(value) if type(value) is float else value


def _replace_input_path(value: Any) -> Any:
    """Return the `File` argument whose path is `value`, or else `value`."""
    return INPUT_FILES.by_path.get(os.fspath(value), value) if isinstance(value, str | os.PathLike) else value


class RpcEndpoint:
    """One end of the channel. `exchange_payload` sends a payload and returns a result or a callback."""

    def __init__(self, loader: ProgramLoader, exchange_payload: Callable[[bytes], bytes]) -> None:
        self.exports: dict[str, RemoteFunction] = {_ACCESS_FUNCTION: perform_access}
        self._objects = ObjectTable(partial(self._call_remote, _ACCESS_FUNCTION))
        self._loader, self._exchange_payload = loader, exchange_payload
        self._decode_value = calls.create_argument_decoder(self._resolve_function)
        self._lock = threading.RLock()

    def make_proxy(self, function_name: str, original: Any) -> RemoteFunction:
        """Return a function that calls `function_name` remotely, with the parameter names of `original`.

        If `original` is a class, so is the result.
        """
        if isinstance(original, type):
            return self._objects.replace_class(original, partial(self._call_remote, function_name))

        def call_reference(*arguments: Any, **keywords: Any) -> Any:
            if keywords:
                with suppress(TypeError, ValueError):
                    bound_arguments = inspect.signature(original).bind(*arguments, **keywords)
                    arguments, keywords = bound_arguments.args, bound_arguments.kwargs
            return self._call_remote(function_name, *arguments, **keywords)

        # `call_tracking` identifies a function by its code object, so proxies must not share one.
        call_reference.__code__ = call_reference.__code__.replace(co_name=function_name)
        return call_reference

    def serve_call(self, payload: bytes) -> bytes:
        """Execute the call in `payload`, and return the serialized result or exception."""
        reply: _RemoteResult | _RemoteFailure
        try:
            request = _decode_payload(payload)
            arguments, keywords = self._decode_value(request.arguments)
            reply = _RemoteResult(
                self._encode_value(self.exports[request.function_name](*arguments, **keywords))
            )
        except Exception as error:
            exception_reply = self._loader.describe_exception(error)
            reply = _RemoteFailure(exception_reply.exception_type, exception_reply.message)
        return msgspec.msgpack.encode(reply)

    def _call_remote(self, function_name: str, /, *arguments: Any, **keywords: Any) -> Any:
        if INPUT_FILES.by_path:  # the other process has its own scratch directory
            arguments = tuple(map(_replace_input_path, arguments))
            keywords = {name: _replace_input_path(value) for name, value in keywords.items()}
        with self._lock:
            payload = msgspec.msgpack.encode(
                _RemoteCall(function_name, self._encode_value([list(arguments), keywords]))
            )
            while isinstance(
                reply := _decode_payload(payload := self._exchange_payload(payload)), _RemoteCall
            ):
                payload = self.serve_call(payload)
        if isinstance(reply, _RemoteFailure):
            exception_class = getattr(builtins, reply.exception_type, None)
            raise (
                exception_class
                if isinstance(exception_class, type) and issubclass(exception_class, Exception)
                else Exception
            )(reply.message)
        return _convert_floats(self._decode_value(reply.value))

    def _encode_value(self, value: Any) -> bytes:
        return codec.encode(value, self._convert_object)

    def _convert_object(self, value: Any) -> Any:
        if isinstance(value, np.random.Generator):
            return codec.Seed.drawn_from(value)
        if handle := self._objects.share_object(value):
            return codec.Provided(handle)
        if not callable(value):
            return codec.decode_answer(codec.encode_answer(value))
        if not (name := self._loader.find_provided_name(value)):
            name = f"{_CALLBACK_PREFIX}{os.getpid()}:{id(value)}"
            self.exports[name] = value
        return codec.Provided(name)

    def _resolve_function(self, name: str) -> Any:
        if name in self.exports:
            return self.exports[name]
        if name.startswith(HANDLE_PREFIX):
            return self._objects.resolve_handle(name)
        is_callback = name.startswith(_CALLBACK_PREFIX)
        return partial(self._call_remote, name) if is_callback else self._loader.get_provided_function(name)
