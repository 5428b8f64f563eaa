"""Cells behave as in a Jupyter kernel, and a hang or a crash costs only what depends on it."""

import textwrap
import time
from contextlib import closing
from importlib.util import find_spec

import pytest

from grader import codec
from grader.errors import GraderError
from grader.execution.backend import Termination
from grader.execution.launchers import SpawnLauncher, open_launcher
from grader.execution.local_launcher import LocalForkLauncher
from grader.execution.messages import CallRequest, CaseRequest
from grader.execution.notebooks import session as session_module
from grader.execution.notebooks.cells import CellCode, NotebookEnvironment
from grader.execution.notebooks.file_selection import select_files
from grader.execution.notebooks.observations import decode_observation, encode_reply
from grader.execution.notebooks.session import NotebookSession
from grader.execution.time_budget import TimeBudget
from grader.models.notebooks import CellSeed
from grader.models.sandbox import MAX_SCRATCH_BYTES, MAX_SCRATCH_FILES, SandboxConfig
from grader.models.settings import Limits
from grader.submissions.cell_translation import translate_cell
from tests.support.jupyter_behaviors import FILES, NOTEBOOKS

PACKAGES = ["numpy", "matplotlib"]
SHORT_LIMITS = Limits(0.1)
HANG = "import time\ntime.sleep(1000)"


@pytest.fixture(scope="module")
def notebook_launcher():
    with closing(open_launcher(SandboxConfig(PACKAGES, "required"))) as launcher:
        yield launcher


@pytest.fixture
def open_session(notebook_launcher):
    def open_with_options(
        limits=None, files=FILES, seed=None, launcher=notebook_launcher, min_cell_seconds=0, **options
    ):
        environment = NotebookEnvironment(files, PACKAGES, [], seed, min_cell_seconds=min_cell_seconds)
        return NotebookSession(launcher, environment, limits or Limits(10.0), **options)

    return open_with_options


def run_source(session, source, observer=None, label="cell", **options):
    return session.run_cell(CellCode(label, translate_cell(source), **options), observer)


def get_output(session, source, **options):
    result = run_source(session, source, **options)
    assert (result.exception, result.termination) == (None, None), source
    return result.output


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_cells_behave_as_in_jupyter(open_session, name):
    with open_session() as session:
        for index, source in enumerate(NOTEBOOKS[name]):
            get_output(session, source, label=f"cell {index}")


@pytest.mark.parametrize("launcher_class", [LocalForkLauncher, SpawnLauncher])
def test_unconfined_launchers_run_and_replay_cells(open_session, launcher_class):
    with closing(launcher_class()) as launcher, open_session(launcher=launcher) as session:
        for source in NOTEBOOKS["files"] + NOTEBOOKS["self-test"]:
            get_output(session, source)
        assert run_source(session, "import os\nos._exit(3)").termination == ("ended", "exit code 3")
        assert get_output(session, "print(shapes.SIDES)") == "4\n"


@pytest.mark.parametrize(
    ("statement", "exception_type", "output"),
    [
        ("1 / 0", "ZeroDivisionError", "1\n"),
        ("exit()", "SystemExit", "1\n"),
        ("input()", "StdinNotImplementedError", "1\n"),
        ("%unknown", "UsageError", "1\n"),
        ("return", "SyntaxError", "1\n"),  # IPython compiles each statement just before it runs
        ("x = = 1", "SyntaxError", "0\n"),
    ],
)
def test_exception_ends_only_its_cell(open_session, statement, exception_type, output):
    with open_session() as session:
        get_output(session, "x = 0")
        exception = run_source(session, f"x = 1\n{statement}\nx = 2").exception
        assert (exception.exception_type, exception.frames) == (exception_type, [("cell", 2, "<module>")])
        assert get_output(session, "print(x)") == output


