"""A real scheduler and two workers on loopback, with the certificates that docs/cluster.md makes."""

import asyncio
import os
import re
import signal
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import dask
import psutil
import pytest
from distributed import Client
from tornado.iostream import SSLIOStream, StreamClosedError

import grader
from grader.cluster import job_queue, tls, versions
from grader.cluster.addresses import validate_address
from grader.errors import GraderError
from grader.gradebook.database.connection import open_gradebook
from grader.submissions.files import MAX_BYTES
from tests.support import extended_courses
from tests.support.common import (
    CORRECT_SOURCE,
    DISABLE_AUDIT_HOOK,
    DOUBLE_SOURCE,
    MAX_SCORE,
    ROOT,
    make_notebook,
    make_source_with_double,
    make_tar,
    make_zip,
    replace_in_file,
    write_files,
)
from tests.support.example_course import copy_example_course, read_all_answers
from tests.support.imported_courses import fill_release

pytestmark = pytest.mark.xdist_group("cluster")

# Sandboxed code cannot kill a worker, so a preload injects faults for certain student ids.
FAULT_INJECTION_SOURCE = """
import os, time
from pathlib import Path
from grader.api import jobs

def grade_with_faults(suites, ids, launcher, student, *rest, original=jobs.grade_files):
    if student == "poison":
        os._exit(1)
    if student in ("stall", "endless") and not os.path.exists(student):
        Path(student + ".new").write_text(str(os.getpid()))
        os.rename(student + ".new", student)
        time.sleep(60 * (student == "stall"))
    return original(suites, ids, launcher, student, *rest)

jobs.grade_files = grade_with_faults
"""
LOOPBACK_OPTIONS = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
HIDE_DIRECTORIES_SCRIPT = (
    'for directory in "$1" "$2"; do mount -t tmpfs hidden "$directory" || exit; done; shift 2; exec "$@"'
)


def wait_until(condition):
    for _ in range(1200):
        if result := condition():
            return result
        time.sleep(0.05)
    pytest.fail(f"{condition} was still false after 60 s.")


@contextmanager
def start_process_group(command, **options):
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def make_dask_command(role, *arguments):
    tls_options = [
        "--tls-ca-file",
        "tls/ca.pem",
        "--tls-cert",
        f"tls/{role}.pem",
        "--tls-key",
        f"tls/{role}.key",
    ]
    preloads = ["--preload", tls.__name__]
    if role == "worker":
        preloads += ["--preload-nanny", tls.__name__]
    return [sys.executable, "-m", "dask", role, *arguments, *LOOPBACK_OPTIONS, *tls_options, *preloads]


@contextmanager
def start_scheduler(cluster_directory):
    with closing(socket.create_server(("127.0.0.1", 0))) as probe_socket:
        port = probe_socket.getsockname()[1]
    with start_process_group(
        make_dask_command("scheduler", "--protocol", "tls", "--port", str(port)), cwd=cluster_directory
    ) as process:
        yield SimpleNamespace(address=f"tls://127.0.0.1:{port}", port=port, process=process)


@pytest.fixture(scope="module")
def cluster_directory(tmp_path_factory):
    """The cluster's working directory, with the certificates that the client's settings refer to."""
    directory = write_files(
        tmp_path_factory.mktemp("cluster"), {"fault_injection.py": FAULT_INJECTION_SOURCE}
    )
    commands = re.search(r"(?s)mkdir -m 700 tls.*?(?=```)", (ROOT / "docs/cluster.md").read_text())[0]
    subprocess.run(["sh", "-ec", commands], cwd=directory, check=True, capture_output=True)
    with pytest.MonkeyPatch.context() as patch:
        for name, file in {
            "CA_FILE": "ca.pem",
            "CLIENT__CERT": "client.pem",
            "CLIENT__KEY": "client.key",
        }.items():
            patch.setenv(f"DASK_DISTRIBUTED__COMM__TLS__{name}", str(directory / "tls" / file))
        dask.config.refresh()
        yield directory
    dask.config.refresh()


@pytest.fixture(scope="module")
def client_directory(tmp_path_factory):
    """The directory of the client's courses and submissions."""
    return tmp_path_factory.mktemp("client")


@pytest.fixture
def tmp_path(client_directory, request):
    (directory := client_directory / re.sub(r"\W", "_", request.node.name)).mkdir()
    return directory


