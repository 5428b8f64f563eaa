"""The settings of `nbgrader_config.py` that decide what a master releases and how it is graded."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec

from grader.course.notebooks.nbgrader.config_parsing import ConfigSetting, parse_settings
from grader.course.notebooks.spelling import Misspelling, is_near_miss
from grader.errors import BuildError
from grader.text import format_list

CONFIG_FILE_NAME = "nbgrader_config.py"
MAX_TIMEOUT_SECONDS = 600.0  # replaces a timeout that the configuration disables

_FIELD_BY_SETTING = {
    "ClearSolutions.code_stub": "code_stub",
    "ClearSolutions.text_stub": "text_stub",
    "ClearSolutions.begin_solution_delimeter": "begin_solution_delimiter",
    "ClearSolutions.end_solution_delimeter": "end_solution_delimiter",
    "ClearHiddenTests.begin_test_delimeter": "begin_hidden_tests_delimiter",
    "ClearHiddenTests.end_test_delimeter": "end_hidden_tests_delimiter",
    "ClearMarkScheme.begin_mark_scheme_delimeter": "begin_mark_scheme_delimiter",
    "ClearMarkScheme.end_mark_scheme_delimeter": "end_mark_scheme_delimiter",
    "InstantiateTests.autotest_filename": "autotest_file_name",
    "InstantiateTests.autotest_delimiter": "autotest_delimiter",
    "InstantiateTests.hashed_delimiter": "hashed_delimiter",
    "IncludeHeaderFooter.header": "header_path",
    "IncludeHeaderFooter.footer": "footer_path",
    "LockCells.lock_solution_cells": "locks_solution_cells",
    "LockCells.lock_grade_cells": "locks_grade_cells",
    "LockCells.lock_readonly_cells": "locks_readonly_cells",
    "LockCells.lock_all_cells": "locks_all_cells",
    "CourseDirectory.ignore": "ignore_patterns",
    "NbGrader.ignore": "ignore_patterns",
    "CourseDirectory.include": "include_patterns",
    "ExecutePreprocessor.timeout": "timeout_seconds",
    "Execute.timeout": "timeout_seconds",
}
# The other settings of these sections change grades. The rest concern servers, logs and the exchange.
_GRADING_SECTIONS = {
    "Assign",
    "AssignApp",
    "AssignLatePenalties",
    "Autograde",
    "AutogradeApp",
    "Execute",
    "ExecutePreprocessor",
    "GenerateAssignment",
    "IgnorePattern",
    "InstantiateTests",
    "LateSubmissionPlugin",
    "OverwriteCells",
}
_GRADING_OPTIONS = {"db_assignments", "max_file_size"}  # the first holds due dates
_DEFAULT_IGNORE_PATTERNS = [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"]


class NbgraderConfig(msgspec.Struct):
    """The configuration at `path`, with nbgrader's defaults. `notes` describe the ignored settings."""

    path: Path | None = None
    code_stub: str = "# YOUR CODE HERE\nraise NotImplementedError()"
    text_stub: str = "YOUR ANSWER HERE"
    begin_solution_delimiter: str = "BEGIN SOLUTION"
    end_solution_delimiter: str = "END SOLUTION"
    begin_hidden_tests_delimiter: str = "BEGIN HIDDEN TESTS"
    end_hidden_tests_delimiter: str = "END HIDDEN TESTS"
    begin_mark_scheme_delimiter: str = "BEGIN MARK SCHEME"
    end_mark_scheme_delimiter: str = "END MARK SCHEME"
    autotest_file_name: str = "autotests.yml"
    autotest_delimiter: str = "AUTOTEST"
    hashed_delimiter: str = "HASHED"
    header_path: str = ""
    footer_path: str = ""
    locks_solution_cells: bool = True
    locks_grade_cells: bool = True
    locks_readonly_cells: bool = True
    locks_all_cells: bool = False
    ignore_patterns: list[str] = msgspec.field(default_factory=_DEFAULT_IGNORE_PATTERNS.copy)
    include_patterns: list[str] = msgspec.field(default_factory=lambda: ["*"])
    timeout_seconds: float | None = None
    notes: list[str] = []


