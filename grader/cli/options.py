"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import grader

PATH = click.Path(path_type=Path, readable=False)


def _store_course_directory(context: click.Context, _: click.Parameter, directory: Path | None) -> None:
    if directory:
        context.meta["course"] = directory


def open_selected_course() -> grader.Course:
    """Open the course that `--course` names, or else the one that contains the working directory."""
    return grader.open_course(click.get_current_context().meta.get("course"))


Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
output_directory_argument: Decorator = click.argument("out", metavar="DIR", type=PATH)
course_option: Decorator = click.option(
    "--course",
    type=PATH,
    metavar="DIR",
    expose_value=False,
    callback=_store_course_directory,
    help="The course directory. Default: the nearest with a course.toml.",
)
jobs_option: Decorator = click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help="How many workers run at once. Default: one per core.",
)
