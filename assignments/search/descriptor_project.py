from functools import cache

import numpy as np
import warps
from scipy import ndimage, stats

from assignments import samples
from assignments.search.judges import MatchingRate
from grader import Cases, case, problem
from solutions import feature_matching

descriptor_problem = problem(
    "descriptor_project",
    feature_matching.descriptor_project,
    points=3,
    hint=[
        "Deal with the light first. What can you do to a patch so that a gain and an offset leave no trace?",
        "For rotation, turn each patch to a direction of its own, or measure what turning leaves alone.",
    ],
    weights={"any rotation": 2},
)


@cache
def load_grey_photo(photo_name: str) -> np.ndarray:
    return ndimage.gaussian_filter(samples.load_array("photos", photo_name).mean(axis=2) / 255, 1)[::2, ::2]


@descriptor_problem.cases
def _(rng: np.random.Generator) -> Cases:
    for part, max_degrees in (("small rotations", 10), ("any rotation", 180)):
        patch_pairs = [
            warps.warped_pairs(load_grey_photo(photo_name), 25, max_degrees, rng)
            for photo_name in ("astronaut", "coffee", "motorcycle", "chelsea")
        ]
        patches = np.concatenate([pair[view_index] for view_index in (0, 1) for pair in patch_pairs])
        permutation = rng.permutation(len(patches))
        first_indices, second_indices = np.split(np.argsort(permutation), 2)
        yield case(part, patches[permutation], judge=MatchingRate(first_indices, second_indices, 0.8))
        # With one pair and a target rate of 0, this case only tests whether a row depends on other patches.
        yield case(part, patches[permutation[-4:]], judge=MatchingRate(np.array([0]), np.array([1]), 0))


def resample_to_polar(patches: np.ndarray) -> np.ndarray:
    """Return samples by `[patch, radius, angle]`, normalised to remove each patch's gain and offset."""
    coordinates = 10 + 10j + np.outer(np.arange(1, 11), np.exp(2j * np.pi * np.arange(32) / 32))
    rings = np.array(
        [ndimage.map_coordinates(patch, [coordinates.imag, coordinates.real], order=1) for patch in patches]
    )
    return (rings - rings.mean(axis=(1, 2), keepdims=True)) / rings.std(axis=(1, 2), keepdims=True)


def quantize_descriptors(descriptors: np.ndarray) -> np.ndarray:
    """Convert to float16: a mistake's output ships to students, and three digits identify it."""
    return descriptors.astype(np.float16)


@descriptor_problem.mistake("These are the raw pixels, which change with the light and with rotation.")
def return_raw_pixels(patches: np.ndarray) -> np.ndarray:
    return quantize_descriptors(patches.reshape(len(patches), -1))


@descriptor_problem.mistake("Normalised pixels withstand a change of light, but not a large rotation.")
def return_normalised_pixels(patches: np.ndarray) -> np.ndarray:
    return quantize_descriptors(stats.zscore(patches.reshape(len(patches), -1), axis=1))


@descriptor_problem.mistake("Sorted pixels withstand rotation, but not a change of light. Normalise them.")
def omit_normalisation(patches: np.ndarray) -> np.ndarray:
    return quantize_descriptors(np.sort(patches.reshape(len(patches), -1)))


@descriptor_problem.mistake(
    "You standardise each feature over all patches. Compute each row from its own patch."
)
def standardise_over_batch(patches: np.ndarray) -> np.ndarray:
    return stats.zscore(feature_matching.descriptor_project(patches), axis=0)


@descriptor_problem.alternative
def describe_with_ring_spectra(patches: np.ndarray) -> np.ndarray:
    spectra = np.fft.rfft(resample_to_polar(patches))
    return np.hstack([spectra[..., 0].real, np.abs(spectra[..., 1:6]).reshape(len(patches), -1)])


@descriptor_problem.alternative
def align_to_dominant_orientation(patches: np.ndarray) -> list[np.ndarray]:
    rings = resample_to_polar(patches)
    orientations = np.angle(rings.sum(axis=1) @ np.exp(2j * np.pi * np.arange(32) / 32))
    shifts = np.rint(orientations * 16 / np.pi).astype(int)
    return [np.roll(ring, -shift, axis=1).ravel() for ring, shift in zip(rings, shifts, strict=True)]


@descriptor_problem.alternative
def describe_with_circular_harmonics(patches: np.ndarray) -> np.ndarray:
    """A rotation shifts the phase of a harmonic equally at all radii, so these products are invariant."""
    offsets = np.add.outer(1j * np.arange(-10, 11), np.arange(-10, 11))
    disc_mask = np.abs(offsets) <= 10
    radii, orders = np.array([2, 4, 6, 8.5])[:, None], np.arange(7)[:, None, None]
    filters = np.exp(
        -((np.abs(offsets[disc_mask]) - radii) ** 2) / 2 + 1j * orders * np.angle(offsets[disc_mask])
    )
    harmonics = np.tensordot(stats.zscore(patches[:, disc_mask], axis=1), filters / np.sqrt(radii), (1, 2))
    directions = harmonics / np.linalg.norm(harmonics, axis=2, keepdims=True)
    products = (harmonics[..., None] * directions[:, :, None].conj()).reshape(len(patches), -1)
    return np.hstack([harmonics[:, 0].real, products.real, products.imag]).astype(np.float32)
