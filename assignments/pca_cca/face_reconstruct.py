import numpy as np

from assignments import samples
from assignments.pca_cca.input_generators import (
    apply_side_lighting,
    sample_face_rows,
    sample_faces_with_eigengaps,
)
from grader import Cases, case, problem
from grader.judges import Value
from solutions import faces

reconstruction = problem(
    "face_reconstruct",
    faces.face_reconstruct,
    points=6,
    hint=[
        "The components describe differences from the mean. What must happen before and after projecting?",
        "The formula is for a column x. With images as rows, each product is transposed.",
        "After cleaning, the mean and the components both come from the kept images alone.",
    ],
    weights={"training faces": 1.5, "new images": 2.5, "after cleaning": 2},
)


@reconstruction.cases
def _(rng: np.random.Generator) -> Cases:
    for n, block_size, component_count, k_values in (
        (4, 18, 3, (2,)),
        (14, 6, 13, (1, 6, 13)),
        (55, 5, 50, (20,)),
    ):
        train = sample_face_rows(rng, n, block_size) / (255 if n % 2 else 1)
        mean, components, _ = faces.eigenfaces(train, component_count)
        for k in k_values:
            yield case("training faces", train[:6], mean, components, k)
            test_images = sample_face_rows(rng, 1 + k % 4, block_size) / (255 if n % 2 else 1)
            yield case("new images", test_images, mean, components, k)
    yield case("new images", test_images[:1], mean, components, component_count)
    # Binary images and a complete basis, so that the projections fall outside the range 0 to 255.
    basis = np.linalg.qr(rng.normal(size=(12, 12))).Q
    yield case("new images", 255.0 * rng.integers(0, 2, (9, 12)), rng.uniform(90, 160, 12), basis, 8)


