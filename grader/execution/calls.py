"""Calling a student's function on serialized arguments, for both backends."""

import errno
from collections.abc import Callable, Collection, Mapping
from functools import partial
from traceback import walk_tb
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from grader import codec
from grader.adapters import TypeAdapter
from grader.execution.call_tracking import RecursionScope
from grader.execution.emulation import seed_random_sources
from grader.execution.guards import PENDING_VIOLATIONS, RuleViolation, find_violation, raise_pending_violation
from grader.execution.input_files import INPUT_FILES
from grader.execution.library_state import preserve_library_settings
from grader.execution.messages import CallRequest, CaseRequest, ExceptionReply, ReturnReply
from grader.execution.output_capture import OutputCapture
from grader.execution.rule_observation import RuleObserver
from grader.execution.scenarios import SCENARIO_FILE_NAME, bind_scenario, find_scenario_line
lazy from grader.adapters.figure_capture import capture_plot

_MAX_FRAME_COUNT = 8

type ArgumentDecoder = Callable[[bytes], Any]
type FrameLabeler = Callable[[FrameType], str | None]


def create_argument_decoder(get_provided_function: Callable[[str], Any]) -> ArgumentDecoder:
    """Return a function that decodes a serialized argument into a new object.

    `get_provided_function` looks up a provided function by its qualified name.
    """

    def convert_value(value: Any) -> Any:
        if isinstance(value, codec.Seed):
            return np.random.default_rng(value.value)
        if isinstance(value, codec.File):
            return INPUT_FILES.write_file(value)
        if isinstance(value, codec.Provided):
            return get_provided_function(value.name)
        return value.copy() if isinstance(value, np.ndarray) else value

    return codec.create_decoder(convert_value)


class CallContext(NamedTuple):
    """What a backend supplies to `execute_request`. `describe_error` may raise, which ends the request."""

    decode_argument: ArgumentDecoder
    output: OutputCapture
    describe_error: Callable[[BaseException], ExceptionReply]
    target_namespaces: Mapping[str, dict[str, Any]] = {}  # by graded name: the globals that define it
    start_timer: Callable[[], None] | None = None  # called before a timed case, once it is decoded
    provided_indices: Collection[int] = ()  # of the provided modules


def execute_request(
    request: CallRequest,
    namespace: dict[str, Any],
    context: CallContext,
    send_reply: Callable[[ReturnReply | ExceptionReply], None],
) -> None:
    """Run each case of `request` on the module globals `namespace`, and pass its reply to `send_reply`."""
    function = namespace.get(request.function_name)
    if function is None:
        for _ in request.cases:
            send_reply(ExceptionReply("NameError", f"name '{request.function_name}' is not defined", []))
        return
    rules = request.rules
    observer = None
    if rules:
        scope = RecursionScope(request.function_name, context.target_namespaces, context.provided_indices)
        observer = RuleObserver(rules, scope)
    # `np.seterr` in one function must not make a harmless 0/0 raise in another.
    with np.errstate(), preserve_library_settings():
        for case in request.cases:
            callee = function
            if case.scenario:
                source = request.scenario_sources[case.scenario]
                callee = bind_scenario(case.scenario, source, namespace, context.target_namespaces)
            run_case = partial(_execute_case, callee, case, context)
            send_reply(observer.observe_case(run_case) if observer else run_case())
    namespace[request.function_name] = function  # a call may have rebound the name


def prepare_case(case: CaseRequest, decode: ArgumentDecoder) -> tuple[list[Any], dict[str, Any]]:
    """Seed the random sources for `case`, and return its `args` and `kwargs` as `decode` decodes them."""
    INPUT_FILES.remove_files()  # of a case that was interrupted
    seed_random_sources(case.seed)
    return list(map(decode, case.args)), {name: decode(data) for name, data in case.kwargs.items()}


def _execute_case(
    callee: Callable[..., Any], case: CaseRequest, context: CallContext
) -> ReturnReply | ExceptionReply:
    reply: ReturnReply | ExceptionReply
    PENDING_VIOLATIONS.clear()
    try:
        args, kwargs = prepare_case(case, context.decode_argument)
        if case.plot_mode:
            is_required = case.plot_mode == "required"
            # A scenario, or a function that returns no plot, may read the picture that it saved.
            skip_rendering = is_required or (case.plot_mode == "optional" and not case.scenario)
            result = capture_plot(
                callee, args, kwargs, is_required, SCENARIO_FILE_NAME, skip_rendering, context.start_timer
            )
        else:
            if context.start_timer:
                context.start_timer()
            result = callee(*args, **kwargs)
        reply = ReturnReply(codec.encode_answer(result, case.keep_types))
        raise_pending_violation()
        # A scenario may change its own arguments, and a path never equals the `File` that it stands for.
        # In a timed case, the comparison would count against the limit.
        if not (case.scenario or INPUT_FILES.by_path or context.start_timer):
            reply.mutated_indices = [
                index
                for index, data in enumerate(case.args)
                if _is_mutated(args[index], data, context.decode_argument)
            ]
    except BaseException as error:
        reply = context.describe_error(error)
        reply.scenario_line = find_scenario_line(error) if case.scenario else 0
    INPUT_FILES.remove_files()
    reply.output = context.output.pop_text()
    return reply


def _is_mutated(argument: Any, original: bytes, decode: ArgumentDecoder) -> bool:
    try:
        if isinstance(argument, int | float | str | np.random.Generator):
            return False
        data = codec.encode(argument)
        if data == original:
            return False
        # A restored object of a library need not encode to exactly the bytes of the original.
        return _encode_content(data) != _encode_content(codec.encode(decode(original)))
    except Exception, RuleViolation:  # `argument` contains a generator, a function or a `Poison`
        return False


def _encode_content(data: bytes) -> bytes:
    """Return the encoded argument `data` without the incidental state of its adapters."""
    decode = codec.create_decoder(
        lambda value: value.omit_incidental_state() if isinstance(value, TypeAdapter) else value,
        restore_objects=False,
    )
    return codec.encode(decode(data))


def describe_exception(error: BaseException, get_frame_label: FrameLabeler) -> ExceptionReply:
    """Convert `error` to a reply.

    `get_frame_label` returns the file or cell of a frame, or None if the frame is not in the student's code.
    """
    if violation := find_violation(error):
        error = violation.with_traceback(error.__traceback__)
    frames = [
        (label, line or 0, _sanitize_text(frame.f_code.co_name))
        for frame, line in walk_tb(error.__traceback__)
        if (label := get_frame_label(frame))
    ]
    if len(frames) > _MAX_FRAME_COUNT:
        frames[_MAX_FRAME_COUNT // 2 : -_MAX_FRAME_COUNT // 2] = []
    try:
        message = str(error)
    except BaseException:
        message = ""
    is_out_of_memory = (
        isinstance(error, MemoryError)
        or (type(error) is OSError and error.errno == errno.ENOMEM)
        or (type(error) is RuntimeError and "DefaultCPUAllocator: " in message)  # from PyTorch
    )
    return ExceptionReply(
        "MemoryError" if is_out_of_memory else _sanitize_text(type(error).__name__),
        _sanitize_text(message),
        frames,
        base_types=[_sanitize_text(base.__name__) for base in type(error).__mro__[1:-1]],
    )


def _sanitize_text(text: str) -> str:
    """Truncate `text`, and escape the characters that UTF-8 cannot encode."""
    return text[:1000].encode(errors="backslashreplace").decode()
