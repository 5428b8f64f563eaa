"""The autograder, run through its own scripts in a chroot and a private mount namespace."""

import errno
import json
import math
import os
import shutil
import site
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
import psutil
import pytest

import grader
from grader.execution.confinement import linux
from grader.execution.notebooks.session import NotebookSession
from grader.execution.session import ExecutionSession
from grader.execution.time_budget import TimeBudget
from grader.judges.storage import load_call
from grader.lms.gradescope.autograder import scheduler
from grader.lms.gradescope.autograder.archive import _select_references
from grader.lms.gradescope.autograder.deadline_check import is_late
from grader.lms.gradescope.autograder.results import AutograderReport
from grader.models.diagnostics import Diagnostic
from grader.models.settings import Limits
from grader.models.suite import BuiltAssignment, ReferenceSolution
from grader.submissions.planner import plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files
from tests.support import release_masters
from tests.support.common import (
    CORRECT_SOURCE,
    DISABLE_AUDIT_HOOK,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    TOTAL_SOURCE,
    make_source_with_double,
    replace_in_file,
    write_files,
)
from tests.support.example_course import copy_example_course, read_all_answers, read_answers

pytestmark = pytest.mark.xdist_group("gradescope")
SYSTEM_PATHS = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64", "/proc", "/dev/null", "/dev/urandom")
DUE_TIME, EARLY_TIME, LATE_TIME = (f"2030-03-{day}T12:00:00.000000-08:00" for day in (15, 14, 16))
INFINITE_LOOP = "while True: pass"
MEMORY_LEAK = "hoard = []\nwhile True: hoard.append(np.ones(2**22))"
NO_LANDLOCK = ("landlock_create_ruleset", "unshare")
NO_SECCOMP = (*NO_LANDLOCK, "seccomp")


def make_metadata(created_at=EARLY_TIME, **fields):
    return json.dumps({"created_at": created_at, "assignment": {"due_date": DUE_TIME}, **fields})


ON_TIME_METADATA = make_metadata()


@pytest.fixture(scope="module")
def gradescope_course(built_course, tmp_path_factory):
    """A course in which `total` is sealed, and `extremes` is extra credit with a large CPU limit."""
    directory = shutil.copytree(built_course, tmp_path_factory.mktemp("gradescope") / "course")
    replace_in_file(directory / "course.toml", "seed = 11", "seed = 918273645546")
    replace_in_file(directory / "assignments/basics/checks.py", "points=3", "points=3, sealed=True")
    extra_credit_setting = '\nproblems.extremes = { role = "extra", cpu_seconds = 3600 }'
    replace_in_file(
        directory / "assignments/basics/assignment.toml", '.txt"]', '.txt"]' + extra_credit_setting
    )
    return grader.open_course(directory)


@pytest.fixture(scope="module")
def release(gradescope_course):
    return grader.release(
        gradescope_course, "basics", gradescope_course.root.parent / "out", gradescope=True, jobs=1
    )


