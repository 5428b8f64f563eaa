from collections import deque
from itertools import combinations

import numpy as np

from assignments.embeddings.input_generators import OperandPairs
from assignments.embeddings.judges import SamePairs
from grader import Cases, case, problem
from grader.judges import Items, Value
from solutions import operation_counts

ComplexityOrder = tuple[int, int]
SortResult = tuple[list[float], OperandPairs]

SORT_JUDGE = Items({"ordered": Value(), "pairs": SamePairs()})

quiz_problem = problem(
    "complexity_quiz",
    operation_counts.complexity_quiz,
    points=12,
    hint=[
        "Write each loop on paper, and count how often its innermost line runs. Then drop constant factors.",
        "Write the two sorts first, and see how len(pairs) grows each time that you double N.",
        "For a recursive method, multiply the number of levels by the work on one level.",
    ],
    weights={"selection sort": 1.5, "merge sort": 1.5},
    sealed=True,
)
selection_sort_target = quiz_problem.also(operation_counts.selection_sort, judge=SORT_JUDGE, sealed=False)
merge_sort_target = quiz_problem.also(operation_counts.merge_sort, judge=SORT_JUDGE, sealed=False)


@quiz_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for task in ("sum", "sum_memory", "sum_then_maximum", "dot_product"):
        yield case("orders for vectors", task)
    for task in ("trace", "entry_product"):
        yield case("orders for matrices", task)
    for task in ("binary_search", "selection_sort", "merge_sort"):
        yield case("orders for searching and sorting", task)


def get_order_with_overrides(task: str, **overrides: ComplexityOrder) -> ComplexityOrder:
    return overrides.get(task, operation_counts.complexity_quiz(task))


@quiz_problem.mistake(
    "One loop after another adds their costs, and a constant factor does not change the order."
)
def multiply_sequential_loop_costs(task: str) -> ComplexityOrder:
    return get_order_with_overrides(task, sum_then_maximum=(2, 0))


@quiz_problem.mistake("You count the input as extra memory. Only what the method stores besides it counts.")
def count_input_as_memory(task: str) -> ComplexityOrder:
    return get_order_with_overrides(task, sum_memory=(1, 0))


@quiz_problem.mistake("In the dot product N is the number of pixels, not the side of the image.")
def treat_n_as_image_side(task: str) -> ComplexityOrder:
    return get_order_with_overrides(task, dot_product=(2, 0))


@quiz_problem.mistake("The trace reads the diagonal alone, not the whole matrix.")
def assume_quadratic_trace(task: str) -> ComplexityOrder:
    return get_order_with_overrides(task, trace=(2, 0))


@quiz_problem.mistake("The product of all entries is not a product of matrices: it reads each entry once.")
def assume_cubic_entry_product(task: str) -> ComplexityOrder:
    return get_order_with_overrides(task, entry_product=(3, 0))


@quiz_problem.mistake("The passes of selection sort get shorter by one, not by half. Add up their lengths.")
def assume_linearithmic_selection_sort(task: str) -> ComplexityOrder:
    return get_order_with_overrides(task, selection_sort=(1, 1))


@quiz_problem.mistake("For merge sort you count the levels of the recursion, but not the work on each level.")
def count_recursion_levels_only(task: str) -> ComplexityOrder:
    return get_order_with_overrides(task, merge_sort=(0, 1))


@quiz_problem.alternative
def answer_from_loop_depth(task: str) -> list[float]:
    loop_depth = 2.0 if task in ("entry_product", "selection_sort") else 1.0
    return [
        0.0 if task in ("sum_memory", "binary_search") else loop_depth,
        float(task.startswith(("bin", "mer"))),
    ]


@quiz_problem.alternative
def fit_to_exact_counts(task: str) -> np.ndarray:
    n = 2.0 ** np.array([20, 40, 80])
    exact_counts = {
        "sum": n - 1,
        "sum_memory": 2 + 0 * n,
        "sum_then_maximum": 2 * n - 2,
        "dot_product": 2 * n - 1,
        "trace": n - 1,
        "entry_product": n**2 - 1,
        "binary_search": np.log2(n) + 1,
        "selection_sort": n * (n - 1) / 2,
        "merge_sort": n * np.log2(n) - n + 1,
    }[task]
    design_matrix = np.column_stack([np.log(n), np.log(np.log(n)), np.ones(3)])
    return np.linalg.solve(design_matrix, np.log(exact_counts))[:2].round()


def generate_sort_cases(rng: np.random.Generator, part: str) -> Cases:
    for size in (1, 2, 3, 5, 8, 13, 30):
        values = rng.choice(np.arange(-99, 100), size, replace=False) / 2
        yield case(part, values)
    yield case(part, np.sort(values)[:9])
    yield case(part, -np.sort(values)[:9])


@selection_sort_target.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_sort_cases(rng, "selection sort")


@selection_sort_target.mistake(
    "You record a comparison only when it finds a smaller value. Record every one."
)
def record_new_minima_only(values: np.ndarray) -> SortResult:
    sorted_values, pairs = operation_counts.selection_sort(values)
    return sorted_values, [(minimum, candidate) for minimum, candidate in pairs if candidate < minimum]


