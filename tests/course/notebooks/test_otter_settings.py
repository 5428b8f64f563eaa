"""The assignment configuration of an Otter master."""

import pytest

from grader.errors import BuildError
from grader.models.notebooks import CellSeed
from tests.support.otter_masters import load_master, make_code, make_config, make_markdown, make_question


def test_cell_overrides_config_file_and_copy_has_priority(tmp_path):
    directory = tmp_path / "labs"
    (tmp_path / "course_config.yml").write_text("generate: {seed: 1, points_possible: 100}\ninit_cell: false")
    config = make_config("config_file: ../course_config.yml\ngenerate: {points_possible: null}")
    master = load_master(directory, config)
    assert (master.seed, master.notes) == (CellSeed(1), [])
    assert master.config_paths == [directory / "../course_config.yml"]
    assert "otter-init" not in [cell.id for cell in master.cells]
    (directory / "course_config.yml").write_text("generate: {seed: 2}")
    master = load_master(directory, config)
    assert (master.seed, master.config_paths) == (CellSeed(2), [directory / "course_config.yml"])


def test_files_are_classified_and_missing_ones_reported(tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("a.csv", "key.csv", "mine.py"):
        (tmp_path / name).touch()
    text = "files: [./a.csv, data/, gone.csv]\nautograder_files: [key.csv, a.csv]\nstudent_files: [mine.py]"
    master = load_master(tmp_path, make_config(text))
    assert (master.student_files, master.hidden_files) == (["a.csv", "data"], ["key.csv"])
    assert master.solution_files == ["mine.py"]
    [note] = master.notes
    assert "`files` lists gone.csv" in note


def test_requirements_come_from_a_list_a_file_or_an_environment(tmp_path):
    (tmp_path / "needs.txt").write_text("# A comment\nscikit-learn>=1\notter-grader\ngit+https://host/a.git")
    (tmp_path / "env.yml").write_text(
        "dependencies: [python=3.9, conda-forge::sympy=1, {pip: ['tqdm[all]']}]"
    )
    master = load_master(tmp_path, make_config("requirements: needs.txt\nenvironment: env.yml"))
    assert master.requirements == ["scikit-learn", "sympy", "tqdm"]
    assert master.config_paths == [tmp_path / "needs.txt", tmp_path / "env.yml"]
    assert "a path or a URL" in master.notes[0]
    assert load_master(tmp_path, make_config("requirements: [numpy==2]")).requirements == ["numpy"]


def test_seed_variable_has_separate_values_for_students_and_grading(tmp_path):
    config = make_config("seed: {variable: rng_seed, autograder_value: 42, student_value: 7}")
    master = load_master(tmp_path, config, make_code("rng_seed = 42"))
    assert master.seed == CellSeed(42, "rng_seed")
    assert (master.cells[1].source, master.cells[1].released_source) == ("rng_seed = 42", "rng_seed = 7")


def test_options_of_the_release(tmp_path):
    config = make_config(
        "init_cell_below_heading: true\nshow_question_points: true\n"
        "export_cell: {pdf: false, run_tests: false, instructions: Upload it.}"
    )
    question = make_question("q1", "x = 1 # SOLUTION", ["x"], points=2)
    sources = [
        cell.released_source for cell in load_master(tmp_path, config, make_markdown("# Lab"), question).cells
    ]
    assert sources[0] == "# Lab"
    assert sources[2] == "Solve q1.\n\n_Points:_ 2"
    assert sources[-3].endswith("\n\nUpload it.")
    assert sources[-2].endswith("grader.export(pdf=False)")


@pytest.mark.parametrize(
    ("cell", "expected_text"),
    [
        (make_config("generate: {points_possible: 10}"), "`generate.points_possible: 10` is not applied"),
        (make_config("generate: {score_threshold: 0.5}"), "`generate.score_threshold: 0.5` is not applied"),
        (make_config("generate: {grade_from_log: true}"), "grade_from_log"),
        (make_config("plugins: [{late.Penalty: {password: SECRET}}]"), "the plugin late.Penalty is not run"),
        (make_config("generate: {plugins: [late.Penalty]}"), "the plugin late.Penalty is not run"),
        (make_code("seed(1) # SEED"), "no seed is configured"),
        (make_code("# Ignore the warnings\nimport os"), "neither releases nor runs it"),
        (make_code("# HIDDEN TEST\nx"), "so students receive it"),
    ],
)
def test_unsupported_setting_is_reported(tmp_path, cell, expected_text):
    [note] = load_master(tmp_path, make_config(), cell).notes
    assert note.startswith("Cell 2: ")
    assert expected_text in note
    assert "SECRET" not in note


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("config_file: ../gone.yml", "Copy gone.yml beside the master"),
        ("files: a.csv", "`files`"),
        ("just text", "not a mapping"),
        ("generate: {seed: -1}", "Choose a seed"),
        ("seed: {variable: a b, autograder_value: 1}", "not a Python name"),
    ],
)
def test_invalid_configuration_names_its_cell(tmp_path, text, expected_message):
    with pytest.raises(BuildError, match=f"cell 1: .*{expected_message}"):
        load_master(tmp_path, make_config(text))
