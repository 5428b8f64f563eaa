"""A course with one nbgrader and one Otter master, for the tests of their release."""

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output, new_raw_cell

from tests.support.common import write_files

SQUARES_BODY = "return [offset + number * number for number in range(1, count + 1)]"
SQUARES_SOURCE = f"def squares(count, offset=0):\n    {SQUARES_BODY}"
TOTAL_SOURCE = "def total(count):\n    return sum(squares(count))"
HIDDEN_TEST = "assert squares(4, 987650) == [987651, 987654, 987659, 987666]"
PICTURE = {"plot.png": {"image/png": "iVBORw0KGgo="}}


def _make_graded_cell(cell_id, source, create_cell=new_code_cell, **flags):
    metadata = {"grade": False, "solution": False, "locked": False, "grade_id": cell_id, "schema_version": 3}
    return create_cell(source, id=cell_id, metadata={"nbgrader": metadata | flags})


def _mark_solution(source):
    header, body = source.split("\n")
    return f"{header}\n    ### BEGIN SOLUTION\n{body}\n    ### END SOLUTION"


def _mark_hidden(source):
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def create_nbgrader_master():
    """Return a master with the problems `visible` (1 point), `mixed` (2), `reuse` (3) and `secret` (4)."""
    reuse_test = (
        "assert_equal(total(3), 14)\noriginal = squares\ndel squares\n"
        "assert_raises(NameError, total, 1)\nsquares = original"
    )
    cells = [
        new_markdown_cell("# Squares\n\n![](attachment:plot.png)", id="title", attachments=PICTURE),
        new_code_cell(
            "from nose.tools import assert_equal, assert_raises\nfrom scaling import FACTOR",
            id="imports",
            outputs=[new_output("stream", text="saved output")],
            metadata={"tags": ["setup"]},
        ),
        _make_graded_cell("squares", _mark_solution(SQUARES_SOURCE), solution=True),
        _make_graded_cell("visible", "assert squares(2) == [1, 4]", grade=True, points=1),
        _make_graded_cell(
            "mixed", f"assert squares(1) == [1]\n{_mark_hidden(HIDDEN_TEST)}", grade=True, points=2
        ),
        _make_graded_cell("total", _mark_solution(TOTAL_SOURCE), solution=True),
        _make_graded_cell("reuse", reuse_test, grade=True, points=3),
        _make_graded_cell("scaled", "scaled = FACTOR * int(open('data/start.txt').read())", solution=True),
        _make_graded_cell(
            "secret", _mark_hidden("assert scaled == int(open('key.txt').read())"), grade=True, points=4
        ),
        _make_graded_cell(
            "essay", "Because differences are odd.", new_markdown_cell, solution=True, grade=True, points=1
        ),
    ]
    kernel = {"name": "staff-environment", "display_name": "Staff", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernel})


def _make_question(name, solution, *tests):
    sources = [f"# BEGIN QUESTION\nname: {name}\npoints: 2", "# BEGIN SOLUTION"]
    cells = [*map(new_raw_cell, sources), new_code_cell(solution, id=f"answer-{name}")]
    cells += map(new_raw_cell, ["# END SOLUTION", "# BEGIN TESTS"])
    for source, text in tests:
        outputs = [new_output("execute_result", data={"text/plain": text}, execution_count=1)]
        cells.append(new_code_cell(source, outputs=outputs, execution_count=1))
    return [*cells, *map(new_raw_cell, ["# END TESTS", "# END QUESTION"])]


def create_otter_master():
    """Return a master with the problems `q1` and `q2`, of 2 points each, whose answers have one name."""
    cells = [
        new_raw_cell("# ASSIGNMENT CONFIG\ncheck_all_cell: true\nexport_cell:\n    pdf: false"),
        new_code_cell("open('runs.txt', 'a').write('x');", id="log"),
        *_make_question("q1", "value = 6 * 7 # SOLUTION", ("value", "42")),
        *_make_question(
            "q2",
            "value = value + 8 # SOLUTION",
            ("value > 42", "True"),
            ("# HIDDEN\nvalue * 19753", "987650"),
        ),
    ]
    return new_notebook(cells=cells)


def write_imported_assignments(course_directory):
    """Add the assignments `squares` (nbgrader) and `values` (Otter) to the course in `course_directory`."""
    files = {
        "squares/assignment.toml": 'title = "Squares"\nnotebooks = ["squares.ipynb"]\npackages = []\n'
        'files = ["scaling.py", "data"]\nhidden_files = ["key.txt"]\nlimits.cpu_seconds = 5\n',
        "squares/squares.ipynb": nbformat.writes(create_nbgrader_master()),
        "squares/scaling.py": "FACTOR = 3\n",
        "squares/data/start.txt": "1234567",
        "squares/key.txt": "3703701",
        "values/assignment.toml": 'title = "Values"\nnotebooks = ["values.ipynb"]\npackages = []\n',
        "values/values.ipynb": nbformat.writes(create_otter_master()),
    }
    write_files(course_directory / "assignments", files)


def fill_cells(path, sources_by_id):
    """Return the notebook at `path`, with the sources of `sources_by_id` in its cells."""
    notebook = nbformat.read(path, 4)
    cells = {cell.id: cell for cell in notebook.cells}
    for cell_id, source in sources_by_id.items():
        cells[cell_id].source = source
    return notebook


SQUARES_ANSWERS = {
    "squares": SQUARES_SOURCE,
    "total": TOTAL_SOURCE,
    "scaled": "scaled = FACTOR * 1234567",
    "essay": "They grow quickly.",
}
