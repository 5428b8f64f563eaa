from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
from kmtree import CentreTree
from scipy.spatial.distance import cdist

from assignments.exposure import CandidateCase, sample_exposing_case
from assignments.search.trees import build_centre_tree, generate_uniform_points, sample_descriptors
from grader import Cases, problem
from grader.judges import Ranking
from solutions import vocabulary_tree
from solutions.vocabulary_tree import tf_idf

DescriptorBags = list[np.ndarray]

bow_retrieval_problem = problem(
    "bow_retrieval",
    vocabulary_tree.bow_retrieval,
    points=3,
    hint=[
        "Most of the work is done by `kmeans_descend` and `tf_idf`.",
        "Give every histogram one bin for each node, with `np.bincount` and its `minlength`.",
        "Weigh the queries with the images' N and N_i, just as you weigh the images.",
    ],
)


def compute_histograms(tree: CentreTree, bags: DescriptorBags) -> np.ndarray:
    word_counters = [Counter(vocabulary_tree.kmeans_descend(tree, bag).tolist()) for bag in bags]
    return np.array([[counter[word] for word in np.unique(tree.leaf)] for counter in word_counters], float)


def compute_tf_idf_vectors(
    tree: CentreTree, images: DescriptorBags, queries: DescriptorBags
) -> tuple[np.ndarray, np.ndarray]:
    database = compute_histograms(tree, images)
    return tf_idf(compute_histograms(tree, queries), database), tf_idf(database, database)


@bow_retrieval_problem.cases
def _(rng: np.random.Generator) -> Cases:
    def sample_bags(points: np.ndarray, image_count: int, max_size: int) -> DescriptorBags:
        sampled_bags = (rng.choice(points, rng.integers(1, max_size)) for _ in range(image_count))
        return [bag + rng.normal(0, 0.1, bag.shape) for bag in sampled_bags]

    def generate_candidate(
        generate_points: Callable[[], np.ndarray], k: int, depth: int, image_count: int, max_size: int
    ) -> CandidateCase:
        points = generate_points()
        tree = build_centre_tree(rng, points, k, depth)
        images, queries = (
            sample_bags(points, image_count, max_size),
            sample_bags(points, image_count // 2, max_size),
        )
        images.append(images[0])
        costs = cdist(*compute_tf_idf_vectors(tree, images, queries), "cityblock")
        # The tolerance is relative, and all costs may be rounding errors.
        return (tree, images, queries), Ranking(1 + costs)

    # These mistakes can leave the ranking unchanged, so one case of each part must expose them.
    weighting_mistakes = fit_weights_on_queries, omit_query_weighting, rank_by_euclidean_distance
    for part, parameters, mistakes in (
        ("points in the plane", (partial(generate_uniform_points, rng, 6, 2), 2, 2, 3, 4), ()),
        (
            "points in the plane",
            (partial(generate_uniform_points, rng, 30, 2), 2, 3, 9, 10),
            weighting_mistakes,
        ),
        ("SIFT descriptors", (partial(sample_descriptors, rng, 50, 16), 4, 2, 10, 16), weighting_mistakes),
    ):
        yield from sample_exposing_case(
            part, partial(generate_candidate, *parameters), vocabulary_tree.bow_retrieval, mistakes
        )


@bow_retrieval_problem.mistake("You put the worst match first. A small distance is a good match.")
def reverse_ranking(tree: CentreTree, images: DescriptorBags, queries: DescriptorBags) -> np.ndarray:
    return vocabulary_tree.bow_retrieval(tree, images, queries)[:, ::-1]


@bow_retrieval_problem.mistake("You weigh the queries by their own N and N_i. Take those from the images.")
def fit_weights_on_queries(tree: CentreTree, images: DescriptorBags, queries: DescriptorBags) -> np.ndarray:
    database, query_histograms = compute_histograms(tree, images), compute_histograms(tree, queries)
    return cdist(
        tf_idf(query_histograms, query_histograms), tf_idf(database, database), "cityblock"
    ).argsort()


@bow_retrieval_problem.mistake(
    "You compare the queries' raw counts. Weigh and normalise them like the images."
)
def omit_query_weighting(tree: CentreTree, images: DescriptorBags, queries: DescriptorBags) -> np.ndarray:
    return cdist(
        compute_histograms(tree, queries), compute_tf_idf_vectors(tree, images, queries)[1], "cityblock"
    ).argsort()


@bow_retrieval_problem.mistake("You rank by Euclidean distance. Use the sum of absolute differences.")
def rank_by_euclidean_distance(
    tree: CentreTree, images: DescriptorBags, queries: DescriptorBags
) -> np.ndarray:
    return cdist(*compute_tf_idf_vectors(tree, images, queries)).argsort()


@bow_retrieval_problem.alternative
def rank_with_reversed_ties(
    tree: CentreTree, images: DescriptorBags, queries: DescriptorBags
) -> list[list[int]]:
    query_vectors, image_vectors = compute_tf_idf_vectors(tree, images, queries)
    sorted_scores = [
        sorted((sum(abs(query - image)), -i) for i, image in enumerate(image_vectors))
        for query in query_vectors
    ]
    return [[-i for _, i in row] for row in sorted_scores]


@bow_retrieval_problem.alternative
def rank_by_histogram_intersection(
    tree: CentreTree, images: DescriptorBags, queries: DescriptorBags
) -> np.ndarray:
    query_vectors, image_vectors = compute_tf_idf_vectors(tree, images, queries)
    return np.argsort(
        image_vectors.sum(axis=1) - 2 * np.minimum(query_vectors[:, None], image_vectors).sum(axis=2)
    )
