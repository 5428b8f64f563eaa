"""`grader release` of an assignment whose source is master notebooks."""

import shutil
import zipfile

import nbformat
import pytest

import grader
from grader.api import release as release_module
from grader.course.release import typesetting
from grader.course.release.notebooks import bundle_files
from grader.errors import BuildError
from tests.support.common import make_zip, replace_in_file, run_grader, write_files
from tests.support.release_masters import (
    HIDDEN_TEST,
    PICTURE,
    SQUARES_ANSWERS,
    SQUARES_BODY,
    SQUARES_SOURCE,
    create_nbgrader_master,
    create_otter_master,
    fill_cells,
)

MASTER = nbformat.writes(create_nbgrader_master())


@pytest.fixture
def release_with_files(imported_course, monkeypatch):
    """A function that releases `squares` with the additional provided `files`, without the slow steps."""
    monkeypatch.setattr(release_module, "run_imported_smoke_test", lambda *arguments: None)
    monkeypatch.setattr(bundle_files, "create_installer_files", lambda _: {"requirements.txt": b"pytest\n"})
    monkeypatch.setattr(typesetting, "require_programs", lambda: pytest.fail("no handout is typeset"))
    (suites,) = grader.build(grader.open_course(imported_course), "squares", jobs=1)

    def release_squares(files=None, output_name="out"):
        if files:
            suites.public.provided_files |= {
                name: content.encode() if isinstance(content, str) else content
                for name, content in files.items()
            }
            monkeypatch.setattr(release_module, "build", lambda *arguments, **options: [suites])
        course = grader.open_course(imported_course)
        return grader.release(course, "squares", imported_course.parent / output_name, jobs=1)

    return release_squares


def test_the_released_notebook_keeps_all_but_the_secrets(imported_releases):
    notebook = nbformat.read(imported_releases["squares"].bundle_directory / "squares.ipynb", 4)
    nbformat.validate(notebook)
    cells = {cell.id: cell for cell in notebook.cells}
    master_ids = [cell.id for cell in create_nbgrader_master().cells]
    assert list(cells)[: len(master_ids) + 1] == ["grader-selftest", *master_ids]
    assert cells["title"].attachments == PICTURE
    assert cells["imports"].metadata == {"tags": ["setup"]}
    assert cells["imports"].outputs == []
    assert cells["mixed"].metadata.nbgrader.points == 2
    assert cells["mixed"].source.strip() == "assert squares(1) == [1]"
    assert notebook.metadata.kernelspec.name == "python3"


@pytest.mark.parametrize("name", ["squares", "values"])
def test_no_file_of_the_bundle_has_a_secret(imported_releases, name):
    with zipfile.ZipFile(imported_releases[name].archive) as archive:
        content = b"".join(archive.read(path) for path in archive.namelist() if not path.endswith(".whl"))
    for secret in (SQUARES_BODY, "987650", "3703701", "differences are odd", "6 * 7", "19753"):
        assert secret.encode() not in content


def test_the_bundle_has_the_files_and_staff_get_the_master(imported_releases):
    release = imported_releases["squares"]
    names = {path.name for path in release.bundle_directory.iterdir()}
    expected_names = "README.md data requirements.txt scaling.py selftest squares.ipynb test_squares.py"
    assert names == set(expected_names.split())
    (staff_path,) = release.staff_handouts
    assert staff_path.name == "squares-solutions.ipynb"
    assert nbformat.read(staff_path, 4).cells == create_nbgrader_master().cells


@pytest.mark.parametrize(
    ("name", "content", "expected_message"),
    [
        ("old/squares-checkpoint.ipynb", MASTER, "has the marker"),
        ("squares.ipynb.bak", MASTER.replace("### BEGIN", "").replace("### END", ""), "of squares.ipynb"),
        ("other.ipynb", nbformat.writes(create_otter_master()), "has the marker `# BEGIN SOLUTION`"),
        ("paired.py", "# %%\nvalue = 1 # SOLUTION\n", "has the marker `# SOLUTION`"),
        ("answers.py", SQUARES_SOURCE, "holds the solution in cell 3 of squares.ipynb"),
        ("page.html", f"<pre>{SQUARES_BODY.replace('for', '<b>for</b>')}</pre>", "holds the solution"),
        ("more.zip", make_zip({"tests.py": HIDDEN_TEST}), "holds the hidden test in cell 5"),
        ("grader.py", "x = 1", "whose name the self-test or a notebook needs"),
        ("../data/table.csv", "1,2", "outside the bundle"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_invalid_file_stops_the_release(release_with_files, tmp_path, name, content, expected_message):
    with pytest.raises(BuildError) as error:
        release_with_files({name: content})
    assert name in str(error.value)
    assert expected_message in str(error.value)
    assert not (tmp_path / "out").exists()


def test_the_instructors_files_may_repeat_released_code_and_have_reserved_names(release_with_files):
    files = {
        "examples.py": "def squares(count, offset=0):\n    pass\nassert squares(2) == [1, 4]\n",
        "README.md": "Write between BEGIN SOLUTION and END SOLUTION.",
        "requirements.txt": "tqdm\n",
        "large.csv": "1,2\n" * 2**20,
    }
    directory = release_with_files(files).bundle_directory
    assert (directory / "README.md").read_text() == files["README.md"]
    assert "grader check" in (directory / "README_selftest.md").read_text()
    assert (directory / "requirements.txt").read_text() == "pytest\n"
    assert (directory / "requirements_course.txt").read_text() == "tqdm\n"
    assert (directory / "selftest/public.suite").stat().st_size < 2**16


def test_a_kernel_gets_the_library_of_a_magic(release_with_files, imported_course):
    replace_in_file(
        imported_course / "assignments/squares/squares.ipynb", "from nose", "%matplotlib inline\\nfrom nose"
    )
    assert (release_with_files().bundle_directory / "requirements.txt").read_text() == "pytest\nmatplotlib\n"


def test_the_number_increases_only_if_students_see_a_change(
    release_with_files, imported_course, imported_bundles
):
    master_path = imported_course / "assignments/squares/squares.ipynb"
    replace_in_file(master_path, "number * number", "number**2")
    replace_in_file(master_path, "987651, ", "987651.0, ")
    assert release_with_files().release == 1
    replace_in_file(master_path, "# Squares", "# Square numbers")
    release = release_with_files(output_name="second")
    assert release.release == 2
    bundle = imported_bundles / "squares"
    nbformat.write(fill_cells(bundle / "squares.ipynb", SQUARES_ANSWERS), bundle / "squares.ipynb")
    assert "You have release 2" in run_grader("update", release.archive, cwd=bundle).stdout
    assert SQUARES_BODY in (bundle / "squares.ipynb").read_text()
    assert "# Square numbers" in (bundle / "new-starter/squares.ipynb").read_text()


def test_another_assignment_of_the_course_is_still_released(imported_course, released, tmp_path):
    write_files(imported_course / "assignments/squares", {"plots.py": "raise SystemExit('variable(basics)')"})
    shutil.copy(released.archive.parents[1] / "course/releases.json", imported_course)
    release = grader.release(grader.open_course(imported_course), "basics", tmp_path / "out", jobs=1)
    assert release.release == released.release
