"""`grader check`, `grader hint` and pytest, inside a bundle."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

import grader
from grader.judges.storage import load_call
from grader.student.bundle import open_bundle
from grader.student.selftest import SelfTestRunner
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    TOTAL_SOURCE,
    make_source_with_double,
    replace_in_file,
    run_grader,
    write_files,
)

# As on Windows: no fork, and none of the modules that only Unix has.
REMOVE_UNIX_FEATURES = """\
import os, sys
for name in ("fork", "setsid", "killpg", "getuid", "sched_getaffinity"):
    vars(os).pop(name, None)
for name in ("fcntl", "resource", "pwd", "grp", "termios", "tty", "pty", "pyseccomp", "py_landlock"):
    sys.modules[name] = None
"""
ENVIRONMENTS = {
    "default": {},
    "without Unix": {"PYTHONPATH": "SITE"},
    "in ASCII": {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    "in Windows-1252": {"PYTHONIOENCODING": "cp1252"},
}


@pytest.fixture(params=ENVIRONMENTS)
def run_command(request, bundle, tmp_path):
    """A function that runs `grader` in the bundle, under each of `ENVIRONMENTS`."""
    site_directory = write_files(tmp_path / "site", {"sitecustomize.py": REMOVE_UNIX_FEATURES})
    env = {
        name: value.replace("SITE", str(site_directory))
        for name, value in ENVIRONMENTS[request.param].items()
    }
    return lambda *arguments: run_grader(*arguments, cwd=bundle, env=env, errors="replace")


def run_self_test(bundle, code, *names):
    with SelfTestRunner(open_bundle(write_files(bundle, {"basics.py": code}))) as runner:
        return runner.run_self_test(names).result


def test_an_unmodified_bundle_is_reported_as_not_started(run_command):
    process = run_command("check")
    assert process.returncode == 1
    assert process.stderr == ""
    assert process.stdout.count("Not started   ") == 3
    assert "So far: 0 of 6 points." in process.stdout
    assert "Next: double." in process.stdout


def test_correct_answers_pass_and_are_packed(run_command, bundle):
    write_files(bundle, {"basics.py": f"# Größe ✓\n{CORRECT_SOURCE}", "brouillon d'été.py": "x = 1"})
    process = run_command("check")
    assert process.returncode == 0
    assert process.stderr == ""
    assert "6 of 6 points" in process.stdout
    assert "6 of 6 points" in run_command("submit").stdout


def test_a_failure_shows_its_smallest_case_and_a_report(run_command, bundle):
    write_files(bundle, {"basics.py": make_source_with_double("print('π ≈ 3')\nreturn x**2")})
    process = run_command("check", "double", "--report")
    assert process.returncode == 1
    assert process.stderr == ""
    assert "Your code printed" in process.stdout
    assert re.search(r"x = \[[^,]+,[^,]+,[^,]+\]", process.stdout)
    assert "π ≈ 3" in (bundle / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("body", "status"), [("while True: pass", "timeout"), ("import os\nos.abort()", "error")]
)
def test_a_timeout_or_a_crash_does_not_affect_other_problems(run_command, bundle, body, status):
    write_files(bundle, {"basics.py": make_source_with_double(body)})
    problems = json.loads(run_command("check", "--json").stdout)["problems"]
    assert [problem["status"] for problem in problems] == [status, "passed", "passed"]


def test_the_reproduction_command_prints_output_and_result_and_skips_unneeded_code(bundle):
    failing_case = (
        run_self_test(bundle, make_source_with_double("print('here')\nreturn x**2") + "open('gone.png')")
        .problems[0]
        .example
    )
    process = run_grader(*failing_case.reproduce.split()[1:], cwd=bundle)
    assert process.returncode == 0
    assert process.stdout == f"here\n{failing_case.results[0].text}\n"


@pytest.mark.parametrize(
    "line",
    [
        "import os; assert not os.system('true')",
        "import subprocess; subprocess.run('true')",
        "open({path!r})",
    ],
)
def test_an_action_that_the_sandbox_denies_also_fails_the_self_test(bundle, grade, line):
    code = make_source_with_double(line.format(path=str(bundle / "README.md")) + "\nreturn 2 * x")
    assert run_self_test(bundle, code).score == grade(code).result.score == 4


def test_plots_warnings_and_provided_data_are_allowed(run_command, bundle):
    body = "warnings.warn('hm')\nif x.sum() > 20: plt.title('x'); plt.savefig('x.png', dpi=20)\n"
    imports = "import warnings, matplotlib.pyplot as plt"
    write_files(
        bundle,
        {
            "basics.py": make_source_with_double(
                body + "return np.loadtxt('data/factor.txt') * x / 1.5", imports
            )
        },
    )
    assert "6 of 6" in run_command("check").stdout


@pytest.mark.parametrize(
    ("code", "expected_message"),
    [
        (make_source_with_double("return x"), "is 1/2 times the right one"),
        (make_source_with_double("return -2 * x"), "wrong sign"),
        (make_source_with_double("return 2 * x + 0.25"), "constant offset of 0.25"),
        (make_source_with_double("return 2 * x[1:]"), "off by one: it lacks the first"),
        (make_source_with_double("return 2 * x[::-1]"), "reverse order"),
        (make_source_with_double("print(2 * x)"), "a `return` is missing. Printing"),
        (make_source_with_double("if x[0] > 0: return 2 * x"), "one path through your code has no `return`"),
        (CORRECT_SOURCE.replace("double", "doubel"), "You define `doubel`"),
        (CORRECT_SOURCE.replace("double(x)", "double(x, factor)"), "It must stay `double(x)`"),
        (DOUBLE_SOURCE + TOTAL_SOURCE + "def extremes(x): return max(x), min(x)", "reverse order"),
        (DOUBLE_SOURCE + EXTREMES_SOURCE + "def total(x): return abs(x).sum()", "You drop the signs."),
        (
            DOUBLE_SOURCE + TOTAL_SOURCE + "import numpy\ndef extremes(x): return numpy.sort(x)[[0, -1]]",
            "forbids",
        ),
        (make_source_with_double("import sklearn\nreturn 2 * sklearn.utils.as_float_array(x)"), "sklearn"),
        (
            CORRECT_SOURCE + "def double(x): return x",
            "defined more than once, and the last counts: basics.py, line 7",
        ),
        # Two causes: neither explains every case.
        (make_source_with_double("return x if x[0] > 0 else -2 * x"), "is wrong in 3 of its 3 entries"),
    ],
)
def test_check_and_grade_give_the_same_diagnosis(bundle, grade, code, expected_message):
    self_test_result, graded_result = run_self_test(bundle, code), grade(code).result
    assert [(problem.score, problem.feedback) for problem in self_test_result.problems] == [
        (problem.score, problem.feedback) for problem in graded_result.problems
    ]
    assert expected_message in " ".join(problem.feedback for problem in self_test_result.problems)


@pytest.mark.parametrize("role", ["required", "extra"])
def test_a_sealed_problem_is_unconfirmed_and_its_expected_values_are_not_in_the_bundle(course, role):
    replace_in_file(course / "assignments/basics/checks.py", "points=3,", "points=3, sealed=True,")
    with (course / "assignments/basics/assignment.toml").open("a") as settings:
        settings.write(f"\n[problems.total]\nrole = '{role}'\n")
    directory = grader.release(
        grader.open_course(course), "basics", course.parent / "out", jobs=1
    ).bundle_directory
    (target,) = open_bundle(directory).suite.get_problem("total").targets
    assert not target.mistakes
    assert all(load_call(case).expected is None for case in target.cases)
    write_files(directory, {"basics.py": DOUBLE_SOURCE + EXTREMES_SOURCE + "def total(x): return 0.5"})
    output = run_grader("check", "--report", cwd=directory).stdout
    assert "Unconfirmed" in output
    assert "points, and 3 more unconfirmed" in output
    assert "0 / 3 (+3 unconfirmed)" in output
    assert "is done" not in output
    report = (directory / "report.html").read_text("utf-8")
    assert '<p class="total">3 <span' in report
    assert 'class="status unconfirmed">Unconfirmed' in report
    result = json.loads(run_grader("check", "--json", cwd=directory).stdout)
    assert result["score"] == 3
    assert {"status": "unconfirmed", "score": 0, "unconfirmed": 3}.items() <= result["problems"][1].items()
    assert "4 passed, 2 skipped" in run_pytest(directory).stdout


def test_watch_mode_reruns_on_each_save(bundle):
    command = [sys.executable, "-m", "grader", "check", "--watch", "--json"]
    with subprocess.Popen(command, cwd=bundle, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as watcher:
        try:
            scores = [json.loads(watcher.stdout.readline())["score"]]
            for code in (DOUBLE_SOURCE, CORRECT_SOURCE):
                os.replace(write_files(bundle, {".saving": code}) / ".saving", bundle / "basics.py")
                scores.append(json.loads(watcher.stdout.readline())["score"])
        finally:
            watcher.send_signal(signal.SIGINT)
    assert scores == [0, 2, 6]
    assert watcher.returncode == 0


def test_check_and_grade_use_the_same_hash_seed(bundle, grade):
    code = make_source_with_double("raise ValueError(hash('a'), {'a', 'b', 'c'})")
    process = run_grader("check", "--json", cwd=write_files(bundle, {"basics.py": code}))
    problem = json.loads(process.stdout)["problems"][0]
    assert problem["feedback"] == grade(code).result.problems[0].feedback


def test_hints_are_revealed_one_at_a_time(bundle):
    first, second, third = (run_grader("hint", "total", cwd=bundle).stdout for _ in range(3))
    assert "Hint 1 of 2: Add." in first
    assert "signs" not in first
    assert "Hint 2 of 2: Mind the signs." in second
    assert third == second


@pytest.mark.parametrize(
    ("directory", "arguments", "expected_message"),
    [("..", ["check"], "Run `cd basics` first."), (".", ["check", "totl"], "total")],
)
def test_a_usage_error_suggests_a_correction(bundle, directory, arguments, expected_message):
    process = run_grader(*arguments, cwd=bundle / directory)
    assert process.returncode == 2
    assert expected_message in process.stderr


def run_pytest(bundle, *arguments, **options):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=bundle, env=environment, capture_output=True, text=True, **options)


def test_pytest_runs_the_public_cases_and_skips_unneeded_code(bundle):
    write_files(
        bundle, {"basics.py": DOUBLE_SOURCE + "def total(x): return abs(x).sum()\nraise SystemExit(input())"}
    )
    output = run_pytest(bundle).stdout
    assert "3 failed, 3 passed" in output
    assert "You drop the signs." in output
    assert "2 passed, 4 deselected" in run_pytest(bundle, "-k", "double").stdout


def test_pytest_and_run_load_the_same_statements_as_check(bundle):
    preamble = "import numpy as np\nnp.float = float\n"
    extremes_source = (
        "def extremes(x):\n    assert np.sort(x).size\n    return np.float(1) * x.min(), x.max()"
    )
    write_files(bundle, {"basics.py": preamble + DOUBLE_SOURCE + TOTAL_SOURCE + extremes_source})
    assert "6 passed" in run_pytest(bundle).stdout
    assert run_grader("run", "extremes", "1", cwd=bundle).returncode == 0


def test_pytest_times_out_an_infinite_loop(bundle):
    output = run_pytest(
        write_files(bundle, {"basics.py": make_source_with_double("while True: pass")}), timeout=120
    ).stdout
    assert "2 failed, 4 passed" in output
    assert "ran past its limit" in output


def test_the_debugger_stops_in_the_students_function(bundle):
    write_files(bundle, {"basics.py": make_source_with_double("half = 21\nreturn x[99]")})
    assert "(Pdb) 42" in run_pytest(bundle, "-x", "--pdb", input="p half * 2\nq\n").stdout


def test_a_failing_prerequisite_is_named_when_one_problem_is_checked(bundle):
    write_files(bundle, {"basics.py": "def double(x): return 3 * x\ndef total(x): return sum(double(x)) / 2"})
    assert "It calls `double`, which does not pass yet" in run_grader("check", "total", cwd=bundle).stdout
