"""The judges of samplers, which test the distribution of the samples and never their exact values."""

from collections.abc import Callable, Sequence
from itertools import combinations
from math import log, sqrt
from typing import Any

import numpy as np

from grader.judges.base import Array, Call, Judge, Wrong, record_tolerance_fraction, require, require_within
from grader.judges.forms import as_array

# A correct sampler fails one test with at most this probability, so 100 tests stay within 1e-6.
_FALSE_ALARM_PROBABILITY = 1e-8
# The normal tail beyond 6.5 is 8e-11. The margin covers the skew of means of 1000 values or more.
_Z_LIMIT = 6.5
_MULTIPLE_TEST_Z_LIMIT = 8.0  # the tail beyond it is 1e-15, which allows a million tests
_BIN_COUNT = 500
_QUANTILE_LEVELS = np.arange(1, _BIN_COUNT) / _BIN_COUNT


def quantile_table(inverse_cdf: Callable[[Array], Array]) -> Array:
    """Tabulate a continuous distribution from its vectorized quantile function `inverse_cdf`.

    The table is data, so a judge does not have to contain the distribution's formula.
    """
    return np.asarray(inverse_cdf(_QUANTILE_LEVELS), dtype=float)


def require_mean(values: Array, mean: float, variance: float, message: str) -> None:
    """Raise `Wrong(message)` if a z-test rejects that `values` have the expected `mean`.

    `values` must be 1000 or more independent samples, and `variance` is the variance of one.
    """
    require_within(abs(values.mean() - mean), _Z_LIMIT * sqrt(variance / values.size), message)


def require_distribution(values: Array, quantiles: Array, message: str) -> None:
    """Raise `Wrong` unless the independent `values` fit `quantiles`, the result of `quantile_table`.

    `message` starts the feedback, which goes on to name the quantile that deviates most.
    """
    size = values.size
    empirical_cdf = np.searchsorted(np.sort(values), quantiles, side="right") / size
    # Kolmogorov-Smirnov, with the limit of the Dvoretzky-Kiefer-Wolfowitz inequality.
    ks_ratios = np.abs(empirical_cdf - _QUANTILE_LEVELS) / sqrt(
        log(2 / _FALSE_ALARM_PROBABILITY) / (2 * size)
    )
    # That test is insensitive in the tails, which Chernoff's bound on each count covers.
    clipped_cdf = np.clip(empirical_cdf, 1e-12, 1 - 1e-12)
    divergence = clipped_cdf * np.log(clipped_cdf / _QUANTILE_LEVELS) + (1 - clipped_cdf) * np.log(
        (1 - clipped_cdf) / (1 - _QUANTILE_LEVELS)
    )
    chernoff_ratios = size * divergence / log(2 * _BIN_COUNT / _FALSE_ALARM_PROBABILITY)
    for ratios in (ks_ratios, chernoff_ratios):
        worst_index = int(np.argmax(ratios))
        if ratios[worst_index] > 1:
            raise Wrong(
                f"{message} {_QUANTILE_LEVELS[worst_index]:.1%} of the values should be at most "
                f"{quantiles[worst_index]:.4g}, but of yours {empirical_cdf[worst_index]:.1%} are."
            )
        record_tolerance_fraction(ratios[worst_index], 1)


class Statistical(Judge, frozen=True):
    """The base class of judges of samplers: calls with different generators must return different samples."""

    def check_together(self, answers: Sequence[Any], calls: Sequence[Call]) -> None:
        """Raise `Wrong` if two `answers` of more than one value are equal. `calls` is not used."""
        for first, second in combinations(map(np.asarray, answers), 2):
            require(
                first.size < 2 or not np.array_equal(first, second),
                "Two calls with different generators gave the same draws. Use `rng`, and set no seed.",
            )


class Sample(Statistical, frozen=True):
    """Accepts `size` independent samples from a continuous distribution.

    `quantiles` is its `quantile_table`, and `low` and `high` bound its support.
    """

    size: int
    quantiles: Array
    low: float = -np.inf
    high: float = np.inf

    def check(self, answer: Any, call: Call) -> None:
        """Test the range, ties, distribution and independence of `answer`. `call` is not used."""
        values = as_array(answer, (self.size,))
        is_outside = (values < self.low - 1e-6 * abs(self.low)) | (values > self.high + 1e-6 * abs(self.high))
        require(
            not is_outside.any(),
            f"The draws should lie from {self.low:g} to {self.high:g}, "
            f"but yours run from {values.min():.4g} to {values.max():.4g}.",
        )
        unique_values, repeat_counts = np.unique(values, return_counts=True)
        require(
            repeat_counts.max() <= max(3, self.size / 500),
            f"{repeat_counts.max()} draws equal {unique_values[repeat_counts.argmax()]:.6g}. "
            "A continuous distribution has no such pile: are you clipping or rounding?",
        )
        require_distribution(values, self.quantiles, "The draws do not follow the distribution.")
        if self.size >= 10 * _BIN_COUNT:
            self._require_independence(np.searchsorted(self.quantiles, values))

    def _require_independence(self, bins: Array) -> None:
        standardized_bins = (bins - (_BIN_COUNT - 1) / 2) / sqrt((_BIN_COUNT**2 - 1) / 12)
        lags = np.arange(1, self.size // 2 + 1)
        autocorrelations = np.fft.irfft(np.abs(np.fft.rfft(standardized_bins, 2 * self.size)) ** 2)[lags]
        z_scores = np.abs(autocorrelations) / np.sqrt(self.size - lags)
        require(
            z_scores.max() <= _MULTIPLE_TEST_Z_LIMIT,
            f"The draws are not independent: draw i predicts draw i + {lags[z_scores.argmax()]}.",
        )
        # Pearson's statistic has mean 499 here, and is below 290 with a probability under 1e-14.
        counts = np.bincount(bins, minlength=_BIN_COUNT)
        require(
            counts.var() / counts.mean() * _BIN_COUNT >= 290,
            "The draws are spread too evenly to be independent. Draw each one at random.",
        )