@pytest.fixture(scope="module")
def cluster(cluster_directory, client_directory, light_course):
    """A cluster. If mount namespaces are available, the course and submissions are hidden from it."""
    hide_command = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        HIDE_DIRECTORIES_SCRIPT,
        "sh",
        str(client_directory),
        str(light_course),
    ]
    can_hide = subprocess.run([*hide_command, "true"], capture_output=True).returncode == 0
    options = "--nworkers 2 --nthreads 2 --memory-limit 0 --local-directory spill --preload fault_injection"
    with ExitStack() as stack:
        cluster = stack.enter_context(start_scheduler(cluster_directory))
        command = make_dask_command("worker", cluster.address, *options.split())
        if can_hide:
            command = hide_command + command
        cluster.nannies, cluster.can_hide = (
            stack.enter_context(start_process_group(command, cwd=cluster_directory)),
            can_hide,
        )
        cluster.client = stack.enter_context(Client(cluster.address, set_as_default=False))
        cluster.client.wait_for_workers(2, timeout=60)
        yield cluster


def list_fork_servers(cluster):
    fork_servers = []
    for process in psutil.Process(cluster.nannies.pid).children(recursive=True):
        with suppress(psutil.Error):
            if "grader.execution.fork_server" in process.cmdline():
                fork_servers.append(process)
    return fork_servers


def read_stored_outputs(out):
    """Return the result files and the contents of the stored files in the output directory `out`."""
    with open_gradebook(out) as gradebook:
        digests = gradebook._connection.execute("SELECT digest FROM files ORDER BY 1").fetchall()
        contents = [gradebook.file_store.read(digest) for (digest,) in digests]
    return {path.name: path.read_bytes() for path in (out / "results").iterdir()}, contents


def get_scores(grade_result):
    return {student: result.score for student, result in grade_result.results.items()}


EDGE_CASE_FILES = {
    "plain.py": CORRECT_SOURCE,
    "wrong.py": make_source_with_double("return x"),
    "crash.py": make_source_with_double("import os; os._exit(3)"),
    "notes.ipynb": make_notebook(CORRECT_SOURCE),
    "nested.zip": make_zip(
        {"in.tar.gz": make_tar({"a/basics.py": CORRECT_SOURCE}, "gz"), "../out.py": DOUBLE_SOURCE}
    ),
    "damaged.zip": make_zip({"basics.py": CORRECT_SOURCE})[:40],
    "garbled.zip": make_zip({"basics.py": CORRECT_SOURCE}).replace(
        make_zip({"basics.py": CORRECT_SOURCE})[45:55], b"\xff" * 10
    ),
    "written/basics.py": CORRECT_SOURCE,
    "written/answers.md": "## curve\n\nSee ![it](curve.png)\n",
    "written/curve.png": b"\x89PNG a drawing",
}


@pytest.mark.parametrize("name", ["objects", "data", "methods"])
def test_each_kind_of_exercise_gets_the_result_of_a_local_run(cluster, tmp_path, name):
    course = copy_example_course(tmp_path)
    (assignment,) = grader.build(course, name, jobs=1)
    download = write_files(tmp_path / "download", read_all_answers(assignment))
    local_result = grader.grade(course, name, download, tmp_path / "local", jobs=1)
    cluster_result = grader.grade(course, name, download, tmp_path / "remote", cluster=cluster.address)
    assert cluster_result.results == local_result.results


def test_an_imported_assignment_gets_the_result_of_a_local_run(cluster, tmp_path):
    course = extended_courses.import_master(tmp_path)
    assignment = extended_courses.build_with_checks(course, extended_courses.CHECKS)
    answers = extended_courses.ANSWERS | {"squares": "def squares(n): return [1, 4, 9]"}
    download = write_files(tmp_path / "download", {"s01/hw.ipynb": fill_release(assignment, answers)})
    local_result = grader.grade(course, "hw", download, tmp_path / "local", jobs=1)
    cluster_result = grader.grade(course, "hw", download, tmp_path / "remote", cluster=cluster.address)
    assert cluster_result.results == local_result.results
    assert get_scores(cluster_result) == {"s01": 6}


def test_a_killed_worker_changes_no_result(term, cluster, cluster_directory):
    download = term.write_download(
        EDGE_CASE_FILES | {f"s{n}.py": CORRECT_SOURCE for n in range(20)} | {"stall.py": CORRECT_SOURCE}
    )
    write_files(download, {"link/basics.py": DOUBLE_SOURCE, "refused/huge.py": ""})
    (download / "link/answers.py").symlink_to(term.root / "course/solutions/basics.py")
    os.truncate(download / "refused/huge.py", MAX_BYTES + 1)
    if cluster.can_hide:
        for directory in (download, term.root / "course"):
            assert list(cluster.client.run(os.path.exists, directory).values()) == [False, False]

    def kill_stalled_worker():
        wait_until((cluster_directory / "stall").exists)
        os.kill(int((cluster_directory / "stall").read_text()), signal.SIGKILL)

    with ThreadPoolExecutor(1) as executor:
        kill_future = executor.submit(kill_stalled_worker)
        grade_result = term.grade_download(cluster=cluster.address)
        kill_future.result()
    grader.grade(term.course, "basics", download, term.root / "local", jobs=1)
    results, file_contents = read_stored_outputs(term.output_directory)
    assert (results, file_contents) == read_stored_outputs(term.root / "local")
    assert get_scores(grade_result)["stall"] == get_scores(grade_result)["nested"] == MAX_SCORE
    assert b"was refused" in results["refused.json"]
    assert b"is a link" in results["link.json"]
    assert b"could not be read" in results["garbled.json"]
    assert EDGE_CASE_FILES["written/curve.png"] in file_contents
    wait_until(lambda: not list_fork_servers(cluster))


