"""Tests of this assignment's judges with plausible incorrect answers, and of its public cases' contents."""

import numpy as np
import pytest
from scipy import signal

from assignments.image_stats import heat_gradient, sample_mrf
from assignments.image_stats.judges import Derivative, GaussianImages
from grader.judges import Call, Wrong
from grader.judges.storage import load_call, load_judge
from solutions import heat_flow, segments, spectra
from tests.support.common import build_real_assignment

pytestmark = pytest.mark.xdist_group("image_stats")
IMAGE_COUNT = 160
VARIANCE = spectra.lattice_variance(10, 0.7)


def shape_noise(noise, variance=VARIANCE):
    return np.fft.ifft2(np.sqrt(variance) * np.fft.fft2(noise)).real


def sample_white_noise(rng, count=IMAGE_COUNT):
    return rng.normal(size=(count, 10, 10))


def judge_images(images, rng):
    GaussianImages(rng.normal(size=IMAGE_COUNT)).check(images, Call((VARIANCE, IMAGE_COUNT, None), None))


def sample_without_nyquist_mode(rng):
    variance = VARIANCE.copy()
    variance[5, 5] = 0
    return shape_noise(sample_white_noise(rng), variance)


def sample_with_equal_energies(rng):
    noise = sample_white_noise(rng)
    return shape_noise(noise / noise.std(axis=(1, 2), keepdims=True))


def sample_autocorrelated_images(rng):
    return shape_noise(signal.lfilter([np.sqrt(1 - 0.2**2)], [1, -0.2], sample_white_noise(rng), axis=0))


def sample_with_continuous_power_law(rng):
    squared_frequencies = np.add.outer(np.fft.fftfreq(10) ** 2, np.fft.fftfreq(10) ** 2)
    squared_frequencies[0, 0] = np.inf
    return shape_noise(sample_white_noise(rng), spectra.power_law_constant(0.7) / squared_frequencies)


INCORRECT_SAMPLERS = {
    "an offset": (lambda rng: shape_noise(sample_white_noise(rng)) + 0.01, "mean 0"),
    "half the power": (
        lambda rng: sample_mrf.drop_imaginary_part(VARIANCE, IMAGE_COUNT, rng),
        "constant factor",
    ),
    "20% excess power": (lambda rng: shape_noise(sample_white_noise(rng), 1.2 * VARIANCE), "times the power"),
    "the continuous law": (sample_with_continuous_power_law, "times the power"),
    "a missing mode": (sample_without_nyquist_mode, r"mode at \[5, 5\]"),
    "fixed amplitudes": (
        lambda rng: sample_mrf.randomize_only_phases(VARIANCE, IMAGE_COUNT, rng),
        "amplitudes",
    ),
    "uniform noise": (
        lambda rng: shape_noise(rng.uniform(-1, 1, (IMAGE_COUNT, 10, 10)) * 3**0.5),
        "not Gaussian",
    ),
    "equal energies": (sample_with_equal_energies, "normalise"),
    "mirrored pairs": (
        lambda rng: np.kron([[[1]], [[-1]]], shape_noise(sample_white_noise(rng, 80))),
        "images are not",
    ),
    "autocorrelated images": (sample_autocorrelated_images, "images are not"),
    "one image": (
        lambda rng: shape_noise(sample_white_noise(rng, 1)).repeat(IMAGE_COUNT, axis=0),
        "power",
    ),
}


@pytest.mark.parametrize("name", INCORRECT_SAMPLERS)
def test_incorrect_sampler_gets_specific_error_message(name):
    rng, (sampler, expected_message) = np.random.default_rng(0), INCORRECT_SAMPLERS[name]
    with pytest.raises(Wrong, match=expected_message):
        judge_images(sampler(rng), rng)


def test_float32_samples_pass_and_rounded_samples_fail(rng):
    images = spectra.sample_mrf(VARIANCE, IMAGE_COUNT, rng)
    judge_images(images.astype(np.float32), rng)
    with pytest.raises(Wrong):
        judge_images(images.round(), rng)


