"""Finds the submitted files that are versions of each released notebook."""

import posixpath
import re
from collections.abc import Iterator

from msgspec import Struct

from grader.models.suite import Suite
from grader.submissions.alignment.matching import CellMatching, match_cells
from grader.submissions.alignment.release_index import ReleaseIndex
from grader.submissions.alignment.sources import find_bound_names
from grader.submissions.alignment.splitting import split_at_checks, split_merged_cells
from grader.submissions.alignment.submitted_cells import SubmittedCell, convert_notebook_cells, split_script
from grader.submissions.reader import ParsedSubmission
from grader.submissions.source.project import parse_module_name

MAX_FILES = 50  # that are compared with the release
_EXPORT_TIME = re.compile(r"\d{4}_\d\d_\d\dT\d\d_\d\d_\d\d_\d{6}")  # in the name of a zip from Otter
MAX_CELLS = 20_000  # of those files together


class NotebookVersion(Struct):
    """The submitted file `path`, as a version of a released notebook.

    `matching` has merged cells split, unlike `unsplit_matching`. They are one object if none was merged.
    """

    path: str
    matching: CellMatching
    unsplit_matching: CellMatching

    @property
    def has_released_name(self) -> bool:
        """Whether the file has the name that nbgrader or Otter requires."""
        return posixpath.basename(self.path) == posixpath.basename(self.matching.release.notebook.path)

    def find_identified_indices(self) -> set[int]:
        """Return the indices of the released cells whose metadata or exact text the file has."""
        release, cells = self.matching.release, self.matching.cells
        return {
            index
            for position, index in self.matching.indices.items()
            if cells[position].text == release.texts[index] != ""
            or release.identify_cell(cells[position]) == index
        }

    def has_answer_name(self) -> bool:
        """Return whether the file binds a global that the release asks for."""
        names = find_bound_names("\n".join(cell.text for cell in self.matching.cells if cell.is_code))
        return not all(map(names.isdisjoint, self.matching.release.answer_names))

    def count_answers(self) -> int:
        """Return the number of answer cells that were edited, or whose globals another cell binds."""
        matching, release = self.matching, self.matching.release
        added_names = find_bound_names(
            "\n".join(
                cell.text
                for position, cell in enumerate(matching.cells)
                if cell.is_code
                and position not in matching.indices
                and cell.text not in release.by_unique_text
            )
        )
        return sum(
            bool((cell := matching.get_cell(index)) and cell.text not in ("", release.texts[index]))
            or not added_names.isdisjoint(release.answer_names[index])
            for index, released in enumerate(release.cells)
            if released.role == "answer"
        )


class VersionSearch(Struct):
    """The `versions` of each released notebook by its path, the likeliest first."""

    versions: dict[str, list[NotebookVersion]]
    skipped_paths: list[str]  # the files beyond the limits


def find_versions(submission: ParsedSubmission, suite: Suite) -> VersionSearch:
    """Assign each notebook of `submission` to the notebook of `suite` that it resembles most.

    Scripts are considered only while a notebook has no version with an answer.
    """
    releases = [ReleaseIndex(notebook, suite.problems) for notebook in suite.notebooks]
    search = VersionSearch({notebook.path: [] for notebook in suite.notebooks}, [])
    names = {_get_stem(notebook.path) for notebook in suite.notebooks}
    paths = sorted(
        (path for path in submission.student_paths if path in submission.code),
        key=lambda path: (path not in submission.notebooks, _get_stem(path) not in names, path.count("/")),
    )
    cell_count, answered_paths = 0, None
    for number, path in enumerate(paths):
        if path not in submission.notebooks and answered_paths is None:
            answered_paths = {
                key for key, items in search.versions.items() if any(item.count_answers() for item in items)
            }
        if answered_paths is not None and len(answered_paths) == len(releases):
            break
        cells = list(_read_cells(submission, path)) if number < MAX_FILES else []
        if number >= MAX_FILES or cell_count + len(cells) > MAX_CELLS:
            search.skipped_paths.append(path)
            continue
        cell_count += len(cells)
        release = releases[0]
        if len(releases) > 1:
            release = max(releases, key=lambda item: _compute_affinity(path, cells, item))
        if release.notebook.path not in (answered_paths or ()):
            version = _align_file(path, cells, release)
            if _is_plausible_version(version):
                search.versions[release.notebook.path].append(version)
    for versions in search.versions.values():
        if len(versions) > 1:
            # Another assignment's notebook may have the same name, and its cells would count as answers.
            counts = {version.path: len(version.find_identified_indices()) for version in versions}
            minimum = max(counts.values()) / 2
            versions[:] = (
                item for item in versions if counts[item.path] >= minimum or item.has_answer_name()
            )
            versions.sort(key=_rank_version, reverse=True)
    return search


