"""Copies of the staff's files (roster, policy, tables) from which the reports were last written."""

from collections.abc import Mapping
from typing import NamedTuple

from grader.gradebook.database.gradebook import Gradebook


class InputFile(NamedTuple):
    """The name and content of an input file from staff, such as the roster or a mark sheet."""

    name: str
    content: bytes


def read_staff_file_copies(gradebook: Gradebook) -> dict[str, InputFile]:
    """Return the staff files that `gradebook` stores, by role."""
    rows = gradebook._connection.execute("SELECT role, name, content FROM staff_files")
    return {role: InputFile(name=name, content=content) for role, name, content in rows}


def save_staff_file_copies(gradebook: Gradebook, files: Mapping[str, InputFile]) -> None:
    """Replace the staff files in `gradebook` with `files`, by role, if they differ."""
    if files != read_staff_file_copies(gradebook):
        gradebook._connection.execute("DELETE FROM staff_files")
        gradebook._connection.executemany(
            "INSERT INTO staff_files (role, name, content) VALUES (?, ?, ?)",
            ((role, file.name, file.content) for role, file in files.items()),
        )
        gradebook.increment_revision()
