"""Each statement's worked example matches the output of its reference."""

import numpy as np
import pytest

from solutions import fourier_rules, heat_flow, segments, spectra

ROW_IMAGE = np.array([[1.0, 2, 1, 0]])
IMAGE = np.array([[0.0, 1, 3], [0, 1, 1]])
POWER = np.array([[9.0, 4, 1, 4], [6, 2, 0, 2], [2, 0, 5, 0], [6, 2, 0, 2]])
IMPULSE_IMAGE = np.diag([10.0, 0, 0])

EXAMPLES = [
    (
        "fourier_derivative",
        "[6.283, 0, -6.283, 0]",
        fourier_rules.fourier_derivative(np.array([0.0, 1, 0, -1]), 0.25, 0),
    ),
    ("parseval", "6", fourier_rules.parseval(np.fft.fft2(ROW_IMAGE))),
    ("parseval", "6", fourier_rules.parseval_half(np.fft.rfft2(ROW_IMAGE), 4)),
    ("parseval", "[[4, -2j, 0, 2j]]", np.fft.fft2(ROW_IMAGE)),
    ("mrf_energy", "12", spectra.mrf_energy(IMAGE, 0.5)),
    ("mrf_energy", "12", spectra.mrf_spectral_energy(np.fft.fft2(IMAGE, norm="ortho"), 0.5)),
    ("octave_power", "9.425", spectra.octave_power(1, 1, 0)),
    ("octave_power", "28", spectra.lattice_octave_power(POWER, 1)),
    ("octave_power", "[9, 3.5, 0.5]", spectra.radial_spectrum(POWER)),
    ("octave_power", "-3", spectra.spectral_slope(np.array([1.0, 2, 4]), np.array([64.0, 8, 1]))),
    ("heat_gradient", "H = 24", spectra.mrf_energy(IMAGE, 1)),
    ("heat_gradient", "48", np.sum(IMAGE * heat_flow.heat_gradient(IMAGE))),
    (
        "heat_diffusion",
        "[[6, 1, 1], [1, 0, 0], [1, 0, 0]]",
        heat_flow.heat_diffusion(IMPULSE_IMAGE, 2, 0.05, 1),
    ),
    ("segment_lengths", "[0, 2.667, 0.333]", segments.segment_density(np.array([0.5, 1, 2]), 1, 2)),
    ("segment_lengths", "1.265", np.median(segments.sample_lengths(10**6, 1, 2, np.random.default_rng(0)))),
]


@pytest.mark.parametrize(("problem", "example_text", "actual"), EXAMPLES, ids=[row[0] for row in EXAMPLES])
def test_reference_matches_example(assert_example, problem, example_text, actual):
    assert_example(problem, example_text, actual)


def test_sample_mrf_matches_example(assert_example):
    variance = np.array([[0, 3, 3], [6, 1.5, 1.5], [6, 1.5, 1.5]])
    images = spectra.sample_mrf(variance, 500_000, np.random.default_rng(0))
    assert_example("sample_mrf", "24", np.mean(np.sum(images**2, axis=(1, 2))))
    assert np.abs(images.mean(axis=(1, 2))).max() < 1e-12
