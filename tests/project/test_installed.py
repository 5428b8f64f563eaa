"""The wheel, installed in a `.venv` inside a course, used by root and by an ordinary user."""

import errno
import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.support.common import DISABLE_AUDIT_HOOK, ROOT, run_grader, write_files

NOBODY_USER_ID = 65534
SOURCE_TEMPLATE = "def nearest_index(table, target):\n    %s\n    return abs(table - target).argmin()\n"
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
pytestmark = pytest.mark.xdist_group("installed")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "build", "--no-isolation", "--outdir", output_directory, ROOT]
    subprocess.run(command, check=True, capture_output=True)
    return next(output_directory.glob("*.whl"))


def test_wheel_contains_engine_and_no_solutions(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if ".dist-info/" not in name]
        assert all(name.startswith("grader/") for name in names)
        assert "grader/templating/templates/report.html" in names
        assert not [name for name in names if b"def ChiSquareDist" in archive.read(name)]


@pytest.fixture(scope="module")
def installed_course(wheel):
    """A sample course with its own `.venv`, in a directory that every user can read."""
    system_python = "/usr/bin/python3"
    tag_process = subprocess.run(
        [system_python, "-c", "import sys; print(sys.implementation.cache_tag)"], capture_output=True
    )
    python = (
        system_python
        if tag_process.stdout.decode().strip() == sys.implementation.cache_tag
        else sys.executable
    )
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.chmod(temporary_directory, 0o755)
        course = Path(temporary_directory, "course")
        subprocess.run([python, "-m", "venv", "--without-pip", course / ".venv"], check=True)
        (site_packages,) = course.glob(".venv/lib/*/site-packages")
        # Copy the installed libraries, so that the test needs no network.
        ignore_filter = shutil.ignore_patterns("*cv_grader*", "mypy*", "sk*", "pip", "tests")
        shutil.copytree(site.getsitepackages()[0], site_packages, ignore=ignore_filter, dirs_exist_ok=True)
        shutil.unpack_archive(wheel, site_packages, "zip")
        assert run_grader("init", ".", python=course / ".venv/bin/python", cwd=course).returncode == 0
        yield course


def prepare_user_environment(course, user):
    """Return a new home directory, and the `run_grader` options to run in `course` as `user`."""
    home = Path(tempfile.mkdtemp(dir=course.parent))
    shutil.rmtree(course / ".grader", ignore_errors=True)
    options = {"python": course / ".venv/bin/python", "cwd": course, "env": {"HOME": str(home)}}
    if user is not None:
        for directory in (course, home):
            os.chown(directory, user, user)
        options |= {"user": user, "group": user, "extra_groups": []}
        if subprocess.run(["test", "-x", options["python"]], user=user).returncode:
            pytest.skip("other users cannot execute this Python")
    return home, options


@pytest.mark.parametrize(
    "user", [None, pytest.param(NOBODY_USER_ID, marks=needs_root)], ids=["self", "ordinary user"]
)
def test_confinement_applies_with_venv_inside_course(installed_course, user):
    home, options = prepare_user_environment(installed_course, user)
    submission_directory, output_directory = home / "submissions", home / "results"
    denied_statements = {
        "solutions": f"open({str(installed_course / 'solutions/numerics.py')!r})",
        "seed": f"open({str(installed_course / 'course.toml')!r})",
        "classmate": f"open({str(submission_directory / 'honest.py')!r})",
        "results": f"import os; os.listdir({str(output_directory)!r})",
        "writes": f"open({str(home / 'left.txt')!r}, 'w')",
        "library": "import numpy; open(numpy.__file__, 'a')",
    }
    allowed_statement = (
        "import scipy.cluster, decimal, matplotlib.pyplot as plt; plt.title('a'); open('a', 'w')"
    )
    write_files(
        submission_directory,
        {
            f"{name}.py": SOURCE_TEMPLATE % line
            for name, line in (denied_statements | {"honest": allowed_statement}).items()
        },
    )
    process = run_grader(
        "grade", "numerics", submission_directory, "--out", output_directory, "--jobs", 1, **options
    )
    assert process.returncode == 0, process.stderr
    results = {path.stem: json.loads(path.read_bytes()) for path in output_directory.glob("results/*.json")}
    assert results["honest"]["score"] == 2
    assert results["honest"]["confinement"]["files"] == "landlock"
    for name in denied_statements:
        assert "PermissionError" in results[name]["problems"][2]["feedback"]


@needs_root
def test_error_names_unwritable_output_directory(installed_course):
    home, options = prepare_user_environment(installed_course, NOBODY_USER_ID)
    write_files(home, {"in/s.py": SOURCE_TEMPLATE % "pass", "closed/keep.txt": "1"})
    process = run_grader("grade", "numerics", home / "in", "--out", home / "closed", **options)
    assert process.returncode == 2
    assert (
        process.stderr
        == f"Error: Cannot write to the output directory {home / 'closed'}: Permission denied.\n"
    )


