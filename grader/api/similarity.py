"""`grader similar`, which writes similar.html and changes no score."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from grader.api.output_directory import (
    lock_output_directory,
    require_directory,
    translate_write_errors,
    write_if_changed,
)
from grader.api.report import AnyPath, load_grades
from grader.errors import GraderError
from grader.gradebook.database.assignment import read_assignment_info, read_starter_files
from grader.gradebook.database.connection import open_gradebook
from grader.models.diagnostics import Diagnostic
from grader.similarity.pair_reports import PairReport, create_pair_report, get_verdict
from grader.similarity.ranking import FLAG_THRESHOLD, FingerprintIndex, SubmissionPair
from grader.similarity.starter_code import StarterCode
from grader.similarity.submissions import (
    ComparedSubmission,
    load_compared_submissions,
)
from grader.templating.pages import render_page
from grader.text import format_list, pluralize


class SimilarityResult(NamedTuple):
    """The result of `similar`. `flagged_count` also counts the pairs that `top` excludes from `pairs`."""

    pairs: list[PairReport]
    flagged_count: int
    summary: str
    diagnostics: list[Diagnostic]
    page_path: Path


def similar(out: AnyPath, *, earlier: Iterable[AnyPath] = (), top: int = 20) -> SimilarityResult:
    """Rank pairs of submissions by the rare code that they share, and write `out`/similar.html.

    `out` is the output directory of `grade`, and `earlier` are those of earlier terms to compare with.
    `top` is the number of pairs to report.
    """
    out = Path(out)
    if top < 1:
        raise GraderError(f"`top` must be at least 1, got {top}.")
    require_directory(out)
    with ExitStack() as stack:
        # Open copies, since opening a gradebook of an older format would migrate it.
        gradebooks = {
            directory: stack.enter_context(open_gradebook(directory, as_copy=True))
            for directory in _list_directories(out, earlier)
        }
        assignment_info = read_assignment_info(gradebooks[out])
        titles = {problem.id: problem.title for problem in assignment_info.problems}
        submissions: list[ComparedSubmission] = []
        diagnostics = []
        for directory, gradebook in gradebooks.items():
            if directory != out and titles.keys().isdisjoint(
                problem.id for problem in read_assignment_info(gradebook).problems
            ):
                raise GraderError(f"{directory} holds none of the problems of '{assignment_info.name}'.")
            if not read_starter_files(gradebook):
                message = (
                    f"{directory} was graded before helpers and starter code were stored, so only its graded "
                    "functions are compared. Grade it again with `--force` to add them."
                )
                diagnostics.append(Diagnostic("starter_code_not_stored", message, "staff", "warning"))
            submissions += load_compared_submissions(
                load_grades(directory, gradebook), gradebook, "" if directory == out else str(directory)
            )
        starter_code = StarterCode(
            source for gradebook in gradebooks.values() for source in read_starter_files(gradebook).values()
        )
        index = FingerprintIndex(submissions, titles, starter_code)
        pairs: list[SubmissionPair] = []
        partner_pairs: list[SubmissionPair] = []
        for pair in index.rank_pairs():
            if pair.first.is_partner_of(pair.second):
                partner_pairs.append(pair)
            else:
                pairs.append(pair)
        reports = [create_pair_report(pair, index, starter_code, titles) for pair in pairs[:top]]
    flagged_count = _count_flagged_pairs(pairs)
    diagnostics += _describe_omissions(
        index, _count_flagged_pairs(pairs[top:]), _count_flagged_pairs(partner_pairs)
    )
    result = SimilarityResult(
        reports, flagged_count, _format_summary(submissions, flagged_count), diagnostics, out / "similar.html"
    )
    content = render_page(
        "similar.html",
        assignment_info=assignment_info,
        result=result,
        threshold=FLAG_THRESHOLD,
        common_count=index.common_count,
    )
    with lock_output_directory(out), translate_write_errors(out):
        write_if_changed(result.page_path, content.encode(errors="replace"), out)
    return result


def _list_directories(out: Path, earlier: Iterable[AnyPath]) -> list[Path]:
    earlier_directories = {directory.resolve(): directory for directory in map(Path, earlier)}
    if out.resolve() in earlier_directories:
        raise GraderError(
            f"{out} is the current term's directory, so it cannot also be given as `--earlier`."
        )
    return [out, *earlier_directories.values()]


def _count_flagged_pairs(pairs: list[SubmissionPair]) -> int:
    return sum(get_verdict(pair) == "flagged" for pair in pairs)


def _format_summary(submissions: list[ComparedSubmission], flagged_count: int) -> str:
    earlier_count = sum(bool(submission.earlier_directory) for submission in submissions)
    text = pluralize(len(submissions) - earlier_count, "submission")
    if earlier_count:
        text += f", and {earlier_count} from earlier terms"
    return (
        f"Compared {text}. Flagged {pluralize(flagged_count, 'pair')}, "
        f"at a score of {FLAG_THRESHOLD} or more."
    )


def _describe_omissions(
    index: FingerprintIndex, unlisted_count: int, partner_count: int
) -> Iterator[Diagnostic]:
    if unlisted_count:
        message = (
            f"The list leaves out {pluralize(unlisted_count, 'flagged pair')}. Raise `--top` to see all."
        )
        yield Diagnostic("flagged_pairs_omitted", message, "staff", "warning")
    if partner_count:
        pairs = pluralize(partner_count, "pair")
        message = f"Left out as partners or members of one group: {pairs} above the threshold."
        yield Diagnostic("partner_pairs_omitted", message, "staff", "warning")
    if index.skipped_answers:
        answers = (f"{problem} of {submission.label}" for submission, problem in index.skipped_answers)
        message = f"Too long, too deeply nested or too broken to compare: {format_list(answers, 50)}."
        yield Diagnostic("answers_not_compared", message, "staff", "warning")
