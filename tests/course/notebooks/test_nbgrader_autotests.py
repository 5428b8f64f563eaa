"""`AUTOTEST` directives become assertions that accept exactly the master's values."""

from contextlib import closing

import pytest

from grader.course.notebooks.nbgrader.autotests import instantiate_autotests
from grader.errors import BuildError
from grader.execution.launchers import open_launcher
from grader.execution.notebooks.cells import NotebookEnvironment
from grader.execution.notebooks.session import NotebookSession
from grader.models.sandbox import SandboxConfig
from grader.models.settings import Limits
from tests.support.nbgrader_masters import (
    AUTOTEST_TEMPLATES,
    make_answer_cell,
    make_cell,
    make_test_cell,
    read_cells,
)


@pytest.fixture(scope="module")
def notebook_launcher():
    with closing(open_launcher(SandboxConfig([], "required"))) as launcher:
        yield launcher


@pytest.fixture
def instantiate_master(tmp_path, notebook_launcher):
    def instantiate_cells(answer, test, templates=AUTOTEST_TEMPLATES):
        (tmp_path / "autotests.yml").write_text(templates)
        cells = [make_cell("%env A=1\n1 / 0"), make_answer_cell("a", answer), make_test_cell("t", test)]
        master = read_cells(tmp_path / "source" / "ps1", cells)
        assert master.config_paths == [tmp_path / "autotests.yml"]
        with NotebookSession(notebook_launcher, NotebookEnvironment({}, [], []), Limits(10.0)) as session:
            return instantiate_autotests(master, session)

    return instantiate_cells


def passes_test(answer, test_source):
    try:
        exec(f"{answer}\n{test_source}", {})
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize("prefix", ["###", "### HASHED"])
@pytest.mark.parametrize(
    ("answer", "equivalent_answer", "wrong_answer"),
    [
        ("x = 3", "x = 1 + 2", "x = '3'"),
        ("x = 1 / 3", "x = 0.334", "x = 0.336"),
        (
            "from fractions import *; x = Fraction(1, 3)",
            "from fractions import *; x = Fraction(2, 3)",
            "x = 1",
        ),
        (r"""x = ['a', "b'c", '\\\n']""", r"""x = ["a", 'b\'c', "\\\n"]""", "x = ['a']"),
        (r"""x = '"é"'""", r'''x = "\"é\""''', "x = 'é'"),
        ("x = '{{ 1 }}' * 2000; repr = None", "x = '{{ 1 }}' * 2000", "x = '{{ 1 }}' * 2001"),
    ],
)
def test_generated_assertions_judge_answers(
    instantiate_master, prefix, answer, equivalent_answer, wrong_answer
):
    source = instantiate_master(answer, f"{prefix} AUTOTEST x").problems[0].tests[0].source
    assert [passes_test(code, source) for code in (answer, equivalent_answer, wrong_answer)] == [
        True,
        True,
        False,
    ]


def test_directives_see_the_preceding_lines(instantiate_master):
    test = (
        "y = x\n### AUTOTEST y; 'a;b'.count(';');\ny += 1\n# Then AUTOTEST checks it again.\n### AUTOTEST y"
    )
    master = instantiate_master("x = 41", test)
    source = master.cells[2].released_source
    assert source == master.problems[0].tests[0].source
    assert 'assert str(y) == """42""", """y has the wrong value"""' in source
    assert source.endswith("print('Passed')")
    assert (source.count("assert"), source.count("import hashlib"), master.notes) == (6, 1, [])
    assert passes_test("x = 41", source)


def test_hidden_and_hashed_values_are_not_released(instantiate_master):
    test = "# BEGIN HIDDEN TESTS\n### AUTOTEST x + 1\n# END HIDDEN TESTS\n### HASHED AUTOTEST x"
    master = instantiate_master("x = 'Z'.count('Z') * 987654321", test)
    (actual,) = master.problems[0].tests
    assert "987654322" in actual.source
    assert "98765432" not in actual.public_source
    assert actual.public_source == master.cells[2].released_source
    assert passes_test("x = 987654321", actual.public_source)
    assert instantiate_master("x = 987654321", test).problems == master.problems


def test_master_fails_an_expression_without_a_value(instantiate_master):
    source = instantiate_master("x = 1", "### AUTOTEST missing").problems[0].tests[0].source
    with pytest.raises(NameError, match="missing"):
        passes_test("x = 1", source)
    assert not passes_test("missing = 1", source)


def test_master_without_directives_is_not_run(tmp_path):
    master = read_cells(tmp_path, [make_test_cell("t", "AUTOTEST = 1")])
    assert instantiate_autotests(master, session=None) is master


def test_missing_template_file_names_the_cell(tmp_path):
    with pytest.raises(BuildError, match=r"cell 1: its autotests need autotests\.yml"):
        read_cells(tmp_path, [make_test_cell("t", "### AUTOTEST 1")])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("python3:", "python3: [", "not valid YAML"),
        ("python3:", "ir:", "no section 'python3'"),
        ("dispatch:", "unused:", "missing required field `dispatch`"),
        ("  hash:", "  unused:", "cell 3: .* no 'hash' template"),
        ("default:", "unused:", "cell 3: .* no template for 'int'"),
        ("str({{snippet}})", "str({{snippet)", "cell 3: .* is invalid"),
    ],
)
def test_damaged_templates(instantiate_master, old, new, message):
    with pytest.raises(BuildError, match=message):
        instantiate_master("x = 1", "### HASHED AUTOTEST x", AUTOTEST_TEMPLATES.replace(old, new))
