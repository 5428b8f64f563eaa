"""The commands that staff and students run on an imported assignment with a check file."""

import csv
import json
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

import grader
from grader.gradebook.grades.failure_groups import summarize_failures
from tests.support.common import ROOT, run_grader, write_files
from tests.support.extended_courses import ANSWERS, CHECKS, build_with_checks, import_master
from tests.support.imported_courses import fill_release, import_cells
from tests.support.nbgrader_masters import (
    make_answer_cell,
    make_example_cells,
    make_manual_cell,
    make_test_cell,
)

MISTAKE = {"squares": "def squares(n): return [index * index for index in range(n)]"}
WRONG_TOTAL = {"total": "def total(n): return n * 7.0"}
ANSWERS_BY_STUDENT = {"s01": {}, "s02": MISTAKE, "s03": MISTAKE, "s04": WRONG_TOTAL, "s05": WRONG_TOTAL}
ROSTER = "Student,ID,SIS User ID,SIS Login ID,Section,hw (7)\nPoints Possible,,,,,{}\n" + "".join(
    f'"Doe, N{number}",{number},s0{number},s0{number},A,\n' for number in range(1, 6)
)
GIVEN_SOURCE = """
def describe(rows, width=23):
    cells = [str(row).upper().center(width + 31, "*")[::-1] for row in rows if hash(row) & 41]
    counts = {cell.strip("*"): cell.count("A") << 2 for cell in cells}
    header = "|".join(name.ljust(counts[name] | 37) for name in counts).title()
    footer = header.swapcase().replace("|", "+").zfill(43 - ~width).partition("+")
    return header.encode().hex(), footer[2].splitlines(), any(map(str.isdigit, footer))
"""
LONG_ANSWER = """
def measure(values):
    ordered = sorted(abs(value - 3) ** 0.5 for value in values if value % 7 != 2)
    gaps = [high - low * 1.5 for low, high in zip(ordered, ordered[1:])]
    weights = {index: max(gaps[:index] + [0.25]) / (index + 11) for index in range(len(gaps))}
    spread = sum(weights[index] * gaps[index] ** 3 for index in weights) - min(ordered) // 13
    scale = [round(spread * item, 4) for item in reversed(ordered) if item > spread / 17]
    return len(values) + 0 * (sum(scale) / (1 + len(scale)) - divmod(len(gaps), 19)[1])
"""