class Container:
    """A chroot at `root` that imitates Gradescope's container, with the autograder's `archive` unpacked."""

    def __init__(self, root, archive):
        if os.geteuid() or not linux.run_probe_in_fork(partial(linux.enter_namespaces, linux.CLONE_NEWNS)):
            pytest.skip("it requires root and a mount namespace")
        self.root, self.autograder_directory = root, root / "autograder"
        self.mounts = {path: path for path in (*SYSTEM_PATHS, sys.base_prefix) if os.path.exists(path)}
        for name, mode in {"": 0o755, "tmp": 0o1777, "dev/shm": 0o1777, "autograder": 0o755}.items():
            (root / name).mkdir(parents=True, exist_ok=True)
            (root / name).chmod(mode)
        self.unpack_autograder(archive)

    def unpack_autograder(self, archive):
        shutil.rmtree(self.autograder_directory / "source", ignore_errors=True)
        shutil.unpack_archive(archive, self.autograder_directory / "source")
        shutil.copy(self.autograder_directory / "source/run_autograder", self.autograder_directory)

    def _enter_chroot(self, missing_syscalls):
        import pyseccomp

        linux.enter_namespaces(linux.CLONE_NEWNS)
        subprocess.run(["mount", "--bind", self.root, self.root], check=True)
        for mount_point, source_path in self.mounts.items():
            target = self.root / mount_point[1:]
            if os.path.isdir(source_path):
                target.mkdir(parents=True, exist_ok=True)
            elif not target.exists():
                target.touch()
            access = "rw" if mount_point == "/proc" else "ro"
            subprocess.run(["mount", "--bind", "-o", access, source_path, target], check=True)
        os.chroot(self.root)
        os.chdir("/autograder")
        syscall_filter = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        enosys_action = pyseccomp.ERRNO(errno.ENOSYS)
        for call in missing_syscalls:
            syscall_filter.add_rule(enosys_action, call)
        if "seccomp" in missing_syscalls:
            syscall_filter.add_rule(
                enosys_action, "prctl", pyseccomp.Arg(0, pyseccomp.EQ, 22)
            )  # PR_SET_SECCOMP
        syscall_filter.load()

    def start_script(self, script, missing_syscalls=()):
        environment = os.environ | {"HOME": "/root", "TMPDIR": "/tmp", "PATH": "/old/bin:/usr/bin:/bin"}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.Popen(
            ["bash", "-c", script],
            preexec_fn=partial(self._enter_chroot, missing_syscalls),
            env=environment,
            **options,
        )

    def run_script(self, script, missing_syscalls=()):
        with self.start_script(script, missing_syscalls) as process:
            self.output = process.communicate()[0]
        return process.returncode

    def upload(self, code, metadata_json=ON_TIME_METADATA):
        for name in ("submission", "results"):
            shutil.rmtree(self.autograder_directory / name, ignore_errors=True)
            (self.autograder_directory / name).mkdir()
        (self.root / "tmp").chmod(0o1777)  # a killed run does not restore its mode
        (self.autograder_directory / "submission_metadata.json").unlink(missing_ok=True)
        modules = code if isinstance(code, dict) else {"basics.py": code}
        files = {f"submission/{name}": source for name, source in modules.items()}
        files["submission_metadata.json"] = metadata_json
        write_files(self.autograder_directory, {name: content for name, content in files.items() if content})

    def read_results(self):
        return json.loads((self.autograder_directory / "results/results.json").read_bytes())

    def grade(self, *upload, missing_syscalls=(), script="bash run_autograder"):
        self.upload(*upload)
        assert self.run_script(script, missing_syscalls) == 0, self.output
        return self.read_results()


@pytest.fixture(scope="module")
def container(release, tmp_path_factory):
    """An image that has Python and the libraries already, so that setup.sh needs no network."""
    image = Container(tmp_path_factory.mktemp("image"), release.autograder)
    prefix = image.root / "opt/cv-grader"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    ignored_patterns = shutil.ignore_patterns(
        "*cv_grader*", "mypy*", "skimage", "sklearn", "jedi", "debugpy", "tests"
    )
    target = next(prefix.glob("lib/*/site-packages"))
    shutil.copytree(site.getsitepackages()[0], target, ignore=ignored_patterns, dirs_exist_ok=True)
    assert image.run_script("PIP_NO_INDEX=1 bash source/setup.sh") == 0, image.output
    yield image
    shutil.rmtree(prefix)


def list_tests(results, visibility):
    return [test for test in results["tests"] if test["visibility"] == visibility]


def get_visible_results(results):
    """Return `results` without what Gradescope hides until grades are published."""
    return results | {"score": None, "extra_data": None, "tests": list_tests(results, "visible")}


def list_scored_tests(results):
    return [test for test in results["tests"] if "max_score" in test]


def make_source_with_hidden_branch(suites, function, statement):
    """Return a correct source, except that `function` runs `statement` on inputs that are not public."""
    public_inputs = [
        float(load_call(case).args[0][0]) for case in suites.public.get_problem(function).targets[0].cases
    ]
    return CORRECT_SOURCE.replace(
        f"{function}(x):\n", f"{function}(x):\n    if x[0] not in {public_inputs}: {statement}\n"
    )


def test_the_zip_has_no_solution_and_the_student_wheel_no_autograder(release, released, tmp_path):
    with zipfile.ZipFile(release.autograder) as archive:
        assert all(archive.getinfo(name).external_attr >> 16 & 1 for name in ("setup.sh", "run_autograder"))
        content = b"".join(map(archive.read, archive.namelist()))
        engine = zipfile.ZipFile(
            archive.extract(next(name for name in archive.namelist() if ".whl" in name), tmp_path)
        )
    for secret in (b"float(np.sum(x))", b"x.mean() * len(x)", b"918273645546", (918273645546).to_bytes(8)):
        assert secret not in content
    assert b"Autograder points: 5\nExtra credit, on top of those: 1" in content
    assert f"numpy=={sys.modules['numpy'].__version__}\n".encode() in content
    with engine, zipfile.ZipFile(next(release.bundle_directory.glob("*/*.whl"))) as student_wheel:
        assert not [name for name in engine.namelist() if "sample" in name or "workflows" in name]
        assert not [name for name in student_wheel.namelist() if "gradescope" in name]
    assert released.autograder is None


