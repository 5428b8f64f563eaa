"""Header patterns that several adapters test, so that no two of them recognize the same roster."""

from grader.gradebook.roster.tables import CsvTable


def has_import_markers(table: CsvTable) -> bool:
    """Return whether `table` has the column End-of-Line Indicator or OrgDefinedId."""
    return "end of line indicator" in table.normalized_headers or "orgdefinedid" in table.normalized_headers


def has_name_id_and_section(table: CsvTable) -> bool:
    """Return whether `table` starts with the student's name and ID, and has the column Section."""
    headers = table.normalized_headers
    return "section" in headers and (
        headers[:2] == ["student", "id"] or headers[:3] == ["lastname", "firstname", "id"]
    )