def run_successfully(*arguments, **options):
    process = run_grader(*arguments, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return " ".join(process.stdout.split())


def write_download(directory, assignment, answers_by_student):
    files = {
        f"{id}/hw.ipynb": fill_release(assignment, answers) for id, answers in answers_by_student.items()
    }
    return write_files(directory / "download", files)


def export_scores(output_directory, max_score):
    roster = write_files(output_directory.parent, {"canvas.csv": ROSTER.format(max_score)}) / "canvas.csv"
    result = grader.export(output_directory, "canvas", roster=roster, column="hw")
    with result.grades.open(encoding="utf-8-sig") as file:
        return {row[2]: float(row[-1]) for row in csv.reader(file) if row[2].startswith("s0") and row[-1]}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = import_master(tmp_path_factory.mktemp("commands"))
    build_with_checks(course, CHECKS)
    return course


@pytest.fixture(scope="module")
def graded_directory(course):
    answers = {id: ANSWERS | changes for id, changes in ANSWERS_BY_STUDENT.items()}
    download = write_download(course.root.parent, grader.build(course, jobs=1)[0], answers)
    return grader.grade(course, "hw", download, course.root.parent / "out", jobs=1).output_directory


@pytest.fixture
def output_directory(graded_directory, tmp_path):
    return shutil.copytree(graded_directory, tmp_path / "out")


@pytest.fixture
def mixed_course(course, tmp_path):
    root = shutil.copytree(ROOT / "tests/data/course", tmp_path / "course")
    shutil.copytree(course.root / "assignments/hw", root / "assignments/hw")
    return root


def test_overview_groups_mistakes_and_equal_failures(output_directory):
    overview, _ = grader.report(output_directory)
    assert "The range starts at 0." in (output_directory / "index.html").read_text()
    grades = list(overview.grades.by_id.values())
    groups = summarize_failures("correct_total", grades).groups
    assert [group.student_ids for group in groups] == [["s02", "s03"], ["s04", "s05"]]


def test_explain_shows_the_cells_and_the_hidden_failures(output_directory):
    text = run_successfully("explain", output_directory, "s02", "correct_squares")
    assert "index * index" in text
    assert "hidden case 1" in text
    assert "parity: 0 of 0, passed" in grader.explain(output_directory, "s01", "parity")


def test_export_has_the_totals(output_directory):
    assert export_scores(output_directory, 11) == {"s01": 11, "s02": 4, "s03": 4, "s04": 9, "s05": 9}


def test_only_regrades_one_problem_at_its_position(course, output_directory):
    for problem_id in ("state", "parity"):
        result = grader.grade(
            course, "hw", None, output_directory, only=[problem_id], students=["s02"], jobs=1
        )
        assert (result.graded_count, result.changes, result.results["s02"].score) == (1, [], 4)


def test_audit_says_what_it_skips_and_audits_the_other_assignments(mixed_course):
    text = run_grader("audit", "--seeds", 1, "--no-mutants", "--jobs", 1, cwd=mixed_course).stdout
    assert "Skipped, since it is imported" in text
    assert "correct_squares" in text
    assert "double" in text


def test_audit_finds_a_constant_that_passes_added_cases(mixed_course):
    checks = """
        from grader import case, extend
        parity = extend("parity", "is_even")
        @parity.cases
        def _(rng):
            yield from (case("even", 2 * int(number)) for number in rng.integers(99, size=3))
    """
    build_with_checks(course := grader.open_course(mixed_course), checks)
    (audit,) = grader.audit(course, only=["parity"], jobs=1)
    assert "always the answer to case 1" in " ".join(audit.problems[0].faults)


def test_demo_grades_notebooks_in_an_imported_course(course, tmp_path):
    result = grader.demo(course, tmp_path / "demo", jobs=2)
    scores = {id: item.score for id, item in result.results.items()}
    assert (scores["demo01-right"], scores["demo13-not-started"], result.notes) == (11, 0, [])
    assert "The range starts at 0." in (tmp_path / "demo/index.html").read_text()


def test_demo_of_a_mixed_course_names_what_it_omits(mixed_course):
    assert "The demo leaves out hw" in run_successfully("demo", cwd=mixed_course)


def test_similar_reads_magics_and_ignores_released_code(tmp_path):
    solution = "\n### BEGIN SOLUTION\nmeasure = len\n### END SOLUTION"
    cells = [
        make_answer_cell("answer", GIVEN_SOURCE + solution),
        make_test_cell("q", "assert measure([1]) == 1"),
    ]
    course, _ = import_cells(tmp_path, cells)
    answers = {f"s{index:02}": {"answer": f"{GIVEN_SOURCE}\nmeasure = len"} for index in range(2)}
    answers |= {f"t{index:02}": {"answer": f"measure = lambda x: {index} or 1"} for index in range(12)}
    answers["copy1"] = {"answer": f"%%time\n{LONG_ANSWER}"}
    answers["copy2"] = {"answer": "%matplotlib inline\n!ls\n" + LONG_ANSWER.replace("gaps", "steps")}
    download = write_download(tmp_path, grader.build(course, jobs=1)[0], answers)
    grader.grade(course, "hw", download, tmp_path / "out", jobs=1)
    result = grader.similar(tmp_path / "out")
    assert result.diagnostics == []
    page = result.page_path.read_text()
    assert "copy2" in page
    assert "s01" not in page


def test_every_command_accepts_only_written_questions(tmp_path):
    course, _ = import_cells(tmp_path, [make_manual_cell("why", "Because.", points=2)])
    download = write_download(tmp_path, grader.build(course, jobs=1)[0], {"s01": {"why": "It is odd."}})
    output_directory = tmp_path / "out"
    grader.grade(course, "hw", download, output_directory, jobs=1)
    assert "why" in grader.explain(output_directory, "s01")
    assert list(grader.report(output_directory)[0].grades.by_id) == ["s01"]
    assert grader.similar(output_directory).diagnostics == []
    assert "there are none" in grader.audit(course, jobs=1)[0].note
    with pytest.raises(grader.GraderError, match="only written questions"):
        grader.demo(course, tmp_path / "demo", jobs=1)
    with pytest.raises(grader.GraderError, match="'why' is a written question"):
        grader.grade(course, "hw", None, output_directory, only=["why"], jobs=1)
    sheet_path = tmp_path / "marks.csv"
    sheet_path.write_text("student,question,points\ns01,why,1.5\n")
    grader.enter_marks(output_directory, sheet_path)
    assert export_scores(output_directory, 2) == {"s01": 1.5}


def test_every_command_accepts_an_assignment_worth_nothing(tmp_path):
    course, _ = import_cells(
        tmp_path, [make_answer_cell("x", "x = 1"), make_test_cell("q", "assert x == 1", 0)]
    )
    answers = {"s01": {"x": "x = 1"}, "s02": {"x": "x = 2"}}
    download = write_download(tmp_path, grader.build(course, jobs=1)[0], answers)
    output_directory = tmp_path / "out"
    run_successfully("grade", "hw", download, "--out", output_directory, "--jobs", 1, cwd=course.root)
    run_successfully("report", output_directory)
    assert "assert x == 1" in grader.explain(output_directory, "s02", "q")
    assert export_scores(output_directory, 0) == {"s01": 0, "s02": 0}


def test_import_keeps_a_check_file_from_students(tmp_path):
    checks = "from grader import extend\nextend('squares_public', hint='Start at 1.')\n"
    course, _ = import_cells(tmp_path, make_example_cells(), {"checks.py": checks})
    suite = grader.build(course, jobs=1)[0].public
    assert (suite.provided_files, suite.problems[0].hints) == ({}, ["Start at 1."])


def test_self_tests_run_the_public_cases(course, tmp_path):
    shutil.unpack_archive(grader.release(course, "hw", tmp_path / "release", jobs=1).archive, tmp_path)
    bundle = tmp_path / "hw"
    assert not list(bundle.rglob("checks.py"))
    notebook = nbformat.read(bundle / "hw.ipynb", 4)
    answers = ANSWERS | {"squares": "def squares(n): return [1, 4, 9]"}
    for cell in notebook.cells:
        cell.source = answers.get(cell.metadata.get("nbgrader", {}).get("grade_id"), cell.source)
    nbformat.write(notebook, bundle / "hw.ipynb")
    problem = json.loads(run_grader("check", "--json", cwd=bundle).stdout)["problems"][0]
    assert (problem["status"], problem["score"]) == ("failed", 3)
    test_index = next(
        index for index, cell in enumerate(notebook.cells) if "assert squares(3)" in cell.source
    )
    sources = ["grader.check('correct_squares')", problem["example"]["reproduce"], "grader.hint('state')"]
    notebook.cells[test_index:] = map(nbformat.v4.new_code_cell, sources)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": bundle}}).execute()
    outputs = [str(cell.outputs) for cell in notebook.cells[-3:]]
    assert "random sizes" in outputs[0]
    assert "[1, 4, 9]" in outputs[1]
    assert "Draw once." in outputs[2]
