"""Finding the staff files of an output directory. The gradebook stores a copy of each."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from grader.errors import GraderError
from grader.gradebook.database.staff_file_copies import InputFile
from grader.gradebook.diagnostics import create_warning
from grader.gradebook.policy.settings import POLICY_FILE_NAME, Policy, read_policy
from grader.gradebook.roster.tables import MAX_TABLE_MEGABYTES
from grader.models.diagnostics import Diagnostic, SourceLocation
from grader.submissions.files import decode_file_name, is_ignored_name
from grader.text import read_file

# The roles under which staff files are stored.
ROSTER_ROLE = "roster"
GRADE_COLUMN_ROLE = "column"
TABLE_NAMES = ("extensions", "excused", "overrides", "times", "groups", "matches")
TERM_WIDE_PREFIX = "term-wide "
_TABLE_SUFFIX_PATTERN = re.compile(r"(\.(csv|tsv|txt|xls[xmb]?|ods|numbers))+$")


class StaffInputs(NamedTuple):
    """The contents of the staff files. Only the policy is parsed, since its term decides which apply."""

    by_role: dict[str, InputFile]
    policy: Policy
    diagnostics: list[Diagnostic]
    is_of_another_term: bool = False  # the policy on disk is for another term, so the stored one applies


def read_roster_input(path: Path) -> InputFile:
    """Return the name and content of the roster at `path`."""
    return InputFile(decode_file_name(path.name), read_file(path, MAX_TABLE_MEGABYTES))


def get_stored_policy_path(output_directory: Path, stored_files: Mapping[str, InputFile]) -> Path | None:
    """Return the path of the policy in `stored_files`, which is stored relative to `output_directory`."""
    if POLICY_FILE_NAME not in stored_files:
        return None
    return output_directory / os.fsdecode(stored_files[POLICY_FILE_NAME].name.encode())


def restore_inputs(stored_files: Mapping[str, InputFile]) -> StaffInputs:
    """Return the gradebook's `stored_files`, whatever the files on disk contain now."""
    return StaffInputs(dict(stored_files), _parse_stored_policy(stored_files), [])


def discover_inputs(
    output_directory: Path, stored_files: Mapping[str, InputFile], course_root: Path | None = None
) -> StaffInputs:
    """Read the staff files of `output_directory`, and complete them from the gradebook's `stored_files`.

    `course_root` is given when grading. It is searched for the policy too, and another term's is refused.
    """
    directory = output_directory.resolve()
    parents = [directory, *directory.parents, *filter(None, [course_root])]
    candidates = [
        *(parent / POLICY_FILE_NAME for parent in parents),
        *filter(None, [get_stored_policy_path(directory, stored_files)]),
    ]
    path = next(filter(os.path.isfile, candidates), None)
    tables, diagnostics = _read_tables(directory, "")
    diagnostics += _find_misplaced_files(directory, path)
    inputs = {
        role: file for role, file in stored_files.items() if role in (ROSTER_ROLE, GRADE_COLUMN_ROLE)
    } | tables
    term_files = {
        role: file
        for role, file in stored_files.items()
        if role == POLICY_FILE_NAME or role.startswith(TERM_WIDE_PREFIX)
    }
    if path is None:
        message = (
            f"{POLICY_FILE_NAME} was not found, so the copy in the gradebook "
            "still applies. An empty file clears it."
        )
        if term_files:
            diagnostics.append(create_warning("policy_missing", message))
        return StaffInputs(inputs | term_files, _parse_stored_policy(stored_files), diagnostics)
    content = read_file(path, max_megabytes=1)
    policy = read_policy(content, str(path))
    is_unchanged = POLICY_FILE_NAME in stored_files and stored_files[POLICY_FILE_NAME].content == content
    stored_policy = policy if is_unchanged else _parse_stored_policy(stored_files)
    if policy.term and stored_policy.term and policy.term != stored_policy.term:
        conflict = (
            f"{path} is for the term '{policy.term}', "
            f"and {directory} holds the results of '{stored_policy.term}'."
        )
        if course_root:
            raise GraderError(f"{conflict} Give each term its own output directories.")
        message = f"{conflict} They keep the policy of their own term."
        diagnostics.append(create_warning("policy_of_another_term", message, SourceLocation(str(path))))
        return StaffInputs(inputs | term_files, stored_policy, diagnostics, is_of_another_term=True)
    inputs[POLICY_FILE_NAME] = InputFile(decode_file_name(os.path.relpath(path, directory)), content)
    if path.parent != directory:
        term_tables, term_diagnostics = _read_tables(path.parent, TERM_WIDE_PREFIX)
        inputs |= term_tables
        diagnostics += term_diagnostics
    return StaffInputs(inputs, policy, diagnostics)


