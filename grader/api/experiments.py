"""`grader experiment` in a course: run the experiments on the references."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from grader.course.authoring.layout import Course
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_outline
from grader.course.release.experiments import load_experiments
from grader.models.bundle import EXPERIMENTS_DIRECTORY
from grader.student.experiments import select_experiments
from grader.student.lab import Lab, TerminalDisplay


def run_experiments(
    course: Course, assignment: str, names: Sequence[str] = (), out: str | PathLike[str] = "figures"
) -> dict[str, dict[str, Any]]:
    """Run the experiments `names`, or all, of the `assignment` of `course`. Write their figures to `out`.

    Return the values that each experiment reported, by experiment name and label.
    """
    selected_assignment = course.assignment(assignment)
    screen = TerminalDisplay()
    results = {}
    with enable_course_imports(selected_assignment):
        entries = load_outline(selected_assignment)
        targets = (
            target for entry in entries if entry.spec and entry.number for target in entry.spec.targets
        )
        references = {target.name: target.reference for target in targets if callable(target.reference)}
        for experiment in select_experiments(load_experiments(selected_assignment, entries), names):
            screen.show_text(f"\n{experiment.title} ({experiment.name})")
            lab = Lab(references, course.root, screen)
            lab.run_experiment(
                selected_assignment.directory / EXPERIMENTS_DIRECTORY, experiment.name, Path(out).resolve()
            )
            results[experiment.name] = lab.results
    return results
