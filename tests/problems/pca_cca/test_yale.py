"""Tests with synthetic files in the Yale Face Database format, including the defects of real copies."""

import shutil
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import grader
from assignments import samples
from assignments.pca_cca.experiments.face_sets import load_faces
from assignments.pca_cca.experiments.yale import SIDE_LIT, read_yale, training_keys
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_outline
from grader.course.build.case_generation import generate_problem
from grader.student.lab import Lab, TerminalDisplay

pytestmark = pytest.mark.xdist_group("pca_cca_yale")
CONDITIONS = ["centerlight", "glasses", "happy", "noglasses", "normal", "sad", "sleepy", "surprised", "wink"]
DUPLICATE_KEY_PAIRS = [
    ((subject, "normal"), (subject, "noglasses" if subject % 3 else "glasses")) for subject in range(2, 11)
]


@pytest.fixture(scope="module")
def source_images():
    """ORL faces on a white background, quantized to 32 gray levels so that the GIFs encode quickly."""
    images, subjects = samples.load_array("orl_faces", "images"), samples.load_array("orl_faces", "subject")
    ramp = np.linspace(1, 0.2, 320)
    gains = dict.fromkeys(CONDITIONS, 1) | {"leftlight": ramp, "rightlight": ramp[::-1]}
    images_by_key = {}
    for subject in range(1, 16):
        for image_index, (condition, gain) in enumerate(gains.items()):
            face = images[subjects == subject][image_index % 9].repeat(4, axis=0).repeat(4, axis=1)
            padded_image = np.pad(face, ((9, 10), (68, 68)), constant_values=255) * gain
            images_by_key[subject, condition] = padded_image.astype(np.uint8) // 8 * 8
    return images_by_key | {
        duplicate_key: images_by_key[original_key] for original_key, duplicate_key in DUPLICATE_KEY_PAIRS
    }


@pytest.fixture(scope="module")
def yale_directory(source_images, tmp_path_factory):
    directory = tmp_path_factory.mktemp("yale") / "yalefaces"
    (directory / "yalefaces").mkdir(parents=True)
    for (subject, condition), image in source_images.items():
        name = f"subject{subject:02}.{condition}"
        filename_overrides = {2: f"{name}.gif", 3: f"{name.title()}.GIF", 4: f"yalefaces/{name}"}
        omits_condition = (subject, condition) == (1, "centerlight")
        Image.fromarray(image).save(
            directory / ("subject01.gif" if omits_condition else filename_overrides.get(subject, name)), "GIF"
        )
    for duplicate_name in ("subject01.glasses.gif", "subject01.glasses (1)", "yalefaces/subject01.glasses"):
        shutil.copy(directory / "subject01.glasses", directory / duplicate_name)
    for unrelated_name in ("Readme.txt", "._subject01.happy", ".DS_Store"):
        (directory / unrelated_name).write_text("no image")
    return directory


@pytest.fixture(scope="module")
def yale_course(copy_course, yale_directory):
    course = copy_course()
    shutil.copytree(yale_directory, course.root / "data/yalefaces")
    return course


def test_each_image_is_read_once_with_correct_key(source_images, yale_directory):
    messages = []
    images = read_yale(yale_directory, messages.append)
    assert list(images) == sorted(source_images)
    assert len(images) == 165
    assert not messages
    for key, image in images.items():
        assert_allclose(
            image * 255, source_images[key][:240].reshape(60, 4, 80, 4).mean(axis=(1, 3)), atol=1e-3
        )


def test_corrupt_files_are_reported_and_valid_duplicate_is_used(yale_directory, tmp_path):
    valid_bytes, messages = (yale_directory / "subject01.sad").read_bytes(), []
    contents = {
        "sad": valid_bytes[: len(valid_bytes) // 2],
        "sad.gif": valid_bytes,
        "happy": b"",
        "wink": b"<html>",
    }
    for suffix, content in contents.items():
        (tmp_path / f"subject01.{suffix}").write_bytes(content)
    Image.new("L", (100, 100)).save(tmp_path / "subject01.sleepy", "GIF")
    assert list(read_yale(tmp_path, messages.append)) == [(1, "sad")]
    assert [message.split()[2] for message in messages] == [
        f"subject01.{tag}:" for tag in ("happy", "sad", "sleepy", "wink")
    ]


def test_split_groups_duplicates_and_has_side_lit_images_in_both_sets(source_images):
    train_keys = training_keys(source_images)
    assert Counter(subject for subject, _ in train_keys) == dict.fromkeys(range(1, 16), 8)
    assert all(
        (original_key in train_keys) == (duplicate_key in train_keys)
        for original_key, duplicate_key in DUPLICATE_KEY_PAIRS
    )
    assert all(sum((subject, tag) in train_keys for tag in SIDE_LIT) == 1 for subject in range(1, 16))
    assert {tag for _, tag in source_images.keys() - train_keys} >= set(SIDE_LIT)


@pytest.mark.parametrize(
    ("ignored_pattern", "expected_dataset"), [("subject15.*", "Yale"), ("subject1*", "ORL"), ("*.*", "ORL")]
)
def test_incomplete_yale_directory_falls_back_to_orl(
    yale_course, yale_directory, tmp_path, capsys, ignored_pattern, expected_dataset
):
    shutil.copytree(
        yale_directory, tmp_path / "data/yalefaces", ignore=shutil.ignore_patterns(ignored_pattern)
    )
    shutil.copy(yale_course.root / "data/orl_faces.npz", tmp_path / "data")
    assert load_faces(Lab({}, tmp_path, TerminalDisplay())).name == expected_dataset
    assert ("data/yalefaces is not used" in capsys.readouterr().out) == (expected_dataset == "ORL")


def test_face_experiments_use_yale_data(yale_course, tmp_path, capsys):
    experiment_names = ["means", "components", "energy", "reconstruction", "recognition", "detection"]
    results = grader.run_experiments(yale_course, "pca_cca", experiment_names, tmp_path)
    stdout = capsys.readouterr().out
    assert stdout.count("from the Yale database") == len(experiment_names)
    assert "simulated" not in stdout
    assert list(results["means"]["Mean grey value"]) == ["all", "happy", "sad", "glasses", *SIDE_LIT]
    assert "of the 120 training images" in stdout
    assert "15 side-lit" in stdout
    _, side_lit_accuracy, other_accuracy = results["recognition"]["Accuracy"]["eigenfaces 1 to 25"]
    assert side_lit_accuracy < 0.8 < other_accuracy
    assert len(list(tmp_path.glob("*.png"))) == 7


def test_yale_data_is_bundled_but_does_not_change_graded_cases(copy_course, yale_course):
    def generate_cases(assignment):
        with enable_course_imports(assignment):
            return [
                generate_problem(assignment, row, seed)
                for row in load_outline(assignment)
                for seed in (None, 1)
            ]

    yale_assignment, default_assignment = (
        yale_course.assignment("pca_cca"),
        copy_course().assignment("pca_cca"),
    )
    assert "data/yalefaces/subject01.gif" in yale_assignment.read_optional_data()
    assert not default_assignment.read_optional_data()
    assert generate_cases(yale_assignment) == generate_cases(default_assignment)
