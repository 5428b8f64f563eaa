import numpy as np

from assignments import samples
from assignments.pca_cca.input_generators import sample_face_rows
from assignments.pca_cca.judges import FewestErrors
from grader import Cases, case, problem
from grader.judges import Array, Value
from solutions import face_matching, faces

detection = problem(
    "face_detect",
    face_matching.face_detect,
    points=6,
    hint=[
        "The score measures what the components cannot explain. How is it related to a reconstruction?",
        "Take one norm for each row, and never form a p x p matrix: multiply by the components twice.",
        "The number of errors changes only where t passes a score, so try only the scores.",
    ],
    # Where the score is 0, the square root of a rounding error is about 1e-8 of the image's norm, and an
    # epsilon of 1e-8 under the root gives 1e-4.
    judge=Value(floor=2e-6, atol=2e-4),
    weights={"faces and other images": 2.5, "equal scores": 0.5},
)


@detection.cases
def _(rng: np.random.Generator) -> Cases:
    for n, block_size, k, m in ((4, 18, 2, 1), (12, 7, 1, 3), (20, 6, 8, 4), (40, 5, 25, 3)):
        scale = 255 if k > 2 else 1
        mean, components, variances = faces.eigenfaces(sample_face_rows(rng, n, block_size) / 255 * scale, k)
        images = samples.sample_faces(rng, m, block_size) / 255
        photo_patches = [samples.sample_grey_patch(rng, *images.shape[1:]) for _ in range(m - 1)]
        X = np.array([*images, *photo_patches]).reshape(2 * m - 1, -1) * scale
        yield case("faces and other images", X, mean, components)
        subspace_images = mean + rng.normal(0, np.sqrt(variances), (m, k)) @ components
        yield case("images in face space", rng.permutation([X[-1], mean, *subspace_images]), mean, components)


@detection.mistake(
    "You return the length of the coordinates, a distance within face space. Measure what is left over."
)
def return_coordinate_norm(X: Array, mean: Array, components: Array) -> Array:
    return np.linalg.norm(np.inner(X - mean, components), axis=1)


@detection.mistake(
    "You do not subtract the mean. Face space passes through the mean face, not through black."
)
def omit_centering(X: Array, mean: Array, components: Array) -> Array:
    return face_matching.face_detect(X, 0 * mean, components)


@detection.mistake("You compare the image with a projection that lacks the mean. Centre both, or neither.")
def omit_mean_from_projection(X: Array, mean: Array, components: Array) -> Array:
    return np.linalg.norm(X + mean - faces.face_reconstruct(X, mean, components, len(components)), axis=1)


@detection.mistake("You centre X on its own mean. Use the `mean` that belongs to the components.")
def subtract_input_mean(X: Array, mean: Array, components: Array) -> Array:
    return face_matching.face_detect(X, X.mean(axis=0), components)


@detection.mistake("You return the distance to the mean face. First remove what the components explain.")
def return_distance_to_mean(X: Array, mean: Array, components: Array) -> Array:
    return face_matching.face_detect(X, mean, 0 * components)


@detection.mistake("You return the squared distance. Take its root.")
def omit_square_root(X: Array, mean: Array, components: Array) -> Array:
    return face_matching.face_detect(X, mean, components) ** 2


@detection.mistake("You average the squares over the pixels. The Euclidean distance adds them up.")
def average_over_pixels(X: Array, mean: Array, components: Array) -> Array:
    return face_matching.face_detect(X, mean, components) / np.sqrt(len(mean))


@detection.mistake("You take one norm of the whole array. Return one score for each row: use `axis=1`.")
def omit_norm_axis(X: Array, mean: Array, components: Array) -> float:
    return float(np.linalg.norm(face_matching.face_detect(X, mean, components)))


@detection.alternative
def subtract_squared_norms(X: Array, mean: Array, components: Array) -> Array:
    squared_distances = np.sum((X - mean) ** 2, axis=1) - np.sum(np.inner(X - mean, components) ** 2, axis=1)
    return np.sqrt(np.abs(squared_distances))


@detection.alternative
def subtract_components_iteratively(X: Array, mean: Array, components: Array) -> list[float]:
    scores = []
    for residual in X - mean:
        for v in components:
            residual -= (residual @ v) * v
        scores.append(sum(value**2 for value in residual) ** 0.5)
    return scores


@detection.alternative
def add_epsilon_under_root(X: Array, mean: Array, components: Array) -> list[float]:
    projector = np.eye(len(mean)) - components.T @ components
    return [np.sqrt(np.sum((projector @ (x - mean)) ** 2) + 1e-8) for x in X]


threshold = detection.also(face_matching.face_threshold)


def count_errors(candidates: Array, face_scores: Array, other_scores: Array) -> tuple[Array, Array]:
    """Return the false negative and false positive counts for each threshold in `candidates`."""
    return (face_scores > candidates[:, None]).sum(axis=1), (other_scores <= candidates[:, None]).sum(axis=1)


