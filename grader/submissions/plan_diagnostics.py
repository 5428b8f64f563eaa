"""The diagnostics of a load plan about code that is not graded."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse

from grader.models.diagnostic_codes import SubmissionCode
from grader.models.diagnostics import Diagnostic, SourceLocation, list_flags
from grader.submissions.definition_lookup import DefinitionLookup, iter_function_names
from grader.submissions.load_divergence import only_binds_names
from grader.submissions.reader import ParsedSubmission
from grader.submissions.restrictions import format_allowed_packages
from grader.submissions.source.modules import TopLevelStatement
from grader.text import format_list


def describe_syntax_error(statement: TopLevelStatement) -> Diagnostic:
    """Return the diagnostic for the `syntax_error` of `statement`."""
    punctuation = "" if statement.syntax_error.endswith("?") else "."
    message = f"{statement.location}: syntax error: {statement.syntax_error}{punctuation}"
    return Diagnostic("syntax_error", message, "student", location=statement.location)


def describe_skipped_import(statement: TopLevelStatement, name: str, packages: Iterable[str]) -> Diagnostic:
    """Return the diagnostic for `statement`, which imports `name`, a module that is not among `packages`."""
    message = (
        f"{statement.location}: the import of `{name}` was skipped. It is neither "
        f"a file that you submitted nor an allowed package ({format_allowed_packages(packages)})."
    )
    return Diagnostic("import_skipped", message, "student", location=statement.location)


def check_duplicate_definitions(lookups: Mapping[str, DefinitionLookup]) -> Iterator[Diagnostic]:
    """Warn about each function of `lookups` that has different versions, at the one that is graded."""
    for name, lookup in lookups.items():
        if lookup.definition and lookup.duplicates:
            location = lookup.definition.location
            other_locations = "; ".join(str(duplicate.location) for duplicate in lookup.duplicates[:5])
            message = f"`{name}` has different versions. Graded: {location}. Not graded: {other_locations}."
            yield Diagnostic("duplicate_definitions", message, "student", "warning", location)


def check_unneeded_statements(statements: Iterable[TopLevelStatement]) -> Iterator[Diagnostic]:
    """Report those of `statements`, which were not run, that do more than bind a name."""
    sorted_statements = sorted(
        filterfalse(only_binds_names, statements), key=lambda statement: statement.line
    )
    lines_by_block: dict[SourceLocation, dict[str, None]] = defaultdict(dict)
    for statement in sorted_statements:
        lines_by_block[statement.block.location][f"line {statement.line}"] = None
    if sorted_statements:
        locations = format_list(
            (f"{block} ({format_list(lines, 12)})" for block, lines in lines_by_block.items()), 12
        )
        message = f"Top-level code that defines nothing for your answers was not run: {locations}."
        yield Diagnostic("statements_not_run", message, "student", location=sorted_statements[0].location)


def check_analysis_limit(skipped_paths: Sequence[str]) -> Iterator[Diagnostic]:
    """Report the `skipped_paths`, which were not searched or not parsed, if there are any."""
    if skipped_paths:
        names = format_list(dict.fromkeys(skipped_paths), 4)
        message = f"The submission holds more code than can be analysed. Left out: {names}."
        yield Diagnostic(
            "analysis_limit_exceeded", message, "student", "error", SourceLocation(skipped_paths[0])
        )


def check_missing_work(
    submission: ParsedSubmission, lookups: Mapping[str, DefinitionLookup]
) -> Iterator[Diagnostic]:
    """Warn why `submission` has nothing to grade, if none of `lookups` has a definition."""
    if any(lookup.definition for lookup in lookups.values()):
        return
    code: SubmissionCode
    if any(lookup.invalid_definition for lookup in lookups.values()):
        code, message = "only_syntax_errors", "Nothing could be graded: every answer has a syntax error."
    elif any(lookup.stubs for lookup in lookups.values()):
        code, message = "only_stubs", "No function was filled in: the files hold only the stubs."
    elif other_functions := sorted(set(iter_function_names(submission)) - lookups.keys()):
        code = "other_assignment"
        message = (
            "None of this assignment's functions was found. The files "
            f"define {format_list(other_functions, 4)}, "
            "so this may be another assignment's work."
        )
    elif submission.student_paths:
        code, message = (
            "no_functions",
            f"No Python function was found in {format_list(submission.student_paths, 4)}.",
        )
    elif list_flags(submission.files.diagnostics):
        return  # these diagnostics already explain why there is no file
    else:
        code, message = "empty_submission", "The submission is empty."
    yield Diagnostic(code, message, "student", "warning")
