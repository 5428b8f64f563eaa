"""Creates the source project of a submission, with the starter modules that it lacks."""

import posixpath
from collections.abc import Collection

from grader.models.diagnostics import SourceLocation
from grader.models.suite import Suite
from grader.submissions.definition_lookup import rank_version
from grader.submissions.reader import ParsedSubmission
from grader.submissions.source.modules import SourceBlock
from grader.submissions.source.project import SourceProject, parse_module_name
lazy from grader.submissions.source.assignment_project import AssignmentProject


def create_project(
    submission: ParsedSubmission, suite: Suite, script_paths: Collection[str], max_characters: int
) -> SourceProject:
    """Return the project of `submission`. It has each of `suite.shared_starters`, even if not submitted.

    `script_paths` and `max_characters` are as for `SourceProject`.
    """
    settings = suite.packages, submission.provided_paths, submission.edited_copies, script_paths
    if not suite.shared_starters:
        return SourceProject(submission.code, *settings, max_characters)
    files, submitted_paths = dict(submission.code), {}
    for path, source in suite.shared_starters.items():
        submitted_paths[path] = _find_submitted_path(submission, path) or path
        files.setdefault(submitted_paths[path], [SourceBlock(SourceLocation(path), source)])
    project = AssignmentProject(files, *settings, max_characters)
    project.submitted_paths = submitted_paths
    return project


def _find_submitted_path(submission: ParsedSubmission, starter_path: str) -> str | None:
    """Return the path of the preferred version of the module `starter_path` in `submission`, or None."""
    name, directory = parse_module_name(starter_path)[0], posixpath.dirname(starter_path)

    def is_in_package(path: str) -> bool:
        return not directory or f"/{posixpath.dirname(path)}".endswith(f"/{directory}")

    def rank_path(path: str) -> tuple[int | str, ...]:
        rank = rank_version(path, [name], is_imported=False)
        return *rank[:2], not is_in_package(path), *rank[2:]

    paths = (
        path
        for path in submission.code
        if parse_module_name(path)[0] == name
        and ".ipynb" not in path.lower()
        and not (path in submission.provided_paths or path in submission.edited_copies)
    )
    return min(paths, key=rank_path, default=None)
