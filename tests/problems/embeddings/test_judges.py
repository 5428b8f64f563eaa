"""The assignment's judges reject plausible wrong answers and malformed answers."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from assignments.embeddings import (
    complexity_quiz,
    convolution_cost,
    image_chain,
    image_grid,
    kmeans,
    lasso,
    matmul_cost,
    tsne_embed,
    tv_deblur,
    tv_denoise,
)
from assignments.embeddings.judges import NearestNext, OnePass, SamePairs, Settled, ShortPath
from grader import Seed
from grader.judges import Call, Wrong
from solutions import lloyd, operation_counts
from solutions import neighbour_embedding as sne
from tests.support.common import is_accepted, round_trip_answer


def is_answer_accepted(judge, answer, args=(), expected=None):
    return is_accepted(judge, round_trip_answer(answer), Call(args, round_trip_answer(expected)))


def test_same_pairs_rejects_fabricated_comparisons(rng):
    values = rng.normal(size=12)
    sorted_values, pairs = operation_counts.merge_sort(values)
    assert is_answer_accepted(SamePairs(), np.flip(pairs), expected=pairs)
    for fabricated_pairs in (list(pairwise(sorted_values)), [pairs[0]] * len(pairs), pairs * 2, []):
        assert not is_answer_accepted(SamePairs(), fabricated_pairs, expected=pairs)


def test_same_pairs_allows_omitting_only_padding_products(rng):
    _, pairs = operation_counts.direct_convolution(rng.normal(size=(3, 4)), rng.normal(size=(3, 3)))
    nonzero_pairs, judge = list(filter(all, pairs)), SamePairs(padding=True)
    assert is_answer_accepted(judge, nonzero_pairs, expected=pairs)
    assert not is_answer_accepted(judge, nonzero_pairs[1:], expected=pairs)
    assert not is_answer_accepted(judge, [*pairs, pairs[0]], expected=pairs)
    assert not is_answer_accepted(SamePairs(), nonzero_pairs, expected=pairs)


def test_one_pass_accepts_tied_point_in_either_cluster_but_not_both():
    args = np.array([[0.0], [1], [2]]), np.array([[0.0], [2]])
    judge = OnePass(cdist(*args) ** 2)
    assert is_answer_accepted(judge, ([0, 0, 1], [[0.5], [2]]), args)
    assert is_answer_accepted(judge, ([0, 1, 1], [[0], [1.5]]), args)
    assert not is_answer_accepted(judge, ([0, 0, 1], [[0.5], [1.5]]), args)


def test_converged_clustering_above_initial_cost_is_rejected():
    args = np.array([[0.0], [1], [2]]), np.array([[0.0], [2]])
    judge = kmeans.make_kmeans_judge(*args)
    assert isinstance(judge, Settled)
    assert is_answer_accepted(judge, lloyd.kmeans(*args), args)
    assert not is_answer_accepted(judge, ([0, 0, 0], [[1], [99]]), args)


def test_pca_exceeds_maximum_embedding_cost_at_any_scale(rng):
    X = tsne_embed.generate_clusters(rng, 7)
    judge = tsne_embed.make_embedding_judge(X, sne.sne_probabilities(X, sne.perplexity_search(X, 5)))
    projection = (X - X.mean(axis=0)) @ np.linalg.svd(X - X.mean(axis=0)).Vh[:2].T
    assert (
        min(judge.measure(projection * scale)[0] for scale in np.geomspace(1e-2, 1e4, 40))
        > 1.5 * judge.most_cost
    )


def test_nearest_next_accepts_ties_and_rejects_skipped_points():
    Y = np.array([[0.0], [1], [-1], [5]])
    judge = NearestNext(cdist(Y, Y))
    assert is_answer_accepted(judge, [0, 1, 2, 3], (Y, 0))
    assert is_answer_accepted(judge, [0, 2, 1, 3], (Y, 0))
    assert not any(
        is_answer_accepted(judge, chain, (Y, 0)) for chain in ([0, 1, 3, 2], [2, 0, 1, 3], [0, 1, 0, 1])
    )


def test_nearest_next_reports_index_of_wrong_step():
    Y = np.array([[0.0], [1], [-1], [5]])
    with pytest.raises(Wrong, match=r"At \[2\] you chose 3, and 2 is better"):
        NearestNext(cdist(Y, Y)).check([0, 1, 3, 2], Call((Y, 0), None))


def test_short_path_rejects_incomplete_or_long_paths():
    args = (np.array([[0.0], [1], [2], [3]]),)
    assert is_answer_accepted(ShortPath(3.0), [0, 3, 1, 2], args)
    assert not any(
        is_answer_accepted(ShortPath(3.0), path, args) for path in ([0, 1], [0, 0, 0, 0], [1, 3, 0, 2])
    )


TARGETS = [
    complexity_quiz.merge_sort_target,
    matmul_cost.loop_product_problem,
    convolution_cost.convolution_problem,
    kmeans.kmeans_pass_problem,
    kmeans.kmeans_target,
    tsne_embed.tsne_embed_problem,
    image_grid.image_grid_problem,
    image_chain.image_chain_problem,
    image_chain.short_chain_target,
    lasso.lasso_problem,
    tv_denoise.tv_denoise_problem,
    tv_deblur.tv_deblur_problem,
]


def generate_malformed_answers(value):
    yield from (None, "text", {}, 3, np.array(2.0), [None], [[1], [1, 2]], [["a", "b"]])
    if np.size(value):
        yield from (
            np.full(np.shape(value), fill_value) for fill_value in (np.nan, np.inf, 1e308, -1e308, 1j)
        )
        yield np.resize([1e308, -1e308, 1e200], np.shape(value))


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.reference.__name__)
def test_judges_reject_malformed_answers_without_crashing(target):
    for generated_case in target.generators[0](np.random.default_rng(0)):
        args = [np.random.default_rng(0) if isinstance(arg, Seed) else arg for arg in generated_case.args]
        expected, judge = target.reference(*args), generated_case.judge or target.judge
        assert is_answer_accepted(judge, expected, generated_case.args, expected)
        if isinstance(expected, tuple):
            first_item, second_item = expected
            answers = [
                (malformed_item, second_item) for malformed_item in generate_malformed_answers(first_item)
            ] + [(first_item, malformed_item) for malformed_item in generate_malformed_answers(second_item)]
        else:
            answers = list(generate_malformed_answers(expected))
        assert not any(is_answer_accepted(judge, answer, generated_case.args, expected) for answer in answers)
