from collections.abc import Callable
from typing import Any

import numpy as np
import patch_scores

from assignments import samples
from assignments.neighbors.judges import BestBox
from grader import Cases, Provided, case, problem
from solutions import logo

Box = tuple[int, int, int, int]
WindowSize = tuple[int, int]
DISTANCE, SIMILARITY, LOG_SIMILARITY = "thumbnail_gap", "thumbnail_likeness", "log_likeness"

window = problem(
    "sliding_window",
    logo.sliding_window,
    points=4,
    hint=[
        "Keep one best score and one best box through all three loops: sizes, tops and lefts.",
        "The last top at which a window fits is rows - height, and `range` stops before its end.",
        "Start the best score at infinity or minus infinity, not at 0.",
    ],
    weights={"a distance": 2, "a similarity": 2, "several sizes": 1.5, "at the borders": 1.5},
)


def list_boxes(image: np.ndarray, sizes: list[WindowSize], stride: int, bounds_margin: int = 0) -> list[Box]:
    row_count, column_count, _ = image.shape
    return [
        (top, left, height, width)
        for height, width in sizes
        for top, left in np.ndindex(row_count, column_count)
        if top % stride == left % stride == 0
        and max(top + height - row_count, left + width - column_count) <= bounds_margin
    ]


def score_boxes(
    boxes: list[Box], image: np.ndarray, template: np.ndarray, measure: Callable[..., float]
) -> np.ndarray:
    return np.array(
        [measure(image[top:, left:][:height, :width], template) for top, left, height, width in boxes]
    )


