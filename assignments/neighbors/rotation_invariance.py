from collections.abc import Callable

import numpy as np
from scipy import ndimage

from assignments import samples
from assignments.neighbors.judges import ChangedByTurning
from grader import Cases, Provided, case, problem
from solutions import logo

PatchMeasure = Callable[[np.ndarray, np.ndarray], float]

rotation = problem(
    "rotation_invariance",
    logo.rotation_invariance,
    points=2,
    hint=[
        "`np.rot90` turns an array anticlockwise in its first two axes. Leave the second patch as it is.",
        "Run part 1 with your own three measures. What does each of them know about where a pixel is?",
        "A patch that looks the same after a quarter turn proves nothing, and neither do values in one bin.",
    ],
    weights={"the four scores": 2},
)
invariance = rotation.also(logo.invariant_measures, sealed=True)
counterexample = rotation.also(
    logo.rotation_counterexample, judge=ChangedByTurning(np.arange(256) * 20 // 256), sealed=True
)


@rotation.cases
def _(rng: np.random.Generator) -> Cases:
    yield case(
        "the four scores",
        Provided("patch_scores.thumbnail_gap"),
        *rng.integers(0, 256, (2, 2, 2, 3), np.uint8),
    )
    for measure_name, first_shape, second_shape in (
        ("thumbnail_gap", (10, 10), (10, 10)),
        ("thumbnail_likeness", (7, 13), (9, 6)),
        ("lopsided_gap", (12, 5), (8, 8)),
        ("lopsided_gap", (6, 9), (6, 9)),
    ):
        patches = (
            samples.sample_colour_patch(rng, *first_shape),
            samples.sample_colour_patch(rng, *second_shape),
        )
        yield case("the four scores", Provided(f"patch_scores.{measure_name}"), *patches)


@rotation.mistake("You turn both patches, so they never move against each other. Turn the first one only.")
def rotate_both_patches(measure: PatchMeasure, I1: np.ndarray, I2: np.ndarray) -> list[float]:
    return [measure(np.rot90(I1, k), np.rot90(I2, k)) for k in range(4)]


@rotation.mistake("You turn the second patch. Turn the first one, and leave the second as it is.")
def rotate_second_patch(measure: PatchMeasure, I1: np.ndarray, I2: np.ndarray) -> list[float]:
    return [measure(I1, np.rot90(I2, k)) for k in range(4)]


@rotation.mistake("You call `measure(I2, turned)`. The turned patch comes first, and the order can matter.")
def swap_measure_arguments(measure: PatchMeasure, I1: np.ndarray, I2: np.ndarray) -> list[float]:
    return [measure(I2, np.rot90(I1, k)) for k in range(4)]


@rotation.mistake("You turn clockwise. An anticlockwise turn takes the top row to the left column.")
def rotate_clockwise(measure: PatchMeasure, I1: np.ndarray, I2: np.ndarray) -> np.ndarray:
    return logo.rotation_invariance(measure, I1, I2)[[0, 3, 2, 1]]


@rotation.mistake("You start after one turn. The first score is that of the patch as it comes.")
def start_at_90_degrees(measure: PatchMeasure, I1: np.ndarray, I2: np.ndarray) -> np.ndarray:
    return logo.rotation_invariance(measure, np.rot90(I1), I2)


@rotation.mistake("You turn the patch within its old frame, which crops and blends pixels. Use `np.rot90`.")
def rotate_without_reshape(measure: PatchMeasure, I1: np.ndarray, I2: np.ndarray) -> list[float]:
    return [measure(ndimage.rotate(I1, angle, reshape=False), I2) for angle in (0, 90, 180, 270)]


@rotation.alternative
def rotate_by_transpose_and_flip(measure: PatchMeasure, I1: np.ndarray, I2: np.ndarray) -> list[float]:
    scores = []
    for _ in range(4):
        scores.append(measure(I1, I2))
        I1 = I1.swapaxes(0, 1)[::-1]
    return scores


@rotation.alternative
def rotate_with_ndimage(measure: PatchMeasure, I1: np.ndarray, I2: np.ndarray) -> tuple[float, ...]:
    return tuple(measure(ndimage.rotate(I1, 90 * k, order=0), I2) for k in range(4))


@invariance.cases
def _(rng: np.random.Generator) -> Cases:
    yield case("which are invariant")


@invariance.mistake("You call all three invariant. Did you turn both patches, or try a symmetric one?")
def return_all_true() -> list[bool]:
    return [True] * 3


@invariance.mistake(
    "You call none invariant. Did you try angles that blend pixels? Quarter turns only move them."
)
def return_all_false() -> list[bool]:
    return [False] * 3


@invariance.mistake("You mark the measures that change. True stands for one that does not.")
def negate_flags() -> list[bool]:
    return [not is_invariant for is_invariant in logo.invariant_measures()]


@invariance.alternative
def return_integer_flags() -> np.ndarray:
    return np.array(logo.invariant_measures(), int)


@invariance.alternative
def measure_invariance_empirically() -> list[bool]:
    I1, I2 = np.random.default_rng(0).integers(0, 256, (2, 8, 8, 3), np.uint8)
    measures: list[PatchMeasure] = [
        lambda a, b: logo.HistIntersectDist(logo.color_histogram(a, 20), logo.color_histogram(b, 20)),
        lambda a, b: logo.ChiSquareDist(logo.color_histogram(a, 20), logo.color_histogram(b, 20)),
        logo.SpatialPyramidDist,
    ]
    return [np.ptp(logo.rotation_invariance(measure, I1, I2)) < 1e-12 for measure in measures]


@counterexample.cases
def _(rng: np.random.Generator) -> Cases:
    yield case("the counterexample")


@counterexample.mistake("Your patch looks the same after a quarter turn, so no measure can notice the turn.")
def return_symmetric_patch() -> np.ndarray:
    return np.pad(np.full((2, 2, 3), 255), [(1, 1), (1, 1), (0, 0)])


@counterexample.mistake("Your values all fall in one bin, so every measure sees a flat patch. Use 0 to 255.")
def return_single_bin_patch() -> np.ndarray:
    return np.dstack([np.tri(4)] * 3)


@counterexample.alternative
def return_single_red_pixel() -> list[list[list[int]]]:
    return [[[13 * (row + column == 0), 0, 0] for column in range(4)] for row in range(4)]


@counterexample.alternative
def return_checkerboard() -> np.ndarray:
    return np.dstack([np.indices((4, 4)).sum(axis=0) % 2 * 255.0] * 3)
