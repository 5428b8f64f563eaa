"""Courses that a test imports from its own masters, and submissions made from their releases."""

import json
from textwrap import dedent

import grader
from grader.grading.pipeline import grade_files
from grader.submissions.reader import make_file_tree
from tests.support import nbgrader_masters
from tests.support.common import write_files


def import_cells(directory, cells, files=None):
    """Import a master `hw` with `cells` and sibling `files` into a course. Return that and the result."""
    nbgrader_masters.write_notebook(directory / "source/hw/hw.ipynb", cells)
    write_files(directory / "source/hw", files or {})
    (result,) = grader.import_assignments(directory / "course", directory / "source/hw", jobs=1)
    return grader.open_course(directory / "course"), result


def fill_release(assignment, sources_by_id, path="hw.ipynb"):
    """Return the released notebook `path` of the built `assignment`, with `sources_by_id` in its cells.

    A key is a cell's `grade_id`, or else its id.
    """
    notebook = json.loads(assignment.starter_files[path])
    remaining_sources = dict(sources_by_id)
    for cell in notebook["cells"]:
        key = cell["metadata"].get("nbgrader", {}).get("grade_id", cell["id"])
        if key in remaining_sources:
            cell["source"] = dedent(remaining_sources.pop(key)).strip("\n")
    assert not remaining_sources
    return json.dumps(notebook).encode()


def grade_answers(assignment, launcher, sources_by_id):
    """Grade the release of the built `assignment` with `sources_by_id` in its cells."""
    files = make_file_tree({"hw.ipynb": fill_release(assignment, sources_by_id)})
    return grade_files(
        assignment, [problem.id for problem in assignment.hidden.problems], launcher, "s01", files
    )


def get_scores(record):
    return {problem.id: problem.score for problem in record.result.problems}
