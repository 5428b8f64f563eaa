"""Large libraries work in the sandbox and in a self-test, without costly imports in each child."""

import textwrap
from contextlib import closing
from importlib.util import find_spec

import pytest
from msgspec.structs import replace

import grader
from grader import codec
from grader.execution.launchers import open_launcher
from grader.execution.local_launcher import LocalForkLauncher
from grader.execution.messages import CallRequest, CaseRequest, ReturnReply
from grader.execution.session import ExecutionSession
from grader.models.sandbox import SandboxConfig
from grader.models.settings import Limits
from grader.submissions.planner import plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files
from tests.support.library_workloads import EXPECTED_RESULT, WORKLOADS
from tests.support.scratch_courses import grade_sources, write_course

PACKAGES = ["numpy", "scipy", "matplotlib", *filter(find_spec, WORKLOADS)]
MAX_IMPORTS_IN_CHILD = 10


@pytest.fixture(scope="module")
def library_launcher():
    with closing(open_launcher(SandboxConfig(PACKAGES, "required"))) as launcher:
        yield launcher


@pytest.fixture
def run_bodies(suites, library_launcher):
    """A function that runs each of some function bodies as one request, and returns the results."""

    def run_in_one_child(library, *bodies, launcher=library_launcher):
        if library not in PACKAGES:
            pytest.skip(f"{library} is not installed")
        names = ["double", "total", "extremes"][: len(bodies)]
        source = "".join(
            f"def {name}(x=None):\n{textwrap.indent(body, '    ')}\n"
            for name, body in zip(names, bodies, strict=True)
        )
        problems = [replace(problem, packages=PACKAGES) for problem in suites.public.problems]
        submission = parse_submission_files(make_file_tree({"basics.py": source.encode()}), {})
        program = plan_submission(submission, replace(suites.public, problems=problems)).program
        if isinstance(launcher, LocalForkLauncher):
            launcher.prestart_child(program.libraries)
        with ExecutionSession(launcher, program) as session:
            return [session.execute(CallRequest(0, name, [CaseRequest(7, [])]), Limits()) for name in names]

    return run_in_one_child


def get_value(result):
    assert result.termination is None
    (reply,) = result.replies
    assert isinstance(reply, ReturnReply), reply
    return codec.decode_answer(reply.value)


@pytest.mark.parametrize("library", WORKLOADS)
def test_typical_code_runs_confined_with_few_imports(run_bodies, library):
    list_modules = "import sys\nreturn list(sys.modules)"
    results = run_bodies(library, list_modules, WORKLOADS[library], list_modules)
    modules_before, value, modules_after = map(get_value, results)
    assert value == EXPECTED_RESULT
    new_modules = set(modules_after) - set(modules_before)
    assert len(new_modules) <= MAX_IMPORTS_IN_CHILD, sorted(new_modules)
    assert ("torch" in modules_after) == (library == "torch")


@pytest.mark.parametrize("library", WORKLOADS)
def test_typical_code_runs_in_self_test(run_bodies, library):
    with closing(LocalForkLauncher()) as launcher:
        (result,) = run_bodies(library, WORKLOADS[library], launcher=launcher)
    assert get_value(result) == EXPECTED_RESULT


@pytest.mark.parametrize(
    ("library", "statement", "expression"),
    [
        ("pandas", "pandas.set_option('display.precision', 1)", "str(pandas.Series([0.123]))"),
        (
            "sklearn",
            "sklearn.set_config(transform_output='pandas')",
            "sklearn.get_config()['transform_output']",
        ),
        ("torch", "torch.set_grad_enabled(False)", "torch.is_grad_enabled()"),
        ("torch", "torch.set_default_dtype(torch.float64)", "str(torch.ones(1).dtype)"),
        ("torch", "torch.set_default_device('meta')", "torch.ones(1).device.type"),
    ],
)
def test_setting_of_one_function_does_not_reach_the_next(run_bodies, library, statement, expression):
    read_setting = f"import {library}\nreturn {expression}"
    change_setting = f"import {library}\n{statement}\nreturn {expression}"
    before, changed, after = map(get_value, run_bodies(library, read_setting, change_setting, read_setting))
    assert changed != before
    assert after == before


@pytest.mark.parametrize(
    ("library", "expression"), [("torch", "torch.rand(1).item()"), ("sympy", "sympy.randprime(2, 10**9)")]
)
def test_global_generator_is_seeded_for_each_case(run_bodies, library, expression):
    body = f"import {library}\nreturn {expression}"
    first_value, second_value = map(get_value, run_bodies(library, body, body))
    assert first_value == second_value


def test_torch_gets_the_whole_memory_limit_and_no_more(run_bodies):
    template = "import time, torch\nx = torch.ones({} * 2**18)\ntime.sleep(0.2)\nreturn x[0].item()"
    within_limit, over_limit = run_bodies("torch", template.format(450), template.format(600))
    assert get_value(within_limit) == 1
    assert over_limit.termination.cause == "memory"


def test_library_of_an_argument_is_preloaded_without_an_import(tmp_path, library_launcher):
    check = """
        import pandas as pd
        total = problem("total", work.total, points=1, hint="Add.")

        @total.cases
        def _(rng):
            yield case("columns", [pd.DataFrame({"x": rng.normal(size=3)})])
    """
    settings = {"assignments/hw/assignment.toml": 'title = "Homework"\npackages = ["pandas"]\n'}
    solution = "def total(tables):\n    return tables[0]['x'].sum()\n"
    (assignment,) = grader.build(write_course(tmp_path, solution, check, settings), jobs=1)
    # The default value is evaluated while the module loads, before any argument is decoded.
    answer = """
        import sys

        def total(tables, is_preloaded="pandas" in sys.modules):
            return tables[0]["x"].sum() if is_preloaded else None
    """
    assert grade_sources(assignment, library_launcher, answer)["total"].status == "passed"
