"""Time one problem's self-test against plain pytest on the same cases.

Run it as `python -m benchmarks.selftest` from the course directory. docs/speed.md has the method.
"""

import compileall
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import click

import grader
from benchmarks.batch import copy_course
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_graded_specs
from grader.course.authoring.source_code import CourseSource
from grader.judges.storage import load_call
from grader.models.suite import Target
from grader.student.bundle import open_bundle

ASSIGNMENT, PROBLEM = "neighbors", "chi_square_dist"


def create_solved_bundle(directory: Path) -> tuple[Path, Target]:
    """Return a bundle in `directory` with the problem's module solved, and the problem's target.

    The bundle's engine is unpacked beside it.
    """
    course = grader.open_course()
    bundle = grader.release(
        grader.open_course(copy_course(directory)), ASSIGNMENT, directory
    ).bundle_directory
    (target,) = open_bundle(bundle).suite.get_problem(PROBLEM).targets
    with enable_course_imports(assignment := course.assignment(ASSIGNMENT)):
        solutions = {
            target_spec.name: target_spec.reference
            for spec in load_graded_specs(assignment)
            for target_spec in spec.targets
            if target_spec.module.endswith(target.module)
        }
        (bundle / f"{target.module}.py").write_text(
            "\n\n\n".join(CourseSource(assignment).generate_standalone_statements(solutions))
        )
    with zipfile.ZipFile(next(bundle.glob("*/*.whl"))) as wheel:
        wheel.extractall(directory / "engine")
    compileall.compile_dir(directory / "engine", quiet=1)  # as pip does
    return bundle, target


def generate_pytest_lines(target: Target) -> Iterator[str]:
    """Yield the lines of a pytest module that asserts the cases of `target`."""
    yield f"import numpy as np\nfrom {target.module} import {target.function}"
    for number, case in enumerate(target.cases):
        arguments = ", ".join(f"np.array({array.tolist()})" for array in load_call(case).args)
        yield f"def test_{number}():"
        yield f"    assert np.isclose({target.function}({arguments}), {load_call(case).expected})"


def time_reruns(command: list[str], module: Path, rounds: int) -> float:
    """Return the median over `rounds` of the seconds from saving `module` to `command`'s last line."""
    seconds = []
    with subprocess.Popen(command, cwd=module.parent, stdout=subprocess.PIPE, text=True) as watcher:
        assert watcher.stdout
        start, source = 0.0, module.read_text()
        for number in range(rounds + 1):
            output = "".join(iter(watcher.stdout.readline, "Waiting for you to save. Ctrl-C stops.\n"))
            seconds.append(time.perf_counter() - start)
            if "Passed" not in output:
                raise click.ClickException("The self-test fails, so the time means nothing.")
            time.sleep(0.3)
            start = time.perf_counter()
            module.write_text(source.replace("\n    return ", f"\n    _ = {number}\n    return "))
        watcher.send_signal(signal.SIGINT)
    return median(seconds[1:])


@click.command()
@click.option("--rounds", default=21, help="How often each command runs. The median counts.")
def main(rounds: int) -> None:
    """Time `grader check` against plain pytest."""
    with tempfile.TemporaryDirectory() as name:
        bundle, target = create_solved_bundle(Path(name))
        pytest_directory = Path(name, "plain")
        pytest_directory.mkdir()
        shutil.copy(bundle / f"{target.module}.py", pytest_directory)
        (pytest_directory / "test_plain.py").write_text("\n".join(generate_pytest_lines(target)))
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(
            PYTHONPATH=f"{name}/engine", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", OPENBLAS_NUM_THREADS="1"
        )
        check_command = [sys.executable, "-c", "from grader.__main__ import main; main()", "check", PROBLEM]
        commands = {
            "import": ([sys.executable, "-c", f"import {target.module}"], pytest_directory),
            "pytest": ([sys.executable, "-m", "pytest", "-q"], pytest_directory),
            "check": (check_command, bundle),
        }
        times: dict[str, list[float]] = {title: [] for title in commands}
        for _ in range(rounds):  # interleaved, so that a load spike affects all commands equally
            for title, (command, directory) in commands.items():
                start = time.perf_counter()
                subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
                times[title].append(time.perf_counter() - start)
        rerun_seconds = time_reruns([*check_command, "--watch"], bundle / f"{target.module}.py", rounds)
    import_seconds, pytest_seconds, check_seconds = (median(seconds) for seconds in times.values())
    overhead_ratio = (check_seconds - import_seconds) / (pytest_seconds - import_seconds)
    click.echo(f"{'importing the module':24}{1000 * import_seconds:5.0f} ms")
    click.echo(f"{'plain pytest':24}{1000 * pytest_seconds:5.0f} ms")
    click.echo(
        f"{'grader check':24}{1000 * check_seconds:5.0f} ms, adding {overhead_ratio:.2f} of what pytest adds"
    )
    rerun_ratio = rerun_seconds / pytest_seconds
    click.echo(
        f"{'a rerun under --watch':24}{1000 * rerun_seconds:5.0f} ms, {rerun_ratio:.3f} of the pytest run"
    )


if __name__ == "__main__":
    main()
