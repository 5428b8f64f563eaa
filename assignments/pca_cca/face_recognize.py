from functools import partial

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from assignments import samples
from assignments.exposure import CandidateCase, sample_exposing_case
from assignments.pca_cca.input_generators import apply_side_lighting
from assignments.pca_cca.judges import only
from assignments.ties import compute_label_costs
from grader import Cases, case, problem
from grader.judges import Array, TieAware, Value
from solutions import face_matching, faces

AccuracyPair = tuple[float, float]
ITEM_NAMES = ("overall", "side_lit")
OTHER_TAGS = ["centerlight", "centerlight", "happy", "glasses", "sad", ""]

recognition = problem(
    "face_recognize",
    face_matching.face_recognize,
    points=10,
    hint=[
        "Training and test images must be mapped in the very same way. Nothing is fitted to the test images.",
        "`argmin` gives a row of `train`. What does the problem ask for?",
        "For the side-lit accuracy, build one Boolean mask that is True for either of the two tags.",
    ],
    weights={"new photographs": 3, "side light": 2, "ties and repeats": 2, "the side-lit accuracy": 2},
)


def sample_labeled_faces(
    rng: np.random.Generator, subject_count: int, count: int, stride: int
) -> tuple[Array, Array]:
    """Return shuffled images (count, h, w) of at most `subject_count` subjects, and their identities."""
    subjects = samples.load_array("orl_faces", "subject").astype(int)
    indices = rng.choice(
        np.flatnonzero(np.isin(subjects, rng.permutation(40)[:subject_count] + 1)), count, replace=False
    )
    return samples.load_array("orl_faces", "images")[indices, 3::stride, 3::stride] / 255, subjects[indices]


def make_candidate(test: Array, train: Array, identities: Array, k: int) -> CandidateCase:
    mean, components, _ = faces.eigenfaces(train, k)
    costs = compute_label_costs(cdist(test @ components.T, train @ components.T), identities)
    return (test, train, identities, mean, components), TieAware(costs)


def generate_case(part: str, test: Array, train: Array, identities: Array, k: int) -> Cases:
    arguments, judge = make_candidate(test, train, identities, k)
    yield case(part, *arguments, judge=judge)


def generate_duplicate_candidate(rng: np.random.Generator, k: int) -> CandidateCase:
    """Return a candidate in which five training images each appear twice, with different identities.

    Some test images are training images.
    """
    images, identities = sample_labeled_faces(rng, 25, 30, 7)
    rows = images.reshape(30, -1)
    train, train_identities = (
        np.vstack([rows[:20], rows[10:15]]),
        np.append(identities[:20], rng.permutation(5)),
    )
    return make_candidate(rng.permutation(rows[7:]), train, train_identities, k)


@recognition.cases
def _(rng: np.random.Generator) -> Cases:
    for subject_count, n, m, stride, k in (
        (4, 4, 2, 24, 2),
        (20, 30, 1, 7, 5),
        (30, 40, 50, 7, 4),
        (40, 50, 50, 6, 25),
    ):
        images, identities = sample_labeled_faces(rng, subject_count, n + m, stride)
        rows = images.reshape(n + m, -1)
        yield from generate_case("new photographs", rows[n:], rows[:n], identities[:n], k)
        if m > 2:
            yield from generate_case(
                "side light", apply_side_lighting(rng, images[n:][:25]), rows[:n], identities[:n], k
            )
    for k, mistakes in ((1, ()), (6, (whiten_coordinates, use_l1_distance))):
        yield from sample_exposing_case(
            "ties and repeats",
            partial(generate_duplicate_candidate, rng, k),
            face_matching.face_recognize,
            mistakes,
        )


def find_nearest_identities(test: Array, train: Array, identities: Array, metric: str = "euclidean") -> Array:
    return identities[np.argmin(cdist(test, train, metric), 1)]


@recognition.mistake("You centre the test images on their own mean. Use the training `mean` for both sets.")
def subtract_test_mean(test: Array, train: Array, identities: Array, mean: Array, components: Array) -> Array:
    return face_matching.face_recognize(test - test.mean(axis=0) + mean, train, identities, mean, components)


