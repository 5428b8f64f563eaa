"""A misspelled key or marker in a master is never ignored, and an ordinary comment is not."""

import pytest

from grader.errors import BuildError
from tests.support.nbgrader_masters import make_cell, make_test_cell, read_cells
from tests.support.otter_masters import (
    load_master,
    make_code,
    make_config,
    make_legacy_statement,
    make_question,
    make_raw,
    make_test,
)

SOLUTION = "x = 2 # SOLUTION"
ORDINARY_COMMENTS = """\
# Hidden tests follow
# solution goes here
# SOLUTIONS
# Send solution
size = 2  # RESOLUTION
size = 3  # solution
"""


@pytest.mark.parametrize(
    ("cells", "cell_number", "expected_word"),
    [
        (make_question("q1", SOLUTION, manaul=True), 1, "manual"),
        (make_question("q1", SOLUTION, Points=2), 1, "points"),
        (make_question("q1", SOLUTION, [make_test("x", hiden=True)]), 7, "hidden"),
        ([make_config("generate: {sede: 1}")], 1, "seed"),
        (make_question("q1", SOLUTION, ["# HIDEN\nx"]), 7, "HIDDEN"),
        (make_question("q1", SOLUTION, ["# hidedn\nx"]), 7, "HIDDEN"),
        (
            make_question("q1", SOLUTION, ['""" # BEGIN TEST CONFG\nhidden: true\n"""']),
            7,
            "BEGIN TEST CONFIG",
        ),
        (make_question("q1", f"{SOLUTION}\ny = 3 # SOLUTON"), 4, "SOLUTION"),
        (make_question("q1", "x = 2 # solution"), 4, "SOLUTION"),
        (make_question("q1", "# Begin solution\nx = 2\n# End solution"), 4, "BEGIN SOLUTION"),
        ([make_config(), make_raw("# BEGIN QUESTON\nname: q1")], 2, "BEGIN QUESTION"),
        ([make_legacy_statement("q1"), make_code(SOLUTION), make_code("# HIDEN TEST\nx")], 3, "HIDDEN TEST"),
    ],
)
def test_otter_misspelling_names_its_cell_and_the_expected_word(tmp_path, cells, cell_number, expected_word):
    with pytest.raises(BuildError, match=rf"cell {cell_number}: .*Did you mean `{expected_word}`"):
        load_master(tmp_path, cells)


@pytest.mark.parametrize(
    ("cell", "expected_word"),
    [
        (make_test_cell("t", "### AUTOTSET f(1)"), "AUTOTEST"),
        (make_test_cell("t", "### HASHD AUTOTEST f(1)"), "HASHED AUTOTEST"),
        (make_cell("x = 1", grade_id="a", ponits=2), "points"),
    ],
)
def test_nbgrader_misspelling_names_its_cell_and_the_expected_word(tmp_path, cell, expected_word):
    with pytest.raises(BuildError, match=rf"cell 1\b.*Did you mean `{expected_word}`"):
        read_cells(tmp_path, [cell])


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("BEGIN HIDEN TESTS", "END HIDEN TESTS"),
        ("BEGIN HIDDEN TEST", "END HIDDENT TEST"),
        ("BEGIN HIDDDEN TESTS", "END HIDDEN TESTS"),
        ("BEGIN HIDEN TESTS", "no marker"),
    ],
)
def test_misspelled_nbgrader_region_is_hidden_and_reported(tmp_path, begin, end):
    master = read_cells(tmp_path, [make_test_cell("t", f"assert 1\n### {begin}\nassert 2\n### {end}")])
    (test,) = master.problems[0].tests
    assert test.public_source.strip() == master.cells[0].released_source.strip() == "assert 1"
    assert "assert 2" in test.source
    assert "which is read as" in master.notes[0]


def test_misspelled_delimiter_setting_is_an_error(tmp_path):
    (tmp_path / "nbgrader_config.py").write_text("c.ClearHiddenTests.begin_test_delimiter = 'SECRET'")
    with pytest.raises(BuildError, match=r"line 1 .*`ClearHiddenTests.begin_test_delimeter`"):
        read_cells(tmp_path, [make_test_cell("t", "assert 1")])


def test_ordinary_comments_and_other_keys_are_accepted(tmp_path):
    (problem,) = read_cells(tmp_path, [make_test_cell("t", f"{ORDINARY_COMMENTS}assert size")]).problems
    assert problem.tests[0].public_source == problem.tests[0].source
    master = load_master(
        tmp_path,
        make_config("save_environment: false\nsolutions_pdf: true\ntests: {files: true}"),
        make_code(ORDINARY_COMMENTS),
        make_question("q1", f"{ORDINARY_COMMENTS}{SOLUTION}", ["# Hint\nx"], format="image"),
    )
    assert [problem.id for problem in master.problems] == ["q1"]
