import numpy as np

from assignments import samples
from assignments.pca_cca.judges import only
from grader import Cases, case, problem
from grader.judges import Value
from solutions import faces

MeanImagePair = tuple[np.ndarray, np.ndarray]
ITEM_NAMES = ("overall", "of_tagged")

mean_faces = problem(
    "mean_faces",
    faces.mean_faces,
    points=5,
    hint=[
        "Which axis of `images` counts the images? And what is 200 + 100 in uint8?",
        "Indexing with a Boolean array keeps the entries at which it is True.",
        "`np.mean` takes an `axis`, and works in floats even for uint8 input.",
    ],
    weights={"all the images": 2, "the tagged images": 3},
)


@mean_faces.cases
def _(rng: np.random.Generator) -> Cases:
    inputs = [
        (samples.sample_faces(rng, n, block_size).astype(np.uint8), tagged_count)
        for n, block_size, tagged_count in (
            (3, 23, 2),
            (1, 9, 1),
            (12, 5, 5),
            (9, 7, 1),
            (7, 7, 7),
            (40, 6, 13),
        )
    ]
    # The sum of 300 images with values of at least 235 overflows uint16 too.
    inputs.append((rng.integers(235, 256, (320, 2, 3), dtype=np.uint8), 300))
    for images, tagged_count in inputs:
        tagged = rng.permutation(len(images)) < tagged_count
        yield case("all the images", images, tagged, judge=only("overall", Value(), ITEM_NAMES))
        yield case("the tagged images", images, tagged, judge=only("of_tagged", Value(), ITEM_NAMES))


@mean_faces.mistake("You add the images up in uint8, which wraps round at 256. Convert them to floats first.")
def sum_in_uint8(images: np.ndarray, tagged: np.ndarray) -> list[np.ndarray]:
    return [group.sum(axis=0, dtype=np.uint8) / len(group) for group in (images, images[tagged])]


@mean_faces.mistake("You average each image over its pixels. Average each pixel over the images: axis 0.")
def average_over_pixels(images: np.ndarray, tagged: np.ndarray) -> MeanImagePair:
    return np.mean(images, (1, 2)), np.mean(images[tagged], (1, 2))


@mean_faces.mistake("You average along the last axis, which runs across a row. The images lie along axis 0.")
def average_over_last_axis(images: np.ndarray, tagged: np.ndarray) -> MeanImagePair:
    return np.mean(images, -1), np.mean(images[tagged], -1)


@mean_faces.mistake(
    "You divide the sum of the tagged images by the number of all images. Count the tagged ones."
)
def divide_by_total_count(images: np.ndarray, tagged: np.ndarray) -> MeanImagePair:
    overall_mean, tagged_mean = faces.mean_faces(images, tagged)
    return overall_mean, tagged_mean * tagged.mean()


@mean_faces.mistake(
    "Your second mean is that of the images without the tag. Take those where `tagged` is True."
)
def invert_mask(images: np.ndarray, tagged: np.ndarray) -> MeanImagePair:
    return faces.mean_faces(images, ~tagged)


@mean_faces.mistake(
    "Your means are cut down to whole numbers. Return floats, and do not convert back to uint8."
)
def truncate_to_uint8(images: np.ndarray, tagged: np.ndarray) -> list[np.ndarray]:
    return [mean.astype(np.uint8) for mean in faces.mean_faces(images, tagged)]


@mean_faces.mistake("Your means are rounded to whole numbers. Return them as they are.")
def round_means(images: np.ndarray, tagged: np.ndarray) -> list[np.ndarray]:
    return [mean.round() for mean in faces.mean_faces(images, tagged)]


@mean_faces.mistake("You rescale the pixels to run from 0 to 1. Keep the scale of the input, 0 to 255.")
def rescale_to_unit_range(images: np.ndarray, tagged: np.ndarray) -> MeanImagePair:
    return faces.mean_faces(images / 255, tagged)


@mean_faces.alternative
def accumulate_with_loop(images: np.ndarray, tagged: np.ndarray) -> MeanImagePair:
    total, tagged_total = np.zeros(images.shape[1:]), np.zeros(images.shape[1:])
    for image, has_tag in zip(images, tagged, strict=True):
        total += image
        if has_tag:
            tagged_total += image
    return total / len(images), tagged_total / sum(tagged)


@mean_faces.alternative
def return_weighted_averages_as_lists(images: np.ndarray, tagged: np.ndarray) -> list[list[float]]:
    return [np.average(images, 0, weights).tolist() for weights in (None, tagged * 1.0)]


@mean_faces.alternative
def compute_in_float32(images: np.ndarray, tagged: np.ndarray) -> MeanImagePair:
    return faces.mean_faces(images.astype(np.float32), tagged)
