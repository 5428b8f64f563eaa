"""The experiments on the ORL faces and the word images reproduce values from independent scripts."""

import pytest
from pytest import approx

import grader

pytestmark = pytest.mark.xdist_group("pca_cca_experiments")


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("figures")


@pytest.fixture(scope="module")
def results(copy_course, output_directory):
    return grader.run_experiments(copy_course(), "pca_cca", out=output_directory)


def test_all_figures_are_written(results, output_directory):
    face_figures = ["face_reconstruct", "face_reconstruct_errors", "face_recognize", "face_detect"]
    expected = {"mean_faces", "eigenfaces", "pca_energy", *face_figures, "cca_compress"}
    assert {path.stem for path in output_directory.glob("*.png")} == expected


def test_side_lighting_is_labeled_simulated_and_has_correct_direction(results):
    half_image_means = results["means"]["Mean grey value"]
    assert list(half_image_means) == ["all", "leftlight (simulated)", "rightlight (simulated)"]
    _, left_lit_ratio, right_lit_ratio = (
        left_mean / right_mean for left_mean, right_mean in half_image_means.values()
    )
    assert left_lit_ratio > 1.5
    assert right_lit_ratio < 1 / 1.5


def test_variances_and_energy_match_expected_values(results):
    assert results["components"]["Variance"]["component"][::3] == approx([11.3, 0.32], rel=0.01)
    assert list(results["energy"].values()) == approx([5, 0.7784], abs=5e-5)


def test_cleaning_lowers_frontal_error_and_raises_side_lit_error(results):
    table = results["reconstruction"]["Error on the test faces, by k"]
    errors_before, errors_after, side_lit_errors_before, side_lit_errors_after = table.values()
    assert errors_before == sorted(errors_before, reverse=True)
    assert errors_before[::5] == approx([0.136, 0.069], abs=5e-4)
    assert all(
        0.98 * old_error < new_error < old_error
        for old_error, new_error in zip(errors_before, errors_after, strict=True)
    )
    assert all(
        new_error > 1.15 * old_error
        for old_error, new_error in zip(side_lit_errors_before, side_lit_errors_after, strict=True)
    )


def test_side_lighting_lowers_accuracy_and_mitigations_raise_it(results):
    baseline_accuracies, dropped_component_accuracies, augmented_accuracies = results["recognition"][
        "Accuracy"
    ].values()
    assert baseline_accuracies == approx([129 / 236, 16 / 118, 113 / 118])
    assert dropped_component_accuracies[1:] == approx([0.517, 0.890], abs=1e-3)
    assert augmented_accuracies[1:] == approx([0.636, 0.958], abs=1e-3)


def test_textures_and_rocket_score_within_face_range(results):
    scores = results["detection"]["Distance from face space, k = 25: scores"]
    min_score, median_score, max_score = scores["test faces"]
    *smooth_photo_scores, _, _, motorcycle_score = results["detection"]["Whole photographs, k = 25"][
        "distance"
    ]
    assert [min_score, max_score, motorcycle_score] == approx([0.058, 0.112, 0.161], abs=1e-3)
    assert all(min_score < score < max_score for score in smooth_photo_scores)
    assert scores["training faces"][1] < median_score


def test_training_threshold_overfits_with_100_components(results):
    held_out_row, training_row = results["detection"][
        "Distance from face space, k = 100: thresholds"
    ].values()
    assert held_out_row[1:3] == [8, 7]
    assert training_row[1:3] == [56, 0]


def test_coordinate_norm_gives_more_errors_than_residual_norm(results):
    score_names = ["Distance from face space", "Length of the coordinates"]
    tables = [results["detection"][f"{score_name}, k = 25: thresholds"] for score_name in score_names]
    assert [table["fewest held-out errors"][-1] for table in tables] == [24, 39]


@pytest.mark.parametrize(
    ("method", "compression", "accuracy"),
    [
        ("plain average, d = 288", 4, 87.7),
        ("CCA with the ridge, d = 288", 4, 98.9),
        ("CCA with the ridge, d = 200", 5.76, 98.7),
        ("CCA with the ridge, d = 100", 11.52, 97.4),
        ("CCA without it, d = 288", 4, 55.6),
    ],
)
def test_word_retrieval_matches_expected_compression_and_accuracy(results, method, compression, accuracy):
    assert results["words"]["Word retrieval"][method][:2] == [approx(compression), approx(accuracy, abs=1)]


def test_cca_is_less_accurate_than_average_on_unseen_fonts(results):
    baseline_accuracy, *cca_accuracies = (row[2] for row in results["words"]["Word retrieval"].values())
    assert baseline_accuracy > max(cca_accuracies) + 2


def test_plain_average_has_low_accuracy_only_on_italic_font(results):
    accuracies_by_font = dict(results["words"]["% right in each font, d = 288"])
    baseline_accuracy, ridge_accuracy, _ = accuracies_by_font.pop("own: STIXGeneralItalic")
    assert baseline_accuracy < 70
    assert ridge_accuracy > 90
    assert all(row[0] > 90 for row in accuracies_by_font.values())
