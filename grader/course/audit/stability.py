"""Detection of unstable parts: those that one implementation fails on some seeds and passes on others."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from grader.grading.verdicts import Verdict
from grader.models.suite import Target
from grader.text import format_list

type SuiteId = Literal["public", "hidden"] | int  # "hidden": the course's hidden_seed. An int: that seed.
type PartResults = dict[str, bool]  # by part title: whether the part passed
type SuiteResults = dict[SuiteId, PartResults]


class UnstablePart(NamedTuple):
    """The part `title`, and the suites on which one implementation fails and passes it."""

    title: str
    failing_suites: list[SuiteId]
    passing_suites: list[SuiteId]


def get_part_results(target: Target, verdict: Verdict, suite_id: SuiteId) -> PartResults:
    """Return whether each part of `target` passed in `verdict`, which is for the suite `suite_id`.

    Omit public parts that check only the form of a sealed answer.
    """
    is_sealed = target.sealed and suite_id == "public"
    unconfirmed_parts = {case.part for case in target.cases if is_sealed and case.checks_form_only}
    failed_parts = {failure.case.part for failure in verdict.failures.values()}
    return {
        case.part: not verdict.termination and case.part not in failed_parts
        for case in target.cases
        if case.part not in unconfirmed_parts
    }


def find_unstable_parts(results: Mapping[SuiteId, PartResults]) -> list[UnstablePart]:
    """Return the parts that fail in one suite of `results` and pass in another."""
    parts: dict[str, UnstablePart] = {}
    for suite_id in sorted(results, key=_get_sort_key):
        for title, passed in results[suite_id].items():
            part = parts.setdefault(title, UnstablePart(title, [], []))
            (part.passing_suites if passed else part.failing_suites).append(suite_id)
    return [part for part in parts.values() if part.failing_suites and part.passing_suites]


def _get_sort_key(suite_id: SuiteId) -> int:
    return suite_id if isinstance(suite_id, int) else {"public": -2, "hidden": -1}[suite_id]


def format_unstable_part(part: UnstablePart) -> str:
    """Describe `part` as a predicate: "fails 'ties' on the public cases, but passes it on seeds 0, 1"."""
    failing, passing = _format_suites(part.failing_suites), _format_suites(part.passing_suites)
    return f"fails '{part.title}' on {failing}, but passes it on {passing}"


def _format_suites(suite_ids: list[SuiteId], seed_limit: int = 3) -> str:
    # The value of hidden_seed is secret, so the output never contains it.
    labels = {"public": "the public cases", "hidden": "the course's hidden_seed"}
    names = [labels[suite_id] for suite_id in suite_ids if isinstance(suite_id, str)]
    if seeds := [str(suite_id) for suite_id in suite_ids if isinstance(suite_id, int)]:
        names.append(f"{'seed' if len(seeds) == 1 else 'seeds'} {format_list(seeds, seed_limit)}")
    return " and ".join(names) if len(names) < 3 else f"{names[0]}, {names[1]} and {names[2]}"
