"""The examples, commands and links in the user docs work."""

import json
import os
import re
import shlex
import subprocess
import sys

import grader
from grader.models.settings import AssignmentSettings, parse_settings
from tests.support import nbgrader_masters, otter_masters
from tests.support.common import ROOT, make_notebook, make_zip, replace_in_file, run_grader, write_files
from tests.support.platforms import ROSTERS

EXPERIMENT_PATH = "assignments/numerics/experiments/spread.py"


def read_code_block(page, first_line):
    """Return the rest of the code block of `page` that contains `first_line`, from that line on."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    return text[text.index(first_line) :].partition("```")[0]


def read_documented_commands(page):
    """Return the `grader` and `pytest` commands of `page`, except `--watch`, which never exits."""
    lines = re.findall(r"(?m)^(?:grader|pytest) .*", (ROOT / "docs" / page).read_text("utf-8"))
    return [shlex.split(line, comments=True) for line in lines if "--watch" not in line]


def create_example_course(directory):
    """Create the sample course in `directory`, and add the docs' example problem and experiment."""
    course = grader.init(directory)
    files = {path: f"# {path}" for path in ("solutions/spread.py", "assignments/numerics/variance.py")}
    files["assignments/numerics/variance.md"] = "# The sample variance"
    files["assignments/numerics/written/variance.md"] = "# Why n - 1?"
    write_files(course.root, {EXPERIMENT_PATH: read_code_block("experiments.md", f"# {EXPERIMENT_PATH}")})
    return write_files(
        course.root, {path: read_code_block("writing-problems.md", start) for path, start in files.items()}
    )


def test_example_script_grades_example_problem(tmp_path, monkeypatch, capsys):
    create_example_course(tmp_path / "my-course")
    write_files(tmp_path, {"submissions/ada.py": "def variance(x): return x.var(ddof=1)"})
    monkeypatch.chdir(tmp_path)
    exec(read_code_block("architecture.md", "import grader"), {})
    assert capsys.readouterr().out == "{'ada': 3.0}\n"


def test_documented_release_and_student_commands_succeed(tmp_path):
    course = create_example_course(tmp_path / "my-course")
    ((_, *release_arguments),) = read_documented_commands("releasing.md")
    assert run_grader(*release_arguments, cwd=course).returncode == 0
    bundle = course / "handouts/numerics"
    write_files(
        bundle, {name: (course / "solutions" / name).read_text() for name in ("numerics.py", "spread.py")}
    )
    for command in read_documented_commands("students.md"):
        options = {"cwd": bundle, "capture_output": True, "text": True}
        process = subprocess.run([sys.executable, "-m", *command], **options)
        assert process.returncode == 0, (command, process.stdout, process.stderr)
        assert process.stdout, command
    assert {"report.html", "numerics-submission.zip", "figures"} <= set(os.listdir(bundle))
    assert (course / "handouts/numerics-solutions.pdf").is_file()


def test_documented_lms_commands_grade_and_export(tmp_path):
    course = create_example_course(tmp_path / "my-course")
    points = sum(row.points + row.written_points for row in grader.list_problems(grader.open_course(course)))
    roster = ROSTERS["canvas"].replace("Basics", "Numerics").replace("9.50", str(points))
    download = make_zip({"okaforamara_4102_880031_a.py": "def variance(x): return x.var(ddof=1)"})
    write_files(course, {"download.zip": download, "roster.csv": roster})
    for _, *command in read_documented_commands("platforms.md"):
        if "--csv" in command:
            replace_in_file(course / "marks.csv", "aokafor,", "aokafor,1")
        process = run_grader(*command, cwd=course)
        assert process.returncode == 0, (command, process.stderr)
    assert (course / "results/export/canvas-grades.csv").read_text().endswith("Vision A,4\n")


def create_old_course(directory):
    """Write an nbgrader assignment and an Otter one to `directory`, each with a submission of `aokafor`."""
    cells = nbgrader_masters.make_example_cells()
    nbgrader_masters.write_notebook(directory / "source/ps1/part.ipynb", cells)
    nbgrader_masters.write_notebook(directory / "submitted/aokafor/ps1/part.ipynb", cells)
    tests = [otter_masters.make_test("x == 4", "True"), otter_masters.make_test("x", "4", hidden=True)]
    question = otter_masters.make_question("q1", "x = 2 + 2  # SOLUTION", tests, points=2)
    write_files(
        directory,
        {
            "submitted/aokafor/ps1/timestamp.txt": "2027-01-05 10:00:00.000000 UTC",
            "hw01/submissions/aokafor.zip": make_zip({"hw01.ipynb": make_notebook("x = 4.0")}),
        },
    )
    otter_masters.write_master(directory / "hw01/hw01.ipynb", question)


def test_documented_import_commands_lead_to_exported_grades(tmp_path):
    create_old_course(tmp_path / "old-course")
    roster = ROSTERS["canvas"].replace("Basics", "ps1").replace("9.50", "5")
    course = write_files(tmp_path / "course", {"canvas-gradebook.csv": roster})
    for _, *command in read_documented_commands("importing.md"):
        if command[0] == "mark":  # the page would wait for a marker
            grader.write_mark_sheet(course / command[1], course / "marks.csv")
            replace_in_file(course / "marks.csv", "aokafor,", "aokafor,2")
            command += ["--csv", "marks.csv"]
        process = run_grader(*command, cwd=course)
        assert process.returncode == 0, (command, process.stderr)
    assert json.loads((course / "results/hw01/results/aokafor.json").read_text())["score"] == 1
    assert "aokafor,Vision A,5\n" in (course / "results/ps1/export/canvas-grades.csv").read_text()
    settings = parse_settings(
        read_code_block("importing.md", "# assignments/ps1/").encode(), "importing.md", AssignmentSettings
    )
    assert settings.problems["correct_squares"].role == "extra"


def test_documented_audit_command_passes_on_sample_course(tmp_path):
    ((_, *audit_arguments),) = read_documented_commands("auditing.md")
    process = run_grader(*audit_arguments, cwd=grader.init(tmp_path / "my-course").root)
    assert process.returncode == 0, process.stdout


def test_relative_links_resolve():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", re.sub("`.*?`", "", page.read_text("utf-8"))):
            assert (page.parent / target).exists(), (page, target)
