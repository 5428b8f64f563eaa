"""`grader release`: what the bundle holds, and each kind of leak that stops it."""

import base64
import io
import itertools
import json
import pickle
import zipfile

import nbformat
import numpy as np
import pytest
from PIL import Image

import grader
from grader.errors import BuildError, GraderError
from grader.judges.storage import load_call
from tests.support.common import (
    make_notebook,
    make_zip,
    replace_in_file,
    run_grader,
    snapshot_directory,
    write_files,
)

ASSIGNMENT_PATH = "assignments/basics"
MODEL_ANSWER = "It rises wherever an entry is positive, and falls wherever one is negative."


def release_basics(course, **options):
    return grader.release(grader.open_course(course), "basics", course.parent / "out", jobs=1, **options)


def test_the_handout_and_the_notebook_state_the_grading_rules(bundle):
    for name in ("handout.html", "basics.ipynb"):
        text = " ".join((bundle / name).read_text("utf-8").split())
        assert "How your code is graded" in text
        assert "Each function has 1 s, sleep included, and 256 MB" in text


def test_the_zip_equals_the_directory_and_contains_only_student_files(released):
    with zipfile.ZipFile(released.archive) as archive:
        members = {name.removeprefix("basics/"): archive.read(name) for name in archive.namelist()}
    assert members == {
        path.as_posix(): content for path, content in snapshot_directory(released.bundle_directory).items()
    }
    assert sorted(name for name in members if not name.endswith(".whl")) == [
        *("README.md", "answers.md", "basics.ipynb", "basics.py", "data/factor.txt", "handout.html"),
        *("handout.pdf", "requirements.txt", "selftest/public.suite", "selftest/release.json"),
        *("test_basics.py", "tools.py"),
    ]
    nbformat.validate(json.loads(members["basics.ipynb"]))
    assert members["handout.pdf"].startswith(b"%PDF")


def test_the_handout_is_self_contained_and_only_the_staff_version_has_answers(released):
    handout, staff_handout = (
        (released.bundle_directory / "handout.html").read_text(),
        released.staff_handouts[0].read_text(),
    )
    assert "<math" in handout
    assert "<script" not in handout
    assert "<link" not in handout
    for secret in ("commutative", "Exact arithmetic.", "You drop the signs."):
        assert secret in staff_handout
        assert secret not in handout
    assert all(released.bundle_directory not in path.parents for path in released.staff_handouts)


def serialize_arrays(save, *arrays):
    stream = io.BytesIO()
    save(stream, *arrays)
    return stream.getvalue()


def make_leak_injections(case):
    """Map each kind of leak to a file of the assignment, the content to append, and the expected message."""
    reference = "def whole(v):\n    return v.min(), v.max()\n"
    return {
        "reference in a statement": (
            "total.md",
            "`float(np.sum(x))`, or `x.min(), x.max()`",
            "reference code",
        ),
        "reference with other names": ("provided/more.py", reference, "reference code"),
        "reference in a comment": ("provided/tools.py", "# return x.min(), x.max()\n", "reference code"),
        "reference in a notebook": ("provided/demo.ipynb", make_notebook(reference), "reference code"),
        "reference in an archive": ("provided/old.zip", make_zip({"a.py": reference}), "reference code"),
        "mistake": ("README.md", "# Basics\n\nNot `abs(x).sum()`.", "a known mistake's code"),
        "model answer": (
            "provided/notes.txt",
            MODEL_ANSWER.replace(", ", ",\n"),
            "the model answer of curve",
        ),
        "case as text": ("double.md", f"Try {np.round(case, 4).tolist()}.", "a hidden case"),
        "case as an array": ("provided/x.npy", serialize_arrays(np.save, case), "a hidden case"),
        "case compressed": ("provided/x.npz", serialize_arrays(np.savez_compressed, case), "a hidden case"),
        "case pickled": ("provided/x.pkl", pickle.dumps(case), "a hidden case"),
        "seed": ("provided/tools.py", "SEED = 11\n", "the hidden seed"),
    }


@pytest.mark.parametrize("kind", make_leak_injections(np.zeros(1)))
def test_an_injected_leak_stops_the_release(course, suites, kind):
    name, content, expected_message = make_leak_injections(
        load_call(suites.hidden.problems[0].targets[0].cases[2]).args[0]
    )[kind]
    with (course / ASSIGNMENT_PATH / name).open("ab") as file:
        file.write(content if isinstance(content, bytes) else f"\n{content}".encode())
    with pytest.raises(BuildError, match=f"holds {expected_message}"):
        release_basics(course)
    assert not (course.parent / "out").exists()
    assert not (course / "releases.json").exists()


