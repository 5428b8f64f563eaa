"""The experiments, run on the references, reproduce the values in the model answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import grader
from grader.student.lab import Lab, TerminalDisplay
from solutions import spectra
from tests.support.common import ROOT

pytestmark = pytest.mark.xdist_group("image_stats")


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("figures")


@pytest.fixture(scope="module")
def results(output_directory):
    return grader.run_experiments(grader.open_course(ROOT), "image_stats", out=output_directory)


def test_all_figures_are_written(results, output_directory):
    figure_names = {path.stem for path in output_directory.glob("*.png")}
    assert figure_names == {"octave_power", "heat_limit", "heat_diffusion_steps", "segment_scaling"}


@pytest.mark.parametrize(
    ("name_suffix", "expected_count", "expected_range"),
    [("(scene)", 6, [-3.05, -2.31]), ("(texture)", 3, [-2.33, -1.52])],
)
def test_spectral_slopes_match_model_answer(results, name_suffix, expected_count, expected_range):
    table = results["power_spectra"]["Radial spectra on logarithmic axes"]
    slopes = [slope for name, (slope,) in table.items() if name.endswith(name_suffix)]
    assert len(slopes) == expected_count
    assert_allclose([min(slopes), max(slopes)], expected_range, atol=0.01)


def test_octave_powers_match_model_answer(results):
    octaves = results["power_spectra"]["Power per octave, in thousandths"]
    relative_excess = np.divide(octaves["model"], octaves["integral"]) - 1
    assert np.abs(relative_excess[1:5]).max() < 0.06
    assert relative_excess[-1] == pytest.approx(0.43, abs=0.005)
    assert_allclose(octaves["sample"][3:], octaves["model"][3:], rtol=0.1)
    assert set(np.argsort(octaves["grass (texture)"])[-2:]) == {4, 5}
    assert set(np.argsort(octaves["gravel (texture)"])[-2:]) == {3, 4}


def test_power_spectra_experiment_runs_without_sample_mrf(results, tmp_path):
    functions = {name: value for name, value in vars(spectra).items() if callable(value)}
    del functions["sample_mrf"]
    lab = Lab(functions, ROOT, TerminalDisplay())
    lab.run_experiment(ROOT / "assignments/image_stats/experiments", "power_spectra", tmp_path)
    for title, rows in results["power_spectra"].items():
        assert lab.results[title] == {name: row for name, row in rows.items() if name != "sample"}
    assert (tmp_path / "octave_power.png").exists()


def test_asymptotic_decay_rate_equals_slowest_mode_rate(results):
    diffusion_results = results["diffusion"]
    assert diffusion_results["Rate of decay from t = 400 to 600"] == pytest.approx(
        4 * np.sin(np.pi / 64) ** 2, rel=2e-3
    )
    assert np.all(np.diff(diffusion_results["Diffusion"]["energy"]) < 0)


def test_only_supercritical_step_diverges(results):
    energies = results["diffusion"]["Energy near the critical step"].values()
    has_diverged = [final_energy > initial_energy for initial_energy, final_energy in energies]
    assert has_diverged == [False, False, True]


@pytest.mark.parametrize("exponent", [2, 3, 4])
def test_segment_counts_scale_with_zoom_factor(results, exponent):
    counts = results["segment_world"]["Segments with their centres in view"][f"1/r^{exponent}"]
    expected = 650 * np.array([1 / 3, 1, 3]) ** (exponent - 3)
    assert np.all(np.abs(counts - expected) < 4 * np.sqrt(expected))
