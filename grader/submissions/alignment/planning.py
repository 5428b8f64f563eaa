"""Plans how each notebook of a submission runs."""

import posixpath
from collections.abc import Collection, Iterator, Sequence

from grader.models.diagnostics import Diagnostic, SourceLocation
from grader.models.notebooks import ReleasedNotebook
from grader.models.suite import Suite
from grader.submissions.alignment.plans import NotebookPlan, PlannedCell
from grader.submissions.alignment.repair import OrderRepair, RepairKind
from grader.submissions.alignment.selection import MAX_CELLS, MAX_FILES, NotebookVersion, find_versions
from grader.submissions.alignment.sources import find_words
from grader.submissions.alignment.submitted_order import list_submitted_order
from grader.submissions.compiler import MAX_DATA_BYTES, MAX_DATA_FILES
from grader.submissions.reader import ParsedSubmission
from grader.submissions.release_stamps import check_release
from grader.text import format_list

_REPAIR_MESSAGES: dict[RepairKind, str] = {
    "missing": "These cells were missing, and were restored",
    "replaced": "These read-only cells differ from the release, so the staff's versions were run",
    "moved": "These cells were out of order, and were moved back",
    "retyped": "These cells were no longer code cells, and were run as code",
    "displaced": "These cells hold an answer that belongs in another cell, and were graded in its place",
    "copied": "These cells are unchanged copies of a test or a stub, and were skipped",
    "merged": "Released cells were merged with others, and were run separately",
}


def plan_notebooks(submission: ParsedSubmission, suite: Suite) -> list[NotebookPlan]:
    """Return a plan for each notebook of `suite`, from the student's version of it in `submission`.

    The first plan also has the diagnostics that concern the whole submission.
    """
    search = find_versions(submission, suite)
    version_paths = {version.path for versions in search.versions.values() for version in versions}
    plans = []
    for notebook in suite.notebooks:
        versions = search.versions[notebook.path]
        plan = NotebookPlan(notebook, [])
        if versions:
            _add_cell_orders(plan, versions)
            plan.files = _select_files(submission, versions[0], version_paths)
        else:
            plan.diagnostics += _describe_missing_notebook(submission, notebook, version_paths)
        plan.hold_reasons += _list_hold_reasons(submission, versions, search.skipped_paths)
        plans.append(plan)
    for plan in plans[:1]:
        plan.diagnostics[:0] = *submission.files.diagnostics, *check_release(submission, suite)
    return plans


def _add_cell_orders(plan: NotebookPlan, versions: Sequence[NotebookVersion]) -> None:
    """Add to `plan` the orders of the first of `versions`, and of the one with the released name."""
    version = versions[0]
    repair = OrderRepair(version.matching)
    if version.matching is not version.unsplit_matching and version.matching.cells[0].location.cell:
        repair.repairs["merged"].append(SourceLocation(version.path))
    orders = [repair.order, list_submitted_order(version.unsplit_matching)]
    other_versions = [
        other
        for other in versions[1:]
        if other.count_answers() and _list_texts(other) != _list_texts(version)
    ]
    named_version = (
        None
        if version.has_released_name
        else next((item for item in other_versions if item.has_released_name), None)
    )
    if named_version:
        orders.append(list_submitted_order(named_version.unsplit_matching))
    distinct_orders: dict[tuple[tuple[str, str], ...], list[PlannedCell]] = {}
    for order in orders:
        cells = [cell for cell in order if cell.problem_id or cell.is_unanswered or cell.source.strip()]
        key = tuple((cell.problem_id, cell.source) for cell in cells if cell.problem_id or _has_code(cell))
        distinct_orders.setdefault(key, cells)
    plan.orders = list(distinct_orders.values())
    for kind, message in _REPAIR_MESSAGES.items():
        if locations := list(dict.fromkeys(repair.repairs.get(kind, ()))):
            text = f"{message}: {_format_locations(locations)}."
            plan.diagnostics.append(Diagnostic("notebook_repaired", text, "student"))
    if other_versions:
        graded_paths = [item.path for item in (version, named_version) if item]
        message = f"{plan.notebook.path} has different versions. Graded: {format_list(graded_paths)}."
        if ignored_paths := [item.path for item in other_versions if item is not named_version]:
            message += f" Not graded: {format_list(ignored_paths, 5)}."
        plan.diagnostics.append(
            Diagnostic("duplicate_notebooks", message, "student", "warning", SourceLocation(version.path))
        )


