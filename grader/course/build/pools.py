"""Creation of the worker pool that runs a course's code and its submissions."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from grader.course.authoring.layout import Assignment
from grader.errors import GraderError
from grader.execution.pool import WorkerPool, get_default_worker_count
from grader.models.sandbox import SandboxConfig

type Confinement = Literal["required", "if possible", "off"]


def start_pool(
    assignments: Sequence[Assignment],
    confinement: Confinement,
    jobs: int | None,
    protected_paths: Iterable[Path] = (),
) -> WorkerPool:
    """Start `jobs` workers. `assignments`, `confinement` and `protected_paths` configure their sandbox."""
    if jobs is not None and jobs < 1:
        raise GraderError("The number of jobs must be at least 1.")
    return WorkerPool(
        make_sandbox_config(assignments, confinement, protected_paths), jobs or get_default_worker_count()
    )


def make_sandbox_config(
    assignments: Sequence[Assignment], confinement: Confinement, protected_paths: Iterable[Path]
) -> SandboxConfig:
    """Return a config in the mode `confinement` that allows the packages of `assignments`.

    Sandboxed code cannot read the course's directory or `protected_paths`.
    """
    packages = list(dict.fromkeys(name for assignment in assignments for name in assignment.packages))
    for name in packages:
        # Otherwise every student who used it would lose points because the grading machine lacks it.
        if not name.isidentifier() or find_spec(name) is None:
            raise GraderError(
                f"The settings allow the package '{name}', but no package is imported by that name here. "
                "Install it, or correct the name."
            )
    protected_directories = [str(path.resolve()) for path in (assignments[0].course.root, *protected_paths)]
    return SandboxConfig(packages, confinement, protected_directories)
