"""Compare each reference with a library or an independent implementation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import fftpack, integrate, linalg, ndimage, optimize, stats

from assignments import samples
from solutions import fourier_rules, heat_flow, segments, spectra


def make_difference_matrix(m, n):
    """Return the matrix whose row p has the forward differences of an (m, n) unit impulse at pixel p."""
    basis_images = np.eye(m * n).reshape(m * n, m, n)
    return np.hstack([(np.roll(basis_images, -1, axis) - basis_images).reshape(m * n, -1) for axis in (1, 2)])


@pytest.mark.parametrize("axis", [0, 1])
def test_derivative_against_fftpack(rng, axis):
    g = rng.normal(size=(9, 14))
    expected = np.apply_along_axis(fftpack.diff, axis, g, period=0.3 * g.shape[axis])
    assert_allclose(fourier_rules.fourier_derivative(g, 0.3, axis), expected, atol=1e-10)


@pytest.mark.parametrize("shape", [(1, 1), (4, 2), (6, 9), (9, 6)])
def test_parseval_against_the_pixels(rng, shape):
    g = rng.normal(1, 2, shape)
    assert fourier_rules.parseval(np.fft.fft2(g)) == pytest.approx(np.sum(g**2))
    assert fourier_rules.parseval_half(np.fft.rfft2(g), shape[1]) == pytest.approx(np.sum(g**2))


@pytest.mark.parametrize("shape", [(2, 2), (5, 8)])
def test_energy_against_a_difference_matrix(rng, shape):
    image = rng.normal(size=shape)
    expected = pytest.approx(0.7 * np.sum((image.ravel() @ make_difference_matrix(*shape)) ** 2))
    assert spectra.mrf_energy(image, 0.7) == expected
    assert spectra.mrf_spectral_energy(np.fft.fft2(image, norm="ortho"), 0.7) == expected


def test_continuous_energy_matches_model_answer():
    x, y = np.indices((600, 600)) / 600
    # The only nonzero Fourier coefficients of `wave`, at (2, 3) and (-2, -3), are 1/2.
    wave = np.cos(2 * np.pi * (2 * x + 3 * y))
    assert spectra.mrf_energy(wave, 1) == pytest.approx(4 * np.pi**2 * 13 * 2 / 4, rel=1e-3)


@pytest.mark.parametrize("n", [4, 7])
def test_lattice_variance_against_inverse_precision_matrix(n):
    differences = make_difference_matrix(n, n)
    covariance = linalg.pinvh(2 * 0.7 * differences @ differences.T, atol=1e-9)
    transform = np.kron(linalg.dft(n, "sqrtn"), linalg.dft(n, "sqrtn"))
    variances = np.diag(transform @ covariance @ transform.conj().T).real.reshape(n, n)
    assert_allclose(spectra.lattice_variance(n, 0.7), variances, atol=1e-10)


def test_lattice_variance_against_metropolis_sampling():
    rng, chains = np.random.default_rng(0), np.zeros((4, 4, 4000))
    for _, i, j in np.ndindex(80, 4, 4):
        neighbors = chains[[i - 1, i - 3, i, i], [j, j, j - 1, j - 3]]
        proposal = chains[i, j] + rng.normal(0, 1, 4000)
        energy_change = 0.7 * np.sum((proposal - neighbors) ** 2 - (chains[i, j] - neighbors) ** 2, axis=0)
        chains[i, j] = np.where(rng.exponential(size=4000) > energy_change, proposal, chains[i, j])
    modes = np.fft.fft2(chains - chains.mean(axis=(0, 1)), axes=(0, 1), norm="ortho")
    assert_allclose(np.mean(np.abs(modes) ** 2, axis=2), spectra.lattice_variance(4, 0.7), 0.1, 1e-12)


def test_power_law_constant_equals_lattice_limit():
    lowest_mode = spectra.lattice_variance(500, 3)[0, 1] / 500**2
    assert lowest_mode == pytest.approx(spectra.power_law_constant(3), rel=1e-4)


@pytest.mark.parametrize("n", [5, 8])
def test_twice_the_energy_of_a_sample_is_chi_squared(rng, n):
    images = spectra.sample_mrf(spectra.lattice_variance(n, 0.7), 2000, rng)
    doubled_energies = [2 * spectra.mrf_energy(image, 0.7) for image in images]
    assert stats.kstest(doubled_energies, stats.chi2(n * n - 1).cdf).pvalue > 1e-3


@pytest.mark.parametrize("alpha", [0.7, 2, 3])
def test_octave_power_against_a_cartesian_integral(alpha):
    def compute_inner_limit(x):
        return np.sqrt(max(1.5**2 - x**2, 0))

    def compute_density(y, x):
        return 0.4 / np.hypot(x, y) ** alpha

    quadrant_integral = sum(
        integrate.dblquad(compute_density, *x_limits, compute_inner_limit, lambda x: np.sqrt(9 - x**2))[0]
        for x_limits in ((0, 1.5), (1.5, 3))
    )
    assert spectra.octave_power(0.4, 1.5, alpha) == pytest.approx(4 * quadrant_integral)


def test_lattice_octave_power_converges_to_integral():
    actual = spectra.lattice_octave_power(spectra.lattice_variance(1024, 3), 32) / 1024**2
    assert actual == pytest.approx(np.log(2) / (4 * np.pi * 3), rel=0.01)


@pytest.mark.parametrize("n", [9, 16])
def test_rings_against_a_distance_transform(rng, n):
    power = np.abs(np.fft.fft2(samples.sample_grey_patch(rng, n, n))) ** 2
    centered_power = np.fft.fftshift(power)
    radii = ndimage.distance_transform_edt(centered_power != power[0, 0])
    means = ndimage.mean(centered_power, radii.round().astype(int), range(n // 2 + 1))
    assert_allclose(spectra.radial_spectrum(power), means)
    assert spectra.lattice_octave_power(power, 2) == pytest.approx(
        ndimage.sum(centered_power, radii // 2 == 1)
    )


def test_slope_against_scipy(rng):
    frequencies, power = rng.uniform(1, 9, (2, 20))
    expected = stats.linregress(np.log2(frequencies), np.log2(power)).slope
    assert spectra.spectral_slope(frequencies, power) == pytest.approx(expected)


def test_gradient_against_scipy(rng):
    image = rng.normal(size=(5, 7))
    numerical_gradient = optimize.approx_fprime(
        image.ravel(), lambda flat_image: spectra.mrf_energy(flat_image.reshape(5, 7), 1)
    )
    assert_allclose(heat_flow.heat_gradient(image).ravel(), numerical_gradient, atol=1e-4)
    assert_allclose(heat_flow.heat_gradient(image), -2 * ndimage.laplace(image, mode="wrap"))


def test_diffusion_against_repeated_laplacians(rng):
    image = expected = samples.sample_grey_patch(rng, 9, 12)
    for _ in range(20):
        expected = expected + 0.2 * ndimage.laplace(expected, mode="wrap")
    assert_allclose(heat_flow.heat_diffusion(image, 2, 0.1, 20), expected)


def test_diffusion_is_a_gaussian_blur(rng):
    image = samples.sample_grey_patch(rng, 40, 48)
    blurred_image = ndimage.gaussian_filter(image, np.sqrt(2 * 2 * 4), mode="wrap")
    assert_allclose(heat_flow.heat_diffusion(image, 2, 0.04, 100), blurred_image, atol=2e-3)


@pytest.mark.parametrize(("step_fraction", "is_stable"), [(0.99, True), (1.01, False)])
def test_energy_decreases_only_below_critical_step(rng, step_fraction, is_stable):
    image, dt = rng.normal(size=(6, 8)), step_fraction * heat_flow.heat_critical_step(3)
    energies = [spectra.mrf_energy(heat_flow.heat_diffusion(image, 3, dt, steps), 1) for steps in range(40)]
    assert np.all(np.diff(energies) < 0) == is_stable


def test_heat_limit_against_500_diffusion_steps(rng):
    image = rng.normal(5, 1, (6, 9))
    assert_allclose(heat_flow.heat_limit(image), heat_flow.heat_diffusion(image, 2, 0.1, 500))


@pytest.mark.parametrize("s", [0.5, 2, 3])
def test_scaling_against_counts(rng, s):
    lengths = stats.pareto(2).rvs(10**6, random_state=rng)
    original_count, scaled_count = (np.count_nonzero((2 * k <= lengths) & (lengths <= 5 * k)) for k in (1, s))
    assert segments.segment_scaling(2, 5, s) == pytest.approx(original_count / scaled_count, rel=0.03)


@pytest.mark.parametrize(
    ("r1", "oracle"), [(6, stats.truncpareto(2, 3, scale=2)), (np.inf, stats.pareto(2, scale=2))]
)
def test_segments_against_scipy(rng, r1, oracle):
    r = rng.uniform(0.5, 9, 50)
    assert_allclose(segments.segment_density(r, 2, r1), oracle.pdf(r))
    assert stats.kstest(segments.sample_lengths(20_000, 2, r1, rng), oracle.cdf).pvalue > 1e-3
