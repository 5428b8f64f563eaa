"""The versions that must match between the client and every worker."""

import sysconfig

import numpy as np

from grader.course.build.cache import compute_source_digest

# Computed at import, since a worker keeps running the code that it has loaded. NumPy is compared before
# the engine, whose digest includes NumPy's version.
VERSIONS = {
    "Python": sysconfig.get_python_version(),
    "NumPy": np.__version__,
    "engine": compute_source_digest([]),
}


def describe_version_mismatch(worker_versions: dict[str, str]) -> str | None:
    """Return a message about the first of `worker_versions` that differs from the client's, or None."""
    for name, client_version in VERSIONS.items():
        if worker_versions.get(name) != client_version:
            return f"It has {name} {worker_versions.get(name)}, and this machine has {client_version}."
    return None
