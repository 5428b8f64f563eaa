"""The last step of setup.sh: grade a synthetic submission, so that a broken image is not built."""

import re
from importlib import import_module

from grader.errors import GraderError
from grader.execution.notebooks.cells import CellCode
from grader.execution.notebooks.session import NotebookSession
from grader.execution.process import Launcher
from grader.grading.notebooks.runs import create_environment
from grader.grading.records import grade_load_plan
from grader.lms.gradescope.autograder.container import open_confined_launcher
from grader.lms.gradescope.autograder.paths import read_suites
from grader.models.settings import Limits
from grader.models.suite import BuiltAssignment
from grader.submissions.planner import plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files

_IMPORT_ERROR = re.compile(r"ImportError|ModuleNotFoundError")


def check_autograder() -> None:
    """Run trial code as a submission would run, and raise GraderError if this machine cannot."""
    suites = read_suites()
    for lazy_module in ("pyseccomp", "nbformat", "PIL.Image"):
        import_module(lazy_module)
    with open_confined_launcher(suites.public.packages) as launcher:
        (_check_notebook_imports if suites.hidden.notebooks else _check_target_stubs)(suites, launcher)
    print(f"The autograder works. Confinement while building: {launcher.sandbox_status}")
    if launcher.sandbox_status.system_calls == "none":
        # Only a warning: submissions may run on other machines than the one that builds the image.
        print("WARNING: there is no seccomp here. See NEEDS_SECCOMP in run_autograder.")


def _check_notebook_imports(suites: BuiltAssignment, launcher: Launcher) -> None:
    """Raise GraderError unless a child of `launcher` can import what each notebook of `suites` does."""
    suite = suites.hidden
    for notebook in suite.notebooks:
        libraries = [name for name in notebook.libraries if name.partition(".")[0] in suite.packages]
        code = CellCode("trial", "".join(f"import {name.partition('.')[0]}\n" for name in libraries))
        limits = suite.problems[0].limits if suite.problems else Limits()
        with NotebookSession(launcher, create_environment(suite, notebook), limits) as session:
            result = session.run_cell(code)
        if reason := result.exception.message if result.exception else result.termination:
            raise GraderError(f"The imports of {notebook.path} fail: {reason}")


def _check_target_stubs(suites: BuiltAssignment, launcher: Launcher) -> None:
    """Raise GraderError unless a stub of each target of `suites` is judged in a child of `launcher`."""
    problems = suites.hidden.problems
    source = "".join(
        f"{target.global_name} = 0\n"
        if target.kind == "variable"
        else f"def {target.function}(*args, **kwargs):\n    return 0\n"
        for problem in problems
        for target in problem.targets
    )
    submission = parse_submission_files(
        make_file_tree({"trial.py": source.encode()}), suites.public.provided_files
    )
    record = grade_load_plan(suites, problems, launcher, plan_submission(submission, suites.public), "trial")
    for problem, result in zip(problems, record.result.problems, strict=True):
        reason = record.staff_messages.get(problem.id, result.feedback)
        # A scenario may raise on a trial answer, but not because the image lacks a library.
        may_raise = any(target.scenarios for target in problem.targets) and not _IMPORT_ERROR.search(reason)
        if result.status not in ("passed", "failed") and not (may_raise and result.status == "error"):
            raise GraderError(f"A trial answer to {problem.id} could not be judged: {reason}")