@selection_sort_target.mistake("Each pass compares its first value with itself. Start one place later.")
def compare_value_with_itself(values: np.ndarray) -> SortResult:
    items, pairs = list(values), []
    for start in range(len(items) - 1):
        pairs.append((items[start], items[start]))
        min_index = start + int(np.argmin(items[start:]))
        items[start], items[min_index] = items[min_index], items[start]
    return items, pairs + operation_counts.selection_sort(values)[1]


@selection_sort_target.mistake(
    "You swap whenever you meet a smaller value. Swap once, at the end of each pass."
)
def swap_on_every_comparison(values: np.ndarray) -> SortResult:
    items, pairs = list(values), []
    for i, j in combinations(range(len(items)), 2):
        pairs.append((items[i], items[j]))
        items[i], items[j] = sorted(pairs[-1])
    return items, pairs


@selection_sort_target.mistake(
    "You record a pair after updating the smallest, so a value meets itself. Record it first."
)
def record_after_update(values: np.ndarray) -> SortResult:
    sorted_values, pairs = operation_counts.selection_sort(values)
    return sorted_values, [(min(minimum, candidate), candidate) for minimum, candidate in pairs]


@selection_sort_target.mistake(
    "You move the smallest value forward and shift the others along. Swap it into its place."
)
def shift_instead_of_swapping(values: np.ndarray) -> SortResult:
    remaining_values = list(values)
    pairs: OperandPairs = []
    while remaining_values:
        pairs += [
            (min(remaining_values[:index]), remaining_values[index])
            for index in range(1, len(remaining_values))
        ]
        remaining_values.remove(min(remaining_values))
    return sorted(values), pairs


@selection_sort_target.alternative
def sort_with_running_minima(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pairs_by_pass = [np.empty((0, 2))]
    for remaining_values in (values[start:] for start in range(len(values) - 1)):
        pairs_by_pass.append(
            np.column_stack([remaining_values[1:], np.minimum.accumulate(remaining_values)[:-1]])
        )
        min_index = remaining_values.argmin()
        remaining_values[0], remaining_values[min_index] = remaining_values[min_index], remaining_values[0]
    return values, np.vstack(pairs_by_pass[::-1])


def run_recursive_selection_sort(items: list[float]) -> SortResult:
    if not items:
        return [], []
    remaining_values, pairs = items[1:], [(min(items[:j]), items[j]) for j in range(1, len(items))]
    sorted_values, remaining_pairs = run_recursive_selection_sort(
        [items[0] if item == min(items) else item for item in remaining_values]
    )
    return [min(items), *sorted_values], remaining_pairs + pairs


@selection_sort_target.alternative
def sort_recursively(values: np.ndarray) -> SortResult:
    return run_recursive_selection_sort(values.tolist())


@merge_sort_target.cases
def _(rng: np.random.Generator) -> Cases:
    yield from generate_sort_cases(rng, "merge sort")


def run_merge_sort(
    pairs: OperandPairs, items: list[float], round_up: bool = False, keep_remainder: bool = True
) -> list[float]:
    """Return `items` sorted, and append each comparison to `pairs`."""
    if len(items) < 2:
        return items
    split_index = (len(items) + round_up) // 2
    right_half, left_half = (
        deque(run_merge_sort(pairs, half, round_up, keep_remainder))
        for half in (items[split_index:], items[:split_index])
    )
    merged_values = []
    while right_half and left_half:
        pairs.append((right_half[0], left_half[0]))
        merged_values.append(min(right_half, left_half).popleft())
    return merged_values + [*left_half, *right_half] * keep_remainder


@merge_sort_target.mistake(
    "When N is odd you give the extra value to the first half. It belongs to the second."
)
def round_split_up(values: np.ndarray) -> SortResult:
    pairs: OperandPairs = []
    return run_merge_sort(pairs, list(values), round_up=True), pairs


@merge_sort_target.mistake("When one half runs out, you lose what is left of the other. Append it.")
def drop_remainder(values: np.ndarray) -> SortResult:
    pairs: OperandPairs = []
    return run_merge_sort(pairs, list(values), keep_remainder=False), pairs


@merge_sort_target.mistake(
    "You return the comparisons of the last merge alone. Add those of the two recursive calls."
)
def record_last_merge_only(values: np.ndarray) -> SortResult:
    sorted_values, pairs = operation_counts.merge_sort(values)
    left_values = set(values[: len(values) // 2])
    return sorted_values, [(a, b) for a, b in pairs if (a in left_values) != (b in left_values)]


@merge_sort_target.alternative
def sort_right_half_first(values: np.ndarray) -> SortResult:
    pairs: OperandPairs = []
    return run_merge_sort(pairs, list(values)), pairs


@merge_sort_target.alternative
def sort_in_place_iteratively(values: np.ndarray) -> tuple[np.ndarray, OperandPairs]:
    spans, pairs = [(0, len(values))], []
    for start, end in spans:
        if end - start > 1:
            spans += [(start, (start + end) // 2), ((start + end) // 2, end)]
    for start, end in reversed(spans):
        i, j = start, (start + end) // 2
        while i < j < end:
            pairs.append((values[i], values[j]))
            if values[j] < values[i]:
                values[i : j + 1] = np.roll(values[i : j + 1], 1)
                j += 1
            i += 1
    return values, pairs
