import numpy as np
from scipy.spatial.distance import cdist, squareform
from scipy.special import entr

from assignments.embeddings.judges import Embedded
from grader import Cases, Seed, case, problem
from solutions import neighbour_embedding as sne

MAX_COST, MIN_TRUSTWORTHINESS, NEIGHBOUR_COUNT = 0.2, 0.95, 3

tsne_embed_problem = problem(
    "tsne_embed",
    sne.tsne_embed,
    points=4,
    hint=[
        "Print the cost every 50 steps. If it rises, check the sign and the size of your step.",
        "If all points start at one place, the gradient is zero and nothing ever moves.",
        "Exaggeration changes the cost. Switch it off, and let the true cost settle.",
    ],
)


def generate_clusters(rng: np.random.Generator, cluster_count: int) -> np.ndarray:
    """Return equidistant clusters of four points, so that no linear 2-D projection separates them all."""
    centres = np.repeat(8 * np.eye(10)[:cluster_count], 4, axis=0)
    return rng.permutation(centres + rng.uniform(-1.5, 1.5, centres.shape))


def make_embedding_judge(X: np.ndarray, p: np.ndarray) -> Embedded:
    point_count, affinities = len(X), squareform(p + p.T) / len(X)
    ranks = cdist(X, X).argsort(axis=1).argsort(axis=1)
    max_penalty = point_count * NEIGHBOUR_COUNT * (2 * point_count - 3 * NEIGHBOUR_COUNT - 1) / 2
    penalties = np.maximum(ranks - NEIGHBOUR_COUNT, 0) / max_penalty
    return Embedded(
        affinities, -float(entr(affinities).sum()), MAX_COST, penalties, NEIGHBOUR_COUNT, MIN_TRUSTWORTHINESS
    )


@tsne_embed_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for cluster_count in (3, 7):
        X = generate_clusters(rng, cluster_count)
        p = sne.sne_probabilities(X, sne.perplexity_search(X, 5))
        yield case("clusters in ten dimensions", p, Seed.drawn_from(rng), judge=make_embedding_judge(X, p))


def run_gradient_descent(
    p: np.ndarray, Y: np.ndarray, step_count: int, learning_rate: float, momentum: float = 0.8
) -> np.ndarray:
    velocity = np.zeros(Y.shape)
    for _ in range(step_count):
        velocity = momentum * velocity - learning_rate * sne.tsne_gradient(p, Y)[1]
        Y = Y + velocity
    return Y


def generate_initial_embedding(p: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(0, 0.01, (len(p), 2))


@tsne_embed_problem.mistake("You step along the gradient, which raises the cost. Step against it.")
def ascend_gradient(p: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return run_gradient_descent(p, generate_initial_embedding(p, rng), 300, -len(p) / 4)


@tsne_embed_problem.mistake(
    "All your points start at the origin, where the gradient is zero. Start them at random."
)
def initialise_at_origin(p: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return run_gradient_descent(p, np.zeros((len(p), 2)), 300, len(p) / 4)


@tsne_embed_problem.mistake(
    "The exaggeration stays on to the end, so you minimise another cost. Switch it off."
)
def keep_exaggeration(p: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return run_gradient_descent(4 * p, generate_initial_embedding(p, rng), 300, len(p) / 4)


@tsne_embed_problem.mistake("You stop while the cost is still falling fast. Take more steps.")
def stop_early(p: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return run_gradient_descent(p, generate_initial_embedding(p, rng), 5, len(p) / 4)


@tsne_embed_problem.alternative
def embed_with_exaggeration_and_momentum(p: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Run the statement's method."""
    Y, velocity = generate_initial_embedding(p, rng), np.zeros((len(p), 2))
    for step in range(300):
        velocity = 0.8 * velocity - len(p) / 4 * sne.tsne_gradient(4 * p if step < 50 else p, Y)[1]
        Y += velocity
    return Y


@tsne_embed_problem.alternative
def embed_without_momentum(p: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return run_gradient_descent(p, generate_initial_embedding(p, rng), 1000, 10, momentum=0)
