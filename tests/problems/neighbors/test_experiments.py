"""The experiments, run on the references, reproduce the values in the model answers."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

import grader
from assignments.neighbors.experiments import scenes
from tests.support.common import ROOT

pytestmark = pytest.mark.xdist_group("neighbors_experiments")


@pytest.fixture(scope="module")
def get_results(tmp_path_factory):
    @cache
    def run_experiment(name):
        output_directory = tmp_path_factory.mktemp(name)
        course = grader.open_course(ROOT)
        results = grader.run_experiments(course, "neighbors", [name], output_directory)[name]
        assert list(output_directory.glob("*.png"))
        return results

    return run_experiment


def test_distances_concentrate_and_rejection_rate_falls_with_dimension(get_results):
    table = get_results("dimensions")["Uniform points, by dimension"]
    assert_allclose(np.take(table["nearest / mean distance"], [1, 4, 8]), [0.03, 0.40, 0.94], atol=0.02)
    assert_allclose(np.take(table["share ruled out"], [1, 4]), [0.97, 0.24], atol=0.03)
    assert 0 < table["share ruled out"][5] < 0.01
    assert get_results("dimensions")["Digits, nearest / mean distance"] == pytest.approx(0.57, abs=0.03)


def test_cosine_and_euclidean_cells_match_only_for_unit_sites(get_results):
    agreement_fractions = dict(get_results("cells"))
    assert agreement_fractions.pop("Share on which the distances agree, sites of any length") < 0.9
    assert list(agreement_fractions.values()) == pytest.approx([1, 1, 1], abs=1e-3)


def test_digit_accuracies_match_model_answer(get_results):
    results = get_results("digits")
    curves = results["Accuracy in % by dimension, K = 5 (mean of five random draws)"]
    assert results["Accuracy in % on all 784 pixels"] == pytest.approx(93.2, abs=0.15)
    assert results["Dimensions"]["downsampling"] == [9, 36, 144, 529]
    assert_allclose(curves["downsampling"], [71.4, 90.1, 94.8, 93.7], atol=0.15)
    assert_allclose(curves["random projection"], [54.7, 85.6, 91.6, 92.8], atol=2)
    assert_allclose(curves["PCA"], [88.4, 94.7, 93.1, 93.2], atol=0.15)


def test_larger_k_is_robust_to_label_noise(get_results):
    table = get_results("digits")["Accuracy in % at 36 dimensions, by K (one random draw)"]
    assert_allclose(table["PCA"], [94.6, 94.7, 94.9, 93.6, 92.5], atol=0.15)
    assert_allclose(table["PCA, 20% wrong labels"], [75.3, 92.8, 94.4, 93.0, 92.6], atol=0.15)


def test_pca_is_robust_to_noise_and_downsampling_to_translation(get_results):
    table = get_results("digits")["Accuracy in % at 36 dimensions, on spoilt images (one random draw)"]
    _, noisy_accuracies, shifted_accuracies = np.transpose(
        [table[name] for name in ("PCA", "downsampling", "random projection")]
    )
    assert_allclose([noisy_accuracies, shifted_accuracies], [[92, 84, 40], [69, 79, 57]], atol=4)


def test_only_spatial_pyramid_locates_logo(get_results):
    results = get_results("logos")
    assert min(results["Overlap with the logo"]["spatial pyramid"]) > 0.8
    for name in ("intersection", "chi-square"):
        assert max(results["Overlap with the logo"][name]) == 0
        assert min(results["Overlap with a decoy"][name]) > 0.4
    assert_allclose(
        results["The turned logo against the logo"]["spatial pyramid"], [1, 0.53, 0.42, 0.53], atol=0.005
    )


@pytest.mark.parametrize("side_length", scenes.SIDES)
def test_decoy_is_permutation_of_logo_pixels(side_length):
    logo_pixels = scenes.draw_logo(side_length).reshape(-1, 3).tolist()
    for decoy in scenes.draw_decoys(side_length):
        decoy_pixels = decoy.reshape(-1, 3).tolist()
        assert decoy_pixels != logo_pixels
        assert sorted(decoy_pixels) == sorted(logo_pixels)