def _parse_stored_policy(stored_files: Mapping[str, InputFile]) -> Policy:
    return (
        read_policy(stored_files[POLICY_FILE_NAME].content, POLICY_FILE_NAME)
        if POLICY_FILE_NAME in stored_files
        else Policy()
    )


def _create_ignored_file_warning(path: Path, explanation: str) -> Diagnostic:
    return create_warning(
        "staff_file_not_read", f"{path} is not read{explanation}", SourceLocation(str(path))
    )


def _find_misplaced_files(output_directory: Path, policy_file: Path | None) -> list[Diagnostic]:
    """Warn of each table beside `output_directory` but not `policy_file`, and of each misnamed policy."""
    warnings = [
        _create_ignored_file_warning(
            path, f": a table belongs in {output_directory} or beside {POLICY_FILE_NAME}."
        )
        for path in (output_directory.parent / f"{name}.csv" for name in TABLE_NAMES)
        if os.path.isfile(path) and not (policy_file and policy_file.parent == path.parent)
    ]
    if policy_file:
        return warnings
    for directory in (output_directory, output_directory.parent):
        warnings += [
            _create_ignored_file_warning(path, f". If it is the policy, call it {POLICY_FILE_NAME}.")
            for path in sorted(directory.glob("pol*.t*", case_sensitive=False))
            if get_close_matches(path.name.lower(), [POLICY_FILE_NAME], cutoff=0.75)
        ]
    return warnings


def _read_tables(directory: Path, prefix: str) -> tuple[dict[str, InputFile], list[Diagnostic]]:
    """Return the tables in `directory` by role, and a warning for each unread file named like one."""
    if not directory.is_dir():
        return {}, []
    tables: dict[str, InputFile] = {}
    other_stems: dict[Path, str] = {}
    for path in sorted(directory.iterdir()):
        # Windows hides suffixes, so a file saved as extensions.csv may have two.
        stem, suffix_count = _TABLE_SUFFIX_PATTERN.subn("", path.name.lower())
        if is_ignored_name(path.name) or not (suffix_count or (stem in TABLE_NAMES and path.is_file())):
            continue
        if prefix + stem in tables:
            raise GraderError(f"{directory} has two files for the table '{stem}'. Keep only {stem}.csv.")
        if stem in TABLE_NAMES:
            tables[prefix + stem] = InputFile(prefix + path.name, read_file(path, MAX_TABLE_MEGABYTES))
        else:
            other_stems[path] = stem
    warnings = []
    for path, stem in other_stems.items():
        words = re.findall("[a-z]+", stem)
        # A typo, or the name of a download such as `extensions - Sheet1.csv`.
        likely_names = get_close_matches(stem, TABLE_NAMES, n=1, cutoff=0.8) or [
            word for word in words[:1] if word in TABLE_NAMES
        ]
        if likely_names and prefix + likely_names[0] not in tables:
            raise GraderError(f"{path} would be ignored. Call it {likely_names[0]}.csv, or move it away.")
        if names := likely_names or [
            name for name in TABLE_NAMES if get_close_matches(name, words, cutoff=0.9)
        ]:
            warnings.append(
                _create_ignored_file_warning(path, f". Only the rows in {names[0]}.csv take effect.")
            )
    return tables, warnings
