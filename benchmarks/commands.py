"""Time every command on the real course, with a small and a large class. docs/speed.md has the method."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from pathlib import Path

import click
import nbformat
import numpy as np
from nbclient import NotebookClient

import grader
from benchmarks.batch import ASSIGNMENT, copy_course, write_class
from grader.execution import calls as child_calls
from grader.execution.loader import ProgramLoader
from grader.models.suite import Suite
from grader.submissions.files import collect_files
from grader.submissions.planner import ResolvedTarget, plan_submission
from grader.submissions.reader import parse_submission_files


def time_call(function: Callable[[], object]) -> float:
    """Return the seconds that calling `function` takes."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def time_cli(*arguments: object, cwd: Path | None = None, may_fail: bool = False) -> float:
    """Return the seconds that `grader` takes with `arguments` in `cwd`. It must succeed unless `may_fail`."""
    command_line = [sys.executable, "-m", "grader", *map(str, arguments)]
    return time_call(
        lambda: subprocess.run(command_line, cwd=cwd, check=not may_fail, stdout=subprocess.DEVNULL)
    )


def get_child_cpu_seconds() -> float:
    """Return the CPU seconds of all terminated child processes."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_student_cpu(submission_directory: Path, suite: Suite) -> float:
    """Return the CPU seconds of `submission_directory`'s code on the cases of `suite`, called in-process."""
    plan = plan_submission(
        parse_submission_files(collect_files([submission_directory]), suite.provided_files), suite
    )
    seconds = 0.0
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        chdir(temporary_directory),
        np.errstate(all="ignore"),
    ):
        workspace = ProgramLoader(plan.program, Path(temporary_directory), {})
        workspace.run_steps(set(), lambda step: None)
        decode = child_calls.create_argument_decoder(workspace.get_provided_function)
        for target in (target for problem in suite.problems for target in problem.targets):
            answer = plan.targets[target.function]
            assert isinstance(answer, ResolvedTarget)
            for case in target.cases:
                arguments, start = list(map(decode, case.args)), time.process_time()
                with suppress(Exception):
                    getattr(workspace.modules[answer.module_index], target.function)(*arguments)
                seconds += time.process_time() - start
    return seconds


def time_assignments(directory: Path, size: int) -> Iterator[str]:
    """Yield the timings of each assignment, with `size` complete submissions in `directory`."""
    yield f"With {size} full submissions. The students' code and the grader are in CPU time for each."
    for assignment in grader.open_course().assignments():
        name, class_directory = assignment.name, directory / f"class-{assignment.name}"
        cold_build_seconds = time_cli("build", name)
        cached_build_seconds = time_cli("build", name)
        release_seconds = time_cli("release", name, "--out", directory / "bundles")
        write_class(class_directory, size, (), name)
        initial_cpu = get_child_cpu_seconds()
        grade_seconds = time_cli("grade", name, class_directory, "--out", directory / name, "--jobs", 2)
        total_cpu = get_child_cpu_seconds() - initial_cpu
        (suites,) = grader.build(assignment.course, name)
        student_cpu = sum(
            measure_student_cpu(student, suites.hidden) for student in class_directory.iterdir()
        )
        shutil.copy(class_directory / "s0000/answers.py", directory / "bundles" / name)
        check_seconds = time_cli("check", cwd=directory / "bundles" / name, may_fail=True)
        yield (
            f"  {name:12} build {cold_build_seconds:5.1f} s, again {cached_build_seconds:.2f} s; "
            f"release {release_seconds:4.1f} s; check {check_seconds:4.1f} s; grade {grade_seconds:5.1f} s, "
            f"code {1000 * student_cpu / size:4.0f} ms, "
            f"grader {1000 * (total_cpu - student_cpu) / size:4.0f} ms"
        )


def time_notebook_checks(bundle: Path) -> Iterator[str]:
    """Yield the timings of `grader.check` in a notebook in `bundle`."""
    calls = ['grader.check("chi_square_dist")', 'grader.check("chi_square_dist")', "grader.check()"]
    cells = [f"import time, grader\n{(bundle / 'answers.py').read_text('utf-8')}"]
    cells += [f"start = time.perf_counter()\n{call}\nprint(time.perf_counter() - start)" for call in calls]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, resources={"metadata": {"path": bundle}}).execute()
    first_seconds, repeat_seconds, total_seconds = (
        float(cell.outputs[-1]["text"]) for cell in notebook.cells[1:]
    )
    yield (
        f"In a notebook: one problem {first_seconds:.2f} s, again {repeat_seconds:.3f} s; "
        f"all of {ASSIGNMENT} {total_seconds:.2f} s"
    )


def time_gradebook_commands(directory: Path, size: int) -> Iterator[str]:
    """Yield the timings of the commands that follow `grade`, for `size` students in `directory`."""
    class_directory = directory / f"short-{size}"
    out = directory / f"out-{size}"
    roster = directory / "roster.csv"
    write_class(
        class_directory, size, ("cube_shell", "down_sample", "nearest_neighbor", "voronoi_halfspaces")
    )
    rows = "".join(
        f"Test {name},{number},{name},A,\n"
        for number, name in enumerate(sorted(os.listdir(class_directory)), 1)
    )
    roster.write_text(f"Student,ID,SIS Login ID,Section,{ASSIGNMENT} (1)\n{rows}")
    grader.grade(grader.open_course(), ASSIGNMENT, class_directory, out, roster=roster)
    calls: dict[str, tuple[list[str], Callable[[], object]]] = {
        "report": ([], lambda: grader.report(out)),
        "explain": (["s0001"], lambda: grader.explain(out, "s0001")),
        "export": (
            ["--to=canvas", "--automatic-only"],
            lambda: grader.export(out, "canvas", automatic_only=True),
        ),
        "similar": ([], lambda: grader.similar(out)),
    }
    times = (
        f"{name} {time_cli(name, out, *arguments):.2f} ({time_call(call):.2f})"
        for name, (arguments, call) in calls.items()
    )
    megabytes = (out / "index.html").stat().st_size / 2**20
    yield f"{size:5} students, in s (through the API): {', '.join(times)}; index.html {megabytes:.1f} MB"


@click.command()
@click.option("--size", default=40, help="How many full submissions of each assignment.")
@click.option("--classes", default=(30, 2000), type=(int, int), help="The sizes for the later commands.")
def main(size: int, classes: tuple[int, int]) -> None:
    """Time every command on the real course."""
    with tempfile.TemporaryDirectory() as name, chdir(copy_course(directory := Path(name))):
        click.echo(
            f"--help {time_cli('--help'):.2f} s; "
            f"list {time_cli('list'):.2f} s, again {time_cli('list'):.2f} s"
        )
        stages = [time_assignments(directory, size), time_notebook_checks(directory / "bundles" / ASSIGNMENT)]
        for stage in (*stages, *(time_gradebook_commands(directory, count) for count in classes)):
            for line in stage:
                click.echo(line)
        audit_seconds = time_cli("audit", ASSIGNMENT, "--only", "chi_square_dist")
        click.echo(f"audit of one problem {audit_seconds:.1f} s")


if __name__ == "__main__":
    main()
