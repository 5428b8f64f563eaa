from itertools import product

import numpy as np

from assignments.embeddings.input_generators import OperandPairs, generate_operands
from assignments.embeddings.judges import SamePairs
from grader import Cases, case, problem
from grader.judges import Items, Value
from solutions import operation_counts

MatmulResult = tuple[np.ndarray, OperandPairs]

loop_product_problem = problem(
    "matmul_cost",
    operation_counts.loop_product,
    points=8,
    hint=[
        "Name the three sizes first. Which two number the entries of C, and which one is summed over?",
        "Count the entries of C, and the multiplications that one entry needs. Compare with len(pairs).",
    ],
    judge=Items({"C": Value(), "pairs": SamePairs()}),
    forbid=["@", ".dot", "numpy.matmul", "numpy.dot", "numpy.einsum", "numpy.tensordot"],
)
matmul_cost_target = loop_product_problem.also(operation_counts.matmul_cost, sealed=True)


@loop_product_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for size in (2, 3, 5):
        yield case("square matrices", generate_operands(rng, size, size), generate_operands(rng, size, size))
    for m, k, n in ((1, 3, 1), (3, 1, 2), (2, 3, 4), (6, 2, 3), (4, 7, 5)):
        yield case("other shapes", generate_operands(rng, m, k), generate_operands(rng, k, n))
    yield case("other shapes", np.triu(generate_operands(rng, 2, 3)), np.tril(generate_operands(rng, 3, 2)))


@loop_product_problem.mistake(
    "You multiply entry by entry. Each entry of C is a sum over a row of A and a column of B."
)
def multiply_elementwise(A: np.ndarray, B: np.ndarray) -> MatmulResult:
    return A * B, list(zip(A.flat, B.flat, strict=False))


@loop_product_problem.mistake(
    "Your inner loop runs over the columns of B. It must run over the size that A and B share."
)
def use_wrong_inner_dimension(A: np.ndarray, B: np.ndarray) -> MatmulResult:
    inner_indices = np.arange(B.shape[1])
    return operation_counts.loop_product(A[:, inner_indices], B[inner_indices])


@loop_product_problem.mistake("Each product overwrites the entry of C. Add it to the entry instead.")
def overwrite_partial_sums(A: np.ndarray, B: np.ndarray) -> MatmulResult:
    return np.outer(A[:, -1], B[-1]), operation_counts.loop_product(A, B)[1]


@loop_product_problem.mistake("Your C holds integers, so each sum is cut short. Make it an array of floats.")
def accumulate_in_integers(A: np.ndarray, B: np.ndarray) -> MatmulResult:
    C = np.zeros((len(A), B.shape[1]), int)
    for column, row in zip(A.T, B, strict=True):
        C = (C + np.outer(column, row)).astype(int)
    return C, operation_counts.loop_product(A, B)[1]


SKIPPED_ZEROS_MESSAGE = "You skip multiplications by zero. Make and record every one."


@loop_product_problem.mistake(SKIPPED_ZEROS_MESSAGE)
def skip_left_operand_zeros(A: np.ndarray, B: np.ndarray) -> MatmulResult:
    C, pairs = operation_counts.loop_product(A, B)
    return C, [(a, b) for a, b in pairs if a]


@loop_product_problem.mistake(SKIPPED_ZEROS_MESSAGE)
def skip_all_zeros(A: np.ndarray, B: np.ndarray) -> MatmulResult:
    C, pairs = operation_counts.loop_product(A, B)
    return C, [(a, b) for a, b in pairs if a and b]


@loop_product_problem.alternative
def multiply_with_reordered_loops(A: np.ndarray, B: np.ndarray) -> tuple[list[list[float]], OperandPairs]:
    C, pairs = [[0.0] * len(B[0]) for _ in A], []
    for t, j, i in product(range(len(B)), range(len(B[0])), range(len(A))):
        pairs.append((B[t][j], A[i][t]))
        C[i][j] += B[t][j] * A[i][t]
    return C, pairs


@loop_product_problem.alternative
def multiply_with_broadcasting(A: np.ndarray, B: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pairs = np.stack(np.broadcast_arrays(A[:, :, None], B), axis=-1)
    return pairs.prod(axis=-1).sum(axis=1), pairs.reshape(-1, 2)


@matmul_cost_target.cases
def _(rng: np.random.Generator) -> Cases:
    for size_limit in (9, 50, 50, 1000):
        yield case("the count", *rng.choice(np.arange(2, size_limit), 3, replace=False).tolist())


@matmul_cost_target.mistake(
    "You count the shared size twice. A row and a column are walked together, in one loop."
)
def square_inner_dimension(m: int, k: int, n: int) -> int:
    return m * n * k**2


@matmul_cost_target.mistake(
    "You count the entries of C, but each of them takes more than one multiplication."
)
def count_entries_only(m: int, k: int, n: int) -> int:
    return m * n


@matmul_cost_target.mistake("You count the additions too. Only the multiplications are asked for.")
def include_additions(m: int, k: int, n: int) -> int:
    return m * n * (2 * k - 1)


@matmul_cost_target.mistake("You count the additions. A sum has one more product than it has additions.")
def count_additions_only(m: int, k: int, n: int) -> int:
    return m * n * (k - 1)


@matmul_cost_target.alternative
def sum_over_rank_one_terms(m: int, k: int, n: int) -> int:
    return sum(m * n for _ in range(k))


@matmul_cost_target.alternative
def compute_as_float(m: int, k: int, n: int) -> float:
    return np.prod([m, k, n], dtype=float)
