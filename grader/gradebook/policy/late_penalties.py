"""Computing the late penalty for a submission time, with an explanation for the student."""

from collections.abc import Callable
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import islice, takewhile
from typing import NamedTuple

from grader.gradebook.diagnostics import create_error
from grader.gradebook.policy.settings import Policy, format_datetime
from grader.gradebook.policy.staff_tables import SubmissionTime
from grader.models.diagnostic_codes import GradeCode
from grader.models.diagnostics import Diagnostic
from grader.text import pluralize

_MAX_PERIODS = 100_000


class UnknownPenaltyError(Exception):
    """The penalty depends on data that staff must supply. `diagnostic` has `code` and `message`."""

    def __init__(self, code: GradeCode, message: str) -> None:
        super().__init__(message)
        self.diagnostic = create_error(code, message)


class LatePenalty(NamedTuple):
    """The `percent` of the score that is deducted, and the free periods that are used.

    If `error` is set, neither is known.
    """

    explanation_lines: list[str]
    late_periods: int = 0
    used_free_periods: int = 0
    percent: Fraction = Fraction(0)
    error: Diagnostic | None = None


class Deadline(NamedTuple):
    """One student's due date and cut-off. `is_extended` is True if `due` is from an extension."""

    due: datetime
    cut_off: datetime | None
    is_extended: bool


def compute_late_penalty(
    policy: Policy, deadline: Deadline, submitted_at: SubmissionTime, count_used_periods: Callable[[], int]
) -> LatePenalty:
    """Return the penalty under `policy` for an attempt with `deadline` that was submitted at `submitted_at`.

    `count_used_periods` returns the free periods used in earlier assignments, and is called only if needed.
    """
    rule, due = policy.late, deadline.due
    prefix = (
        f"Due {format_datetime(due)}, with an extension."
        if deadline.is_extended
        else f"Due {format_datetime(due)}."
    )
    if submitted_at == "on time":
        return LatePenalty([f"{prefix} Handed in on time."])
    # A deadline of 23:59 lasts to the end of that minute.
    grace_period = timedelta(minutes=1 + (rule.grace_minutes if rule else 0))

    def is_after_limit(limit: datetime) -> bool:
        return (
            submitted_at.timestamp()
            >= limit.replace(second=0, microsecond=0).timestamp() + grace_period.total_seconds()
        )

    prefix += f" Handed in {format_datetime(submitted_at)}"
    if not is_after_limit(due):
        return LatePenalty([f"{prefix}, on time."])
    if deadline.cut_off and is_after_limit(deadline.cut_off):
        return _create_full_penalty(
            [f"{prefix}, after the cut-off of {format_datetime(deadline.cut_off)}."], late_periods=1
        )
    if rule is None:
        return LatePenalty([f"{prefix}, late. The policy sets no penalty."], late_periods=1)
    late_periods = 1 + sum(
        1 for _ in takewhile(is_after_limit, islice(policy.iter_period_ends(due), _MAX_PERIODS))
    )
    if rule.classes:
        unit = "class period"
    elif rule.period_hours in (None, 24):
        unit = "day"
    else:
        unit = "period"
    lines = [f"{prefix}: {pluralize(late_periods, unit)} late."]
    try:
        remaining_periods = max(0, rule.free_periods - count_used_periods()) if rule.free_periods else 0
    except UnknownPenaltyError as error:
        return LatePenalty(lines, late_periods, error=error.diagnostic)
    free_periods = min(late_periods, remaining_periods)
    charged_periods = late_periods - free_periods
    percent = charged_periods * Fraction(str(rule.percent))
    if rule.free_periods:
        lines.append(
            f"Of {pluralize(rule.free_periods, f'free {unit}')} for the term, {remaining_periods} remained."
        )
    if percent >= 100 or (rule.most_periods is not None and charged_periods > rule.most_periods):
        return _create_full_penalty(
            [*lines, f"That leaves {pluralize(charged_periods, unit)} to pay for, which is too many."],
            late_periods,
        )
    if free_periods:
        lines.append(f"This work uses {free_periods}, which leaves {remaining_periods - free_periods}.")
    if charged_periods:
        lines.append(
            f"{pluralize(charged_periods, unit)} at {rule.percent:g}%: "
            f"{float(percent):g}% comes off the score."
        )
    return LatePenalty(lines, late_periods, free_periods, percent)


def _create_full_penalty(explanation_lines: list[str], late_periods: int) -> LatePenalty:
    return LatePenalty(
        [*explanation_lines, "So it earns nothing, and uses no free period."], late_periods, 0, Fraction(100)
    )
