"""A file that only the hidden part of a test names must not reach students."""

import grader
from tests.support.common import write_files
from tests.support.nbgrader_masters import make_answer_cell, make_test_cell, write_notebook

PARTLY_HIDDEN_TEST = """
    assert x > int(open("minimum.txt").read())
    ### BEGIN HIDDEN TESTS
    assert x == int(open("key.txt").read())
    ### END HIDDEN TESTS
"""


def test_file_of_a_hidden_region_is_hidden(tmp_path):
    cells = [make_answer_cell("answer", "x = 6"), make_test_cell("value", PARTLY_HIDDEN_TEST)]
    path = write_notebook(tmp_path / "old/hw.ipynb", cells)
    write_files(path.parent, {"minimum.txt": "0", "key.txt": "6"})
    grader.import_assignments(tmp_path / "course", path, jobs=1)
    (assignment,) = grader.build(grader.open_course(tmp_path / "course"))
    assert set(assignment.public.provided_files) == {"minimum.txt"}
    assert set(assignment.hidden.provided_files) == {"minimum.txt", "key.txt"}
