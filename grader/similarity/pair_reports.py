"""The report on a pair of submissions: a summary of the matches, and both answers with highlighted lines."""

from collections.abc import Mapping
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from grader.models.results import GradingDetails
from grader.similarity.fingerprints import Fingerprints
from grader.similarity.ranking import FLAG_THRESHOLD, FingerprintIndex, SubmissionPair
from grader.similarity.starter_code import StarterCode
from grader.text import pluralize

PairVerdict = Literal["flagged", "below the threshold", "own earlier work"]
LineHighlight = Literal["rare", "common", ""]


class SourceListing(NamedTuple):
    """The source of one definition, with a highlight for each line."""

    location: str
    lines: list[tuple[LineHighlight, str]]


class AnswerComparison(NamedTuple):
    """A pair's answers to one problem. `sides` holds the listings of the first and the second submission."""

    problem: str
    title: str
    score: float
    evidence: str
    sides: list[list[SourceListing]]


class PairReport(NamedTuple):
    """A ranked pair. `first` and `second` are the labels of its submissions."""

    first: str
    second: str
    score: float
    verdict: PairVerdict
    answers: list[AnswerComparison]


def get_verdict(pair: SubmissionPair) -> PairVerdict:
    """Classify `pair` by its authors and its score."""
    if pair.first.is_resubmission_of(pair.second):
        return "own earlier work"
    return "flagged" if pair.score >= FLAG_THRESHOLD else "below the threshold"


def create_pair_report(
    pair: SubmissionPair, index: FingerprintIndex, starter_code: StarterCode, titles: Mapping[str, str]
) -> PairReport:
    """Compare the answers of `pair`, by descending score. `titles` maps problem ids to their titles.

    `index` tells rare matches from common ones, and `starter_code` is ignored.
    """
    first_answers, second_answers = pair.first.load_answers(), pair.second.load_answers()
    comparisons = []
    for problem, score, depth in sorted(pair.matches, key=lambda match: -match.score):
        answers = [first_answers[problem], second_answers[problem]]
        fingerprints = [starter_code.compute_own_fingerprints(answer)[depth] for answer in answers]
        matches = list(fingerprints[0].keys() & fingerprints[1].keys())
        submission_counts = index.count_submissions(matches)
        rare_matches = set(compress(matches, submission_counts < index.common_count))
        sides = [
            _create_listings(answer, answer_fingerprints, set(matches), rare_matches)
            for answer, answer_fingerprints in zip(answers, fingerprints, strict=True)
        ]
        evidence = _describe_matches(fingerprints, submission_counts, index.common_count)
        comparisons.append(AnswerComparison(problem, titles[problem], score, evidence, sides))
    return PairReport(pair.first.label, pair.second.label, pair.score, get_verdict(pair), comparisons)


def _describe_matches(
    fingerprints: list[Fingerprints], submission_counts: np.ndarray, common_count: int
) -> str:
    other_counts = submission_counts[submission_counts < common_count] - 2
    nonzero_counts = other_counts[other_counts > 0]
    parts = []
    if unique_match_count := len(other_counts) - len(nonzero_counts):
        parts.append(f"{unique_match_count} in no other submission")
    if len(nonzero_counts):
        count_range = pluralize(nonzero_counts.max(), "other")
        if nonzero_counts.min() != nonzero_counts.max():
            count_range = f"{nonzero_counts.min()} to {count_range}"
        parts.append(f"{len(nonzero_counts)} also in {count_range}")
    if common_match_count := len(submission_counts) - len(other_counts):
        parts.append(f"{common_match_count} too common to count")
    sizes = " and ".join(str(len(side)) for side in fingerprints)
    return (
        f"The answers have {sizes} operations, of which {len(submission_counts)} match: {', '.join(parts)}."
    )


def _create_listings(
    answer: GradingDetails, fingerprints: Fingerprints, matches: set[int], rare_matches: set[int]
) -> list[SourceListing]:
    highlights: dict[tuple[int, int], LineHighlight] = {
        line: "common" for fingerprint in matches for line in fingerprints[fingerprint]
    }
    highlights |= {line: "rare" for fingerprint in rare_matches for line in fingerprints[fingerprint]}
    return [
        SourceListing(
            definition.location,
            [
                (highlights.get((definition_index, line_number), ""), text)
                for line_number, text in enumerate(definition.source.split("\n"), 1)
            ],
        )
        for definition_index, definition in enumerate([*answer.definitions, *answer.helpers])
    ]