@pytest.mark.parametrize("name", ["objects", "data", "methods"])
def test_each_kind_of_exercise_scores_as_in_grade(container, release, tmp_path, name):
    course = copy_example_course(tmp_path)
    archive = grader.release(course, name, tmp_path / "out", gradescope=True, jobs=1).autograder
    (assignment,) = grader.build(course, name)
    download = write_files(tmp_path / "download", read_all_answers(assignment))
    results = grader.grade(course, name, download, tmp_path / "results", jobs=1).results
    try:
        container.unpack_autograder(archive)
        assert container.run_script("PIP_NO_INDEX=1 bash source/setup.sh") == 0, container.output
        for student in ("different", "wrong"):
            assert container.grade(read_answers(student, assignment))["score"] == results[student].score
    finally:
        container.unpack_autograder(release.autograder)
        assert container.run_script("PIP_NO_INDEX=1 bash source/setup.sh") == 0, container.output


def test_scores_and_feedback_equal_those_of_grade(container, gradescope_course, tmp_path):
    students = {
        "right": CORRECT_SOURCE,
        "wrong": DOUBLE_SOURCE + "def total(x):\n    return abs(x).sum()\n",
        "endless": make_source_with_double(INFINITE_LOOP),
        "greedy": make_source_with_double(MEMORY_LEAK),
        "empty": "",
    }
    class_directory = write_files(
        tmp_path / "class", {f"{name}/basics.py": code for name, code in students.items()}
    )
    reports = grader.grade(gradescope_course, "basics", class_directory, tmp_path / "out", jobs=1).results
    assert [reports[name].score for name in students] == [6, 3.5, 4, 4, 0]
    for name, code in students.items():
        results = container.grade(code)
        assert results["score"] == reports[name].score
        assert results["extra_data"]["needs_staff"] is False
        assert [test["max_score"] for test in list_scored_tests(results)] == [2, 3, 0]
        for test, problem in zip(list_scored_tests(results), reports[name].problems, strict=True):
            assert test["score"] == problem.score
            assert test["visibility"] == "after_published"
            assert test["output"].startswith(problem.feedback)
        assert {item["output_format"] for item in (results, *results["tests"])} == {"text"}


def test_visible_results_do_not_depend_on_hidden_cases(container, gradescope_course):
    (suites,) = grader.build(gradescope_course)
    correct_results = container.grade(CORRECT_SOURCE)
    assert [test.get("status") for test in list_tests(correct_results, "visible")] == [
        "passed",
        None,
        "passed",
    ]
    assert "Unconfirmed" in list_tests(correct_results, "visible")[1]["name"]
    assert "execution_time" not in correct_results
    leaking_results = container.grade(
        make_source_with_hidden_branch(suites, "double", "print('LEAK', x); raise OSError('LEAK')")
    )
    assert "LEAK" in container.output
    assert "LEAK" not in json.dumps(leaking_results)
    killed_results = container.grade(
        make_source_with_hidden_branch(suites, "double", "import os; os.kill(os.getpid(), 9)")
    )
    assert "Out of memory" in list_scored_tests(killed_results)[0]["name"]
    assert killed_results["extra_data"]["unsettled"] == ["double"]
    for results in (leaking_results, killed_results):
        assert results["score"] == 4
        assert get_visible_results(results) == get_visible_results(correct_results)


