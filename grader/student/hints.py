"""`grader hint`: reveal a problem's hints one at a time."""

import json
from contextlib import suppress

from grader.models.bundle import SUPPORT_DIRECTORY
from grader.student.bundle import Bundle


def reveal_next_hint(bundle: Bundle, name: str) -> str:
    """Return the hints seen so far for the problem or function `name` of `bundle`, and one more."""
    problem, path = bundle.suite.get_problem(name), bundle.root / SUPPORT_DIRECTORY / "hints-seen.json"
    if not problem.hints:
        return f"{problem.id} has no hints."
    seen_counts: dict[str, int] = {}  # by problem id
    with suppress(OSError, ValueError, AttributeError, TypeError):
        seen_counts = {key: max(0, int(count)) for key, count in json.loads(path.read_bytes()).items()}
    seen_counts[problem.id] = seen_count = min(seen_counts.get(problem.id, 0) + 1, len(problem.hints))
    with suppress(OSError):
        path.write_text(json.dumps(seen_counts))
    lines = [
        f"Hint {number} of {len(problem.hints)}: {text}"
        for number, text in enumerate(problem.hints[:seen_count], 1)
    ]
    lines.append("Ask again for the next." if seen_count < len(problem.hints) else "That was the last.")
    return "\n".join(lines)
