"""The parsed staff files of one assignment: the policy, the roster and the staff tables."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from grader.gradebook.database.assignment import AssignmentInfo, read_assignment_info
from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.staff_file_copies import InputFile, read_staff_file_copies
from grader.gradebook.policy.discovery import (
    ROSTER_ROLE,
    StaffInputs,
    discover_inputs,
    read_roster_input,
    restore_inputs,
)
from grader.gradebook.policy.settings import Policy
from grader.gradebook.policy.staff_tables import StaffTables, parse_staff_tables
from grader.gradebook.roster.platforms import Platforms
from grader.gradebook.roster.rosters import Roster, read_roster
from grader.models.diagnostics import Diagnostic


class StaffFiles(NamedTuple):
    """The staff's settings for one assignment's grades, apart from marks."""

    output_directory: Path
    inputs: dict[str, InputFile]  # the unparsed files by role, as the gradebook stores them
    platforms: Platforms
    policy: Policy
    due: datetime | None
    cut_off: datetime | None
    group_size: int
    takes_best_attempt: bool
    roster: Roster | None
    tables: StaffTables
    diagnostics: list[Diagnostic]


def load_staff_files(
    output_directory: Path,
    gradebook: Gradebook,
    platforms: Platforms,
    assignment_info: AssignmentInfo | None = None,
    *,
    roster_path: Path | None = None,
    course_root: Path | None = None,
    use_stored: bool = False,
) -> StaffFiles:
    """Find the staff files of `output_directory`, and parse each once. Raise GraderError if one is invalid.

    `assignment_info` and `roster_path` replace the assignment and the roster that `gradebook` stores. One of
    `platforms` reads the roster. For `course_root`, see `discover_inputs`. With `use_stored`, the copies in
    `gradebook` are parsed, from which the reports were last written.
    """
    stored_files = read_staff_file_copies(gradebook)
    inputs = (
        restore_inputs(stored_files)
        if use_stored
        else discover_inputs(output_directory, stored_files, course_root)
    )
    if roster_path:
        inputs.by_role[ROSTER_ROLE] = read_roster_input(roster_path)
    return parse_staff_files(
        output_directory, inputs, platforms, assignment_info or read_assignment_info(gradebook)
    )


def parse_staff_files(
    output_directory: Path, inputs: StaffInputs, platforms: Platforms, assignment_info: AssignmentInfo
) -> StaffFiles:
    """Parse the `inputs` of `output_directory` for `assignment_info`, the roster with `platforms`."""
    policy, roster_file = inputs.policy, inputs.by_role.get(ROSTER_ROLE)
    assignment_policy = policy.get_assignment_policy(assignment_info.name)
    return StaffFiles(
        output_directory=output_directory.resolve(),
        inputs=inputs.by_role,
        platforms=platforms,
        policy=policy,
        due=policy.get_due_date(assignment_info.name),
        cut_off=policy.get_cut_off(assignment_info.name),
        group_size=assignment_policy.group_size or policy.group_size,
        takes_best_attempt=(assignment_policy.attempts or policy.attempts) == "best",
        roster=read_roster(roster_file.content, roster_file.name, platforms) if roster_file else None,
        tables=parse_staff_tables(inputs.by_role, policy, assignment_info),
        diagnostics=inputs.diagnostics,
    )