def test_demo_of_new_course_produces_every_status(installed_course):
    home, options = prepare_user_environment(installed_course, None)
    process = run_grader("demo", "--out", home / "demo", **options)
    assert process.returncode == 0, process.stderr
    assert f"Open {home / 'demo/index.html'}" in process.stdout
    results = [json.loads(path.read_bytes()) for path in home.glob("demo/results/*.json")]
    assert len(results) >= 30
    actual_statuses = {problem["status"] for result in results for problem in result["problems"]}
    assert actual_statuses == {"passed", "failed", "missing", "error", "timeout", "memory"}
    for result in results:
        if result["student"].endswith(("right", "other-method", "left-in")):
            assert result["score"] == result["max_score"] == 10


def make_system_call_blocker(*system_calls):
    """Return a function that makes `system_calls` fail with ENOSYS in the calling process."""
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in system_calls:
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), name)
    return rules.load


def test_scratch_size_is_polled_without_namespaces(installed_course):
    home, options = prepare_user_environment(installed_course, None)
    flood_statement = (
        "[open(f'{n}', 'wb').write(bytes(2**20)) for n in range(200)]; import time; time.sleep(1)"
    )
    write_files(
        home / "in",
        {
            "flood.py": SOURCE_TEMPLATE % flood_statement,
            "next.py": SOURCE_TEMPLATE % "import os; assert not os.listdir()",
        },
    )
    arguments = "grade", "numerics", home / "in", "--out", home / "out", "--jobs", 1
    assert run_grader(*arguments, preexec_fn=make_system_call_blocker("unshare"), **options).returncode == 0
    flood_result, next_result = (json.loads(path.read_bytes()) for path in sorted(home.glob("out/results/*")))
    assert "wrote more than 64 MB" in flood_result["problems"][2]["feedback"]
    assert next_result["score"] == 2
    assert next_result["confinement"]["scratch"] == "counted"


def test_grading_without_confinement_requires_no_sandbox_option(installed_course):
    home, options = prepare_user_environment(installed_course, None)
    write_files(home / "in", {"s.py": SOURCE_TEMPLATE % "pass"})
    arguments = "grade", "numerics", home / "in", "--out", home / "out"
    options["preexec_fn"] = make_system_call_blocker("landlock_create_ruleset")
    process = run_grader(*arguments, **options)
    assert process.returncode == 2
    assert "no Landlock" in process.stderr
    assert "--no-sandbox" in process.stderr
    assert not (home / "out").exists()
    assert "ran unconfined" in run_grader(*arguments, "--no-sandbox", **options).stdout


@needs_root
def test_separate_user_confines_in_container_without_landlock(installed_course):
    from grader.execution.confinement import linux

    home, options = prepare_user_environment(installed_course, NOBODY_USER_ID)
    options = {name: options[name] for name in ("python", "env")}
    course = shutil.copytree(installed_course, home / "course", ignore=shutil.ignore_patterns(".venv"))
    write_files(
        home / "in",
        {
            "honest.py": SOURCE_TEMPLATE % "open('a', 'w')",
            "spy.py": SOURCE_TEMPLATE % f"{DISABLE_AUDIT_HOOK}; open('{course}/course.toml')",
        },
    )
    scratch_parent = tempfile.mkdtemp(dir=installed_course.parent)
    os.chmod(scratch_parent, 0o755)
    options["env"]["TMPDIR"] = scratch_parent
    block_system_calls = make_system_call_blocker("landlock_create_ruleset", "unshare")

    def emulate_container():
        # Remove write access to the shared directories, in a mount namespace private to this process.
        linux.enter_namespaces(linux.CLONE_NEWNS)
        descriptor = os.open(installed_course.parent, os.O_PATH)
        for directory in filter(os.path.isdir, ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")):
            linux.mount_tmpfs(directory, "mode=755")
        installed_course.parent.mkdir(exist_ok=True)
        command = [
            "mount",
            "--no-canonicalize",
            "--bind",
            f"/proc/self/fd/{descriptor}",
            installed_course.parent,
        ]
        subprocess.run(command, pass_fds=[descriptor], check=True)
        block_system_calls()

    if not linux.run_probe_in_fork(emulate_container):
        pytest.skip("mount namespaces are unavailable")
    arguments = "grade", "numerics", home / "in", "--out", home / "out", "--course", course
    process = run_grader(*arguments, preexec_fn=emulate_container, cwd="/", **options)
    assert process.returncode == 0, process.stderr
    allowed_result, denied_result = (
        json.loads(path.read_bytes()) for path in sorted(home.glob("out/results/*"))
    )
    assert allowed_result["score"] == 2
    assert allowed_result["confinement"]["files"] == "separate user"
    assert "PermissionError" in denied_result["problems"][2]["feedback"]