@recognition.mistake("You subtract the mean from the training images, but not from the test images.")
def center_only_training_set(
    test: Array, train: Array, identities: Array, mean: Array, components: Array
) -> Array:
    return face_matching.face_recognize(test + mean, train, identities, mean, components)


@recognition.mistake("You subtract the mean from the test images, but not from the training images.")
def center_only_test_set(
    test: Array, train: Array, identities: Array, mean: Array, components: Array
) -> Array:
    return face_matching.face_recognize(test, train + mean, identities, mean, components)


@recognition.mistake("You fit new components to the test images. Use the given ones for both sets.")
def refit_to_test_set(test: Array, train: Array, identities: Array, mean: Array, components: Array) -> Array:
    return face_matching.face_recognize(test, train, identities, *faces.eigenfaces(test, len(components))[:2])


@recognition.mistake(
    "You divide each coordinate by its standard deviation. Compare the coordinates as they are."
)
def whiten_coordinates(test: Array, train: Array, identities: Array, mean: Array, components: Array) -> Array:
    standard_deviations = np.std(components @ train.T, axis=1, keepdims=True)
    return face_matching.face_recognize(test, train, identities, mean, components / standard_deviations)


@recognition.mistake("You return the row of the nearest training image. Return its identity.")
def return_row_indices(test: Array, train: Array, identities: Array, mean: Array, components: Array) -> Array:
    return face_matching.face_recognize(test, train, np.arange(len(train)), mean, components)


@recognition.mistake("You compare the pixels. Compare the coordinates on the components.")
def omit_projection(test: Array, train: Array, identities: Array, mean: Array, components: Array) -> Array:
    return find_nearest_identities(test, train, identities)


@recognition.mistake("You add up absolute differences. Use the Euclidean distance.")
def use_l1_distance(test: Array, train: Array, identities: Array, mean: Array, components: Array) -> Array:
    return find_nearest_identities(test @ components.T, train @ components.T, identities, "cityblock")


@recognition.mistake("You look for the nearest mean of a person's images. Look for the nearest single image.")
def use_nearest_centroid(
    test: Array, train: Array, identities: Array, mean: Array, components: Array
) -> Array:
    subjects = np.unique(identities)
    centroids = np.array([train[identities == subject].mean(axis=0) for subject in subjects])
    return face_matching.face_recognize(test, centroids, subjects, mean, components)


@recognition.alternative
def break_ties_by_last_index(
    test: Array, train: Array, identities: Array, mean: Array, components: Array
) -> list[float]:
    train_coordinates, predictions = [components @ (x - mean) for x in train], []
    for x in test:
        y, best_distance, best_identity = components @ (x - mean), np.inf, -1.0
        for coordinates, identity in zip(train_coordinates, identities, strict=True):
            if (distance := sum((a - b) ** 2 for a, b in zip(y, coordinates, strict=True))) <= best_distance:
                best_distance, best_identity = distance, float(identity)
        predictions.append(best_identity)
    return predictions


@recognition.alternative
def search_with_expanded_squares(
    test: Array, train: Array, identities: Array, mean: Array, components: Array
) -> Array:
    test_coordinates, train_coordinates = (
        test @ components.T,
        train @ components.T,
    )  # the mean cancels in every difference
    return identities[
        np.argmin(np.sum(train_coordinates**2, axis=1) - 2 * test_coordinates @ train_coordinates.T, axis=1)
    ]


@recognition.alternative
def search_with_kd_tree(
    test: Array, train: Array, identities: Array, mean: Array, components: Array
) -> Array:
    return identities[KDTree(np.inner(train - mean, components)).query(np.inner(test - mean, components))[1]]


accuracy = recognition.also(face_matching.recognition_accuracy)


@accuracy.cases
def _(rng: np.random.Generator) -> Cases:
    for left_count, right_count, other_count in (
        (1, 1, 2),
        (5, 12, 20),
        (13, 4, 30),
        (0, 7, 6),
        (9, 0, 4),
        (6, 11, 0),
    ):
        tags = rng.permutation(
            ["leftlight"] * left_count + ["rightlight"] * right_count + [*rng.choice(OTHER_TAGS, other_count)]
        )
        truth = rng.integers(1, 16, len(tags))
        correct_probability = np.select([tags == "leftlight", tags == "rightlight"], [0.3, 0.6], 0.85)
        predicted = np.where(
            rng.random(len(tags)) < correct_probability, truth, rng.integers(1, 16, len(tags))
        )
        for part, item in zip(("the overall accuracy", "the side-lit accuracy"), ITEM_NAMES, strict=True):
            yield case(part, predicted, truth, tags.tolist(), judge=only(item, Value(), ITEM_NAMES))