def test_frames_of_sibling_modules_have_relative_paths(open_session):
    with open_session() as session:
        assert run_source(session, "import helpers\nhelpers.halve('')").exception.frames[-1] == (
            "helpers.py",
            2,
            "halve",
        )


def test_sibling_modules_have_priority_over_stand_ins(open_session):
    with open_session(files={"grader.py": b"A = 1", "client/__init__.py": b"A = 2"}) as session:
        assert get_output(session, "import client, grader\nprint(grader.A, client.A)") == "1 2\n"
        source = "import datetime\n__observe__(0, datetime.date(2020, 1, 2))"
        get_output(session, source, observer=lambda payload: encode_reply())


def test_isolated_cell_binds_no_global(open_session):
    with open_session() as session:
        get_output(session, "x = 1")
        assert get_output(session, "x += 1\nprint(x)", is_isolated=True) == "2\n"
        assert get_output(session, "print(x)") == "1\n"


def test_cells_are_seeded_only_with_a_cell_seed(open_session):
    source = "import random, numpy\nprint(random.random(), numpy.random.rand())"
    outputs = []
    for _ in range(2):
        with open_session() as session:
            outputs += [get_output(session, source), get_output(session, source)]
    assert outputs[0] != outputs[1]
    assert outputs[:2] == outputs[2:]
    with open_session(seed=CellSeed(42)) as session:
        assert {get_output(session, source) for _ in range(2)} == {"0.6394267984578837 0.3745401188473625\n"}
        assert not get_output(session, source, is_seeded=False).startswith("0.6394")
        assert not get_output(session, f"%%time\n{source}").startswith("0.6394")
    with open_session(seed=CellSeed(42, "seed")) as session:
        assert [get_output(session, "print(seed)\nseed = 1") for _ in range(2)] == ["42\n"] * 2


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("while True: pass", "time"),
        ("time.sleep(1000)", "time"),
        ("os._exit(1)", "ended"),
        ("bytes(2**33)", "memory"),
    ],
)
def test_state_before_a_fatal_statement_is_restored(open_session, statement, cause):
    check_indices = []

    def reject_check(payload):
        check_indices.append(decode_observation(payload).check_index)
        return encode_reply(AssertionError)

    with open_session(SHORT_LIMITS) as session:
        get_output(session, "import os, time\nsteps = [1]\nopen('log', 'a').write('x')")
        assert run_source(session, "steps += [2]\n__observe__(5, 0)\nsteps += [0]", reject_check).exception
        assert run_source(session, f"steps += [3]\n{statement}\nsteps += [0]").termination.cause == cause
        assert get_output(session, "print(steps, open('log').read())") == "[1, 2, 3] x\n"
    assert check_indices == [5]


def test_second_session_skips_fatal_statements(open_session):
    source = "x = 1\nimport os\nos._exit(1)\nx = 2"
    with open_session() as session:
        termination = run_source(session, source).termination
    with open_session(fatal_statements=session.fatal_statements) as session:
        get_output(session, "x = 0")
        pid = session.pid
        assert run_source(session, source).termination == termination
        assert get_output(session, "print(x)") == "1\n"
        assert session.pid == pid


def test_repeated_timeouts_shorten_the_limit(open_session, monkeypatch):
    monkeypatch.setattr(session_module, "FULL_TIMEOUT_COUNT", 2)
    monkeypatch.setattr(session_module, "MAX_TERMINATION_COUNT", 4)
    with open_session(Limits(0.4)) as session:
        assert run_source(session, HANG).termination == Termination("time")
        get_output(session, "time.sleep(0.25)")
        for source in (HANG, HANG, "time.sleep(0.35)", "pass"):
            assert run_source(session, source).termination == Termination("time")


def test_repeated_timeouts_leave_the_time_that_the_master_needs(open_session, monkeypatch):
    monkeypatch.setattr(session_module, "FULL_TIMEOUT_COUNT", -3)
    with open_session(Limits(2), min_cell_seconds=2) as session:
        assert get_output(session, "import time; time.sleep(0.4); print(1)") == "1\n"


