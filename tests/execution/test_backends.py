"""The child-process and the in-process backend give the same replies to the same request."""

import builtins
import sys
import time
from contextlib import ExitStack

import pytest

from grader import codec
from grader.execution.backend import Termination
from grader.execution.in_process import InProcessBackend
from grader.execution.messages import CallRequest, CaseRequest
from grader.execution.output_capture import MAX_OUTPUT_BYTES
from grader.execution.session import ExecutionSession
from grader.models.settings import Limits
from grader.submissions.planner import plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files

CASES = [CaseRequest(1, [codec.encode([1, 2])]), CaseRequest(2, [codec.encode([3])])]


def get_frame_label(frame):
    return "basics.py" if frame.f_code.co_filename == "basics.py" else None


@pytest.fixture
def make_backends(suites, launcher, tmp_path):
    """Return both backends for a function `double` with the given body, and its module's index."""

    def load_function(body):
        source = f"import random, sys\ndef double(x):\n    {body}\n"
        plan = plan_submission(
            parse_submission_files(make_file_tree({"basics.py": source.encode()}), {}), suites.hidden
        )
        namespace = {"__builtins__": builtins}
        exec(compile(source, "basics.py", "exec"), namespace)
        session = sessions.enter_context(ExecutionSession(launcher, plan.program))
        module_index = plan.targets["double"].module_index
        return (
            session,
            InProcessBackend([namespace] * (module_index + 1), tmp_path, [], get_frame_label),
            module_index,
        )

    with ExitStack() as sessions:
        yield load_function


@pytest.mark.parametrize(
    "body",
    [
        "return x * 2",
        "return random.random()",
        "x.append(0)",
        "return x[1]",
        "sys.exit(3)",
        "print('out'); print('error', file=sys.stderr); sys.stdout.buffer.write(b'bytes')",
        f"print('é' * {MAX_OUTPUT_BYTES})",
        "while True: pass",
    ],
)
def test_backends_return_equal_results(make_backends, body):
    session, in_process_backend, module_index = make_backends(body)
    request, limits = CallRequest(module_index, "double", CASES), Limits(0.3)
    result = in_process_backend.execute(request, limits)
    assert result == session.execute(request, limits)
    assert len(result.replies) == len(CASES) or result.termination == Termination("time")


def test_in_process_backend_does_not_count_waiting_time(tmp_path):
    """A function that is paused at a breakpoint must not time out."""
    backend = InProcessBackend([{"double": lambda x: time.sleep(0.3)}], tmp_path, [], get_frame_label)
    assert backend.execute(CallRequest(0, "double", CASES), Limits(0.2)).termination is None


def test_in_process_backend_propagates_keyboard_interrupt(tmp_path):
    def raise_interrupt(x):
        raise KeyboardInterrupt

    backend = InProcessBackend([{"double": raise_interrupt}], tmp_path, [], get_frame_label)
    stdout = sys.stdout
    with pytest.raises(KeyboardInterrupt):
        backend.execute(CallRequest(0, "double", CASES), Limits(1))
    assert sys.stdout is stdout
