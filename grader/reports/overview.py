"""The class overview for staff: score statistics, and the students who need attention."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import NamedTuple

from markupsafe import Markup, escape

from grader.gradebook.database.assignment import AssignmentInfo, ProblemInfo, format_written_item
from grader.gradebook.diagnostics import create_warning
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.grades.failure_groups import FailureGroup, FailureSummary, summarize_failures
from grader.gradebook.grades.student_grade import StudentGrade
from grader.gradebook.policy.settings import format_datetime
from grader.grading.points import round_points
from grader.models.diagnostics import Diagnostic, list_messages
from grader.models.marks import RubricItem
from grader.models.questions import WrittenQuestion
from grader.models.rules import PART_LIMIT_PHRASES
from grader.models.submission import RawScore
from grader.reports.student_reports import get_file_stem
from grader.templating.pages import STATUS_SYMBOLS, render_page
from grader.text import format_list, format_points, pluralize

_HISTOGRAM_BIN_COUNT = 10
_MAX_FAILURE_GROUPS = 12


class ProblemStatistics(NamedTuple):
    """The raw scores of a class on one problem."""

    problem: ProblemInfo
    passed_count: int
    graded_count: int
    mean_score: float | None
    failure_summary: FailureSummary


class QuestionStatistics(NamedTuple):
    """The marking progress and scores of a class on one written question."""

    question: WrittenQuestion
    marked_count: int
    answer_count: int
    mean_score: float | None
    rubric_item_counts: list[tuple[RubricItem, int]]  # each item, and how many answers have it


class HistogramBin(NamedTuple):
    """One bin of the histogram of total scores."""

    label: str
    student_count: int
    height_percent: int  # relative to the largest bin


class MedianScore(NamedTuple):
    """The median of the total scores."""

    label: str  # "final scores" or "the automatic part"
    score: float | None
    max_score: float


@dataclass
class ClassOverview:
    """Statistics of `grades`. `output_diagnostics` are about the files that were written from them."""

    grades: AssignmentGrades
    output_diagnostics: list[Diagnostic]

    @property
    def assignment_info(self) -> AssignmentInfo:
        return self.grades.assignment_info

    @property
    def has_faults(self) -> bool:
        """Whether a grader fault left any student without a grade."""
        return any(grade.state == "grader fault" for grade in self.grades.student_grades)

    def format_state_counts(self) -> str:
        """Return a line with the number of students in each state."""
        counts = Counter(grade.state for grade in self.grades.student_grades)
        formatted_counts = ", ".join(f"{count} {state}" for state, count in counts.most_common())
        return f"{pluralize(counts.total(), 'student')}: {formatted_counts}."

    def format_deadline(self) -> str:
        """Return a line with the deadline, or "" if there is none."""
        return f"Due {format_datetime(self.grades.staff_files.due)}." if self.grades.staff_files.due else ""

    def list_diagnostics(self) -> list[Diagnostic]:
        """Return the errors and warnings that concern the class, rather than one student."""
        diagnostics = [*self.output_diagnostics, *self.grades.diagnostics]
        for row in self.problem_statistics:
            summary = row.failure_summary
            if summary.is_suspect:
                message = (
                    f"{len(summary.groups[0].student_ids)} of the {summary.attempted_count} "
                    f"who tried `{row.problem.id}` fail it in one way. "
                    "The check or the statement may be at fault."
                )
                diagnostics.append(create_warning("common_failure", message))
        statuses = (grade.attempt.sandbox_status for grade in self.grades.student_grades if grade.attempt)
        if any(status and status.files == "none" for status in statuses):
            message = "Some submissions ran unconfined, and could have read the solutions."
            diagnostics.append(create_warning("ran_unconfined", message))
        return diagnostics

    @cached_property
    def _total_scores(self) -> tuple[str, list[float], float]:
        """The label, values and maximum of the final scores, or of the automatic ones until marking ends."""
        submitted_grades = [grade for grade in self.grades.student_grades if grade.submission]
        scores = [grade.final_score for grade in submitted_grades if grade.final_score is not None]
        if scores and not any(grade.state == "not marked" for grade in submitted_grades):
            return "final scores", scores, self.grades.max_final_score
        scores = [grade.automatic_score for grade in submitted_grades if grade.automatic_score is not None]
        return "the automatic part", scores, self.grades.max_automatic_score

    def compute_median(self) -> MedianScore:
        """Return the median total score of the students who have one."""
        label, scores, max_score = self._total_scores
        return MedianScore(label, round_points(median(scores)) if scores else None, max_score)

    def compute_histogram(self) -> list[HistogramBin]:
        """Return equal-width bins of the total scores. The last includes the maximum and extra credit."""
        _, scores, max_score = self._total_scores
        counts = Counter(
            min(int(round(_HISTOGRAM_BIN_COUNT * score / (max_score or 1), 6)), _HISTOGRAM_BIN_COUNT - 1)
            for score in scores
        )
        max_count = max(counts.values(), default=1)
        return [
            HistogramBin(
                format_points(max_score * bin_index / _HISTOGRAM_BIN_COUNT),
                counts[bin_index],
                100 * counts[bin_index] // max_count,
            )
            for bin_index in range(_HISTOGRAM_BIN_COUNT)
        ]

    @cached_property
    def _representative_grades(self) -> list[StudentGrade]:
        """One grade for each submission, so that a group is counted once."""
        return [members[0] for members in self.grades.by_submission.values()]

    def render_score_cells(self, grade: StudentGrade, report_url: str) -> Markup:
        """Return the cells of the score table for `grade`, with links to `report_url`.

        They are most of the page, and a template renders them too slowly.
        """
        raw_scores = _get_raw_scores(grade)
        cells = []
        for item in self._item_names:
            score, raw_score = grade.scores.get(item), raw_scores.get(item)
            status, tooltip = (raw_score.status, raw_score.feedback) if raw_score else ("written", "")
            if adjustment := grade.adjustments.get(item):
                status, tooltip = "adjusted", adjustment.reason
            symbol = STATUS_SYMBOLS.get(status, "*" if adjustment else "")
            text = f"{symbol} {format_points(score)}" if raw_score or score is not None else ""
            if status not in ("passed", "missing", "written"):
                text = f'<a href="{escape(report_url)}#{escape(item)}" title="{escape(tooltip)}">{text}</a>'
            cells.append(f'<td class="{status}">{text}</td>')
        return Markup("".join(cells))

    @cached_property
    def _item_names(self) -> list[str]:
        return list(self.assignment_info.get_max_scores())

    @cached_property
    def problem_statistics(self) -> list[ProblemStatistics]:
        """The statistics of each problem's raw scores, with a group counted once."""
        scores_by_submission = list(map(_get_raw_scores, self._representative_grades))
        statistics = []
        for problem in self.assignment_info.problems:
            scores = [
                raw_scores[problem.id] for raw_scores in scores_by_submission if problem.id in raw_scores
            ]
            passed_count = sum(score.status == "passed" for score in scores)
            mean_score = _compute_mean(score.score for score in scores)
            failure_summary = summarize_failures(problem.id, self._representative_grades)
            statistics.append(
                ProblemStatistics(problem, passed_count, len(scores), mean_score, failure_summary)
            )
        return statistics

    def list_common_failures(self, *, is_known_mistake: bool) -> list[tuple[ProblemStatistics, FailureGroup]]:
        """Return the largest failure groups that match a known mistake or not, by `is_known_mistake`."""
        groups = (
            (row, group)
            for row in self.problem_statistics
            for group in row.failure_summary.groups
            if bool(group.mistake_message) == is_known_mistake
        )
        return sorted(groups, key=lambda pair: -len(pair[1].student_ids))[:_MAX_FAILURE_GROUPS]

    def iter_question_statistics(self) -> Iterator[QuestionStatistics]:
        """Yield the statistics of each written question, without excused students."""
        grades = [grade for grade in self._representative_grades if grade.state != "excused"]
        for question in self.assignment_info.questions:
            scores = [grade.scores.get(format_written_item(question.id)) for grade in grades]
            marks = (grade.marks.get(question.id) for grade in grades)
            use_counts = Counter(id for mark in marks if mark for id in mark.rubric_item_ids)
            rubric_item_counts = [
                (item, use_counts[id])
                for id, item in self.assignment_info.rubrics.get(question.id, {}).items()
                if use_counts[id] or not item.is_removed
            ]
            marked_count = sum(score is not None for score in scores)
            yield QuestionStatistics(
                question,
                marked_count,
                len(scores),
                _compute_mean(scores),
                rubric_item_counts if use_counts else [],
            )

    def iter_staff_messages(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Yield the id of each student who has staff-only messages, and the messages by problem id."""
        for grade in self.grades.student_grades:
            scores = ((item, score) for item, score in _get_raw_scores(grade).items() if item in grade.scores)
            if messages := {item: score.staff_message for item, score in scores if score.staff_message}:
                yield grade.id, messages

    def get_attention_reasons(self) -> dict[str, list[Diagnostic]]:
        """Return by student id the reasons to review a submission. Withheld grades come first."""
        state_ranks = {"grader fault": 0, "on hold": 1, "no submission": 3}
        sorted_grades = sorted(self.grades.student_grades, key=lambda grade: state_ranks.get(grade.state, 2))
        return {grade.id: reasons for grade in sorted_grades if (reasons := _list_attention_reasons(grade))}

    def render_index(self) -> bytes:
        """Return the content of `index.html`."""
        return render_page(
            "index.html", overview=self, assignment_info=self.assignment_info, get_file_stem=get_file_stem
        ).encode()


def _compute_mean(scores: Iterable[float | None]) -> float | None:
    known_scores = [score for score in scores if score is not None]
    return round_points(fmean(known_scores)) if known_scores else None


def _get_raw_scores(grade: StudentGrade) -> dict[str, RawScore]:
    return grade.attempt.scores if grade.attempt else {}


def _is_stopped_at_limit(score: RawScore) -> bool:
    """Return whether a limit stopped the problem of `score`, and not only one of its parts."""
    phrase = PART_LIMIT_PHRASES.get(score.status)
    return phrase is not None and not (score.score and phrase in score.feedback)


def _list_attention_reasons(grade: StudentGrade) -> list[Diagnostic]:
    errors, scores = grade.errors, _get_raw_scores(grade)
    # The error for a withheld score quotes its feedback, which is stored as a warning too. Show it once.
    quoted_text = " ".join(list_messages(errors))
    reasons = [*errors, *(warning for warning in grade.warnings if warning.message not in quoted_text)]
    stopped_ids = [item for item in grade.scores if item in scores and _is_stopped_at_limit(scores[item])]
    if stopped_ids:
        reasons.append(
            create_warning("stopped_at_limit", f"Stopped at a limit: {format_list(stopped_ids, 4)}.")
        )
    if grade.state == "no submission":
        reasons.append(create_warning("no_submission", "Submitted nothing."))
    elif grade.late_penalty.percent == 100 and grade.final_score == 0:
        reasons.append(create_warning("too_late", "Too late to earn anything."))
    elif not reasons and grade.automatic_score == 0:
        reasons.append(create_warning("zero_score", "No points at all."))
    return reasons