def test_zipped_download_is_graded_without_a_local_launcher(term, cluster, monkeypatch):
    grader.grade(
        term.course, "basics", term.write_download(EDGE_CASE_FILES, packed=True), term.root / "local", jobs=1
    )
    monkeypatch.setattr("grader.execution.pool.open_launcher", None)
    term.grade_download(EDGE_CASE_FILES, packed=True, cluster=cluster.address)
    assert read_stored_outputs(term.output_directory) == read_stored_outputs(term.root / "local")


def test_submission_that_kills_workers_affects_no_other_result(term, cluster):
    """It kills both initial workers, so the workers that finish the run joined during it."""
    other_scores = dict.fromkeys("abcxyz", MAX_SCORE)
    grade_result = term.grade_download(
        {f"{name}.py": CORRECT_SOURCE for name in [*other_scores, "poison"]}, cluster=cluster.address
    )
    assert get_scores(grade_result) == other_scores | {"poison": None}
    assert {problem.status for problem in grade_result.results["poison"].problems} == {"grader_fault"}


def test_student_code_cannot_access_scheduler_or_worker_files(term, cluster, cluster_directory):
    write_files(cluster_directory, {"spill/case": "a hidden case"})
    statements = {
        "scheduler": f"socket.create_connection(('127.0.0.1', {cluster.port}))",
        "key": f"open('{cluster_directory}/tls/worker.key')",
        "spill": f"os.listdir('{cluster_directory}/spill')",
        "spilled": f"open('{cluster_directory}/spill/case')",
    }
    body = "try:\n    {}\nexcept PermissionError:\n    return 2 * x"
    files = {
        f"{name}.py": make_source_with_double(
            f"{DISABLE_AUDIT_HOOK}\n{body.format(code)}", "import os, socket"
        )
        for name, code in statements.items()
    }
    assert get_scores(term.grade_download(files, cluster=cluster.address)) == dict.fromkeys(
        statements, MAX_SCORE
    )


@pytest.mark.parametrize("name", ["Python", "NumPy", "engine"])
def test_version_mismatch_error_names_the_worker(term, cluster, monkeypatch, name):
    monkeypatch.setitem(versions.VERSIONS, name, "0.1")
    with pytest.raises(GraderError, match=rf"worker at tls://127.* has {name} .*this machine has 0\.1"):
        term.grade_download({"a.py": CORRECT_SOURCE}, cluster=cluster.address)


def test_worker_with_readable_spill_directory_is_rejected(term, cluster):
    def set_spill_directory(directories, dask_worker):
        previous_directory, dask_worker.local_directory = (
            dask_worker.local_directory,
            directories[dask_worker.address],
        )
        return previous_directory

    cluster.client.wait_for_workers(2, timeout=60)
    original_directories = cluster.client.run(
        set_spill_directory, dict.fromkeys(cluster.client.nthreads(), str(Path(os.__file__).parent))
    )
    try:
        with pytest.raises(GraderError, match=r"worker at .* cannot be confined here: .* lies inside"):
            term.grade_download({"a.py": CORRECT_SOURCE}, cluster=cluster.address)
    finally:
        cluster.client.run(set_spill_directory, original_directories)


def test_missing_package_error_names_the_worker(term, cluster, monkeypatch):
    monkeypatch.syspath_prepend(write_files(term.root / "site", {"only_here.py": ""}))
    replace_in_file(term.root / "course/course.toml", '["numpy"]', '["numpy", "only_here"]')
    with pytest.raises(GraderError, match=r"worker at .* lacks only_here"):
        term.grade_download({"a.py": CORRECT_SOURCE}, cluster=cluster.address)


def test_sigint_terminates_running_student_code(term, cluster, cluster_directory):
    replace_in_file(term.root / "course/course.toml", "cpu_seconds = 1", "cpu_seconds = 300")
    download = term.write_download({"endless.py": make_source_with_double("time.sleep(300)", "import time")})
    command = [
        sys.executable,
        "-m",
        "grader",
        "grade",
        "basics",
        download,
        "--out",
        term.output_directory,
        "--jobs",
        "1",
    ]
    options = {"cwd": term.root / "course", "stderr": subprocess.PIPE, "text": True}
    with start_process_group([*command, "--cluster", cluster.address], **options) as client:
        wait_until((cluster_directory / "endless").exists)
        assert list_fork_servers(cluster)
        client.send_signal(signal.SIGINT)
        assert (
            client.communicate(timeout=60)[1].strip()
            == "Interrupted. Nothing is lost. Run the command again."
        )
        assert client.returncode == 130
    wait_until(lambda: not list_fork_servers(cluster))
    wait_until(lambda: not cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)))