def measure_release_overlap(submission: ParsedSubmission, suite: Suite) -> float:
    """Return the largest fraction of a notebook of `suite` whose cells a file of `submission` has."""
    versions = (item for items in find_versions(submission, suite).versions.values() for item in items)
    return max(
        (len(item.find_identified_indices()) / (len(item.matching.release.cells) or 1) for item in versions),
        default=0.0,
    )


def _get_stem(path: str) -> str:
    """Return the lowercase name of `path`, without suffixes and a copy number."""
    return parse_module_name(path)[0].lower()


def _read_cells(submission: ParsedSubmission, path: str) -> Iterator[SubmittedCell]:
    if notebook := submission.notebooks.get(path):
        yield from convert_notebook_cells(path, [*notebook.cells, *notebook.empty_cells])
    else:
        yield from split_script(submission.code[path])


def _compute_affinity(path: str, cells: list[SubmittedCell], release: ReleaseIndex) -> tuple[float, bool]:
    """Return how many of `cells` and of their globals `release` has, and whether it is named like `path`."""
    indices = {release.identify_cell(cell) for cell in cells} - {None}
    texts = {cell.text for cell in cells}.intersection(release.by_unique_text)
    names = find_bound_names("\n".join(cell.text for cell in cells if cell.is_code))
    has_name = posixpath.basename(path) == posixpath.basename(release.notebook.path)
    count = len(indices) + len(texts) + len(names.intersection(release.indices_by_name))
    # Only clear evidence overrides the name that nbgrader or Otter would use.
    return (count + 1) * (1.5 if has_name else 1), _get_stem(path) == _get_stem(release.notebook.path)


def _align_file(path: str, cells: list[SubmittedCell], release: ReleaseIndex) -> NotebookVersion:
    matching = match_cells(split_at_checks(cells, release), release)
    absent_indices = [
        index
        for index, released in enumerate(release.cells)
        if released.cell_type == "code"
        and released.role != "answer"
        and not release.is_check_cell(index)
        and index not in matching.positions
    ]
    if absent_indices:
        split_cells = split_merged_cells(matching.cells, release, absent_indices)
        if len(split_cells) > len(matching.cells):
            return NotebookVersion(path, match_cells(split_cells, release), matching)
    return NotebookVersion(path, matching, matching)


def _is_plausible_version(version: NotebookVersion) -> bool:
    """Return whether `version` has the release's name, half of its cells, a test or an answer's global."""
    release = version.matching.release
    return (
        _get_stem(version.path) == _get_stem(release.notebook.path)
        or version.has_released_name
        or 2 * len(indices := version.find_identified_indices()) >= len(release.cells)
        or any(release.cells[index].role == "test" for index in indices)
        or version.has_answer_name()
    )


def _rank_version(version: NotebookVersion) -> tuple[int, list[str], bool, int, int]:
    depth, copy_number = version.path.count("/"), parse_module_name(version.path)[1]
    export_times = _EXPORT_TIME.findall(version.path)
    return version.count_answers(), export_times, version.has_released_name, -depth, copy_number
