import math
from collections import Counter
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from assignments.search.judges import Poses, Transfer
from grader import Cases, case, problem
from solutions import feature_matching

pose_voting_problem = problem(
    "pose_voting",
    feature_matching.pose_voting,
    points=4,
    hint=[
        "A match gives s and θ directly. Then t takes the scaled and turned model point to its place.",
        "In each coordinate, the true votes lie in two adjacent cells of width 1. Let your bins overlap.",
        "With a = s cos θ and b = s sin θ the map is linear in (a, b, tx, ty): use linear least squares.",
    ],
)
pose_votes_target = pose_voting_problem.also(feature_matching.pose_votes, judge=Poses())


def generate_features(rng: np.random.Generator, feature_count: int) -> np.ndarray:
    return rng.uniform([-50, -50, 1, 0], [50, 50, 6, 2 * np.pi], (feature_count, 4))


@pose_votes_target.cases
def _(rng: np.random.Generator) -> Cases:
    for match_count in (1, 4, 15):
        yield case(
            "the vote of one match",
            generate_features(rng, match_count).round(2),
            generate_features(rng, match_count).round(2),
        )


def compute_votes(
    model: np.ndarray, scene: np.ndarray, apply_scale: bool = True, rotation_sign: int = 1
) -> np.ndarray:
    rows = []
    for (x, y, size, angle), (u, v, scene_size, scene_angle) in zip(model, scene, strict=True):
        s, theta = scene_size / size, (scene_angle - angle) % math.tau
        a, b = (s if apply_scale else 1) * np.array(
            [math.cos(rotation_sign * theta), math.sin(rotation_sign * theta)]
        )
        rows.append([s, theta, u - a * x + b * y, v - b * x - a * y])
    return np.array(rows)


@pose_votes_target.mistake(
    "Your t is the plain difference of the positions. Scale and turn the model's point first."
)
def subtract_untransformed_positions(model: np.ndarray, scene: np.ndarray) -> np.ndarray:
    return compute_votes(model, scene, apply_scale=False, rotation_sign=0)


@pose_votes_target.mistake("Your t turns the model's point, but does not scale it. Subtract s R(θ) x.")
def omit_scale(model: np.ndarray, scene: np.ndarray) -> np.ndarray:
    return compute_votes(model, scene, apply_scale=False)


@pose_votes_target.mistake("You turn the model's point by -θ. Check the signs in R(θ).")
def negate_rotation(model: np.ndarray, scene: np.ndarray) -> np.ndarray:
    return compute_votes(model, scene, rotation_sign=-1)


@pose_votes_target.mistake("Your pose takes the scene to the model. It should take the model to the scene.")
def return_inverse_pose(model: np.ndarray, scene: np.ndarray) -> np.ndarray:
    return compute_votes(scene, model)


@pose_votes_target.alternative
def compute_with_loop(model: np.ndarray, scene: np.ndarray) -> np.ndarray:
    return compute_votes(model, scene)


@pose_votes_target.alternative
def compute_with_signed_angles(model: np.ndarray, scene: np.ndarray) -> np.ndarray:
    complex_scales = scene[:, 2] * np.exp(1j * scene[:, 3]) / (model[:, 2] * np.exp(1j * model[:, 3]))
    translations = scene[:, :2] @ [1, 1j] - complex_scales * (model[:, :2] @ [1, 1j])
    return np.transpose([abs(complex_scales), np.angle(complex_scales), translations.real, translations.imag])


def compute_vote_distances(
    votes: np.ndarray, other_votes: np.ndarray, spread: np.ndarray, wrap_angles: bool = True
) -> np.ndarray:
    """Return, by `[vote, other vote]`, the largest difference in any coordinate, in units of `spread`."""
    differences = votes[:, None] - other_votes
    differences[..., 0] = np.log(votes[:, None, 0] / other_votes[:, 0])
    if wrap_angles:
        differences[..., 1] = (differences[..., 1] + np.pi) % (2 * np.pi) - np.pi
    return np.abs(differences / spread).max(axis=2)