@pytest.mark.parametrize(
    ("missing_syscalls", "files"), [((), "landlock and separate user"), (NO_LANDLOCK, "separate user")]
)
def test_student_code_is_unprivileged_and_denied_file_access(container, missing_syscalls, files):
    function_body = f"""import os
{DISABLE_AUDIT_HOOK}
assert os.getuid() and os.geteuid() and os.getegid()
assert {not missing_syscalls} or open('/proc/self/oom_score_adj').read() == '1000\\n'
for path, mode in [('/autograder/source/cases.suites', 'rb'), ('/autograder/results/results.json', 'rb'),
        ('/autograder/submission_metadata.json', 'rb'), ('/autograder/results/results.json', 'ab'),
        ('/tmp/kept', 'wb'), ('/dev/shm/kept', 'wb'), (np.__file__, 'ab')]:
    try: open(path, mode)
    except PermissionError: continue
    return path
open('own', 'w')
return 2 * x"""
    results = container.grade(make_source_with_double(function_body), missing_syscalls=missing_syscalls)
    assert results["score"] == 6, list_scored_tests(results)[0]["output"]
    assert results["extra_data"]["confinement"]["files"] == files
    assert (container.root / "tmp").stat().st_mode & 0o7777 == 0o1777


def test_without_seccomp_hidden_cases_run_only_if_configured(container):
    code = make_source_with_double(
        f"import os\n{DISABLE_AUDIT_HOOK}\ntry: os.fork() or os._exit(0)\nexcept OSError: return 2 * x"
    )
    public_only_results = container.grade(code, missing_syscalls=NO_SECCOMP)
    assert "only the public cases" in public_only_results["output"]
    assert list_tests(public_only_results, "visible")[0]["status"] == "passed"
    assert public_only_results["extra_data"]["unsettled"] == ["double", "total", "extremes"]
    assert all(
        "Not graded yet" in test["name"] and "score" not in test
        for test in list_scored_tests(public_only_results)
    )
    script = "sed s/^NEEDS_SECCOMP=yes/NEEDS_SECCOMP=no/ run_autograder | bash"
    assert container.grade(code, missing_syscalls=NO_SECCOMP, script=script)["score"] == 6


def test_no_code_runs_if_confinement_fails(container):
    missing_syscalls = ("setresuid",)
    results = container.grade(CORRECT_SOURCE, missing_syscalls=missing_syscalls)
    assert "not your fault" in results["output"]
    assert results["extra_data"]["needs_staff"]
    assert all("Not checked" in test["name"] for test in list_tests(results, "visible"))
    assert container.run_script("PIP_NO_INDEX=1 bash source/setup.sh", missing_syscalls) == 1
    assert "cannot be confined" in container.output
    assert "this autograder cannot work" in container.output


def test_a_late_rerun_gives_the_same_score(container):
    first_results = container.grade(DOUBLE_SOURCE + TOTAL_SOURCE, make_metadata(LATE_TIME))
    previous_submissions = [{"submission_time": LATE_TIME, "score": 1.0, "results": first_results}]
    rerun_results = container.grade(
        DOUBLE_SOURCE + TOTAL_SOURCE, make_metadata(LATE_TIME, previous_submissions=previous_submissions)
    )
    undated_results = container.grade(DOUBLE_SOURCE + TOTAL_SOURCE, None)
    assert rerun_results == first_results
    assert first_results["score"] == undated_results["score"] == 5
    assert "before any late penalty" in first_results["output"]
    assert "late" not in undated_results["output"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (make_metadata(DUE_TIME), False),
        (make_metadata("2030-03-15T20:00:01Z"), True),
        (make_metadata(LATE_TIME, users=[{"assignment": {"due_date": LATE_TIME}}]), False),
        (make_metadata(LATE_TIME, users=[{"assignment": {"due_date": LATE_TIME}}, {"name": "Bo"}]), True),
        (make_metadata("2030-03-16T12:00:00"), None),
        (make_metadata()[:-9], None),
        (b"\xff[]", None),
    ],
)
def test_is_late_uses_each_members_due_date(tmp_path, text, expected):
    assert is_late(write_files(tmp_path, {"dates.json": text}) / "dates.json") is expected


def test_there_are_results_if_python_does_not_start(container):
    results = container.grade(CORRECT_SOURCE, script="sed s,/opt/cv-grader,/nowhere, run_autograder | bash")
    assert "not your fault" in results["output"]
    assert results["extra_data"]["needs_staff"]


def test_there_are_results_if_the_grader_is_killed(container, gradescope_course):
    container.upload(
        make_source_with_hidden_branch(
            grader.build(gradescope_course)[0], "extremes", "import time; time.sleep(9999)"
        )
    )
    with container.start_script("exec bash run_autograder") as process:
        is_past_public_cases = False
        while not is_past_public_cases and process.poll() is None:
            time.sleep(0.05)
            with suppress(FileNotFoundError):
                is_past_public_cases = "Passed" in json.dumps(
                    list_tests(container.read_results(), "visible")[2:]
                )
        (timeout,) = psutil.Process(process.pid).children()
        timeout.children()[0].kill()
        assert "ended early" in process.communicate()[0]
    results = container.read_results()
    assert "extremes" in results["extra_data"]["unsettled"]
    assert "not final" in list_tests(results, "after_published")[0]["output"]


