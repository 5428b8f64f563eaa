"""The results of an audit, and `equivalent.toml`, which lists the mutants that are correct."""

from collections import Counter
from collections.abc import Iterable
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from grader.course.audit.mutants import ChangeKey, CodeChange
from grader.course.audit.mutation_testing import MutantResult, MutantStatus
from grader.course.audit.seed_sweep import SeedSweepResult
from grader.course.audit.stability import UnstablePart, find_unstable_parts, format_unstable_part
from grader.course.authoring.layout import Assignment
from grader.course.build.time_margins import CASE_TIME_MARGIN
from grader.models.settings import read_settings

EQUIVALENTS_FILE_NAME = "equivalent.toml"
_TIME_MARGIN = 10  # the time limit must be this multiple of a correct implementation's time


class EquivalentMutant(Struct, forbid_unknown_fields=True):
    """An entry of `equivalent.toml`: replacing `was` by `now` in `function` keeps the reference correct."""

    function: str
    was: str
    now: str | list[str]
    reason: Annotated[str, Meta(min_length=1)]

    def list_change_keys(self) -> list[ChangeKey]:
        """Return the key of each change that this entry lists."""
        replacements = [self.now] if isinstance(self.now, str) else self.now
        return [(self.function, self.was.strip(), text.strip()) for text in replacements]


class _EquivalentsFile(Struct, forbid_unknown_fields=True):
    mutant: list[EquivalentMutant] = []


def read_equivalents(assignment: Assignment) -> set[ChangeKey]:
    """Return the keys of the changes that the `equivalent.toml` of `assignment` lists."""
    path = assignment.directory / EQUIVALENTS_FILE_NAME
    equivalents = read_settings(path, _EquivalentsFile).mutant if path.exists() else []
    return {key for equivalent in equivalents for key in equivalent.list_change_keys()}


class UnstableMutant(NamedTuple):
    """A mutant with unstable `parts`. `function` is the target, which is `change.function` or calls it."""

    function: str
    change: CodeChange
    parts: list[UnstablePart]


class ProblemAudit(NamedTuple):
    """The audit result of one problem."""

    id: str
    mutant_statuses: dict[CodeChange, MutantStatus]
    equivalent_mutants: list[CodeChange]
    survivors: list[CodeChange]  # without the equivalent ones
    sweep: SeedSweepResult
    faults: list[str]
    unstable_mutants: list[UnstableMutant]  # reported, but not faults


def make_problem_audit(
    statuses: dict[CodeChange, MutantStatus],
    mutant_results: Iterable[MutantResult],
    sweep: SeedSweepResult,
    trivial_solution_faults: Iterable[str],
    equivalent_keys: set[ChangeKey],
) -> ProblemAudit:
    """Combine one problem's mutant `statuses`, `mutant_results`, `sweep` and `trivial_solution_faults`.

    A surviving mutant whose key is in `equivalent_keys` is equivalent, and does not count as a survivor.
    """
    surviving_changes = [change for change, status in statuses.items() if status == "survived"]
    faults = [*sweep.faults, *trivial_solution_faults]
    faults += (
        f"The known mistake of {function} at {location} {format_unstable_part(part)}."
        for (function, location), results in sweep.mistake_results.items()
        for part in find_unstable_parts(results)
    )
    faults += (
        f"A judge raises an exception if {change.function} has `{change.mutated}`."
        for change, status in statuses.items()
        if status == "fault"
    )
    if sweep.time.fraction > 1 / _TIME_MARGIN:
        faults.append(
            f"The implementation at {sweep.time.location} uses {sweep.time.fraction:.0%} of the time limit, "
            f"which should be {_TIME_MARGIN} times what it needs."
        )
    if sweep.case_time.fraction > 1 / CASE_TIME_MARGIN:
        faults.append(
            f"The implementation at {sweep.case_time.location} uses {sweep.case_time.fraction:.0%} of a "
            f"case's cpu_seconds, which should be {CASE_TIME_MARGIN} times what it needs."
        )
    equivalent_changes = [change for change in surviving_changes if change.key in equivalent_keys]
    survivors = [change for change in surviving_changes if change not in equivalent_changes]
    unstable_mutants = [
        UnstableMutant(result.function, result.change, parts)
        for result in mutant_results
        if (parts := find_unstable_parts(result.suite_results))
    ]
    return ProblemAudit(
        sweep.problem_id, statuses, equivalent_changes, survivors, sweep, faults, unstable_mutants
    )


class AssignmentAudit(NamedTuple):
    """The audit result of one assignment. `stale_equivalents` are listed changes that did not survive."""

    assignment: str
    seed_count: int
    mutant_seed_count: int
    problems: list[ProblemAudit]
    stale_equivalents: list[ChangeKey]
    note: str = ""  # on what the audit skipped

    @property
    def passed(self) -> bool:
        """Whether no problem has a survivor or a fault."""
        return not any(problem.survivors or problem.faults for problem in self.problems)

    @property
    def has_unstable_mistake(self) -> bool:
        """Whether any known mistake has an unstable part."""
        return any(
            find_unstable_parts(results)
            for problem in self.problems
            for results in problem.sweep.mistake_results.values()
        )

    def count_unstable_mutants(self) -> int:
        """Return the number of unstable mutants. One in a helper that targets share counts once."""
        return len({mutant.change for problem in self.problems for mutant in problem.unstable_mutants})

    def count_mutants_by_status(self) -> Counter[str]:
        """Return the number of mutants of each status. The key "equivalent" counts a subset of "survived"."""
        status_counts = Counter[str](
            status for problem in self.problems for status in problem.mutant_statuses.values()
        )
        status_counts["equivalent"] = sum(len(problem.equivalent_mutants) for problem in self.problems)
        return status_counts
