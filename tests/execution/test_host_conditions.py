"""CPU contention, a faulty file system or a wrapper executable on the host does not change a grade."""

import os
import subprocess
import sys
from contextlib import ExitStack, closing

import psutil
import pytest

from grader.errors import GraderError
from grader.execution import launchers
from grader.models.sandbox import SandboxConfig
from tests.support.common import (
    CORRECT_SOURCE,
    MAX_SCORE,
    get_feedback,
    list_statuses,
    make_source_with_double,
    write_files,
)

BUSY_LOOP_SOURCE = """
import asyncio, concurrent.futures, threading, time
def burn():
    end = time.thread_time() + 0.1
    while time.thread_time() < end: pass
"""
WAIT_STATEMENTS = {
    "a join": "thread = threading.Thread(target=burn)\nthread.start()\nthread.join()",
    "a future": "concurrent.futures.ThreadPoolExecutor(1).submit(burn).result()",
    "polling": "(thread := threading.Thread(target=burn)).start()\nwhile thread.is_alive(): time.sleep(0.01)",
}


@pytest.fixture(scope="module")
def contended_launcher(suites):
    """A launcher whose children share one core with three busy processes."""
    cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        os.sched_setaffinity(0, {min(cores)})
        try:
            launcher = stack.enter_context(
                closing(launchers.open_launcher(SandboxConfig(suites.hidden.packages, "required")))
            )
            for _ in range(3):
                command = [sys.executable, "-c", "while True: pass"]
                stack.callback(stack.enter_context(subprocess.Popen(command, start_new_session=True)).kill)
        finally:
            os.sched_setaffinity(0, cores)
        yield launcher


@pytest.mark.xdist_group("contended")
@pytest.mark.parametrize("wait", WAIT_STATEMENTS.values(), ids=WAIT_STATEMENTS)
def test_waiting_for_a_cpu_starved_thread_is_not_counted_as_sleep(grade, contended_launcher, wait):
    record = grade(
        make_source_with_double(f"{wait}\nreturn 2 * x", BUSY_LOOP_SOURCE), launcher=contended_launcher
    )
    assert record.result.score == MAX_SCORE, get_feedback(record)


def test_process_times_out_when_all_threads_sleep(grade):
    body = "concurrent.futures.ThreadPoolExecutor(1).submit(time.sleep, 1000).result()"
    assert list_statuses(grade(make_source_with_double(body, BUSY_LOOP_SOURCE))) == [
        "timeout",
        "passed",
        "passed",
    ]


def drop_landlock_rules(monkeypatch, condition):
    """Make Landlock ignore the rule of each `path` that meets `condition`, as on a faulty file system."""
    patch_code = (
        "import os, py_landlock as landlock; add_rule = landlock.add_rule; "
        f"is_dropped = lambda path: {condition}; "
        "landlock.add_rule = lambda ruleset, rule: "
        "is_dropped(os.readlink(f'/proc/self/fd/{rule.parent_fd}')) or add_rule(ruleset, rule); "
    )
    monkeypatch.setattr(launchers, "_BOOTSTRAP_CODE", patch_code + launchers._BOOTSTRAP_CODE)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("os.path.realpath(os.__file__).startswith(path)", "cannot read"),
        ("os.path.realpath(landlock.__file__).startswith(path)", "cannot read"),
        ("os.path.basename(path).startswith('grader-')", "cannot write in"),
    ],
    ids=["the standard library", "the packages", "the scratch directory"],
)
def test_faulty_sandbox_is_detected_at_startup(grade, monkeypatch, condition, message):
    drop_landlock_rules(monkeypatch, condition)
    with pytest.raises(GraderError, match=f"a confined process {message}"):
        launchers.open_launcher(SandboxConfig(["numpy"], "required"))
    with closing(launchers.open_launcher(SandboxConfig(["numpy"], "if possible"))) as launcher:
        result = grade(f"import colorsys\n{CORRECT_SOURCE}", launcher=launcher).result
    assert result.score == MAX_SCORE
    assert result.confinement.files == "none"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            "import time\nend = time.process_time() + 1\nwhile time.process_time() < end: pass\nreturn 2 * x",
            "limit of 1 s",
        ),
        (
            "import threading\nfor _ in range(200): threading.Timer(9, id).start()\nwhile True: pass",
            "128 threads",
        ),
        ("import os; os._exit(3)", "exit code 3"),
    ],
    ids=["time", "threads", "exit status"],
)
def test_limits_apply_to_interpreter_started_by_wrapper_executable(
    grade, monkeypatch, tmp_path, body, message
):
    """The `python.exe` of a virtual environment on Windows is such a wrapper."""
    script = (
        f"#!{sys.executable}\nimport os, subprocess, sys\n"
        f"child = subprocess.Popen([{sys.executable!r}, *sys.argv[1:]])\n"
        f"open({str(tmp_path / 'pids')!r}, 'a').write(f'{{child.pid}} ')\nsys.exit(child.wait())\n"
    )
    (write_files(tmp_path, {"python": script}) / "python").chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    with closing(launchers.SpawnLauncher()) as spawner:
        record = grade(make_source_with_double(body), launcher=spawner)
    assert message in get_feedback(record)
    assert list_statuses(record)[1:] == ["passed", "passed"]
    assert not any(psutil.pid_exists(int(pid)) for pid in (tmp_path / "pids").read_text().split())