def find_config_file(master_path: Path, relative_path: str) -> Path | None:
    """Return the file with the name of `relative_path` beside the master, or else in the nearest ancestor."""
    directory = Path(os.path.abspath(master_path)).parent
    candidates = [
        master_path.parent / Path(relative_path).name,
        *(ancestor / relative_path for ancestor in (directory, *directory.parents)),
    ]
    return next(filter(os.path.isfile, candidates), None)


def load_config(master_path: Path) -> NbgraderConfig:
    """Return the configuration that applies to the master at `master_path`."""
    config = NbgraderConfig(find_config_file(master_path, CONFIG_FILE_NAME))
    if config.path is None:
        return config
    unsupported_names = []
    # A subclass's setting overrides that of its base class, in whichever order they are written.
    for setting in sorted(parse_settings(config.path), key=lambda setting: setting.section == "Execute"):
        if setting.name in _FIELD_BY_SETTING:
            _apply_setting(config, setting)
        elif misspelling := _find_misspelled_setting(setting):
            raise BuildError(f"{config.path}, line {setting.line} {misspelling.format_key_error()}")
        elif setting.section in _GRADING_SECTIONS or setting.option in _GRADING_OPTIONS:
            unsupported_names.append(setting.name)
    if unsupported_names:
        names = format_list(dict.fromkeys(unsupported_names), limit=30)
        config.notes.append(f"{CONFIG_FILE_NAME}: these settings are not carried over: {names}.")
    return config


def _find_misspelled_setting(setting: ConfigSetting) -> Misspelling | None:
    """Return the delimiter setting that `setting` misspells. Ignoring it would release its regions."""
    for name, field in _FIELD_BY_SETTING.items():
        section, option = name.split(".")
        is_similar = is_near_miss(setting.section, section) and is_near_miss(setting.option, option)
        if is_similar and field.endswith("_delimiter"):
            return Misspelling(setting.name, name)
    return None


def _apply_setting(config: NbgraderConfig, setting: ConfigSetting) -> None:
    field = _FIELD_BY_SETTING[setting.name]
    try:
        setattr(config, field, _convert_value(config, field, setting))
    except ValueError as error:
        cause = f"line {setting.line}: {setting.name} cannot be read, since {error}"
        if field.endswith(("_delimiter", "_patterns")):  # the default could release a solution
            raise BuildError(f"{config.path}, {cause}. Assign it a literal at the top level.") from None
        config.notes.append(f"{CONFIG_FILE_NAME}, {cause}. It is not carried over.")


def _convert_value(config: NbgraderConfig, field: str, setting: ConfigSetting) -> Any:
    """Return the value of `field` after `setting`. Raise ValueError with the reason if there is none."""
    if not setting.is_constant:
        raise ValueError("it is computed, and the file is not executed")
    value, previous_value = setting.value, getattr(config, field)
    if field == "code_stub" and isinstance(value, dict):
        return _convert_type(value.get("python", previous_value), str)
    if field == "timeout_seconds":
        if value is not None and (seconds := _convert_type(value, float)) > 0:
            return seconds
        config.notes.append(
            f"{CONFIG_FILE_NAME}, line {setting.line}: {setting.name} disables the timeout. "
            f"A cell gets {MAX_TIMEOUT_SECONDS:g} s."
        )
        return MAX_TIMEOUT_SECONDS
    value = _convert_type(value, list[str] if isinstance(previous_value, list) else type(previous_value))
    if field.endswith("_delimiter") and not value.strip():
        raise ValueError("it is empty")
    return previous_value + value if setting.is_addition else value


def _convert_type(value: object, expected_type: Any) -> Any:
    try:
        return msgspec.convert(value, expected_type, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(f"its type is wrong ({error})") from None


def list_ignored_files(directory: Path, config: NbgraderConfig) -> list[str]:
    """Return the files and directories in `directory` that `config` withholds, as relative POSIX paths."""

    def matches_any(name: str, patterns: list[str]) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in patterns)

    if config.ignore_patterns == _DEFAULT_IGNORE_PATTERNS and config.include_patterns == ["*"]:
        return []
    ignored_paths = []
    for parent, directory_names, file_names in directory.walk():
        ignored_names = {
            *(name for name in directory_names + file_names if matches_any(name, config.ignore_patterns)),
            *(name for name in file_names if not matches_any(name, config.include_patterns)),
        }
        directory_names[:] = set(directory_names) - ignored_names
        ignored_paths += [(parent / name).relative_to(directory).as_posix() for name in ignored_names]
    return sorted(ignored_paths)
