from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from assignments import samples
from assignments.exposure import CandidateCase, sample_exposing_case
from grader import Cases, case, problem
from grader.judges import Value
from solutions import logo

pyramid = problem(
    "spatial_pyramid_dist",
    logo.SpatialPyramidDist,
    points=6,
    hint=[
        "Test levels=0 first, then a patch against itself, which must score 1.",
        "Write a helper that returns all the cell histograms of one patch at one level, end to end.",
        "Convert the patch with `.astype(int)` before you multiply. `np.bincount` has `minlength`.",
    ],
    weights={"sides that divide evenly": 2, "odd and unequal sizes": 3},
)


def sample_patch_pair(
    rng: np.random.Generator, first_shape: tuple[int, int], second_shape: tuple[int, int]
) -> list[np.ndarray]:
    """Return two patches of the same photograph, so that their cell histograms overlap."""
    photo_name = rng.choice(["astronaut", "coffee", "motorcycle"])
    patches = [
        samples.sample_colour_patch(rng, *size, photo_name).copy() for size in (first_shape, second_shape)
    ]
    for patch in patches:
        # Insert the extreme values and bin-edge values, in every channel and at random positions.
        overwrite_mask = rng.random(patch.shape[:2]) < 0.2
        patch[overwrite_mask] = rng.choice([0, 63, 64, 128, 192, 255], (overwrite_mask.sum(), 3))
    # Only the first patch has a value in the last bin, so histograms that omit empty bins differ in length.
    patches[0][-1, -1, 2] = 255
    patches[1][..., 2] = np.minimum(patches[1][..., 2], 191)
    return patches


