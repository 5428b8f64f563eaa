"""The experiments reproduce the values that the model answers quote."""

import numpy as np
import pytest

import grader
from grader.student.lab import TerminalDisplay
from solutions import image_layout
from tests.support.common import ROOT

pytestmark = pytest.mark.xdist_group("embeddings experiments")


@pytest.fixture(scope="module")
def experiment_results(tmp_path_factory):
    return grader.run_experiments(
        grader.open_course(ROOT), "embeddings", out=tmp_path_factory.mktemp("figures")
    )


def test_chain_metrics_match_model_answer(experiment_results):
    chain_metrics = experiment_results["chain"]["Chains"]
    assert chain_metrics["nearest next"] == pytest.approx([1.42, 20.8, 0.32], rel=0.02)
    assert chain_metrics["sorted on one axis"][0] == pytest.approx(5.4, abs=0.05)
    assert experiment_results["tsne_chain"]["Chains"]["nearest next"][2] > 0.5


def test_chain_experiment_runs_without_extra_credit_functions(experiment_results, tmp_path):
    lab = grader.Lab({"image_chain": image_layout.image_chain}, ROOT, TerminalDisplay())
    lab.run_experiment(ROOT / "assignments/embeddings/experiments", "chain", tmp_path)
    assert lab.results["Chains"] == experiment_results["chain"]["Chains"]
    assert (tmp_path / "image_chain.png").exists()


def test_grid_metrics_match_model_answer(experiment_results):
    grid_results = experiment_results["grid"]
    assert (grid_results["Smallest cluster"], grid_results["Largest cluster"]) == (17, 63)
    page_metrics = grid_results["Pages"]
    assert page_metrics["k-means"] == pytest.approx([0.33, 0.12, -0.02], abs=0.01)
    assert page_metrics["PCA"] == pytest.approx([0.33, 0.43, 0.32], abs=0.01)
    assert page_metrics["t-SNE"][0] > 0.1 + page_metrics["PCA"][0]


def test_denoising_psnr_matches_model_answer(experiment_results):
    denoising_results = experiment_results["denoising"]
    psnr_values = [denoising_results[f"{name}, dB"] for name in ("Noisy", "Best blur", "Total variation")]
    assert psnr_values == pytest.approx([20.0, 27.2, 28.8], abs=0.1)
    # The fourth column is lam = 0.08, and the last is the blur.
    assert [name for name, row in denoising_results["Details, dB"].items() if row[3] > row[-1]] == ["camera"]
    psnr_gains = [max(row[:-1]) - row[-1] for row in denoising_results["Details, dB"].values()]
    assert psnr_gains == pytest.approx([1.4, 0, 0.1, -0.4], abs=0.1)


def test_deblurring_psnr_matches_model_answer(experiment_results):
    deblurring_results = experiment_results["deblurring"]
    best_psnr = {name: max(row) for name, row in deblurring_results["Restored, dB"].items()}
    expected_psnr = {"Photograph, L1": 17.3, "Photograph, TV": 25.6, "Stars, L1": 30.3, "Stars, TV": 25.7}
    assert best_psnr == pytest.approx(expected_psnr, abs=0.06)
    baseline_psnr = [
        deblurring_results[f"Photograph, {name}, dB"] for name in ("blurred and noisy", "no penalty")
    ]
    assert baseline_psnr == pytest.approx([19.0, 16.2], abs=0.06)
    assert all(0 < np.argmax(row) < len(row) - 1 for row in deblurring_results["Restored, dB"].values())