@pytest.mark.parametrize("fill_value", [0, 1, 1e-300, 1e308, np.nan, 1j])
def test_invalid_answers_are_rejected_without_judge_error(fill_value):
    rng = np.random.default_rng(0)
    image = rng.normal(size=(4, 6))
    with np.errstate(all="ignore"):
        with pytest.raises(Wrong):
            judge_images(fill_value * (-1.0) ** np.indices((IMAGE_COUNT, 10, 10)).sum(axis=0), rng)
        with pytest.raises(Wrong):
            heat_gradient.make_judge(image, rng).check(np.full((4, 6), fill_value), Call((image,), None))


@pytest.mark.parametrize(
    ("mistake", "expected_message"),
    [
        (heat_gradient.omit_factor_of_two, "constant factor"),
        (heat_gradient.return_laplacian, "downhill"),
        (heat_gradient.pad_with_zeros, "border"),
        (heat_gradient.differentiate_only_forward_terms, "does not predict"),
    ],
)
def test_incorrect_gradient_is_diagnosed_without_expected_value(rng, mistake, expected_message):
    image = rng.normal(size=(6, 7))
    with pytest.raises(Wrong, match=expected_message):
        heat_gradient.make_judge(image, rng).check(mistake(image), Call((image,), None))


def test_gradient_matching_only_directional_derivatives_is_rejected(rng):
    image = rng.normal(size=(6, 7))
    judge = heat_gradient.make_judge(image, rng)
    fitted_gradient = np.linalg.lstsq(judge.directions.reshape(-1, image.size), judge.slopes)[0].reshape(6, 7)
    with pytest.raises(Wrong, match="entries"):
        judge.check(fitted_gradient, Call((image,), heat_flow.heat_gradient(image)))


def test_only_rounding_noise_resembles_rounding_noise(rng):
    call, (noise, other_noise) = Call((), rng.normal(size=8)), 1e-16 * rng.normal(size=(2, 8))
    assert Derivative().resembles(noise, other_noise, call)
    assert not Derivative().resembles(call.expected / 2, other_noise, call)


@pytest.fixture(scope="module")
def image_stats_suites():
    return build_real_assignment("image_stats")


def test_no_derived_formula_has_a_public_expected_value(image_stats_suites):
    tasks = [task for problem in image_stats_suites.public.problems for task in problem.targets]
    sealed_functions = {
        t.function for t in tasks if not t.mistakes and all(load_call(c).expected is None for c in t.cases)
    }
    assert sealed_functions == {
        *("power_law_constant", "lattice_variance", "octave_power"),
        *("heat_gradient", "heat_critical_step", "heat_limit", "segment_scaling"),
    }


def test_sampler_case_count_bounds_false_alarm_rate(image_stats_suites):
    (task,) = image_stats_suites.hidden.get_problem("sample_mrf").targets
    assert len(task.cases) * 9e-8 <= 1e-6


@pytest.fixture(scope="module")
def tail_judge(image_stats_suites):
    problem = image_stats_suites.hidden.get_problem("segment_lengths")
    judges = [load_judge(problem, case) for task in problem.targets for case in task.cases]
    (judge,) = (judge for judge in judges if hasattr(judge, "reach"))
    return judge


def test_tail_check_has_expected_false_alarm_probability(tail_judge):
    false_alarm_probability = (1 - (tail_judge.low / tail_judge.reach) ** 2) ** tail_judge.size
    assert false_alarm_probability == pytest.approx(1e-8, rel=1e-3)


@pytest.mark.parametrize(
    ("range_ratio", "expected_message"), [(30, "distribution"), (50, "infinity"), (100, "infinity")]
)
def test_truncated_tail_gets_specific_error_message(tail_judge, rng, range_ratio, expected_message):
    lengths = segments.sample_lengths(tail_judge.size, tail_judge.low, range_ratio * tail_judge.low, rng)
    with pytest.raises(Wrong, match=expected_message):
        tail_judge.check(lengths, Call((), None))


@pytest.mark.parametrize(
    ("body", "expected_score"), [("np.sum(ifft2(s).real ** 2)", 0), ("np.mean(abs(s) ** 2)", 0.15)]
)
def test_inverse_transform_is_forbidden_only_if_result_depends_on_it(
    grade, image_stats_suites, body, expected_score
):
    code = (
        "import numpy as np\nfrom numpy.fft import ifft2\n"
        f"def parseval(s): return {body}\n"
        "def sample_mrf(v, count, rng): return ifft2(v)\n"
    )
    assert grade(code, suites=image_stats_suites).result.score == expected_score
