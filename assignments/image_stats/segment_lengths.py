import numpy as np
from scipy import stats
from scipy.integrate import quad

from assignments.image_stats.judges import LongTailed
from grader import Cases, Seed, case, problem
from grader.judges import Sample, Value, quantile_table
from solutions import segments

density = problem(
    "segment_lengths",
    segments.segment_density,
    points=1.5,
    hint=[
        "Integrate the density to get its distribution function F, and solve F(r) = u for r.",
        "If u is uniform on [0, 1], that r has the wanted distribution. In NumPy, `np.inf ** -2` is 0.",
    ],
    judge=Value(floor=0),
    weights={"the density on a finite range": 2, "samples from a finite range": 2},
)
sampler = density.also(segments.sample_lengths)

# TAIL_SAMPLE_COUNT correct samples are all below 104 r0 with probability FALSE_ALARM_RATE.
TAIL_SAMPLE_COUNT, FALSE_ALARM_RATE = 200_000, 1e-8


@density.cases
def _(rng: np.random.Generator) -> Cases:
    for low, high, range_ratio in ((1.5, 3, 2), (0.2, 0.8, 30), (1.5, 3, np.inf), (0.2, 0.8, np.inf)):
        r0 = round(rng.uniform(low, high), 2)
        finite_ratio = min(range_ratio, 50)
        r = r0 * np.array(
            [0.5, 1, rng.uniform(1, 1.5), rng.uniform(1.5, finite_ratio), finite_ratio, 1.1 * finite_ratio]
        )
        r = r if range_ratio < np.inf else np.append(r, 1e8)
        part = (
            "the density on a finite range" if range_ratio < np.inf else "the density without an upper limit"
        )
        yield case(part, r, r0, r0 * range_ratio)


@density.mistake("Your density is not 0 below r0.")
def omit_lower_cutoff(r: np.ndarray, r0: float, r1: float) -> np.ndarray:
    return np.where(r <= r1, 2 / (r0**-2 - r1**-2) / r**3, 0)


@density.mistake("Your density is not 0 outside the range from r0 to r1.")
def omit_both_cutoffs(r: np.ndarray, r0: float, r1: float) -> np.ndarray:
    return 2 / (r0**-2 - r1**-2) / r**3


@density.mistake("Your density is 0 at r0 and r1 themselves. The range includes its ends.")
def exclude_both_endpoints(r: np.ndarray, r0: float, r1: float) -> np.ndarray:
    return segments.segment_density(r, r0, r1) * (r != r0) * (r != r1)


@density.mistake("Your density is 0 at r1 itself. The range includes both its ends.")
def exclude_upper_endpoint(r: np.ndarray, r0: float, r1: float) -> np.ndarray:
    return segments.segment_density(r, r0, r1) * (r != r1)


@density.mistake(
    "Your constant is the one for an infinite r1. With a finite r1, the density must still integrate to 1."
)
def normalize_for_infinite_range(r: np.ndarray, r0: float, r1: float) -> np.ndarray:
    return segments.segment_density(r, r0, np.inf) * (r <= r1)


@density.mistake("Your density integrates to 1/2. The integral of r**-3 is -r**-2 / 2.")
def halve_density(r: np.ndarray, r0: float, r1: float) -> np.ndarray:
    return segments.segment_density(r, r0, r1) / 2


@density.alternative
def normalize_numerically(r: np.ndarray, r0: float, r1: float) -> list[float]:
    normalizer = quad(lambda length: length**-3, r0, r1)[0]
    return [length**-3 / normalizer if r0 <= length <= r1 else 0 for length in r]


@density.alternative
def truncate_pareto_density(r: np.ndarray, r0: float, r1: float) -> np.ndarray:
    pareto = stats.pareto(2, scale=r0)
    return pareto.pdf(r) * (r <= r1) / pareto.cdf(r1)


@sampler.cases
def _(rng: np.random.Generator) -> Cases:
    for part, range_ratios, sizes in (
        ("samples from a finite range", (1.6, 8), (20000, 30, 30)),
        ("samples without an upper limit", (np.inf,), (30, 30)),
    ):
        for range_ratio in range_ratios:
            r0 = round(rng.uniform(1.5, 4) if range_ratio > 2 else rng.uniform(0.2, 0.7), 2)
            quantiles = quantile_table(stats.truncpareto(2, min(range_ratio, 1e9), scale=r0).ppf)
            for n in sizes:
                yield case(
                    part,
                    n,
                    r0,
                    r0 * range_ratio,
                    Seed.drawn_from(rng),
                    judge=Sample(n, quantiles, r0, r0 * range_ratio),
                )
    # A large `r0` also exposes a finite constant that replaces infinity, such as 1000.
    r0 = round(rng.uniform(20, 50), 2)
    distribution = stats.pareto(2, scale=r0)
    judge = LongTailed(
        TAIL_SAMPLE_COUNT,
        quantile_table(distribution.ppf),
        r0,
        reach=float(distribution.ppf(FALSE_ALARM_RATE ** (1 / TAIL_SAMPLE_COUNT))),
    )
    yield case(
        "samples without an upper limit", TAIL_SAMPLE_COUNT, r0, np.inf, Seed.drawn_from(rng), judge=judge
    )


@sampler.mistake("You invert the density, with exponent -1/3. Invert its integral, which gives -1/2.")
def invert_density(n: int, r0: float, r1: float, rng: np.random.Generator) -> np.ndarray:
    return (r0**-3 - rng.random(n) * (r0**-3 - r1**-3)) ** (-1 / 3)


@sampler.mistake("Your lengths do not start at r0.")
def start_range_at_one(n: int, r0: float, r1: float, rng: np.random.Generator) -> np.ndarray:
    return segments.sample_lengths(n, 1, r1 / r0, rng)


@sampler.mistake("You clip long segments to r1, which piles them up there.")
def clip_to_upper_limit(n: int, r0: float, r1: float, rng: np.random.Generator) -> np.ndarray:
    return np.minimum(segments.sample_lengths(n, r0, np.inf, rng), r1)


@sampler.mistake("`rng.pareto` starts at 0. Add 1 before you multiply by r0.")
def omit_pareto_offset(n: int, r0: float, r1: float, rng: np.random.Generator) -> np.ndarray:
    lengths = r0 * rng.pareto(2, 3 * n)
    return lengths[lengths <= r1][:n]


@sampler.mistake("You shift the distribution by r0. Stretch it instead: r0 is its scale as well.")
def shift_by_r0(n: int, r0: float, r1: float, rng: np.random.Generator) -> np.ndarray:
    return r0 - 1 + segments.sample_lengths(n, 1, r1 - r0 + 1, rng)


@sampler.mistake("You replace an infinite r1 by a finite one, so the longest segments never appear.")
def cap_upper_limit(n: int, r0: float, r1: float, rng: np.random.Generator) -> np.ndarray:
    return segments.sample_lengths(n, r0, min(r1, 100 * r0), rng)


@sampler.alternative
def sample_by_rejection(n: int, r0: float, r1: float, rng: np.random.Generator) -> list[float]:
    lengths: list[float] = []
    while len(lengths) < n:
        if (length := r0 * (1 + rng.pareto(2))) <= r1:
            lengths.append(length)
    return lengths


@sampler.alternative
def sample_wrapped_exponential(n: int, r0: float, r1: float, rng: np.random.Generator) -> np.ndarray:
    """The exponential distribution is memoryless, so reducing it modulo log(r1 / r0) truncates it."""
    return r0 * np.exp(np.fmod(rng.exponential(0.5, n), np.log(r1 / r0)))
