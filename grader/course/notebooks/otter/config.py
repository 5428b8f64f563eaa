"""The YAML configuration of an Otter assignment, of its questions and of its tests."""

import sys
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta, Struct, field
lazy import yaml

from grader.course.notebooks.otter.source_cells import CellError
from grader.course.notebooks.spelling import find_misspelled_key
from grader.text import truncate_text

type Points = Annotated[float, Meta(ge=0, le=sys.maxsize)]

# Valid keys that no struct below declares, and that resemble a declared key or are read elsewhere.
_UNDECLARED_KEYS = ("config_file", "save_environment", "variables", "autograder_dir", "test_files")


class PointsPerTest(Struct):
    """The form `points: {each: 2}`."""

    each: Points = 1


class QuestionConfig(Struct):
    """The keys after `BEGIN QUESTION`."""

    name: str | int | float
    points: Points | list[Points | None] | PointsPerTest | None = None
    manual: bool | None = False
    check_cell: bool | None = True
    export: bool | None = False
    all_or_nothing: bool | None = False


class CaseConfig(Struct):
    """The keys after `BEGIN TEST CONFIG`."""

    hidden: bool | None = None
    points: Points | None = None
    success_message: Any = None
    failure_message: Any = None


class SeedConfig(Struct):
    """The variable that holds a seed, with its value during grading and in the release."""

    variable: str | None = None
    autograder_value: int | None = None
    student_value: int | None = None


class FormatConfig(Struct):
    """The key `tests`. A test is a doctest if `ok_format` is true, and otherwise a function."""

    ok_format: bool | None = True


class ExportConfig(Struct):
    """The key `export_cell`. The default of `run_tests` depends on the master's format."""

    instructions: str | None = ""
    pdf: bool = True
    filtering: bool = True
    force_save: bool = False
    run_tests: bool | None = None
    ignore_log: bool = False
    files: list[str] | None = None


class AutograderConfig(Struct):
    """The keys of `generate` that affect a grade. Otter 1 has its own names for some."""

    seed: int | None = None
    seed_variable: str | None = None
    lang: str | None = None
    files: list[str] | None = None
    points_possible: Any = None
    points: Any = None
    score_threshold: Any = None
    threshold: Any = None
    public_multiplier: Any = None
    plugins: Any = None
    grade_from_log: Any = None
    debug: Any = None


class AssignmentConfig(Struct):
    """The keys that affect a grade or the release. The default of `check_all_cell` depends on the format."""

    name: str | int | float | None = None
    requirements: str | list[str] | bool | None = None
    environment: str | bool | None = None
    files: list[str] | None = None
    autograder_files: list[str] | None = None
    student_files: list[str] | None = None
    seed: SeedConfig | int | None = None
    generate: AutograderConfig | bool | None = None
    tests: FormatConfig | None = None
    plugins: Any = None
    init_cell: bool | None = True
    init_cell_below_heading: bool | None = False
    check_all_cell: bool | None = None
    export_cell: ExportConfig | bool | None = field(default_factory=ExportConfig)
    show_question_points: bool | None = False
    strip_solutions_from_all_cells: bool | None = False

    @property
    def autograder(self) -> AutograderConfig:
        return self.generate if isinstance(self.generate, AutograderConfig) else AutograderConfig()

    @property
    def seed_config(self) -> SeedConfig:
        return self.seed if isinstance(self.seed, SeedConfig) else SeedConfig()

    @property
    def has_function_tests(self) -> bool:
        return self.tests is not None and not self.tests.ok_format


def parse_yaml_mapping(text: str, cell_number: int, subject: str) -> dict[str, Any]:
    """Return the mapping in the YAML `text`. An error names cell `cell_number` and `subject`."""
    try:
        value = yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        reason = truncate_text(" ".join(str(getattr(error, "problem", None) or error).split()), 200)
        raise CellError(
            cell_number,
            f"{subject} is not valid YAML ({reason}). "
            "Write one `key: value` on each line, and quote a value that contains a colon.",
        ) from None
    if not isinstance(value, dict | None):
        raise CellError(cell_number, f"{subject} is not a mapping. Write one `key: value` on each line.")
    return {str(key): item for key, item in (value or {}).items()}


def convert_config[T](values: dict[str, Any], config_type: type[T], cell_number: int, subject: str) -> T:
    """Return `values` as a `config_type`. An error names cell `cell_number` and `subject`."""
    _validate_keys(values, config_type, cell_number, subject)
    try:
        return msgspec.convert(values, config_type, strict=False)
    except msgspec.ValidationError as error:
        reason = str(error).replace("`$.", "`")
        raise CellError(cell_number, f"{subject} is invalid: {reason}. Correct that key.") from None


def _validate_keys(values: dict[Any, Any], config_type: Any, cell_number: int, subject: str) -> None:
    """Raise CellError if a key of `values`, at any depth, is a near miss of a field of `config_type`."""
    type_by_key = {item.name: item.type for item in msgspec.structs.fields(config_type)}
    if misspelling := find_misspelled_key(values, [*type_by_key, *_UNDECLARED_KEYS]):
        raise CellError(cell_number, f"{subject} {misspelling.format_key_error()}")
    for key, value in values.items():
        for member_type in get_args(type_by_key.get(key)) if isinstance(value, dict) else ():
            if isinstance(member_type, type) and issubclass(member_type, Struct):
                _validate_keys(value, member_type, cell_number, subject)


def parse_config[T](text: str, config_type: type[T], cell_number: int, subject: str) -> T:
    """Return the YAML `text` as a `config_type`. An error names cell `cell_number` and `subject`."""
    return convert_config(parse_yaml_mapping(text, cell_number, subject), config_type, cell_number, subject)