def generate_threshold_case(
    rng: np.random.Generator, part: str, face_scores: Array, other_scores: Array
) -> Cases:
    min_error_count = np.add(
        *count_errors(np.append(face_scores, other_scores), face_scores, other_scores)
    ).min()
    yield case(
        part,
        rng.permutation(face_scores),
        rng.permutation(other_scores),
        judge=FewestErrors(int(min_error_count)),
    )


@threshold.cases
def _(rng: np.random.Generator) -> Cases:
    for face_count, other_count in ((2, 2), (1, 6), (25, 1), (20, 30), (30, 10)):
        # The gap between the two classes has the same distribution as the other gaps between adjacent scores.
        scores = np.cumsum(rng.uniform(0.2, 1.8, face_count + other_count)) * 10 ** rng.uniform(-2, 2)
        yield from generate_threshold_case(
            rng, "scores that can be separated", scores[:face_count], scores[face_count:]
        )
    for face_count, other_count in ((30, 30), (60, 12), (12, 60), (80, 20), (20, 80), (45, 35)):
        scale = 10 ** rng.uniform(-2, 2)
        face_scores, other_scores = rng.uniform(1, 3, face_count), rng.uniform(2, 5, other_count)
        overlapping_scores = np.append(face_scores, 0.9) * scale, np.append(other_scores, 5.1) * scale
        yield from generate_threshold_case(rng, "scores that overlap", *overlapping_scores)
    # Accepting a tied score is optimal only if more faces than other images have that score.
    for face_count, other_count in ((1, 2), (3, 2), (4, 7), (6, 5)):
        # `wide_gap` puts the midpoint of the two mean scores on the wrong side of the tied score.
        narrow_gap, wide_gap = rng.integers(1, 3), rng.integers(5, 9)
        gaps = [narrow_gap, wide_gap] if face_count < other_count else [wide_gap, narrow_gap]
        distinct_scores = np.cumsum([rng.integers(1, 9), *gaps]) * 0.25 + rng.integers(0, 200)
        yield from generate_threshold_case(
            rng,
            "equal scores",
            distinct_scores[[0] + [1] * face_count],
            distinct_scores[[1] * other_count + [2]],
        )


@threshold.mistake("Your threshold suits the opposite rule. Faces have the low scores: a face if score <= t.")
def reverse_inequality(face_scores: Array, other_scores: Array) -> float:
    candidates = np.sort(np.append(face_scores, other_scores))
    return candidates[np.add(*count_errors(candidates, face_scores, other_scores)).argmax()]


@threshold.mistake("Your threshold suits the rule score < t. An image whose score equals t counts as a face.")
def use_strict_inequality(face_scores: Array, other_scores: Array) -> float:
    candidates = np.sort(np.append(face_scores, other_scores))
    return candidates[np.add(*count_errors(np.nextafter(candidates, 0), face_scores, other_scores)).argmin()]


@threshold.mistake("Another image whose score equals t is accepted, so it is an error too. Count it with <=.")
def ignore_false_positives_at_threshold(face_scores: Array, other_scores: Array) -> float:
    return min(face_scores, key=lambda t: np.sum(face_scores > t) + np.sum(other_scores < t))


@threshold.mistake(
    "You accept every face, whatever that costs. Where scores overlap, count both kinds of error."
)
def return_max_face_score(face_scores: Array, other_scores: Array) -> float:
    return face_scores.max()


@threshold.mistake(
    "The middle between the highest face and the lowest other image is best only if they do not overlap."
)
def return_midpoint_of_extremes(face_scores: Array, other_scores: Array) -> float:
    return (face_scores.max() + other_scores.min()) / 2


@threshold.mistake("The middle between the two mean scores need not make the fewest errors. Count them.")
def return_midpoint_of_means(face_scores: Array, other_scores: Array) -> float:
    return (face_scores.mean() + other_scores.mean()) / 2


@threshold.mistake("You add two error rates, which favours the smaller group. Add the numbers of errors.")
def minimize_sum_of_error_rates(face_scores: Array, other_scores: Array) -> float:
    false_negatives, false_positives = count_errors(face_scores, face_scores, other_scores)
    return face_scores[np.argmin(false_negatives / len(face_scores) + false_positives / len(other_scores))]


@threshold.alternative
def select_largest_optimal_midpoint(face_scores: Array, other_scores: Array) -> float:
    distinct_scores = sorted({*face_scores, *other_scores}, reverse=True)
    midpoints = [(distinct_scores[i] + distinct_scores[i + 1]) / 2 for i in range(len(distinct_scores) - 1)]
    return min(midpoints, key=lambda t: sum(s > t for s in face_scores) + sum(s <= t for s in other_scores))


@threshold.alternative
def select_float_below_other_score(face_scores: Array, other_scores: Array) -> float:
    sorted_other_scores = np.sort(other_scores)
    error_reductions = np.searchsorted(np.sort(face_scores), sorted_other_scores) - np.searchsorted(
        sorted_other_scores, sorted_other_scores
    )
    return np.nextafter(sorted_other_scores[error_reductions.argmax()], 0)