def test_observer_time_is_not_charged(open_session):
    with open_session(SHORT_LIMITS) as session:
        get_output(
            session, "__observe__(0, 1)\n" * 2, observer=lambda payload: time.sleep(0.2) or encode_reply()
        )


def test_observations_are_bounded_and_pass_without_an_observer(open_session, monkeypatch):
    monkeypatch.setattr(session_module, "MAX_OBSERVATION_COUNT", 10)
    with open_session() as session:
        for observer in (None, lambda payload: encode_reply()):
            result = run_source(session, "while True: __observe__(0, 1)", observer)
            assert result.termination == Termination("protocol_error")
        assert get_output(session, "__observe__(0, 1); print(1)") == "1\n"


def test_rebinding_builtins_does_not_break_the_protocol(open_session):
    source = """
        import builtins
        __observe__ = builtins.__observe__ = None
        saved = len, isinstance
        builtins.len = builtins.isinstance = builtins.eval = None
        assert len is None
    """
    with open_session() as session:
        get_output(session, textwrap.dedent(source))
        get_output(session, "assert len is None\nbuiltins.len, builtins.isinstance = saved")
        result = run_source(session, "__observe__(0, 1)", lambda payload: encode_reply(KeyError))
        assert result.exception.exception_type == "KeyError"


def test_deadline_ends_the_session(open_session):
    budget = TimeBudget()
    with open_session(Limits(1000.0), time_budget=budget) as session:
        get_output(session, "x = 1")
        budget.start_round(1.0, time.monotonic() + 0.1)
        assert [run_source(session, source).termination for source in (HANG, "x")] == [
            Termination("time")
        ] * 2
        assert session.is_past_deadline
        assert not session.fatal_statements


def test_cases_run_on_the_namespace_and_leave_no_state(open_session):
    with open_session() as session:
        get_output(session, "seen = []\ndef add(x):\n    seen.append(x)\n    return x + 1")
        result = session.execute(CallRequest(0, "add", [CaseRequest(0, [codec.encode(2)])]), Limits(5.0, 100))
        assert codec.decode_answer(result.replies[0].value) == 3
        assert get_output(session, "print(seen)") == "[]\n"


def test_student_files_never_displace_provided_files(notebook_launcher):
    student_files = {f"venv/lib/{index}.py": b"" for index in range(MAX_SCRATCH_FILES)}
    student_files |= {
        "data": b"",
        "helpers.py": b"",
        "large.csv": bytes(MAX_SCRATCH_BYTES),
        "own.py": b"A = 1",
    }
    environment = NotebookEnvironment(FILES, PACKAGES, [], student_files=student_files)
    with NotebookSession(notebook_launcher, environment, Limits()) as session:
        for source in [*NOTEBOOKS["files"], *NOTEBOOKS["writefile"], "import own"]:
            get_output(session, source)


def test_provided_files_that_exceed_the_scratch_limit_are_an_error():
    with pytest.raises(GraderError, match="the sandbox holds 64 MB"):
        select_files(NotebookEnvironment({"large.csv": bytes(MAX_SCRATCH_BYTES)}, [], []))


@pytest.mark.skipif(not find_spec("pandas"), reason="pandas is not installed")
def test_only_the_libraries_of_a_notebook_are_preloaded():
    packages = ["numpy", "pandas"]
    source = "import sys\nprint('pandas' in sys.modules)"
    with (
        closing(open_launcher(SandboxConfig(packages, "required"))) as launcher,
        NotebookSession(launcher, NotebookEnvironment({}, packages, []), Limits()) as session,
    ):
        assert get_output(session, source) == "False\n"
        assert get_output(session, f"{source}\nimport pandas") == "True\n"
        assert get_output(session, "print(pandas.options.display.max_columns)") == "20\n"
