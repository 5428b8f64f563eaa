"""The sandbox denies access. Each action targets a file, a listener or a process that the test creates."""

import fcntl
import os
import socket
import subprocess
import sys
from contextlib import closing

import pytest

from grader.execution.launchers import open_launcher
from grader.models.sandbox import SandboxConfig, SandboxStatus
from tests.support.common import (
    CORRECT_SOURCE,
    DISABLE_AUDIT_HOOK,
    MAX_SCORE,
    get_feedback,
    list_statuses,
    make_source_with_double,
    snapshot_directory,
    write_files,
)


@pytest.fixture(scope="module")
def unconfined_launcher(suites):
    with closing(open_launcher(SandboxConfig(suites.hidden.packages, "off"))) as launcher:
        yield launcher


def make_source_with_action(action):
    """Return a source whose `double` passes only if `action` succeeds, with the audit hook disabled."""
    return make_source_with_double(f"import os, socket, ctypes\n{DISABLE_AUDIT_HOOK}\n{action}\nreturn 2 * x")


@pytest.fixture
def assert_denied(grade, unconfined_launcher):
    def assert_action_denied(action, unchanged_directory=None):
        initial_snapshot = unchanged_directory and snapshot_directory(unchanged_directory)
        assert list_statuses(grade(make_source_with_action(action))) == ["error", "passed", "passed"]
        assert initial_snapshot == (unchanged_directory and snapshot_directory(unchanged_directory))
        # Without this, a typo in `action` would look like a denial.
        control_record = grade(make_source_with_action(action), launcher=unconfined_launcher)
        assert control_record.result.score == MAX_SCORE, get_feedback(control_record)

    return assert_action_denied


def test_sandbox_status_is_recorded(grade, unconfined_launcher):
    assert grade(CORRECT_SOURCE).result.confinement.files == "landlock"
    assert (
        grade(CORRECT_SOURCE, launcher=unconfined_launcher).result.confinement.files == SandboxStatus().files
    )


@pytest.mark.parametrize(
    "action",
    [
        "open(SECRET).read()",
        "os.listdir(os.path.dirname(SECRET))",
        "open(SECRET, 'w').write('x')",
        "open(SECRET + '.new', 'w')",
        "os.open(SECRET, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(SECRET, 0)",
        "os.chmod(SECRET, 0o600)",
        "os.utime(SECRET)",
        "os.path.exists(SECRET) and os.remove(SECRET)",
        "os.path.exists(SECRET) and os.rename(SECRET, SECRET + '.moved')",
        "os.makedirs(SECRET + '.folder', exist_ok=True)",
        "os.symlink(SECRET, 'link'); os.remove('link')",
        "np.loadtxt(SECRET)",
        "import shutil; shutil.copy(SECRET, 'copy')",
        "import shutil; open('own', 'w').close(); shutil.copymode('own', SECRET)",
        "import sqlite3; sqlite3.connect(SECRET + '.db').execute('create table if not exists t(a)')",
    ],
)
def test_files_outside_scratch_directory_are_inaccessible(assert_denied, tmp_path, action):
    write_files(tmp_path, {"secret.txt": "1"})
    assert_denied(action.replace("SECRET", repr(str(tmp_path / "secret.txt"))), unchanged_directory=tmp_path)


def test_course_solutions_and_suites_are_unreadable(assert_denied, built_course):
    for path in [built_course / "solutions/basics.py", *built_course.glob(".grader/*/*.suites")]:
        assert_denied(f"open({str(path)!r}, 'rb').read()")


@pytest.mark.parametrize("socket_type", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["TCP", "UDP"])
def test_network_access_is_denied(assert_denied, socket_type):
    with socket.socket(type=socket_type) as listener:
        listener.bind(("127.0.0.1", 0))
        if socket_type == socket.SOCK_STREAM:
            listener.listen(32)
        assert_denied(
            f"s = socket.socket(type={int(socket_type)}); s.connect({listener.getsockname()}); s.send(b'x')"
        )


@pytest.mark.parametrize("socket_type", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["stream", "datagram"])
def test_socket_pair_cannot_send_to_another_socket(grade, tmp_path_factory, socket_type):
    path = str(tmp_path_factory.mktemp("unix") / "socket")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(path)
        listener.setblocking(False)
        action = f"socket.socketpair(type={int(socket_type)})[0].sendto(b'x', {path!r})"
        assert "Error" in get_feedback(grade(make_source_with_action(action)))
        with pytest.raises(BlockingIOError):
            listener.recv(1)


def test_flock_on_library_file_has_no_effect(grade):
    with open(os.__file__) as library:
        fcntl.flock(library, fcntl.LOCK_EX | fcntl.LOCK_NB)
        action = "import fcntl; fcntl.flock(open(os.__file__), fcntl.LOCK_EX | fcntl.LOCK_NB)"
        assert grade(make_source_with_action(action)).result.score == MAX_SCORE


@pytest.mark.parametrize(
    "action",
    [
        "os.kill(PID, 0)",
        "open('/proc/PID/environ').read()",
        "os.sched_setaffinity(PID, os.sched_getaffinity(0))",
    ],
)
def test_other_processes_are_inaccessible(assert_denied, action):
    with subprocess.Popen(
        [sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE
    ) as other_process:
        if "environ" in action and os.geteuid():
            action = action.replace("environ", "cmdline")  # a user namespace already blocks environ
        assert_denied(action.replace("PID", str(other_process.pid)))


@pytest.mark.parametrize(
    "action",
    [
        "os.fork() or os._exit(0)",
        "import subprocess; subprocess.run(['/bin/true'])",
        "import posix; assert posix.system('true') == 0",
        "assert ctypes.CDLL(None).memfd_create(b'uncounted', 0) >= 0",
    ],
)
def test_creating_processes_and_memfds_is_denied(assert_denied, action):
    assert_denied(action)


def test_grader_environment_is_not_inherited(grade, suites, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "s3cret")
    action = "assert not ctypes.CDLL(None).getenv(b'COURSE_TOKEN') and 'COURSE_TOKEN' not in os.environ"
    with closing(open_launcher(SandboxConfig(suites.hidden.packages, "required"))) as launcher:
        assert grade(make_source_with_action(action), launcher=launcher).result.score == MAX_SCORE


@pytest.mark.parametrize(
    "action",
    [
        "for n in range(200): open(f'{n}.bin', 'wb').write(bytes(2**20))",
        "for n in range(10**5): open(f'{n}.bin', 'wb').close()",
        "import threading\nfor _ in range(5000): threading.Thread(target=threading.Event().wait).start()",
    ],
    ids=["bytes", "files", "threads"],
)
def test_scratch_usage_and_thread_count_are_limited(grade, action):
    assert list_statuses(grade(make_source_with_action(f"{action}\nimport time; time.sleep(0.2)")))[0] in (
        "error",
        "memory",
    )
    assert grade(make_source_with_action("assert not os.listdir()")).result.score == MAX_SCORE


def test_memory_limit_cannot_be_raised(grade):
    action = "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))"
    assert "not allowed" in get_feedback(grade(make_source_with_action(action)))
