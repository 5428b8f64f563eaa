"""Each statement's worked example matches the output of its reference."""

import numpy as np
import pytest

from solutions import cca, face_matching, faces, word_retrieval


def make_float_arrays(*values):
    return [np.array(value, float) for value in values]


def generate_examples():
    images = np.array([[[200, 0]], [[100, 30]], [[255, 3]]], np.uint8)
    means = faces.mean_faces(images, np.array([True, False, True]))
    yield "mean_faces", ["overall = [[185, 11]]", "of_tagged = [[227.5, 1.5]]"], means

    mean, components, variances = faces.eigenfaces(*make_float_arrays([[1, 1, 5], [3, 1, 5]]), 1)
    yield "eigenfaces", ["[2, 1, 5]", "[[1, 0, 0]]", "[2]"], [mean, abs(components), variances]

    (X,) = make_float_arrays([[3, 1, 5], [-1, 1, 5], [1, 2, 5], [1, 0, 5]])
    curves = [faces.pca_energy(X, faces.eigenfaces(X, m)[2]) for m in (1, 2)]
    yield "pca_energy", ["[0.8]", "[0.8, 1]", "k = 2"], [*curves, faces.components_needed(curves[1], 0.9)]

    X, train = make_float_arrays([[6, 1, 4]], [[1, 1, 5], [9, 9, 9], [3, 1, 5]])
    reconstruction = faces.face_reconstruct(X, *make_float_arrays([1, 1, 1], [[0.6, 0.8, 0], [0, 0, 1]]), 1)
    cleaned_reconstruction = faces.reconstruct_after_cleaning(X, train, np.array([True, False, True]), 1)
    yield "face_reconstruct", ["[[2.8, 3.4, 1]]", "[[6, 1, 5]]"], [reconstruction, cleaned_reconstruction]

    identities = face_matching.face_recognize(
        *make_float_arrays([[3, 0], [1, 9]], [[0, 0], [4, 9]], [7, 3], [2, 4.5], [[1, 0]])
    )
    tags = ["happy", "leftlight", "rightlight", ""]
    accuracies = face_matching.recognition_accuracy(*make_float_arrays([3, 7, 7, 5], [3, 7, 2, 5]), tags)
    yield "face_recognize", ["[3, 7]", "(0.75, 0.5)"], [identities, accuracies]

    scores = face_matching.face_detect(*make_float_arrays([[9, 1, 1], [2, 4, 5]], [1, 1, 1], [[1, 0, 0]]))
    yield (
        "face_detect",
        ["[0, 5]", "t = 2"],
        [scores, face_matching.face_threshold(*make_float_arrays([1, 2, 6], [4, 5, 9]))],
    )

    blocks = cca.view_covariances(*make_float_arrays([[1, 1], [0, -2], [-1, 1]], [[2], [-2], [0]]))
    example_texts = ["S11 = [[1, 0], [0, 3]]", "S12 = [[1], [3]]", "S22 = [[4]]", "-0.5"]
    yield (
        "projected_correlation",
        example_texts,
        [*blocks, cca.projected_correlation(*blocks, *make_float_arrays([2, 0], [-1]))],
    )

    views = make_float_arrays([[1], [0], [-1]], [[2], [-2], [0]])
    yield "mvcca_matrices", ["A = [[0, 1], [1, 0]]", "B = [[1, 0], [0, 4]]"], cca.mvcca_matrices(views)
    solution = np.array(cca.mvcca(views, 1))
    yield "mvcca", ["[[[1]], [[0.5]]]"], [solution * np.sign(solution[0])]

    correlations, W1, W2 = cca.two_view_cca(*make_float_arrays([[2], [1], [0]], [[0], [4], [2]]))
    yield "two_view_cca", ["correlations = [0.5]", "W2 = [[-1]]"], [correlations, np.sign(W1 * W2)]

    matrices = make_float_arrays([[0], [1]], [[2], [0]])
    database, average = word_retrieval.cca_compress(
        make_float_arrays([[1, 2], [-1, -2]], [[3, 0], [-3, 0]]), matrices
    )
    accuracy = word_retrieval.word_accuracy(
        database, matrices, *map(np.array, ([[1, -1]] * 2, [0, 1], [0, 0]))
    )
    example_texts = ["database = [[4], [-4]]", "average = [[2, 1], [-2, -1]]", "0.5", "4"]
    yield (
        "cca_compress",
        example_texts,
        [database, average, accuracy, word_retrieval.compression_factor(2, 2, 1)],
    )


EXAMPLES = list(generate_examples())


@pytest.mark.parametrize(
    ("problem", "example_texts", "actual_values"), EXAMPLES, ids=[row[0] for row in EXAMPLES]
)
def test_reference_matches_example(assert_example, problem, example_texts, actual_values):
    for text, value in zip(example_texts, actual_values, strict=True):
        assert_example(problem, text, value)
