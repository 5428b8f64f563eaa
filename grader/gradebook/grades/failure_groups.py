"""Grouping the students who fail a problem by their failure signatures."""

from collections import defaultdict
from math import isclose
from typing import NamedTuple

from grader.gradebook.grades.student_grade import StudentGrade
from grader.models.submission import RawScore

_MIN_SUSPECT_GROUP_SIZE = 4
_MAX_COMPARED_GROUPS = 50


class FailureGroup(NamedTuple):
    """Students who fail a problem identically. `mistake_message` is empty unless it is a known mistake."""

    mistake_message: str
    student_ids: list[str]
    example_score: RawScore


class FailureSummary(NamedTuple):
    """The failure groups of one problem, largest first, and the number of students who attempted it."""

    attempted_count: int
    groups: list[FailureGroup]

    @property
    def is_suspect(self) -> bool:
        """Whether most students who attempted it are in one group, so its judge or statement may be wrong."""
        largest_size = len(self.groups[0].student_ids) if self.groups else 0
        return largest_size >= _MIN_SUSPECT_GROUP_SIZE and 2 * largest_size > self.attempted_count


class _StudentFailure(NamedTuple):
    checksums: list[float]
    student_id: str
    score: RawScore


def summarize_failures(problem_id: str, grades: list[StudentGrade]) -> FailureSummary:
    """Group the failures of `problem_id` in `grades`. Omit a group of one unless it is a known mistake."""
    by_signature: dict[tuple[str, ...], list[_StudentFailure]] = defaultdict(list)
    attempted_count = 0
    for grade in grades:
        score = grade.attempt.scores.get(problem_id) if grade.attempt else None
        if score is None or score.status in ("missing", "grader_fault"):
            continue
        attempted_count += 1
        if signature := score.failure_signature:
            failure = _StudentFailure(signature.checksums, grade.id, score)
            by_signature[signature.mistake, signature.function, signature.structure].append(failure)
        elif score.status == "failed" and not score.staff_message:  # a forbidden name or package
            by_signature["", "a rule"].append(_StudentFailure([], grade.id, score))
    groups = [
        group
        for (mistake_message, *_), student_failures in by_signature.items()
        for group in _group_by_checksums(mistake_message, student_failures)
        if group.mistake_message or len(group.student_ids) > 1
    ]
    groups.sort(key=lambda group: (-len(group.student_ids), group.student_ids))
    return FailureSummary(attempted_count, groups)


def _group_by_checksums(mistake_message: str, student_failures: list[_StudentFailure]) -> list[FailureGroup]:
    """Group the `student_failures` whose checksums are approximately equal.

    They are sorted by the sum of their checksums, so each is compared with only the most recent groups.
    """
    groups: list[tuple[list[float], FailureGroup]] = []
    sorted_failures = sorted(
        student_failures, key=lambda failure: (sum(failure.checksums), failure.student_id)
    )
    for checksums, student_id, score in sorted_failures:
        for group_checksums, group in reversed(groups[-_MAX_COMPARED_GROUPS:]):
            if _are_checksums_close(checksums, group_checksums):
                group.student_ids.append(student_id)
                break
        else:
            groups.append((checksums, FailureGroup(mistake_message, [student_id], score)))
    for _, group in groups:
        group.student_ids.sort()
    return [group for _, group in groups]


def _are_checksums_close(first: list[float], second: list[float]) -> bool:
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(isclose(*pair, rel_tol=1e-5, abs_tol=1e-9) for pair in pairs)
