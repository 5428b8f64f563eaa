"""The click group of the `grader` program. A staff installation adds its commands to the students'."""

import codecs
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from grader.errors import GraderError
from grader.student.commands import COMMANDS
from grader.text import escape_control_characters, replace_unencodable_characters

type CommandSections = Mapping[str, Sequence[click.Command]]


class CommandGroup(click.Group):
    """Lists commands under the titles of `sections`, and reports a `GraderError` without a traceback."""

    def __init__(self, sections: CommandSections) -> None:
        super().__init__(
            help="An autograder for numerical coursework.",
            context_settings={"help_option_names": ["-h", "--help"]},
        )
        self._sections = sections
        for commands in sections.values():
            for command in commands:
                self.commands.setdefault(str(command.name), command)

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in self._sections.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(str(command.name), command.get_short_help_str(100)) for command in commands]
                )

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except GraderError as error:
            click.echo(f"Error: {escape_control_characters(str(error))}", err=True)
            context.exit(error.exit_status)
        except KeyboardInterrupt:
            click.echo("\nInterrupted. Nothing is lost. Run the command again.", err=True)
            context.exit(130)


def create_command_group(staff_sections: CommandSections) -> CommandGroup:
    """Return the students' commands after `staff_sections`, whose commands win where names are equal."""
    group = CommandGroup({**staff_sections, "Working on an assignment": COMMANDS})
    return click.version_option(package_name="cv-grader")(group)


def run_command_group(group: CommandGroup) -> None:
    """Run the command of `group` that `sys.argv` names, and exit."""
    # The workers already use every core. This must be set before NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    codecs.register_error("replace_unencodable", replace_unencodable_characters)
    sys.stdout.reconfigure(errors="replace_unencodable")  # type: ignore[union-attr]
    group(prog_name="grader")
