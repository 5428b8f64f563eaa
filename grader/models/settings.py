"""The schemas and the parser of `course.toml` and `assignment.toml`."""

import re
from pathlib import Path
from typing import Annotated, Literal, get_args
lazy import tomllib

import msgspec
from msgspec import Meta, Struct

from grader.errors import GraderError
from grader.text import decode_text, read_file

Seconds = Annotated[float, Meta(gt=0, le=3600)]
Megabytes = Annotated[int, Meta(ge=64, le=2**20)]
ProblemRole = Literal["required", "extra", "omitted", "provided"]
AttemptSelection = Literal["latest", "best"]
DateOrder = Literal["day first", "month first"]
PenaltyApplier = Literal["grader", "lms"]
_CHOICES_BY_SETTING = {
    "role": ProblemRole,
    "attempts": AttemptSelection,
    "dates": DateOrder,
    "applied_by": PenaltyApplier,
}
GIVEN_FILE_NAME = "given.py"  # holds the references of the problems whose role is "provided"


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """The resource limits of one function, for all its cases together."""

    cpu_seconds: Seconds = 5.0
    memory_mb: Megabytes = 512


class LimitOverrides(Struct, frozen=True, forbid_unknown_fields=True):
    """Optional replacements for the fields of `Limits`."""

    cpu_seconds: Seconds | None = None
    memory_mb: Megabytes | None = None

    def apply_to(self, limits: Limits) -> Limits:
        """Return `limits` with each field replaced that is set here."""
        return Limits(self.cpu_seconds or limits.cpu_seconds, self.memory_mb or limits.memory_mb)


class ProblemSettings(LimitOverrides, frozen=True):
    """One entry of the `problems` table in `assignment.toml`."""

    role: ProblemRole = "required"
    points: Annotated[float, Meta(gt=0, le=10**6)] | None = None


class CourseSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The contents of `course.toml`."""

    title: str
    hidden_seed: Annotated[int, Meta(ge=0)]
    order: tuple[str, ...] = ()
    packages: tuple[str, ...] = ("numpy", "scipy", "matplotlib")
    limits: Limits = Limits()


class AssignmentSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """The contents of `assignment.toml`."""

    title: str
    order: tuple[str, ...] = ()
    packages: tuple[str, ...] | None = None
    data: tuple[str, ...] = ()
    optional_data: tuple[str, ...] = ()
    reveals: tuple[str, ...] = ()  # earlier assignments, whose references the bundle may hold
    notebooks: tuple[str, ...] = ()  # the masters of an imported assignment
    files: tuple[str, ...] = ()  # the files and directories beside those, which students receive
    hidden_files: tuple[str, ...] = ()  # those that only grading may read
    limits: LimitOverrides = LimitOverrides()
    problems: dict[str, ProblemSettings] = {}


def is_operation(name: str) -> bool:
    """Return whether `name` is the matrix product "@", or a method of any object, such as ".dot"."""
    return name == "@" or (name.startswith(".") and name[1:].isidentifier())


def read_settings[Settings](path: Path, settings_type: type[Settings]) -> Settings:
    """Read the TOML file at `path` as a `settings_type`."""
    return parse_settings(read_file(path, max_megabytes=1), path, settings_type)


def parse_settings[Settings](content: bytes, path: Path | str, settings_type: type[Settings]) -> Settings:
    """Parse the TOML `content` as a `settings_type`. Raise a GraderError that names `path` if invalid."""
    try:
        # Text pasted from a web page may contain no-break spaces, which look like ordinary ones.
        return msgspec.convert(
            tomllib.loads(decode_text(content).replace("\xa0", " ")), settings_type, strict=False
        )
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise GraderError(f"{path} is not valid TOML: {error}.") from None
    except msgspec.ValidationError as error:
        reason = re.sub(r" - at `\$\.?(.*)`", r" at `\1`", str(error))
        reason = reason.replace("Object contains unknown field", "there is no setting")
        reason = reason.replace("Object missing required field", "it lacks the setting")
        setting_name = reason.rstrip("`").rpartition(".")[2].rpartition("`")[2]
        choices = get_args(_CHOICES_BY_SETTING.get(setting_name))
        reason = re.sub(r"Invalid enum value (.*) at", rf"\1 is none of {', '.join(choices)}, at", reason)
        raise GraderError(f"{path}: {reason}.") from None
