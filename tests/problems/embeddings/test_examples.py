"""The values under **Example.** in each statement equal the reference's results."""

import numpy as np
import pytest

from solutions import image_layout, lloyd, operation_counts, sparsity
from solutions import neighbour_embedding as sne
from solutions import total_variation as tv


def make_float_arrays(*values):
    return [np.array(value, float) for value in values]


UNSORTED_VALUES, LINE_POINTS, SQUARE_IMAGE, SHRINKAGE_INPUT = make_float_arrays(
    [3, 1, 2], [[0], [1], [3]], [[0, 3], [4, 4]], [3, -0.6, -1.5]
)
MATMUL_RESULT = operation_counts.loop_product(*make_float_arrays([[1, 2]], [[3], [4]]))
CONVOLUTION_RESULT = operation_counts.direct_convolution(
    *make_float_arrays([[1, 10]], [[1, 2, 3], [4, 5, 6], [7, 8, 9]])
)
KMEANS_ARGUMENTS = make_float_arrays([[0], [2], [3], [9]], [[0], [3], [50]])
GRADIENT_ARGUMENTS = make_float_arrays([[0, 1, 0], [0.5, 0, 0.5], [0, 1, 0]], [[-1], [0], [1]])
PAIRED_PROBABILITIES, SEPARATED_EMBEDDING = make_float_arrays(
    np.eye(4)[[1, 0, 3, 2]], [[0, 0], [0, 0], [10, 0], [10, 0]]
)
DEBLUR_ARGUMENTS = make_float_arrays([[0, 0, 1]] * 3, [[0, 0, 0], [0, 0, 1], [0, 0, 0]])
EXAMPLES = [
    ("complexity_quiz", "(0, 1)", operation_counts.complexity_quiz("binary_search")),
    ("complexity_quiz", "[(3, 1), (1, 2), (3, 2)]", operation_counts.selection_sort(UNSORTED_VALUES)[1]),
    ("complexity_quiz", "[(1, 2), (3, 1), (3, 2)]", operation_counts.merge_sort(UNSORTED_VALUES)[1]),
    ("matmul_cost", "C = [[11]]", MATMUL_RESULT[0]),
    ("matmul_cost", "pairs = [(1, 3), (2, 4)]", MATMUL_RESULT[1]),
    ("convolution_cost", "[[45, 56]]", CONVOLUTION_RESULT[0]),
    ("convolution_cost", "[(4, 10), (5, 1), (5, 10), (6, 1)]", sorted(filter(all, CONVOLUTION_RESULT[1]))),
    ("kmeans", "labels = [0, 1, 1, 1]", lloyd.kmeans_pass(*KMEANS_ARGUMENTS)[0]),
    ("kmeans", "moved = [[0], [4.667], [50]]", lloyd.kmeans_pass(*KMEANS_ARGUMENTS)[1]),
    ("kmeans", "labels = [0, 0, 0, 1]", lloyd.kmeans(*KMEANS_ARGUMENTS)[0]),
    ("kmeans", "centres = [[1.667], [9], [50]]", lloyd.kmeans(*KMEANS_ARGUMENTS)[1]),
    (
        "sne_probabilities",
        "[[0, 0.982, 0.018], [0.8176, 0, 0.1824], [0.3486, 0.6514, 0]]",
        sne.sne_probabilities(LINE_POINTS, *make_float_arrays([1, 1, 2])),
    ),
    ("perplexity_search", "[1.485, 0.910, 1.174]", sne.perplexity_search(LINE_POINTS, 1.5)),
    (
        "perplexity_search",
        "0.86",
        sne.sne_probabilities(LINE_POINTS, sne.perplexity_search(LINE_POINTS, 1.5)).max(),
    ),
    ("sne_gradient", "0.0972", sne.sne_gradient(*GRADIENT_ARGUMENTS)[0]),
    ("sne_gradient", "[[0.2846], [0], [-0.2846]]", sne.sne_gradient(*GRADIENT_ARGUMENTS)[1]),
    ("tsne_gradient", "0.1823", sne.tsne_gradient(*GRADIENT_ARGUMENTS)[0]),
    ("tsne_gradient", "[[0.05], [0], [-0.05]]", sne.tsne_gradient(*GRADIENT_ARGUMENTS)[1]),
    ("tsne_embed", "1.099", sne.tsne_gradient(PAIRED_PROBABILITIES, 0 * SEPARATED_EMBEDDING)[0]),
    ("tsne_embed", "0.0196", sne.tsne_gradient(PAIRED_PROBABILITIES, SEPARATED_EMBEDDING)[0]),
    (
        "image_grid",
        "[1, 3, 0, 2]",
        image_layout.image_grid(*make_float_arrays([[9, 0], [10, 4], [0, 1], [8, 3]]), 2, 2),
    ),
    ("image_chain", "[1, 2, 0, 3]", image_layout.image_chain(*make_float_arrays([[0], [2], [3], [7]]), 1)),
    ("image_chain", "[0, 1, 2, 3]", image_layout.short_chain(*make_float_arrays([[0], [2], [3], [7]]))),
    ("vector_norms", "(8, 4.69)", sparsity.vector_norms(*make_float_arrays([[1, -2], [-1, 4]]))),
    ("soft_threshold", "[1, 0, 0]", sparsity.soft_threshold(SHRINKAGE_INPUT, 2)),
    ("soft_threshold", "[1, -0.2, -0.5]", sparsity.ridge_shrink(SHRINKAGE_INPUT, 2)),
    ("lasso", "[1.75, 0]", sparsity.lasso(*make_float_arrays([[2, 0], [0, 1]], [4, 0.5]), 1)),
    ("total_variation", "[[[4, 1], [0, 0]], [[3, 0], [0, 0]]]", tv.tv_gradient(SQUARE_IMAGE)),
    ("total_variation", "5 + 1 = 6", tv.total_variation(SQUARE_IMAGE)),
    ("total_variation", "[[7, -2], [-4, -1]]", tv.tv_divergence(tv.tv_gradient(SQUARE_IMAGE))),
    ("tv_denoise", "[[0.1, 0.9]]", tv.tv_denoise(*make_float_arrays([[0, 1]]), 0.1)),
    ("tv_deblur", "[0.1, 0.8, 0.1]", tv.tv_deblur(*DEBLUR_ARGUMENTS, 0.1)[1]),
]


@pytest.mark.parametrize(("problem_id", "printed_text", "actual"), EXAMPLES, ids=[row[0] for row in EXAMPLES])
def test_statement_example_matches_reference(assert_example, problem_id, printed_text, actual):
    assert_example(problem_id, printed_text, actual)
