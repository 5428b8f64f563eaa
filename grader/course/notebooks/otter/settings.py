"""Resolves the assignment configuration of an Otter master: its files, requirements and seed."""

import os
import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from grader.course.notebooks.otter.config import AssignmentConfig, convert_config, parse_yaml_mapping
from grader.course.notebooks.otter.source_cells import CellError, CellNotes, SourceCell
from grader.errors import GraderError
from grader.models.notebooks import CellSeed
from grader.text import decode_text, read_file

_MAX_CONFIG_MEGABYTES = 1
_SUBJECT = "the assignment configuration"
# A conda dependency may start with its channel. A URL or a path has no such name.
_REQUIREMENT_NAME = re.compile(r"(?:[\w-]+::)?([A-Za-z0-9][\w.-]*+)(?=$|[\s\[<>=!~;@])", re.ASCII)
_TOOL_REQUIREMENTS = {"otter-grader", "otter_grader", "pip", "python"}


class MasterSettings(Struct):
    """What the configuration in cell `cell_number` sets. Files are relative to the master."""

    config: AssignmentConfig
    cell_number: int
    seed: CellSeed | None
    student_files: list[str]
    hidden_files: list[str]
    solution_files: list[str]
    requirements: list[str]
    config_paths: list[Path]


def load_settings(directory: Path, config_cells: list[SourceCell], notes: CellNotes) -> MasterSettings:
    """Return the settings of a master in `directory`. The source of each of `config_cells` is YAML."""
    values: dict[str, Any] = {}
    config, config_paths, cell_number = AssignmentConfig(), [], 1
    for cell in config_cells:
        cell_number = cell.number
        cell_values = parse_yaml_mapping(cell.source, cell_number, _SUBJECT)
        if name := cell_values.get("config_file"):
            path = _locate_config_file(directory, str(name))
            text = _read_config_file(path, cell_number, "config_file")
            values = _merge_values(values, parse_yaml_mapping(text, cell_number, str(path)))
            convert_config(values, AssignmentConfig, cell_number, str(path))
            config_paths.append(path)
        values = _merge_values(values, cell_values)
        config = convert_config(values, AssignmentConfig, cell_number, _SUBJECT)
    if (config.autograder.lang or "python").lower() != "python":
        raise CellError(
            cell_number, f"`generate.lang` is {config.autograder.lang!r}, and only Python can be graded."
        )
    for message in _describe_unsupported_keys(config):
        notes.add_note(cell_number, message)
    resolver = _FileResolver(directory, cell_number, notes)
    student_files = resolver.resolve_files("files", config.files)
    hidden_files = [
        *resolver.resolve_files("autograder_files", config.autograder_files),
        *resolver.resolve_files("generate.files", config.autograder.files),
    ]
    return MasterSettings(
        config,
        cell_number,
        seed=_get_seed(config, cell_number),
        student_files=student_files,
        hidden_files=[name for name in dict.fromkeys(hidden_files) if name not in student_files],
        solution_files=resolver.resolve_files("student_files", config.student_files),
        requirements=resolver.list_requirements(config),
        config_paths=list(dict.fromkeys([*config_paths, *resolver.config_paths])),
    )


def _locate_config_file(directory: Path, name: str) -> Path:
    """Return the path of the file `name`, or of its copy in `directory`, which has priority."""
    path = directory / name.replace("\\", "/")
    return directory / path.name if (directory / path.name).is_file() else path


def _read_config_file(path: Path, cell_number: int, key: str) -> str:
    try:
        return decode_text(read_file(path, _MAX_CONFIG_MEGABYTES))
    except (GraderError, ValueError) as error:
        raise CellError(
            cell_number, f"`{key}` names an unusable file. {error} Copy {path.name} beside the master."
        ) from None


def _merge_values(old_values: dict[str, Any], new_values: dict[str, Any]) -> dict[str, Any]:
    """Return `old_values` updated with `new_values`. As in Otter, two mappings under one key are merged."""
    return old_values | {
        key: old_values[key] | value
        if isinstance(value, dict) and isinstance(old_values.get(key), dict)
        else value
        for key, value in new_values.items()
    }


def _get_seed(config: AssignmentConfig, cell_number: int) -> CellSeed | None:
    value, variable = config.autograder.seed, config.autograder.seed_variable
    if config.seed_config.variable:
        value, variable = config.seed_config.autograder_value, config.seed_config.variable
    if variable and not variable.isidentifier():
        raise CellError(cell_number, f"the seed variable {variable!r} is not a Python name. Correct it.")
    if value is not None and not variable and not 0 <= value < 2**32:
        raise CellError(cell_number, f"`generate.seed` is {value}. Choose a seed from 0 to 2**32 - 1.")
    return None if value is None else CellSeed(value, variable or "")