@window.cases
def _(rng: np.random.Generator) -> Cases:
    def generate_case(
        part: str,
        shape: WindowSize,
        match_boxes: list[Box],
        sizes: list[WindowSize],
        stride: int,
        measure_name: str,
        *,
        perturb_last_match: bool = False,
    ) -> Cases:
        image = samples.sample_colour_patch(rng, *shape).copy()
        template = rng.integers(0, 256, (4, 4, 3), np.uint8)
        for top, left, height, width in match_boxes:
            resized_template = template[np.arange(height) * 4 // height][:, np.arange(width) * 4 // width]
            image[top : top + height, left : left + width] = resized_template
        if perturb_last_match:
            image[top : top + height, left : left + width] ^= 4
        boxes = list_boxes(image, sizes, stride)
        scores = score_boxes(boxes, image, template, getattr(patch_scores, measure_name))
        judge = BestBox(
            np.array(boxes), scores, float(scores.min() if measure_name == DISTANCE else scores.max())
        )
        yield case(
            part,
            image,
            template,
            sizes,
            stride,
            Provided(f"patch_scores.{measure_name}"),
            measure_name != DISTANCE,
            judge=judge,
        )

    def sample_interior_box(stride: int, size: WindowSize) -> Box:
        """Return a box of `size` at nonzero multiples of `stride`, off the borders, with top != left."""
        top, left = rng.choice(np.arange(1, 4), 2, replace=False) * stride
        return int(top), int(left), *size

    for part, measure_names in (
        ("a distance", (DISTANCE, DISTANCE)),
        ("a similarity", (SIMILARITY, LOG_SIMILARITY)),
    ):
        yield from generate_case(
            part, (9, 10), [sample_interior_box(1, (4, 4))], [(4, 4)], 1, measure_names[0]
        )
        yield from generate_case(
            part, (20, 26), [sample_interior_box(2, (8, 12))], [(8, 12)], 2, measure_names[1]
        )
        yield from generate_case(
            part, (22, 20), [sample_interior_box(3, (8, 4))], [(8, 4)], 3, measure_names[0]
        )
        # The exact match is not at a multiple of the stride, so the best window is the perturbed match, which
        # is away from the borders.
        match_boxes = [(13, int(rng.integers(1, 5)), 7, 7), (5, int(rng.choice([0, 10])), 7, 7)]
        yield from generate_case(
            part, (21, 23), match_boxes, [(7, 7)], 5, measure_names[1], perturb_last_match=True
        )
        yield from generate_case(
            part, (13, 15), [(0, 2, 4, 4), (8, 10, 4, 4)], [(4, 4)], 2, measure_names[0]
        )  # a tie
    sizes = [(4, 4), (8, 12), (30, 8), (6, 27), (12, 8)]
    for size, measure_name in ((sizes[0], DISTANCE), (sizes[1], SIMILARITY), (sizes[-1], DISTANCE)):
        yield from generate_case(
            "several sizes", (25, 26), [sample_interior_box(3, size)], sizes, 3, measure_name
        )
    for stride in (1, 2):
        row_count, column_count = (
            int(side) for side in 8 + 2 * rng.choice(np.arange(1, 6), 2, replace=False)
        )
        for match_box in ((row_count - 8, 0, 8, 8), (0, column_count - 8, 8, 8)):
            yield from generate_case(
                "at the borders", (row_count, column_count), [match_box], [(8, 8)], stride, DISTANCE
            )
    # Only a window that extends beyond the image border would match these boxes exactly.
    for match_box in ((5, 2, 4, 5), (2, 7, 5, 4)):
        yield from generate_case("at the borders", (9, 11), [match_box], [(5, 5)], 1, DISTANCE)
    # With the size (4, 4), a search that skips the borders still returns a box, so its mistake is identified.
    yield from generate_case("at the borders", (8, 12), [(0, 0, 8, 12)], [(8, 12), (4, 4)], 3, DISTANCE)
    # The image contains `template - 20` and `template + 20`. Swapping the measure's arguments swaps their
    # scores.
    for side in (10, 14, 18):
        image = rng.integers(0, 256, (side, side, 3), np.uint8)
        template = rng.integers(20, 236, (4, 4, 3), np.uint8)
        boxes = list_boxes(image, [(4, 4)], 4)
        off_diagonal_boxes = rng.permutation([box for box in boxes if box[0] != box[1]])
        for (top, left, _, _), shifted_template in zip(
            off_diagonal_boxes[:2], (template - 20, template + 20), strict=True
        ):
            image[top : top + 4, left : left + 4] = shifted_template
        scores = score_boxes(boxes, image, template, patch_scores.lopsided_gap)
        arguments = image, template, [(4, 4)], 4, Provided("patch_scores.lopsided_gap"), False
        judge = BestBox(np.array(boxes), scores, float(scores.min()))
        yield case("a measure that is not symmetric", *arguments, judge=judge)


def select_best_box(boxes: list[Box], arguments: tuple[Any, ...]) -> Box:
    image, template, _, _, measure, larger_is_better = arguments
    scores = score_boxes(boxes, image, template, measure)
    return boxes[scores.argmax() if larger_is_better else scores.argmin()]


def call_with_replaced_argument(arguments: tuple[Any, ...], index: int, value: Any) -> Box:
    return logo.sliding_window(*(*arguments[:index], value, *arguments[index + 1 :]))


@window.mistake("You ignore `larger_is_better`, and always keep the smallest score.")
def always_minimize(*arguments: Any) -> Box:
    return call_with_replaced_argument(arguments, 5, False)


@window.mistake("You ignore `larger_is_better`, and always keep the largest score.")
def always_maximize(*arguments: Any) -> Box:
    return call_with_replaced_argument(arguments, 5, True)


@window.mistake(
    "You skip the windows that touch the bottom or the right border. `range` stops before its end."
)
def skip_last_row_and_column(*arguments: Any) -> Box:
    return call_with_replaced_argument(arguments, 0, arguments[0][:-1, :-1])


@window.mistake("You skip the windows that touch the bottom border. `range` stops before its end.")
def skip_last_row(*arguments: Any) -> Box:
    return call_with_replaced_argument(arguments, 0, arguments[0][:-1])


@window.mistake("You skip the windows that touch the right border. `range` stops before its end.")
def skip_last_column(*arguments: Any) -> Box:
    return call_with_replaced_argument(arguments, 0, arguments[0][:, :-1])


@window.mistake("You call `measure(template, window)`. The window comes first, and the order can matter.")
def swap_measure_arguments(*arguments: Any) -> Box:
    return call_with_replaced_argument(arguments, 4, lambda patch, template: arguments[4](template, patch))


@window.mistake("Your windows hang over the border, where slicing cuts them short. They must fit wholly.")
def include_out_of_bounds_windows(*arguments: Any) -> Box:
    return select_best_box(list_boxes(arguments[0], arguments[2], arguments[3], bounds_margin=99), arguments)


@window.mistake("You return the column before the row. A box is (top, left, height, width).")
def swap_top_and_left(*arguments: Any) -> Box:
    top, left, height, width = logo.sliding_window(*arguments)
    return left, top, height, width


@window.mistake("You return (x, y, width, height). A box is (top, left, height, width).")
def return_xy_order(*arguments: Any) -> Box:
    top, left, height, width = logo.sliding_window(*arguments)
    return left, top, width, height


@window.mistake("You return the box's far corner. Its last two numbers are its height and width.")
def return_corner_coordinates(*arguments: Any) -> Box:
    top, left, height, width = logo.sliding_window(*arguments)
    return top, left, top + height, left + width


@window.mistake("You reset the best score for each size, so the last size always wins.")
def search_only_last_size(*arguments: Any) -> Box:
    return call_with_replaced_argument(arguments, 2, arguments[2][-1:])


@window.mistake("You search the first size only. Is your `return` inside the loop?")
def search_only_first_size(*arguments: Any) -> Box:
    return call_with_replaced_argument(arguments, 2, arguments[2][:1])


@window.mistake("You ignore the stride, and try every position.")
def ignore_stride(*arguments: Any) -> Box:
    return call_with_replaced_argument(arguments, 3, 1)


@window.mistake("Your best score starts at 0, which a negative similarity never beats.")
def initialize_best_score_to_zero(*arguments: Any) -> Box | None:
    box = logo.sliding_window(*arguments)
    return box if score_boxes([box], arguments[0], arguments[1], arguments[4])[0] >= 0 else None


@window.alternative
def break_ties_by_last_index(*arguments: Any) -> np.ndarray:
    return np.array(
        select_best_box(list_boxes(arguments[0], arguments[2], arguments[3])[::-1], arguments), float
    )


@window.alternative
def search_with_window_views(*arguments: Any) -> list[int]:
    image, template, sizes, stride, measure, larger_is_better = arguments
    scored_boxes = []
    for height, width in sizes:
        if height <= len(image) and width <= len(image[0]):
            views = np.lib.stride_tricks.sliding_window_view(image, (height, width, 3))[::stride, ::stride, 0]
            for i, j in np.ndindex(views.shape[:2]):
                scored_boxes.append((measure(views[i, j], template), [i * stride, j * stride, height, width]))
    return sorted(scored_boxes, reverse=larger_is_better)[0][1]
