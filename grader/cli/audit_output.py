"""Terminal output of `grader audit`."""

from grader.cli.terminal import print_table, print_text
from grader.course.audit.findings import EQUIVALENTS_FILE_NAME, AssignmentAudit, ProblemAudit
from grader.course.audit.mutants import CodeChange
from grader.course.audit.seed_sweep import LimitUsage
from grader.course.audit.stability import format_unstable_part
from grader.text import pluralize

_MAX_FAULTS = 5


def print_audit(audit: AssignmentAudit) -> None:
    """Print a table of the problems of `audit`, their survivors and faults, and the totals."""
    print_text(f"\n{audit.assignment}", "bold")
    if audit.note:
        print_text(audit.note, "yellow")
    if not audit.problems:
        return
    headings = ["Problem", "Mutants", "Equiv.", "Alive", "Unst.", "Faults", "Tol.", "Time", "Memory"]
    rows = [
        [
            problem.id,
            *(
                str(len(items))
                for items in (problem.mutant_statuses, problem.equivalent_mutants, problem.survivors)
            ),
            str(len({mutant.change for mutant in problem.unstable_mutants})),
            str(len(problem.faults)),
            *(
                _format_usage(usage) if audit.seed_count else "–"
                for usage in (
                    problem.sweep.tolerance,
                    max(problem.sweep.time, problem.sweep.case_time),
                    problem.sweep.memory,
                )
            ),
        ]
        for problem in audit.problems
    ]
    print_table(headings, rows, numeric=tuple(range(1, len(headings))))
    for problem in audit.problems:
        _print_findings(problem)
    for function, _, mutated_code in audit.stale_equivalents:
        print_text(
            f"\n{EQUIVALENTS_FILE_NAME} lists `{mutated_code}` in {function}, which is not a survivor.",
            "yellow",
        )
    print_text("")
    _print_kill_rates(audit)
    if audit.seed_count:
        print_text(
            "The last three columns are the maximum that a correct implementation used, "
            f"on {pluralize(audit.seed_count, 'seed')}."
        )
    if any(problem.survivors for problem in audit.problems):
        print_text(
            f"Add a case that kills each survivor or, if it is correct, list it in {EQUIVALENTS_FILE_NAME}."
        )
    if audit.has_unstable_mistake or audit.count_unstable_mutants():
        print_text(
            "Where a part fails on some seeds only, the self-test does not predict the grade. Give the part "
            "a case that exposes the error on every seed, or construct its cases so that none does."
        )


def _format_usage(usage: LimitUsage) -> str:
    return "<1%" if usage.fraction < 0.01 else f"{usage.fraction:.0%}"


def _print_findings(problem: ProblemAudit) -> None:
    for change in problem.survivors:
        print_text(f"\n{problem.id}: a mutant of {change.function} survives", "bold")
        _print_diff(change)
    for function, change, parts in problem.unstable_mutants:
        caller = "" if function == change.function else f", called by {function},"
        print_text(f"\n{problem.id}: a mutant of {change.function}{caller} is unstable", "bold")
        _print_diff(change)
        for part in parts:
            print_text(f"  It {format_unstable_part(part)}.", "yellow")
    if problem.faults:
        print_text(f"\n{problem.id}", "bold")
    for fault in problem.faults[:_MAX_FAULTS]:
        print_text(f"  {fault}", "red")
    if len(problem.faults) > _MAX_FAULTS:
        print_text(f"  … and {len(problem.faults) - _MAX_FAULTS} more.")


def _print_diff(change: CodeChange) -> None:
    for sign, text, color in (("-", change.original, "red"), ("+", change.mutated, "green")):
        for line in text.splitlines():
            print_text(f"  {sign} {line}", color)


def _print_kill_rates(audit: AssignmentAudit) -> None:
    counts = audit.count_mutants_by_status()
    killed_count = counts["wrong"] + counts["raised"] + counts["stopped"]
    total_count = killed_count + counts["survived"] + counts["fault"]
    if total_count:
        non_equivalent_count = total_count - counts["equivalent"]
        adjusted_rate = killed_count / non_equivalent_count if non_equivalent_count else 1
        print_text(
            f"Killed {killed_count} of {pluralize(total_count, 'mutant')}: "
            f"{killed_count / total_count:.1%}, or "
            f"{adjusted_rate:.1%} without the {counts['equivalent']} equivalent.",
            "bold",
        )
        print_text(
            f"Of those killed, {counts['wrong']} gave a wrong answer, {counts['raised']} only raised an "
            f"exception, and {counts['stopped']} met a limit."
        )
        print_text(
            f"Unstable: {pluralize(audit.count_unstable_mutants(), 'mutant')}, "
            "on the public cases, the course's hidden_seed "
            f"and {pluralize(audit.mutant_seed_count, 'other seed')}. They are not faults."
        )
    if counts["unfinished"]:
        print_text(
            f"Not counted: {counts['unfinished']} slow ones, which a quick audit does not wait for.", "yellow"
        )
