"""Connecting to the cluster that runs a course's code."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from grader.course.authoring.layout import Assignment
from grader.course.build.pools import Confinement, make_sandbox_config
lazy from grader.api.jobs import make_portable
lazy from grader.cluster.pool import ClusterPool


def create_cluster_pool(
    assignments: Sequence[Assignment],
    confinement: Confinement,
    address: str,
    protected_directories: Iterable[Path],
) -> ClusterPool:
    """Return a pool of the workers of the scheduler at `address`, for grading `assignments`.

    `confinement` is the sandbox mode, and student code must not be able to read `protected_directories`.
    """
    sandbox_config = make_sandbox_config(assignments, confinement, protected_directories)
    return ClusterPool(sandbox_config, address, make_portable)
