"""Errors that a user can act on. The command line prints them without a traceback."""

from collections.abc import Collection
lazy from difflib import get_close_matches


class GraderError(Exception):
    """An invalid argument or unusable input."""

    exit_status = 2

    def _render_traceback_(self) -> list[str]:
        """Return the lines that IPython shows instead of the traceback."""
        return [f"Error: {self}"]


class BuildError(GraderError):
    """The course's code raised an exception, or a problem failed validation."""

    exit_status = 1


class Wrong(Exception):
    """The answer is wrong. The message gives the reason, which students see for public cases only."""


def make_unknown_name_error(kind: str, name: str, choices: Collection[str]) -> GraderError:
    """Return the error for a `name` of this `kind` that is not in `choices`, suggesting the closest one."""
    close_matches = get_close_matches(name, choices, n=1)
    advice = f"Did you mean '{close_matches[0]}'?" if close_matches else f"Choose from: {', '.join(choices)}."
    return GraderError(f"There is no {kind} '{name}'. {advice}")