def test_missing_workers_and_lost_scheduler_raise_errors_and_keep_results(term, cluster_directory):
    files = {f"s{n}.py": CORRECT_SOURCE for n in range(100)}
    with start_scheduler(cluster_directory) as scheduler:
        Client(scheduler.address, set_as_default=False).close()
        short_timeout = {"distributed.comm.timeouts.connect": "1s"}
        with dask.config.set(short_timeout), pytest.raises(GraderError, match="no running workers"):
            term.grade_download(files, cluster=scheduler.address)
        completed_counts = []

        def kill_scheduler(activity, completed_count, total):
            if activity == "Grading" and completed_count:
                scheduler.process.kill()
                completed_counts.append(completed_count)

        worker_command = make_dask_command(
            "worker", scheduler.address, "--no-nanny", "--nthreads", "1", "--local-directory", "spill"
        )
        with (
            start_process_group(worker_command, cwd=cluster_directory),
            pytest.raises(GraderError, match=r"scheduler at .* was lost"),
        ):
            term.grade_download(cluster=scheduler.address, progress=kill_scheduler)
    with dask.config.set(short_timeout), pytest.raises(GraderError, match="Cannot reach the scheduler"):
        term.grade_download(cluster=scheduler.address)
    assert term.grade_download().unchanged_count == completed_counts[-1]


def test_a_broken_tls_connection_leaves_the_others_open(cluster_directory):
    server_context, client_context = (
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
    )
    server_context.load_cert_chain(
        cluster_directory / "tls/scheduler.pem", cluster_directory / "tls/scheduler.key"
    )
    client_context.load_verify_locations(cluster_directory / "tls/ca.pem")
    client_context.check_hostname = False

    async def open_connection():
        server_socket, client_socket = socket.socketpair()
        stream = SSLIOStream(
            server_context.wrap_socket(server_socket, server_side=True, do_handshake_on_connect=False)
        )
        results = await asyncio.gather(
            stream.wait_for_handshake(), asyncio.to_thread(client_context.wrap_socket, client_socket)
        )
        return stream, results[1]

    async def read_after_failure():
        (broken_stream, closed_peer), (healthy_stream, peer) = (
            await open_connection(),
            await open_connection(),
        )
        closed_peer.close()
        with pytest.raises(StreamClosedError):
            await broken_stream.write(b"x")
        with closing(healthy_stream), peer:
            read_future = healthy_stream.read_bytes(1)
            peer.send(b"y")
            return await read_future

    tls.dask_setup()
    assert asyncio.run(read_after_failure()) == b"y"


@pytest.mark.parametrize(
    "address", ["tcp://cluster.example:1", "192.0.2.1:1", "localhost.example:1", "0.0.0.0:1", "[::]:1"]
)
def test_an_unencrypted_address_is_refused(address):
    with pytest.raises(GraderError, match="not encrypted"):
        validate_address(address)


def test_loopback_is_accepted_and_malformed_addresses_are_rejected():
    for address in ("127.0.0.1:8786", "localhost:8786", "[::1]:8786"):
        assert validate_address(address) == f"tcp://{address}"
    for address in ("", "ws://localhost:1", "tcp://127.0.0.1:1@cluster.example:1", "tls://localhost:99999"):
        with pytest.raises(GraderError, match="not a cluster's address"):
            validate_address(address)


def test_invalid_cluster_configuration_raises_actionable_errors(term, monkeypatch):
    term.write_download({"a.py": CORRECT_SOURCE})
    with pytest.raises(GraderError, match="--no-sandbox cannot be used with --cluster"):
        term.grade_download(cluster="127.0.0.1:1", sandbox=False)
    no_certificate = {"distributed.comm.tls.client.cert": None}
    with dask.config.set(no_certificate), pytest.raises(GraderError, match="no TLS certificate"):
        term.grade_download(cluster="tls://127.0.0.1:1")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(GraderError, match=r"pip install '\.\[cluster\]'"):
        term.grade_download(cluster="127.0.0.1:1")


def test_queue_stops_serializing_at_the_in_flight_byte_limit():
    serialized_items = []
    queue = job_queue.JobQueue(
        range(1000), lambda item: (serialized_items.append(item), job_queue.MAX_BYTES_IN_FLIGHT // 4)
    )
    batches = []
    while queue.can_send:
        batches.append(queue.take_batch(slot_count=2)[0])
    assert serialized_items == [0, 1, 2, 3]
    queue.complete_batch(batches[0], seconds=0.001)
    assert queue.can_send