def fit_similarity(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    complex_source, complex_target = source @ [1, 1j], target @ [1, 1j]
    centred_source = complex_source - complex_source.mean()
    complex_scale = np.vdot(centred_source, complex_target) / np.vdot(centred_source, centred_source)
    translation = complex_target.mean() - complex_scale * complex_source.mean()
    return np.array(
        [abs(complex_scale), np.angle(complex_scale) % (2 * np.pi), translation.real, translation.imag]
    )


def generate_matches(
    rng: np.random.Generator, pose: np.ndarray, match_count: int, noise_sigma: float = 0.1
) -> np.ndarray:
    """Return rows of (source, target, vote). Sizes and angles are biased, so the mean vote is a poor fit."""
    model = generate_features(rng, match_count)
    s, theta, tx, ty = pose
    model[:, :2] *= min(1, 1.6 / s)  # keeps the variance of the votes for t bounded as s grows
    scene_positions = s * np.exp(1j * theta) * (model[:, :2] @ [1, 1j]) + tx + 1j * ty
    target = np.column_stack([scene_positions.real, scene_positions.imag]) + rng.normal(
        0, noise_sigma, (match_count, 2)
    )
    size_error, angle_error = rng.uniform(0.01, 0.11, (2, match_count))
    angles = (model[:, 3] + theta + angle_error) % (2 * np.pi)
    votes = feature_matching.pose_votes(
        model, np.column_stack([target, model[:, 2] * s * np.exp(size_error), angles])
    )
    votes[:, 1] %= 2 * np.pi
    return np.hstack([model[:, :2], target, votes])


@pose_voting_problem.cases
def _(rng: np.random.Generator) -> Cases:
    spread = np.array([0.12, 0.12, 40, 40])
    for case_index, (part, distractor_count) in enumerate(
        [("one object", 0)] * 3 + [("rival objects", 4)] * 11
    ):
        pose = rng.uniform([0.8, 0, 0, 0], [1.6, 2 * np.pi, 400, 400])
        distractor_scale = 0.4 * pose[0]
        if 3 <= case_index < 7:  # the votes lie on both sides of the wraparound at 2π
            pose[1] = -0.06
        if case_index >= 11:  # at this scale the true votes agree in ln s, but not in s
            pose[0] *= 12
        # Each distractor differs from the object in one coordinate only.
        angle_offset = (0.9, np.pi)[case_index % 2]  # near angle 0, adding π leaves the sine unchanged
        if case_index in (7, 8, 9, 11):  # the mirrored angle has the same cosine
            pose[1] = rng.uniform(0.5, 2.6) + rng.choice([0, np.pi])
            angle_offset = -2 * pose[1] - 0.12
        pose_offsets = np.diag([distractor_scale - pose[0], angle_offset, 250, -250])
        # Without distractors the noise is low, so any bin of true votes gives a fit within the tolerance.
        rows = generate_matches(rng, pose, 16, noise_sigma=0.1 if distractor_count else 0.02)
        model, scene = (
            generate_features(rng, 20),
            generate_features(rng, 20) * [4, 4, 1, 1] + [200, 200, 0, 0],
        )
        outliers = np.hstack([model[:, :2], scene[:, :2], feature_matching.pose_votes(model, scene)])
        outliers[:, 5] %= 2 * np.pi
        # No outlier differs from the object in its angle alone, so only distractors test the angle bins.
        outliers = outliers[
            compute_vote_distances(outliers[:, 4:], rows[:, 4:], spread * [1, np.inf, 1, 1]).min(axis=1) > 2
        ]
        for match_rows in [
            *(generate_matches(rng, pose + offset, 12) for offset in pose_offsets[:distractor_count]),
            outliers,
        ]:
            rows = np.vstack(
                [
                    rows,
                    match_rows[
                        compute_vote_distances(match_rows[:, 4:], rows[:, 4:], spread).min(axis=1) > 4
                    ],
                ]
            )
        permutation = rng.permutation(len(rows))
        yield case(
            part, *np.split(rows[permutation], [2, 4], axis=1), spread, judge=Transfer(permutation < 16, 0.5)
        )


def find_largest_bin(votes: np.ndarray, spread: np.ndarray, wrap_angles: bool = True) -> np.ndarray:
    """Return the membership mask of the bin with the most votes, among bins centred on a vote."""
    is_near = compute_vote_distances(votes, votes, spread, wrap_angles) <= 1
    return is_near[is_near.sum(axis=1).argmax()]


@pose_voting_problem.mistake(
    "You fit the pose to all matches, false ones too. Fit it to those of the winning bin."
)
def fit_all_matches(
    source: np.ndarray, target: np.ndarray, votes: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    return fit_similarity(source, target)


@pose_voting_problem.mistake(
    "You average the winning votes, whose sizes and angles are rough. Fit the pose to the positions."
)
def average_winning_votes(
    source: np.ndarray, target: np.ndarray, votes: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    return votes[find_largest_bin(votes, spread)].mean(axis=0)


@pose_voting_problem.mistake(
    "You treat angles just above 0 and just below 2π as far apart, which splits the true votes."
)
def omit_angle_wraparound(
    source: np.ndarray, target: np.ndarray, votes: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    inliers = find_largest_bin(votes, spread, wrap_angles=False)
    return fit_similarity(source[inliers], target[inliers])


@pose_voting_problem.mistake(
    "You bin s itself, which scatters the votes for a large object. `spread[0]` is for ln s."
)
def omit_scale_logarithm(
    source: np.ndarray, target: np.ndarray, votes: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    inliers = find_largest_bin(np.column_stack([np.exp(votes[:, 0]), votes[:, 1:]]), spread)
    return fit_similarity(source[inliers], target[inliers])


@pose_voting_problem.mistake(
    "Your fit takes the target to the source. It should take the source to the target."
)
def fit_inverse_pose(
    source: np.ndarray, target: np.ndarray, votes: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    return feature_matching.pose_voting(target, source, votes, spread)


@pose_voting_problem.alternative
def solve_with_vote_centred_bins(
    source: np.ndarray, target: np.ndarray, votes: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    inliers = find_largest_bin(votes, spread)
    return fit_similarity(source[inliers], target[inliers])


@pose_voting_problem.alternative
def solve_with_sixteen_bins_per_vote(
    source: np.ndarray, target: np.ndarray, votes: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    sector_count = math.ceil(math.pi / spread[1])
    bin_widths = [2 * spread[0], math.tau / sector_count, 2 * spread[2], 2 * spread[3]]
    bins_by_vote = []
    for s, theta, tx, ty in votes:
        i, j, x, y = np.floor(np.divide([math.log(s), theta, tx, ty], bin_widths) - 0.5).tolist()
        bins_by_vote.append(
            list(product((i, i + 1), (j % sector_count, (j + 1) % sector_count), (x, x + 1), (y, y + 1)))
        )
    ((best_bin, _),) = Counter(key for vote_bins in bins_by_vote for key in vote_bins).most_common(1)
    inliers = [best_bin in vote_bins for vote_bins in bins_by_vote]
    return fit_similarity(source[inliers], target[inliers])


@pose_voting_problem.alternative
def solve_with_periodic_range_search(
    source: np.ndarray, target: np.ndarray, votes: np.ndarray, spread: np.ndarray
) -> np.ndarray:
    scaled_votes = np.column_stack([np.log(votes[:, 0]), votes[:, 1:]]) / spread
    periods = np.array([1e9, math.tau / spread[1], 1e9, 1e9])
    tree = KDTree((scaled_votes - scaled_votes.min(axis=0)) % periods, boxsize=periods)
    inliers = max(tree.query_ball_point(tree.data, 1.5, p=np.inf), key=len)
    return fit_similarity(source[inliers], target[inliers])
