"""Write the `assignment.toml` of an imported assignment."""

import json
import textwrap
from collections.abc import Collection, Mapping

from grader.course.importing.discovery import SourceAssignment
from grader.course.importing.files import FileSelection
from grader.text import escape_control_characters

# A notebook is one process, in which all its data stays alive.
_MEMORY_MB = 2048


def format_settings(
    assignment: SourceAssignment, selection: FileSelection, cpu_seconds: float, failures: Mapping[str, str]
) -> bytes:
    """Return the settings of `assignment` with the files of `selection`, and `cpu_seconds` for each cell.

    The problems in `failures`, which has a reason by id, are omitted.
    """
    title = assignment.masters[0].title if len(assignment.masters) == 1 else ""
    all_names = [*selection.files, *selection.hidden_files, *selection.staff_files]
    values = {
        "title": title or assignment.name,
        "notebooks": [master.path.name for master in assignment.masters],
        "files": _collapse_directories(selection.files, all_names),
        "hidden_files": _collapse_directories(selection.hidden_files, all_names),
        "packages": selection.packages,
    }
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]
    lines += ["", "[limits]  # for each cell", f"cpu_seconds = {cpu_seconds:g}", f"memory_mb = {_MEMORY_MB}"]
    for problem_id, reason in failures.items():
        comment = escape_control_characters(f"Delete this table once the master passes. It fails at {reason}")
        lines += ["", *textwrap.wrap(comment, 100, initial_indent="# ", subsequent_indent="# ", max_lines=6)]
        lines += [f"[problems.{json.dumps(problem_id, ensure_ascii=False)}]", 'role = "omitted"']
    return "\n".join([*lines, ""]).encode(errors="replace")


def _collapse_directories(names: Collection[str], all_names: Collection[str]) -> list[str]:
    """Return `names`, with a top-level directory for its files unless it holds others of `all_names`."""
    shared_directories = {name.partition("/")[0] for name in all_names if name not in names} | {".."}
    return sorted(
        {name if (directory := name.partition("/")[0]) in shared_directories else directory for name in names}
    )
