"""The child's side of a `VariableSession`: running one top-level statement, or reading one global."""

import sys

from grader import codec
from grader.execution.calls import ArgumentDecoder
from grader.execution.emulation import seed_random_sources
from grader.execution.guards import PENDING_VIOLATIONS, raise_pending_violation
from grader.execution.loader import ProgramLoader
from grader.execution.messages import ExceptionReply, ReturnReply, StepRequest, VariableRequest
lazy from grader.adapters.figure_capture import convert_artists


def serve_variable_request(
    request: StepRequest | VariableRequest, loader: ProgramLoader, decode: ArgumentDecoder
) -> ReturnReply | ExceptionReply:
    """Execute `request` on the modules of `loader`. `decode` decodes a replacement."""
    try:
        if isinstance(request, StepRequest):
            return run_deferred_step(loader, request) or ReturnReply(b"")
        namespace = vars(loader.modules[request.module_index])
        if request.replacement is not None:
            namespace[request.name] = decode(request.replacement)
            return ReturnReply(b"")
        if request.name not in namespace:
            raise NameError(f"name '{request.name}' is not defined")
        PENDING_VIOLATIONS.clear()
        value = namespace[request.name]
        if "matplotlib.pyplot" in sys.modules:
            value = convert_artists(value)
        data = codec.encode_answer(value, request.keep_types)
        raise_pending_violation()
        return ReturnReply(data)
    except BaseException as error:
        return loader.describe_exception(error)


def run_deferred_step(loader: ProgramLoader, request: StepRequest) -> ExceptionReply | None:
    """Run the step of `request` with `loader`, and return its exception or None."""
    if request.seed is not None:
        seed_random_sources(request.seed)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        vars(pyplot)["show"] = lambda *args, **kwargs: pyplot.close("all")  # as with a display
        if loader.program.steps[request.step_index].starts_cell:
            pyplot.close("all")  # Jupyter does so after each cell
    return loader.run_step(request.step_index)