def test_round_numbers_that_match_a_hidden_case_are_not_a_leak(course):
    replace_in_file(
        course / ASSIGNMENT_PATH / "checks.py",
        "    for size",
        '    yield case("positive", rng.permutation([1.5, 2, 7]))\n    for size',
    )
    permutations = " ".join(map(str, itertools.permutations([1.5, 2, 7])))
    write_files(course, {f"{ASSIGNMENT_PATH}/double.md": f"# Double\n\nTry {permutations}."})
    assert release_basics(course).archive.exists()


def test_a_hint_may_not_quote_the_reference(course):
    replace_in_file(course / ASSIGNMENT_PATH / "checks.py", '"Compare."', '"Write x.min(), x.max()."')
    process = run_grader("release", "basics", "--out", course.parent / "out", cwd=course)
    assert process.returncode == 1
    assert "reference code (solutions/basics.py, line 14)" in process.stderr


def test_cases_that_do_not_depend_on_the_seed_stop_the_release(course):
    replace_in_file(
        course / ASSIGNMENT_PATH / "checks.py", "-rng.uniform(1, 9, size)", "-np.arange(1.0, size)"
    )
    replace_in_file(course / ASSIGNMENT_PATH / "checks.py", "from grader", "import numpy as np\nfrom grader")
    with pytest.raises(BuildError, match="Every hidden case of 'negative' in double is public too"):
        release_basics(course)


def test_a_bundle_in_which_the_references_fail_is_not_released(course):
    write_files(course, {f"{ASSIGNMENT_PATH}/provided/zz.py": "import numpy\nnumpy.sum = lambda x: 0.0\n"})
    with pytest.raises(BuildError, match="total"):
        release_basics(course)


def test_the_release_number_increments_only_for_student_visible_changes(course):
    first_archive = release_basics(course).archive.read_bytes()
    replace_in_file(course / ASSIGNMENT_PATH / "written/total.md", "last digits", "final digits")
    second_result = release_basics(course)
    assert second_result.release == 1
    assert second_result.archive.read_bytes() == first_archive
    replace_in_file(course / ASSIGNMENT_PATH / "checks.py", '"Compare."', '"Compare them."')
    assert release_basics(course).release == 2


def test_a_modified_bundle_directory_is_not_overwritten(course):
    write_files(course.parent, {"out/basics/basics.py": "mine"})
    with pytest.raises(GraderError, match=r"basics\.py would be lost"):
        release_basics(course)


def test_a_picture_in_a_statement_is_embedded_in_the_handout_and_bundled(course):
    stream = io.BytesIO()
    Image.new("L", (9, 9)).save(stream, "png")
    picture = stream.getvalue()
    write_files(
        course / ASSIGNMENT_PATH, {"sketch.png": picture, "double.md": "# Double\n\n![A sketch](sketch.png)"}
    )
    bundle_directory = release_basics(course).bundle_directory
    assert base64.b64encode(picture).decode() in (bundle_directory / "handout.html").read_text()
    assert (bundle_directory / "sketch.png").read_bytes() == picture


@pytest.mark.parametrize(
    ("name", "text", "expected_message"),
    [
        ("double.md", "# Double\n\n$\\fract{1}{2}$", r"double\.md, line 3: .*fract"),
        ("double.md", "# Double\n\n![](gone.png)", r"double\.md, line 3: .*gone\.png"),
        (
            "written/total.md",
            "# Sums\n## Model answer\nA.\n## Model answer\nB.\n## Rubric\n- 1: A",
            "repeats",
        ),
        ("written/total.md", "# Sums\n\nWhy?", "needs a '# Title' line"),
        ("written/total.md", "# Sums\n\nWhy?\n## Model answer\nSo.\n## Rubric\n- some", "POINTS: text"),
    ],
)
def test_the_error_identifies_invalid_markdown(course, name, text, expected_message):
    write_files(course / ASSIGNMENT_PATH, {name: text})
    with pytest.raises(GraderError, match=expected_message):
        release_basics(course)


def test_the_sample_course_releases(tmp_path):
    released = grader.release(grader.init(tmp_path / "course"), "numerics", tmp_path / "out", jobs=1)
    assert "Not started" in run_grader("check", cwd=released.bundle_directory).stdout
