import bisect
import cmath
import math

import numpy as np

from assignments.search.judges import SamePartition
from grader import Cases, case, problem
from solutions import hashing

BinEdges = list[np.ndarray]
BIN_COUNTS = (25, 25, 25, 16, 6, 6)

frame_pair_key_problem = problem(
    "frame_pair_key",
    hashing.frame_pair_key,
    points=5,
    hint=[
        "First find six bin numbers for each pair. `arctan2` returns angles from -π to π.",
        "Read the six numbers as the digits of one number, in which each place has a base of its own.",
    ],
    judge=SamePartition(math.prod(BIN_COUNTS)),
)


def generate_frame_pairs(
    rng: np.random.Generator, bins: np.ndarray, edges: BinEdges, skew: float
) -> tuple[np.ndarray, ...]:
    """Return a random pair of frames for each row of six indices in `bins`, away from the bin edges."""
    bin_positions = bins + rng.uniform(0.03, 0.97, bins.shape)
    radii = [
        np.interp(positions, np.arange(len(radial_edges) + 2), [0, *radial_edges, 2 * radial_edges[-1]])
        for positions, radial_edges in zip(bin_positions.T[3:], edges, strict=True)
    ]
    local_coordinates = np.transpose(radii) * np.exp(2j * np.pi * bin_positions[:, :3] / 25)
    shape = (len(bins), 1)
    u = rng.uniform(5, 20, shape) * np.exp(2j * np.pi * rng.random(shape))
    v = u * (1j + skew * (rng.uniform(-1, 1, shape) + 1j * rng.choice([-2, -0.5, 0.7], shape)))
    origin = rng.uniform(0, 99, shape) + 1j * rng.uniform(0, 99, shape)
    frames = (origin + c.real * u + c.imag * v for c in (np.array([0, 1, 1j]), local_coordinates))
    return tuple(np.stack([frame.real, frame.imag], axis=-1) for frame in frames)


@frame_pair_key_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for part, skew in (("square frames", 0), ("skewed frames", 1)):
        edges = [np.cumsum(rng.uniform(0.2, 0.6, bin_count - 1)).round(2) for bin_count in BIN_COUNTS[3:]]
        # Varying one index while the others are 0 exposes a base that is too small. The maximum indices
        # expose a base that is too large.
        single_axis_bins = np.vstack(
            [np.outer(np.arange(bin_count), np.eye(6)[axis]) for axis, bin_count in enumerate(BIN_COUNTS)]
        )
        random_bins = rng.integers(0, BIN_COUNTS, (10, 6))
        angle_pi_bins = np.tile([12, 12, 12, 1, 1, 1], (6, 1))
        combined_bins = np.vstack(
            [
                single_axis_bins,
                rng.permutation(single_axis_bins)[:50],
                random_bins,
                random_bins,
                angle_pi_bins,
                np.subtract(BIN_COUNTS, 1),
            ]
        )
        for bins in (random_bins[[0, 1, 0]], rng.permutation(combined_bins), random_bins[::-1]):
            yield case(part, *generate_frame_pairs(rng, bins, edges, skew), edges)


def compute_bin_indices(
    first: np.ndarray, second: np.ndarray, edges: BinEdges, wrap_angles: bool = True
) -> np.ndarray:
    local_coordinates = (second - first[:, :1]) @ np.linalg.inv(first[:, 1:] - first[:, :1]) @ [1, 1j]
    angles = np.angle(local_coordinates) % (2 * np.pi) if wrap_angles else np.angle(local_coordinates)
    radial_bins = [
        np.digitize(radii, radial_edges)
        for radii, radial_edges in zip(np.abs(local_coordinates).T, edges, strict=True)
    ]
    return np.column_stack([angles // (2 * np.pi / 25), *radial_bins])


def pack_digits(digits: np.ndarray, bases: tuple[int, ...] = BIN_COUNTS) -> np.ndarray:
    return digits @ np.cumprod([1, *bases[:-1]])


@frame_pair_key_problem.mistake("You describe the first frame in the coordinates of the second. Swap them.")
def swap_frames(first: np.ndarray, second: np.ndarray, edges: BinEdges) -> np.ndarray:
    return hashing.frame_pair_key(second, first, edges)


@frame_pair_key_problem.mistake(
    "Negative angles give you negative bins. Bring each angle into the range from 0 to 2π."
)
def keep_negative_angles(first: np.ndarray, second: np.ndarray, edges: BinEdges) -> np.ndarray:
    return (
        compute_bin_indices(first, second, edges, wrap_angles=False)
        @ np.cumprod([1, *BIN_COUNTS[:0:-1]])[::-1]
    )


@frame_pair_key_problem.mistake(
    "You add up the six bin numbers, so different bins share a key. Give each a place value."
)
def sum_bin_indices(first: np.ndarray, second: np.ndarray, edges: BinEdges) -> np.ndarray:
    return compute_bin_indices(first, second, edges).sum(axis=1)


@frame_pair_key_problem.mistake(
    "You count one radial bin too few. 15 edges make 16 bins, and 5 edges make 6."
)
def undercount_radial_bins(first: np.ndarray, second: np.ndarray, edges: BinEdges) -> np.ndarray:
    return pack_digits(compute_bin_indices(first, second, edges), (25, 25, 25, 15, 5, 5))


@frame_pair_key_problem.alternative
def pack_little_endian(first: np.ndarray, second: np.ndarray, edges: BinEdges) -> np.ndarray:
    return pack_digits(compute_bin_indices(first, second, edges))


@frame_pair_key_problem.alternative
def solve_with_loops(first: np.ndarray, second: np.ndarray, edges: BinEdges) -> list[int]:
    keys = []
    for (o, p, q), points in zip(first @ [1, 1j], second @ [1, 1j], strict=True):
        key, determinant = 0, ((p - o).conjugate() * (q - o)).imag
        for x, radial_edges in zip(points - o, edges, strict=True):
            c = complex((x.conjugate() * (q - o)).imag, ((p - o).conjugate() * x).imag) / determinant
            key = key * (len(radial_edges) + 1) + bisect.bisect(radial_edges.tolist(), abs(c))
            key = key * 25 + int(math.degrees(cmath.phase(c)) % 360 / 14.4)
        keys.append(key)
    return keys
