"""The smoke test of an imported assignment's bundle: `grader check` on its notebooks, then on the masters."""

from collections.abc import Mapping

from grader.course.authoring.layout import Assignment
from grader.course.notebooks.masters import Master
from grader.course.release.notebooks.solutions import read_solution_files, render_solved_notebook
from grader.course.release.output import write_files
from grader.course.release.smoke_test import extract_bundle, run_self_test
from grader.errors import BuildError


def run_imported_smoke_test(
    assignment: Assignment, masters: list[Master], files: Mapping[str, bytes]
) -> None:
    """Raise BuildError unless the notebooks in `files`, a bundle of `assignment`, run and `masters` pass.

    A released notebook may pass a test: masters have tests of given code, and of nothing.
    """
    with extract_bundle(files) as (bundle_directory, engine_directory):
        for problem in run_self_test(bundle_directory, engine_directory):
            if problem.score is None:
                raise BuildError(f"In the bundle, {problem.id} cannot be graded: {problem.feedback}")
        solution_files = read_solution_files(assignment, masters)
        write_files(
            bundle_directory,
            {name: content for name, content in solution_files.items() if not name.startswith("../")},
        )
        write_files(bundle_directory, {item.released_name: render_solved_notebook(item) for item in masters})
        for problem in run_self_test(bundle_directory, engine_directory):
            if problem.status not in ("passed", "unconfirmed"):
                raise BuildError(f"In the bundle, the master fails {problem.id}: {problem.feedback}")