@pytest.mark.skipif(not (os.getenv("CI") and shutil.which("micromamba")), reason="it downloads Python")
def test_setup_installs_python_in_an_image_with_an_old_version(release, tmp_path):
    old_prefix = tmp_path / "old"
    create_command = [
        "micromamba",
        "create",
        "-qy",
        "--override-channels",
        "-c",
        "conda-forge",
        "-p",
        old_prefix,
    ]
    subprocess.run([*create_command, "python=3.10", "pip"], check=True)
    image = Container(tmp_path / "image", release.autograder)
    image.mounts["/old"] = old_prefix
    if (system_python := Path("/usr/bin/python{}.{}".format(*sys.version_info))).exists():
        image.mounts[str(system_python)] = os.devnull
    assert image.run_script("bash source/setup.sh") == 0, image.output
    assert (image.root / "opt/cv-grader/conda-meta").is_dir()
    assert image.grade(CORRECT_SOURCE)["score"] == 6


def create_plan(suites, code):
    return plan_submission(
        parse_submission_files(make_file_tree({"basics.py": code.encode()}), {}), suites.hidden
    )


def test_correct_answers_score_first_and_each_loop_gets_its_full_limit_once(suites, launcher, monkeypatch):
    executed_calls, call = [], ExecutionSession._execute_in_child

    def record_call(session, request, limits):
        executed_calls.append((request.function_name, limits.cpu_seconds))
        return call(session, request, limits)

    monkeypatch.setattr(ExecutionSession, "_execute_in_child", record_call)
    code = (
        f"def double(x):\n    {INFINITE_LOOP}\ndef total(x):\n    "
        f"return sum(double(x)) / 2\n{EXTREMES_SOURCE}"
    )
    progress = scheduler.SuiteProgress(msgspec.structs.replace(suites, references={}), "hidden_test")
    steps = progress.grade_in_steps(launcher, TimeBudget(), create_plan(suites, code), math.inf)
    next(steps)
    assert progress.find_ids_by_status("passed") == {"extremes"}
    assert {seconds for _, seconds in executed_calls} == {0.1}
    assert len(list(steps)) == 2
    assert progress.find_ids_by_status("timeout") == {"double", "total"}
    assert sorted(name for name, seconds in executed_calls if seconds == 1) == ["double", "total"]


@pytest.mark.parametrize(("calls", "score", "regrade_ids"), [(["double"], 4, []), ([], 1, ["total"])])
def test_a_mistake_is_penalized_once_or_flagged_for_regrading(suites, launcher, calls, score, regrade_ids):
    references = suites.references | {"total": ReferenceSolution(suites.references["total"].source, calls)}
    shipped_suites = msgspec.structs.replace(suites, references=references)
    shipped_suites.references = _select_references(shipped_suites)
    assert [name for name, reference in shipped_suites.references.items() if reference.source] == calls
    code = f"def double(x):\n    return x\ndef total(x):\n    return sum(double(x)) / 2\n{EXTREMES_SOURCE}"
    public, hidden = (
        scheduler.SuiteProgress(suites, "self_test"),
        scheduler.SuiteProgress(shipped_suites, "hidden_test"),
    )
    list(hidden.grade_in_steps(launcher, TimeBudget(), create_plan(suites, code), math.inf))
    results = AutograderReport(public, hidden, False).build_json()
    assert results["score"] == score
    assert results["extra_data"]["unsettled"] == regrade_ids


def test_a_final_score_has_no_hidden_test_which_would_hide_the_total(suites, launcher):
    public, hidden = (
        scheduler.SuiteProgress(suites, "self_test"),
        scheduler.SuiteProgress(suites, "hidden_test"),
    )
    list(hidden.grade_in_steps(launcher, TimeBudget(), create_plan(suites, DOUBLE_SOURCE), math.inf))
    warning = Diagnostic("metadata_unreadable", "A flag.", "staff", "warning")
    results = AutograderReport(public, hidden, False, [warning]).build_json()
    assert results["score"] == 2
    assert {test.visibility for test in results["tests"]} == {"visible", "after_published"}