def _has_code(cell: PlannedCell) -> bool:
    return any(line.strip() and not line.lstrip().startswith("#") for line in cell.source.split("\n"))


def _list_texts(version: NotebookVersion) -> list[str]:
    return [cell.text for cell in version.matching.cells if cell.text]


def _format_locations(locations: Sequence[SourceLocation]) -> str:
    """Format `locations`, which are in one file, such as "hw.ipynb (cell 3, cell 5)"."""
    path = locations[0].file
    parts = dict.fromkeys(str(location).removeprefix(path).removeprefix(", ") for location in locations)
    return f"{path} ({format_list(parts)})" if all(parts) else path


def _describe_missing_notebook(
    submission: ParsedSubmission, notebook: ReleasedNotebook, version_paths: Collection[str]
) -> Iterator[Diagnostic]:
    if other_paths := [path for path in submission.notebooks if path not in version_paths]:
        message = (
            f"No version of {notebook.path} was found. {format_list(other_paths, 4)} "
            "may be another assignment's work."
        )
        yield Diagnostic("other_assignment", message, "student", "warning")
    elif submission.student_paths:
        message = (
            f"{notebook.path} is missing from the submission, "
            f"which has only {format_list(submission.student_paths, 4)}."
        )
        yield Diagnostic("no_functions", message, "student", "warning")
    elif not submission.files.diagnostics:
        yield Diagnostic("empty_submission", "The submission is empty.", "student", "warning")


def _list_hold_reasons(
    submission: ParsedSubmission, versions: Sequence[NotebookVersion], skipped_paths: Sequence[str]
) -> Iterator[str]:
    """Yield why answers may be missing from the first of `versions`.

    An error in another file counts only if that version has no answer.
    """
    errors = submission.files.errors_by_path
    path = versions[0].path if versions else ""
    causes = [errors[path].message] if versions and path in errors else []
    if (errors or skipped_paths) and not (causes or (versions and versions[0].count_answers())):
        causes += [error.message for error in errors.values()][:1]
        if skipped_paths:
            causes.append(
                f"The limit is {MAX_FILES} files and {MAX_CELLS:,} cells, so {format_list(skipped_paths, 4)} "
                "could not be aligned with the release."
            )
    yield from (f"{cause} What could not be read may hold this answer." for cause in causes)
    if path in submission.conflicts:
        yield f"The two sides of the Git merge conflict in {path} have different code."


def _select_files(
    submission: ParsedSubmission, version: NotebookVersion, version_paths: Collection[str]
) -> dict[str, bytes]:
    """Return the student's files in and below the directory of `version`, by path relative to it.

    Within the limits, those that its code names come first, and then modules. The staff's files are omitted.
    """
    directory = posixpath.dirname(version.path)
    prefix = f"{directory}/" if directory else ""
    released_directory = posixpath.dirname(version.matching.release.notebook.path)
    paths = [
        path
        for path in submission.student_paths
        if path.startswith(prefix)
        and path not in version_paths
        and path not in submission.edited_copies
        and posixpath.join(released_directory, path.removeprefix(prefix)) not in submission.provided_paths
    ]
    words = (
        find_words("\n".join(cell.text for cell in version.matching.cells if cell.is_code))
        if paths
        else set()
    )

    def rank_path(path: str) -> tuple[bool, bool, int]:
        is_named = words >= find_words(posixpath.splitext(posixpath.basename(path))[0])
        return not is_named, not path.endswith(".py"), submission.files.by_path[path].size

    files: dict[str, bytes] = {}
    remaining_bytes = MAX_DATA_BYTES
    for path in sorted(paths, key=rank_path):
        size = submission.files.by_path[path].size
        is_within_limits = size <= remaining_bytes and len(files) < MAX_DATA_FILES
        if is_within_limits and (content := submission.files.read(path)) is not None:
            files[path.removeprefix(prefix)] = content
            remaining_bytes -= size
    return files