@pyramid.cases
def _(rng: np.random.Generator) -> Cases:
    def generate_candidate(
        first_shape: tuple[int, int], second_shape: tuple[int, int], *options: int
    ) -> CandidateCase:
        return (*sample_patch_pair(rng, first_shape, second_shape), *options), Value()

    def sample_bin_edge_case(part: str, *parameters: Any) -> Cases:
        """Yield a case that exposes binning errors, which can leave a random intersection unchanged."""
        mistakes = end_range_at_255, divide_by_float_bin_width
        return sample_exposing_case(
            part, partial(generate_candidate, *parameters), logo.SpatialPyramidDist, mistakes
        )

    yield from sample_bin_edge_case("level 0 alone", (12, 12), (12, 12), 20, 0)
    yield case("level 0 alone", *sample_patch_pair(rng, (9, 14), (15, 11)), 8, 0)
    yield case(
        "level 0 alone", *(patch // 2 + 40 for patch in sample_patch_pair(rng, (10, 10), (10, 12))), 20, 0
    )
    yield case("level 0 alone", *sample_patch_pair(rng, (20, 18), (17, 20)), 256, 0)
    yield from sample_bin_edge_case("sides that divide evenly", (16, 16), (16, 16))
    yield case("sides that divide evenly", *sample_patch_pair(rng, (12, 20), (12, 20)), 4, 1)
    yield case("sides that divide evenly", *sample_patch_pair(rng, (24, 16), (24, 16)), 16, 3)
    yield from sample_bin_edge_case("odd and unequal sizes", (19, 27), (22, 15))
    yield case("odd and unequal sizes", *sample_patch_pair(rng, (11, 7), (9, 14)), 10, 1)
    yield case("odd and unequal sizes", *sample_patch_pair(rng, (21, 30), (27, 19)), 5, 3)
    patch = samples.sample_colour_patch(rng, 13, 18)
    yield case("odd and unequal sizes", patch, patch)


def compute_cell_edges(side_length: int, cells_per_side: int) -> list[int]:
    return [j * side_length // cells_per_side for j in range(cells_per_side + 1)]


def compute_histogram(values: np.ndarray, nbins: int) -> np.ndarray:
    return np.histogram(values, nbins, (0, 256))[0]


def compute_level_intersections(
    patches: list[np.ndarray],
    nbins: int,
    levels: int,
    get_edges: Callable[[int, int], list[int]] = compute_cell_edges,
    count_values: Callable[[np.ndarray, int], np.ndarray] = compute_histogram,
    normalize_per_cell: bool = False,
) -> np.ndarray:
    """Return the intersection J at each level. Each non-default optional argument introduces one mistake."""

    def compute_cell_histograms(patch: np.ndarray, cells_per_side: int) -> np.ndarray:
        histograms = [
            count_values(channel, nbins) / (3 * channel.size if normalize_per_cell else patch.size)
            for top, bottom in pairwise(get_edges(patch.shape[0], cells_per_side))
            for left, right in pairwise(get_edges(patch.shape[1], cells_per_side))
            for channel in patch[top:bottom, left:right].T
        ]
        return np.concatenate(histograms)

    return np.array(
        [
            np.minimum(*(compute_cell_histograms(p, 2**level) for p in patches)).sum()
            for level in range(levels + 1)
        ]
    )


def compute_level_weights(levels: int) -> np.ndarray:
    return 0.5 ** np.array([levels, *range(levels, 0, -1)])


@pyramid.mistake("Your weights are reversed. The finest level counts most: 1/4, 1/4, 1/2 for levels 0, 1, 2.")
def reverse_weights(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    return compute_level_intersections([I1, I2], nbins, levels) @ compute_level_weights(levels)[::-1]


@pyramid.mistake("Level 0 has half its weight. It gets 1 / 2**levels, as much as level 1.")
def halve_level_0_weight(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    return compute_level_intersections([I1, I2], nbins, levels) @ 0.5 ** np.arange(levels + 1, 0, -1)


@pyramid.mistake("You scale each cell's histogram to sum to 1. Divide by 3 * H * W of the whole patch.")
def normalize_each_cell(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    return compute_level_intersections(
        [I1, I2], nbins, levels, normalize_per_cell=True
    ) @ compute_level_weights(levels)


@pyramid.mistake(
    "You give all cells the same weight, though their sizes differ. Divide the counts by 3 * H * W."
)
def average_cells(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    return (
        compute_level_intersections([I1, I2], nbins, levels, normalize_per_cell=True)
        / 4 ** np.arange(levels + 1)
        @ compute_level_weights(levels)
    )


@pyramid.mistake(
    "You lose the last rows and columns when a side does not divide evenly. Cut at j * n // 2**level."
)
def drop_remainder(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    def get_edges(side_length: int, cells_per_side: int) -> list[int]:
        return [j * (side_length // cells_per_side) for j in range(cells_per_side + 1)]

    return compute_level_intersections([I1, I2], nbins, levels, get_edges) @ compute_level_weights(levels)


@pyramid.mistake(
    "Your last cell takes all the leftover pixels. Cut at j * n // 2**level, which spreads them."
)
def add_remainder_to_last_cell(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    def get_edges(side_length: int, cells_per_side: int) -> list[int]:
        return [*(j * (side_length // cells_per_side) for j in range(cells_per_side)), side_length]

    return compute_level_intersections([I1, I2], nbins, levels, get_edges) @ compute_level_weights(levels)


@pyramid.mistake(
    "Your first cells take the leftover pixels, as in `np.array_split`. Cut at j * n // 2**level."
)
def add_remainder_to_first_cells(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    def get_edges(side_length: int, cells_per_side: int) -> list[int]:
        return [
            j * (side_length // cells_per_side) + min(j, side_length % cells_per_side)
            for j in range(cells_per_side + 1)
        ]

    return compute_level_intersections([I1, I2], nbins, levels, get_edges) @ compute_level_weights(levels)


@pyramid.mistake("Your cell j starts at pixel j. It starts at j * n // 2**level.")
def use_cell_index_as_offset(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    def compute_cell_histograms(patch: np.ndarray, cells_per_side: int) -> np.ndarray:
        height, width = patch.shape[0] // cells_per_side, patch.shape[1] // cells_per_side
        cells = [patch[i : i + height, j : j + width] for i, j in np.ndindex(cells_per_side, cells_per_side)]
        return (
            np.ravel([compute_histogram(channel, nbins) for cell in cells for channel in cell.T]) / patch.size
        )

    J = [
        np.minimum(compute_cell_histograms(I1, 2**level), compute_cell_histograms(I2, 2**level)).sum()
        for level in range(levels + 1)
    ]
    return float(compute_level_weights(levels) @ J)


@pyramid.mistake("Your bins span each cell's own range of values. They always span 0 to 256.")
def use_data_range(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    return compute_level_intersections(
        [I1, I2], nbins, levels, count_values=lambda v, n: np.histogram(v, n)[0]
    ) @ compute_level_weights(levels)


@pyramid.mistake("Your bins span 0 to 255. They span 0 to 256: value v falls in bin v * nbins // 256.")
def end_range_at_255(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    return compute_level_intersections(
        [I1, I2], nbins, levels, count_values=lambda v, n: np.histogram(v, n, (0, 255))[0]
    ) @ compute_level_weights(levels)


@pyramid.mistake(
    "v * nbins overflows in uint8, so all your values fall in bin 0. Convert the patch to int first."
)
def multiply_in_uint8(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    def count_values(values: np.ndarray, nbins: int) -> np.ndarray:
        return np.bincount((values * nbins / 256).astype(int).ravel(), minlength=nbins)

    return compute_level_intersections(
        [I1, I2], nbins, levels, count_values=count_values
    ) @ compute_level_weights(levels)


@pyramid.mistake(
    "v // (256 / nbins) rounds some values, such as 64, into the bin below. Use v * nbins // 256."
)
def divide_by_float_bin_width(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    def count_values(values: np.ndarray, nbins: int) -> np.ndarray:
        return np.bincount((values // (256 / nbins)).astype(int).ravel(), minlength=nbins)

    return compute_level_intersections(
        [I1, I2], nbins, levels, count_values=count_values
    ) @ compute_level_weights(levels)


@pyramid.alternative
def sum_new_matches_per_level(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    J = compute_level_intersections([I1, I2], nbins, levels)
    return J[levels] + sum((J[level] - J[level + 1]) / 2 ** (levels - level) for level in range(levels))


@pyramid.alternative
def count_per_pixel(I1: np.ndarray, I2: np.ndarray, nbins: int = 20, levels: int = 2) -> float:
    def count_cell_bins(patch: np.ndarray, cells_per_side: int) -> Counter[tuple[int, ...]]:
        height, width, _ = patch.shape
        return Counter(
            (
                ((y + 1) * cells_per_side - 1) // height,
                ((x + 1) * cells_per_side - 1) // width,
                c,
                int(v) * nbins // 256,
            )
            for (y, x, c), v in np.ndenumerate(patch)
        )

    score = 0.0
    for level, weight in enumerate(compute_level_weights(levels)):
        first_counts, second_counts = count_cell_bins(I1, 2**level), count_cell_bins(I2, 2**level)
        score += weight * sum(
            min(first_counts[key] / I1.size, second_counts[key] / I2.size) for key in first_counts
        )
    return score