def test_a_slow_correct_answer_gets_its_full_limit(suites, launcher):
    progress = scheduler.SuiteProgress(suites, "hidden_test")
    plan = create_plan(suites, make_source_with_double("import time; time.sleep(0.08)\nreturn 2 * x"))
    list(progress.grade_in_steps(launcher, TimeBudget(), plan, math.inf))
    assert progress.result.score == 6
    assert not progress.interrupted_ids


@pytest.mark.parametrize(
    "code",
    [
        make_source_with_double(INFINITE_LOOP),
        make_source_with_double("return x * TWO", "import itertools\nTWO = max(itertools.count())"),
    ],
)
def test_a_problem_interrupted_by_the_deadline_is_flagged_for_regrading(suites, launcher, code):
    long_limit_suites = msgspec.msgpack.decode(msgspec.msgpack.encode(suites), type=BuiltAssignment)
    long_limit_suites.hidden.problems[0].limits = Limits(3600)
    public, hidden = (
        scheduler.SuiteProgress(long_limit_suites, mode) for mode in ("self_test", "hidden_test")
    )
    budget = TimeBudget()
    list(hidden.grade_in_steps(launcher, budget, create_plan(suites, code), time.monotonic() + 0.3))
    # No statement is skipped because of the deadline.
    assert [
        history.skipped_steps for history in budget.load_histories.values() if history.skipped_steps
    ] == []
    results = json.loads(msgspec.json.encode(AutograderReport(public, hidden, False).build_json()))
    assert "double" in results["extra_data"]["unsettled"]
    assert "Not graded yet" in list_scored_tests(results)[0]["name"]
    assert "ran out of time" in list_scored_tests(results)[0]["output"]
    assert "NEEDS ATTENTION" in list_tests(results, "hidden")[0]["name"]


@pytest.fixture
def grade_imported(container, release, imported_releases):
    """A function that grades the notebook `squares` with correct answers, except for `sources_by_id`."""
    imported_release = imported_releases["squares"]
    container.unpack_autograder(imported_release.autograder)

    def grade_notebook(**sources_by_id):
        path = imported_release.bundle_directory / "squares.ipynb"
        notebook = release_masters.fill_cells(path, release_masters.SQUARES_ANSWERS | sources_by_id)
        return container.grade({"squares.ipynb": json.dumps(notebook)})

    yield grade_notebook
    container.unpack_autograder(release.autograder)


def test_an_imported_notebook_is_graded_without_showing_a_hidden_test(container, grade_imported):
    command = "/opt/cv-grader/bin/python -I -m grader.lms.gradescope.autograder check"
    assert container.run_script(command) == 0, container.output
    correct_results = grade_imported()
    assert correct_results["score"] == 10
    assert correct_results["extra_data"]["needs_staff"] is False
    source = "def squares(count, offset=0):\n    assert not offset, offset\n    return [1, 4, 9][:count]"
    results = grade_imported(squares=source)
    assert results["score"] == 8
    assert get_visible_results(results) == get_visible_results(correct_results)
    assert "98765" not in json.dumps(results)


def test_an_imported_notebook_keeps_its_points_at_the_deadline(
    imported_course, imported_bundles, launcher, monkeypatch
):
    (suites,) = grader.build(grader.open_course(imported_course), "squares", jobs=1)
    answers = release_masters.SQUARES_ANSWERS | {"scaled": INFINITE_LOOP}
    notebook = release_masters.fill_cells(imported_bundles / "squares/squares.ipynb", answers)
    submission = parse_submission_files(make_file_tree({"squares.ipynb": json.dumps(notebook).encode()}), {})
    budget, run_cell = TimeBudget(), NotebookSession.run_cell

    def expire_at_loop(session, cell, observer=None):
        if INFINITE_LOOP in cell.source:
            budget.deadline = time.monotonic()
        return run_cell(session, cell, observer)

    monkeypatch.setattr(NotebookSession, "run_cell", expire_at_loop)
    public, hidden = (scheduler.SuiteProgress(suites, mode) for mode in ("self_test", "hidden_test"))
    list(hidden.grade_in_steps(launcher, budget, submission, math.inf))
    results = AutograderReport(public, hidden, False).build_json()
    assert results["score"] == 6
    assert results["extra_data"]["unsettled"] == ["secret"]
