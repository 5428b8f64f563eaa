"""Prints the score changes and the summary of a graded class."""

from pathlib import Path

from grader.cli.terminal import print_table, print_text
from grader.gradebook.database.history import ScoreChange
from grader.gradebook.grades.history import LATE_PENALTY_ITEM
from grader.gradebook.policy.staff_tables import FINAL_SCORE_ITEM
from grader.models.diagnostics import list_messages
from grader.reports.explanation import format_change
from grader.reports.overview import ClassOverview
from grader.text import format_points, pluralize, truncate_text

_MAX_LISTED_ITEMS = 15


def print_run_counts(overview: ClassOverview, graded_count: int, unchanged_count: int) -> None:
    """Print `graded_count` and `unchanged_count` for the assignment of `overview`."""
    suffix = f" {unchanged_count} had not changed." if unchanged_count else ""
    print_text(
        f"Graded {pluralize(graded_count, 'submission')} of {overview.assignment_info.name}.{suffix}", "bold"
    )


def print_changes(changes: list[ScoreChange], dry_run: bool) -> None:
    """Print the `changes` to existing scores, the largest decrease first. A `dry_run` lists all of them."""

    def compute_score_delta(change: ScoreChange) -> float:
        delta = (change.new_score or 0) - (change.old_score or 0)
        return -delta if change.item == LATE_PENALTY_ITEM else delta

    score_changes = [change for change in changes if change.old_score is not None]
    score_changes.sort(
        key=lambda change: (compute_score_delta(change), change.student_id, change.item == FINAL_SCORE_ITEM)
    )
    if score_changes or dry_run:
        print_text(
            f"{pluralize(len(score_changes), 'score')} {'would move' if dry_run else 'moved'}.", "bold"
        )
    listed_changes = score_changes if dry_run else score_changes[:_MAX_LISTED_ITEMS]
    for change in listed_changes:
        print_text(f"  {format_change(change)}")
    if dry_run:
        newly_scored_ids = {
            change.student_id
            for change in changes
            if change.old_score is None and change.new_score is not None
        }
        prefix = (
            f"{pluralize(len(newly_scored_ids), 'student')} would get scores that are now missing. "
            if newly_scored_ids
            else ""
        )
        print_text(f"{prefix}Nothing was changed.")
    elif len(score_changes) > _MAX_LISTED_ITEMS:
        print_text(f"  … and {len(score_changes) - _MAX_LISTED_ITEMS} more: see `grader history`.")


def print_summary(overview: ClassOverview, output_directory: Path) -> None:
    """Print the statistics and diagnostics of `overview`, and the index's path in `output_directory`."""
    score_label, median_score, max_score = overview.compute_median()
    print_text(" ".join(filter(None, [overview.format_state_counts(), overview.format_deadline()])))
    print_text(f"Median of {score_label}: {format_points(median_score)} of {format_points(max_score)}.\n")
    rows = [
        [
            row.problem.id + (" (extra)" if row.problem.extra else ""),
            f"{row.passed_count}/{row.graded_count}",
            format_points(row.mean_score),
            format_points(row.problem.max_score),
        ]
        for row in overview.problem_statistics
        if row.graded_count
    ]
    print_table(["Problem", "Passed", "Mean", "Out of"], rows, numeric=(1, 2, 3))
    attention_items = list(overview.get_attention_reasons().items())
    print_text(f"\nNeeding attention: {len(attention_items) or 'nobody'}", "bold")
    for student_id, reasons in attention_items[:_MAX_LISTED_ITEMS]:
        reason_text = truncate_text(" ".join(list_messages(reasons)), 300)
        print_text(f"  {student_id}: {reason_text}".replace("\n", " "))
    if len(attention_items) > _MAX_LISTED_ITEMS:
        print_text(f"  … and {len(attention_items) - _MAX_LISTED_ITEMS} more, all listed in the index.")
    for diagnostic in overview.list_diagnostics()[:_MAX_LISTED_ITEMS]:
        print_text(diagnostic.message, "yellow")
    print_text(f"\nOpen {output_directory / 'index.html'}", "bold")
