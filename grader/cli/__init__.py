"""The staff's commands, which call `grader.api`. Imports are lazy, so that `--help` is fast."""

from grader.cli import (
    attempt_commands,
    course_commands,
    grading_commands,
    import_command,
    marking_commands,
    similarity_commands,
)
from grader.cli.options import course_option
from grader.student.command_line import CommandGroup, create_command_group

# The sections of `--help`, with the commands in their order of use.
_STAFF_SECTIONS = {
    "Making a course": [
        *(course_commands.init, import_command.import_assignments, grading_commands.demo),
        *(course_commands.list_problems, course_commands.build),
        *(course_commands.audit, course_commands.experiment, course_commands.release),
    ],
    "Grading a class": [
        *(grading_commands.grade, marking_commands.mark, grading_commands.report, grading_commands.export),
        *(grading_commands.explain, grading_commands.history, similarity_commands.similar),
        *(attempt_commands.attempts, attempt_commands.choose, attempt_commands.withdraw),
    ],
}


def create_staff_command_group() -> CommandGroup:
    """Return every command: the staff's and the students'."""
    group = create_command_group(_STAFF_SECTIONS)
    course_option(group)
    return group