def _describe_unsupported_keys(config: AssignmentConfig) -> list[str]:
    """Return a note for each key of `config` that changes a grade under Otter, and has no effect here."""
    autograder = config.autograder
    sum_of_points = "The score is the sum of the questions' points."
    consequences = [
        ("generate.points_possible", autograder.points_possible, f"{sum_of_points} It is not rescaled."),
        ("generate.points", autograder.points, f"{sum_of_points} It is not rescaled."),
        ("generate.score_threshold", autograder.score_threshold, f"{sum_of_points} It is not pass or fail."),
        ("generate.threshold", autograder.threshold, f"{sum_of_points} It is not pass or fail."),
        ("generate.public_multiplier", autograder.public_multiplier, "Each test gives its own points."),
        ("seed", config.seed if isinstance(config.seed, int) else None, "Otter too reads `generate.seed`."),
        ("generate.grade_from_log", autograder.grade_from_log, "The submitted notebook is run instead."),
        ("generate.debug", autograder.debug, "Grading continues after a cell raises an exception."),
    ]
    # The configuration of a plugin may hold credentials, so no note shows it.
    return [
        f"`{key}: {value if isinstance(value, int | float) else '...'}` is not applied. {consequence}"
        for key, value, consequence in consequences
        if value is not None and value is not False
    ] + [
        f"the plugin {name} is not run, so it changes no score."
        for plugins in (config.plugins, autograder.plugins)
        for plugin in (plugins if isinstance(plugins, list) else [plugins] if plugins else [])
        for name in (plugin if isinstance(plugin, dict) else [plugin])
        if isinstance(name, str)
    ]


class _FileResolver:
    """Finds the files that the configuration in cell `cell_number` names, relative to `directory`."""

    def __init__(self, directory: Path, cell_number: int, notes: CellNotes) -> None:
        self._directory = directory
        self._cell_number = cell_number
        self._notes = notes
        self.config_paths: list[Path] = []

    def resolve_files(self, key: str, names: list[str] | None) -> list[str]:
        """Return the normalized `names`, the value of `key`, without those that are not in the directory."""
        resolved_names = []
        for name in names or []:
            path = Path(os.path.normpath(name.replace("\\", "/")))
            if path.is_absolute() or ".." in path.parts:  # Otter releases a directory under its base name
                path = Path(path.name)
            if path.name not in ("", "..") and os.path.exists(self._directory / path):
                resolved_names.append(path.as_posix())
            else:
                self._notes.add_note(
                    self._cell_number,
                    f"`{key}` lists {name}, which is not in the master's directory, so it is left out. "
                    f"If the notebook needs it, copy it there as {path.as_posix()}.",
                )
        return list(dict.fromkeys(resolved_names))

    def list_requirements(self, config: AssignmentConfig) -> list[str]:
        """Return the distributions that `requirements` and `environment` of `config` name."""
        lines = list(config.requirements) if isinstance(config.requirements, list) else []
        if config.requirements and not lines:
            name = config.requirements if isinstance(config.requirements, str) else "requirements.txt"
            lines = self._read_optional_file("requirements", name).split("\n")
        if isinstance(config.environment, str):
            lines += self._list_environment_dependencies(config.environment)
        names = []
        for line in filter(None, (line.partition("#")[0].strip() for line in lines)):
            if match := _REQUIREMENT_NAME.match(line):
                names.append(match[1])
            else:
                self._notes.add_note(
                    self._cell_number,
                    "a requirement is an option, a path or a URL, which is not carried over. "
                    "Install that package yourself.",
                )
        return [name for name in dict.fromkeys(names) if name.lower() not in _TOOL_REQUIREMENTS]

    def _list_environment_dependencies(self, name: str) -> list[str]:
        text = self._read_optional_file("environment", name)
        dependencies = parse_yaml_mapping(text, self._cell_number, name).get("dependencies")
        lines = []
        for dependency in dependencies if isinstance(dependencies, list) else []:
            match dependency:
                case str():
                    lines.append(dependency)
                case {"pip": list(pip_lines)}:
                    lines += [line for line in pip_lines if isinstance(line, str)]
        return lines

    def _read_optional_file(self, key: str, name: str) -> str:
        """Return the text of the file `name`, the value of `key`, or an empty string if it is missing."""
        path = _locate_config_file(self._directory, name)
        if not os.path.isfile(path):
            message = f"`{key}` names {name}, which does not exist. Packages are inferred from the imports."
            self._notes.add_note(self._cell_number, message)
            return ""
        self.config_paths.append(path)
        return _read_config_file(path, self._cell_number, key)
