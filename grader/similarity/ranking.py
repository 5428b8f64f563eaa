"""Scores for pairs, from an inverted index of fingerprints. docs/similarity.md explains the constants."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from grader.similarity.data_flow import UnanalyzableCodeError
from grader.similarity.fingerprints import DEPTHS
from grader.similarity.starter_code import StarterCode
from grader.similarity.submissions import ComparedSubmission

FLAG_THRESHOLD = 35
_MAX_RARE_COUNT = 7  # a source and six copies: a fingerprint in at most this many submissions has weight 1
# A fingerprint in this fraction of the class has weight 0. The upper bound also limits the pairs to score.
_COMMON_FRACTION, _COMMON_COUNT_BOUNDS = 0.2, (10, 20)
_COINCIDENTAL_OPERATION_COUNT = 12  # this many operations may match in independent answers
# The weight of a match rises from 0 to 1 between these cosine similarities of the two answers.
_MIN_SIMILARITY, _FULL_SIMILARITY = 0.4, 0.9
_LARGE_CLASS_SIZE, _MIN_CLASS_WEIGHT = 200, 0.3


class ProblemMatch(NamedTuple):
    """A pair's score for one problem. `depth` is the fingerprint depth that gave the highest score."""

    problem: str
    score: float
    depth: int


class SubmissionPair(NamedTuple):
    """Two submissions, whose `score` is the sum of the scores of `matches`."""

    first: ComparedSubmission
    second: ComparedSubmission
    score: float
    matches: list[ProblemMatch]


class _IndexedAnswer(NamedTuple):
    """One answer's fingerprints. One that occurs in n answers of the submission has the weight 1/n."""

    submission_index: int
    fingerprints: np.ndarray
    weights: np.ndarray


class FingerprintIndex:
    """The fingerprints of `submissions` for `problem_ids`, without those of `starter_code`.

    A fingerprint in at least `common_count` submissions has weight 0. `skipped_answers` lists the submission
    and problem id of each answer that could not be analyzed.
    """

    def __init__(
        self,
        submissions: Sequence[ComparedSubmission],
        problem_ids: Iterable[str],
        starter_code: StarterCode,
    ) -> None:
        self._submissions = submissions
        self._problem_ids = set(problem_ids)
        self._answers: dict[tuple[str, int], list[_IndexedAnswer]] = defaultdict(list)
        self.skipped_answers: list[tuple[ComparedSubmission, str]] = []
        fingerprint_arrays = [self._add_submission(index, starter_code) for index in range(len(submissions))]
        self._fingerprints, self._submission_counts = np.unique(
            np.concatenate([_convert_to_array([]), *fingerprint_arrays]), return_counts=True
        )
        class_size = sum(len(fingerprints) > 0 for fingerprints in fingerprint_arrays)
        self.common_count = int(np.clip(class_size * _COMMON_FRACTION, *_COMMON_COUNT_BOUNDS))
        # In a small class, rarity is weak evidence.
        self._class_weight = min(
            1, max(_MIN_CLASS_WEIGHT, math.log(max(class_size, 2) / 2, _LARGE_CLASS_SIZE / 2))
        )

    def _add_submission(self, submission_index: int, starter_code: StarterCode) -> np.ndarray:
        submission, fingerprints_by_problem = self._submissions[submission_index], {}
        for problem, answer in submission.load_answers().items():
            try:
                if problem in self._problem_ids:
                    fingerprints_by_problem[problem] = starter_code.compute_own_fingerprints(answer)
            except UnanalyzableCodeError:
                self.skipped_answers.append((submission, problem))
        all_fingerprints: set[int] = set()
        for depth in DEPTHS:
            non_starter_fingerprints = {
                problem: fingerprints[depth].keys()
                for problem, fingerprints in fingerprints_by_problem.items()
            }
            problem_counts = Counter(
                fingerprint
                for fingerprints in non_starter_fingerprints.values()
                for fingerprint in fingerprints
            )
            for problem, fingerprints in non_starter_fingerprints.items():
                weights = np.array(
                    [1 / problem_counts[fingerprint] for fingerprint in fingerprints], np.float32
                )
                self._answers[problem, depth].append(
                    _IndexedAnswer(submission_index, _convert_to_array(fingerprints), weights)
                )
            all_fingerprints.update(problem_counts)
        return _convert_to_array(all_fingerprints)

    def count_submissions(self, fingerprints: Iterable[int]) -> np.ndarray:
        """Return the number of submissions that have each of `fingerprints`, which must be in the index."""
        return self._submission_counts[np.searchsorted(self._fingerprints, _convert_to_array(fingerprints))]

    def rank_pairs(self) -> list[SubmissionPair]:
        """Return the pairs that score at least 1 and involve the current term, by descending score."""
        matches: dict[tuple[int, int], dict[str, ProblemMatch]] = defaultdict(dict)
        for (problem, depth), answers in self._answers.items():
            for first, second, score in self._score_pairs(answers):
                best_matches = matches[first, second]
                if problem not in best_matches or score > best_matches[problem].score:
                    best_matches[problem] = ProblemMatch(problem, score, depth)
        pairs = []
        for (first, second), best_matches in sorted(matches.items()):
            first_submission, second_submission = self._submissions[first], self._submissions[second]
            score = sum(match.score for match in best_matches.values())
            if score >= 1 and not (
                first_submission.earlier_directory and second_submission.earlier_directory
            ):
                pairs.append(
                    SubmissionPair(first_submission, second_submission, score, list(best_matches.values()))
                )
        return sorted(pairs, key=lambda pair: -pair.score)

    def _score_pairs(self, answers: list[_IndexedAnswer]) -> Iterator[tuple[int, int, float]]:
        rows = np.repeat(
            [answer.submission_index for answer in answers], [len(answer.fingerprints) for answer in answers]
        )
        columns = np.searchsorted(
            self._fingerprints, np.concatenate([answer.fingerprints for answer in answers])
        )
        rarity = np.interp(self._submission_counts[columns], [_MAX_RARE_COUNT, self.common_count], [1, 0])
        weights = np.concatenate([answer.weights for answer in answers]) * rarity
        is_rare, shape = weights > 0, (len(self._submissions), len(self._fingerprints))
        matrix = sparse.csr_array((np.sqrt(weights[is_rare]), (rows[is_rare], columns[is_rare])), shape)
        # A sparse product visits only the pairs that share a fingerprint.
        products = matrix @ matrix.T
        sizes, overlaps = products.diagonal(), sparse.triu(products, 1, "coo")
        similarity = overlaps.data / np.sqrt(sizes[overlaps.row] * sizes[overlaps.col])
        match_weights = np.interp(similarity, [_MIN_SIMILARITY, _FULL_SIMILARITY], [0, 1])
        scores = (overlaps.data - _COINCIDENTAL_OPERATION_COUNT) * match_weights
        for entry in np.flatnonzero(scores > 0):
            yield (
                int(overlaps.row[entry]),
                int(overlaps.col[entry]),
                float(scores[entry] * self._class_weight),
            )


def _convert_to_array(fingerprints: Iterable[int]) -> np.ndarray:
    return np.fromiter(fingerprints, np.int64)