def compute_accuracies(predicted: Array, truth: Array, subset_mask: list[bool]) -> AccuracyPair:
    return np.mean(predicted == truth), np.mean(predicted[subset_mask] == truth[subset_mask])


@accuracy.mistake(
    "You average the left-lit and the right-lit accuracy. Pool the images, so that each counts once."
)
def average_both_sides(predicted: Array, truth: Array, tags: list[str]) -> AccuracyPair:
    side_accuracies = [
        compute_accuracies(predicted, truth, [tag == side_tag for tag in tags])
        for side_tag in ("leftlight", "rightlight")
    ]
    return side_accuracies[0][0], (side_accuracies[0][1] + side_accuracies[1][1]) / 2


@accuracy.mistake("You average the accuracies of the sides. Pool the images, so that each counts once.")
def average_nonempty_sides(predicted: Array, truth: Array, tags: list[str]) -> AccuracyPair:
    present_tags = sorted({"leftlight", "rightlight"} & set(tags))
    side_accuracies = [
        compute_accuracies(predicted, truth, [tag == side_tag for tag in tags]) for side_tag in present_tags
    ]
    return side_accuracies[0][0], sum(side_accuracy for _, side_accuracy in side_accuracies) / len(
        side_accuracies
    )


@accuracy.mistake("Your side-lit images are only those tagged leftlight. Include rightlight.")
def select_only_leftlight(predicted: Array, truth: Array, tags: list[str]) -> AccuracyPair:
    return compute_accuracies(predicted, truth, [tag == "leftlight" for tag in tags])


@accuracy.mistake("You count centerlight as side light. Only leftlight and rightlight are.")
def include_centerlight(predicted: Array, truth: Array, tags: list[str]) -> AccuracyPair:
    return compute_accuracies(predicted, truth, ["light" in tag for tag in tags])


@accuracy.mistake(
    "Your side-lit mask selects nothing. On a list, `tags == ...` is a single False: make it an array."
)
def compare_list_with_string(predicted: Array, truth: Array, tags: list[str]) -> AccuracyPair:
    return compute_accuracies(predicted, truth, [False] * len(tags))


@accuracy.mistake("You divide the side-lit successes by the number of all images. Count the side-lit ones.")
def divide_by_total_count(predicted: Array, truth: Array, tags: list[str]) -> AccuracyPair:
    overall_accuracy, side_accuracy = face_matching.recognition_accuracy(predicted, truth, tags)
    return overall_accuracy, side_accuracy * (tags.count("leftlight") + tags.count("rightlight")) / len(tags)


@accuracy.mistake("You return percentages. Return shares from 0 to 1.")
def return_percentages(predicted: Array, truth: Array, tags: list[str]) -> Array:
    return np.multiply(100, face_matching.recognition_accuracy(predicted, truth, tags))


@accuracy.mistake("You return the shares of wrong identities. Return those of the right ones.")
def return_error_rates(predicted: Array, truth: Array, tags: list[str]) -> Array:
    return np.subtract(1, face_matching.recognition_accuracy(predicted, truth, tags))


@accuracy.alternative
def count_with_loop(predicted: Array, truth: Array, tags: list[str]) -> AccuracyPair:
    correct_count = side_count = side_correct_count = 0
    for prediction, identity, tag in zip(predicted, truth, tags, strict=True):
        correct_count += prediction == identity
        if tag in ("leftlight", "rightlight"):
            side_count, side_correct_count = side_count + 1, side_correct_count + (prediction == identity)
    return correct_count / len(tags), side_correct_count / side_count


@accuracy.alternative
def compute_from_error_rates(predicted: Array, truth: Array, tags: list[str]) -> Array:
    weights = [tag.startswith(("left", "right")) for tag in tags]
    return 1 - np.array([np.average(predicted != truth, weights=w) for w in (None, weights)])