@reconstruction.mistake("You project the image itself. Subtract the mean before you project.")
def omit_centering(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    return faces.face_reconstruct(X + mean, mean, components, k)


@reconstruction.mistake("You rebuild only the difference from the mean. Add the mean back.")
def omit_adding_mean(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    return faces.face_reconstruct(X, mean, components, k) - mean


@reconstruction.mistake(
    "You do not use the mean. Subtract it before you project, and add it back afterwards."
)
def ignore_mean(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    return faces.face_reconstruct(X, 0 * mean, components, k)


@reconstruction.mistake("You centre X on its own mean. Use the `mean` that belongs to the components.")
def subtract_input_mean(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    return faces.face_reconstruct(X, X.mean(axis=0), components, k)


@reconstruction.mistake("You take the first k columns of `components`. The components are its rows.")
def use_columns_as_components(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    return faces.face_reconstruct(X, mean, components.T, k)


@reconstruction.mistake("You cut the coordinates along the wrong axis: you keep k images, not k components.")
def truncate_wrong_axis(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    reconstructions = faces.face_reconstruct(X, mean, components, len(components))
    reconstructions[k:] = mean
    return reconstructions


@reconstruction.mistake("You use all the components. Use only the first k.")
def ignore_k(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    return faces.face_reconstruct(X, mean, components, len(components))


@reconstruction.mistake("You use the last k components. The first k have the largest variances.")
def use_last_components(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    return faces.face_reconstruct(X, mean, components[::-1], k)


@reconstruction.mistake("You clip the result to the range of the pixels. Clip only for display.")
def clip_output(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    return faces.face_reconstruct(X, mean, components, k).clip(0, 255)


@reconstruction.mistake("You set negative pixels to 0. Leave the result as it is, and clip only for display.")
def clip_negative_pixels(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    return np.maximum(faces.face_reconstruct(X, mean, components, k), 0)


@reconstruction.alternative
def sum_over_components(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> list[np.ndarray]:
    return [sum((np.dot(x - mean, v) * v for v in components[:k]), mean) for x in X]


@reconstruction.alternative
def solve_least_squares(X: np.ndarray, mean: np.ndarray, components: np.ndarray, k: int) -> np.ndarray:
    basis = components[:k].T
    return (basis @ np.linalg.lstsq(basis, (X - mean).T)[0]).T + mean


# The tolerance admits any eigensolver that `eigenfaces` accepts.
cleaning = reconstruction.also(faces.reconstruct_after_cleaning, judge=Value(floor=1e-3))


@cleaning.cases
def _(rng: np.random.Generator) -> Cases:
    for kept_count, dropped_count, block_size, k in (
        (4, 1, 18, 1),
        (6, 3, 7, 5),
        (12, 5, 6, 3),
        (8, 0, 7, 2),
        (20, 24, 6, 4),
    ):
        side_lit_images = apply_side_lighting(rng, samples.sample_faces(rng, dropped_count + 1, block_size))
        order = rng.permutation(kept_count + dropped_count)
        train = np.vstack([sample_faces_with_eigengaps(rng, kept_count, block_size, k), side_lit_images[1:]])[
            order
        ]
        yield case(
            "after cleaning",
            np.vstack([sample_face_rows(rng, k, block_size), side_lit_images[0]]),
            train,
            order < kept_count,
            k,
        )


@cleaning.mistake("You fit all the training images. Fit only those where `keep` is True.")
def ignore_mask(X: np.ndarray, train: np.ndarray, keep: np.ndarray, k: int) -> np.ndarray:
    return faces.reconstruct_after_cleaning(X, train, keep | True, k)


@cleaning.mistake("You fit the images that should be left out. `keep` is True for those that stay.")
def invert_mask(X: np.ndarray, train: np.ndarray, keep: np.ndarray, k: int) -> np.ndarray:
    return faces.reconstruct_after_cleaning(X, train, ~keep, k)


@cleaning.mistake("Your components are new, but your mean is still that of all the training images.")
def use_unmasked_mean(X: np.ndarray, train: np.ndarray, keep: np.ndarray, k: int) -> np.ndarray:
    return faces.face_reconstruct(X, train.mean(axis=0), faces.eigenfaces(train[keep], k)[1], k)


@cleaning.mistake("You centre before you clean, so the images that were left out still shift your mean.")
def center_before_masking(X: np.ndarray, train: np.ndarray, keep: np.ndarray, k: int) -> np.ndarray:
    mean = train.mean(axis=0)
    return faces.face_reconstruct(X, mean, np.linalg.svd((train - mean)[keep], full_matrices=False).Vh, k)


@cleaning.mistake("Your mean is new, but your components are still those of all the training images.")
def use_unmasked_components(X: np.ndarray, train: np.ndarray, keep: np.ndarray, k: int) -> np.ndarray:
    return faces.face_reconstruct(X, train[keep].mean(axis=0), faces.eigenfaces(train, k)[1], k)


@cleaning.alternative
def decompose_weighted_covariance(X: np.ndarray, train: np.ndarray, keep: np.ndarray, k: int) -> np.ndarray:
    mean = np.average(train, axis=0, weights=keep)
    leading_eigenvectors = np.linalg.eigh(np.cov(train.T, fweights=keep)).eigenvectors[:, -k:]
    return (X - mean) @ (leading_eigenvectors @ leading_eigenvectors.T) + mean


@cleaning.alternative
def solve_by_orthogonal_iteration(
    X: np.ndarray, train: np.ndarray, keep: np.ndarray, k: int
) -> list[np.ndarray]:
    kept_images = np.array([row for row, is_kept in zip(train, keep, strict=True) if is_kept])
    mean, basis = kept_images.mean(axis=0), np.random.default_rng(0).normal(size=(X.shape[1], k))
    for _ in range(200):
        basis = np.linalg.qr((kept_images - mean).T @ ((kept_images - mean) @ basis)).Q
    return [mean + basis @ (basis.T @ (x - mean)) for x in X]
