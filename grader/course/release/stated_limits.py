"""The limits that a handout states, taken from the code that enforces them."""

from grader.execution import monitor, session
from grader.models import sandbox
from grader.models.suite import Problem
from grader.submissions import compiler


def format_limits(problems: list[Problem]) -> dict[str, str]:
    """Return each limit as text, by name. One that differs between `problems` is given as its minimum."""
    constants = {
        "thread_count": monitor.MAX_THREADS,
        "open_file_count": sandbox.MAX_OPEN_FILES,
        "scratch_mb": sandbox.MAX_SCRATCH_BYTES // 2**20,
        "scratch_file_count": sandbox.MAX_SCRATCH_FILES,
        "data_mb": compiler.MAX_DATA_BYTES // 2**20,
        "data_file_count": compiler.MAX_DATA_FILES,
        "statement_seconds": session.STATEMENT_SECONDS,
        "load_seconds": session.LOAD_SECONDS,
        "experiment_seconds": session.EXPERIMENT_SECONDS,
    }
    limits = {name: f"{value:g}" for name, value in constants.items()}
    for name in ("cpu_seconds", "memory_mb"):
        values = {getattr(problem.limits, name) for problem in problems}
        prefix = "at least " if len(values) > 1 else ""
        limits[name] = f"{prefix}{min(values):g}"
    return limits
