"""The text form of a source location."""

import pytest

from grader.models.diagnostics import ScriptFragment, SourceLocation


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        (SourceLocation("a.py"), "a.py"),
        (SourceLocation("a.py", line=2), "a.py, line 2"),
        (SourceLocation("a.ipynb", line=2, cell=3), "a.ipynb, cell 3, line 2"),
        (SourceLocation("a.py", 2, fragment=ScriptFragment("cell", 7)), "a.py, the cell at line 7, line 2"),
        (SourceLocation("a.py", fragment=ScriptFragment("code", 7)), "a.py, the code at line 7"),
    ],
)
def test_a_location_is_formatted_as_file_cell_and_line(location, expected):
    assert str(location) == expected
