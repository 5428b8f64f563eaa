"""Reads an nbgrader master, with its configuration, header and footer, as a `Master`."""

import re
from itertools import count
from pathlib import Path

lazy from nbformat import NotebookNode

from grader.course.notebooks.documents import read_document
from grader.course.notebooks.masters import Master, MasterCell, MasterProblem, MasterTest
from grader.course.notebooks.nbgrader.autotest_templates import find_template_file
from grader.course.notebooks.nbgrader.cell_metadata import has_grading_metadata
from grader.course.notebooks.nbgrader.cells import ParsedCell, parse_cell
from grader.course.notebooks.nbgrader.config import (
    CONFIG_FILE_NAME,
    NbgraderConfig,
    find_config_file,
    list_ignored_files,
    load_config,
)
from grader.course.notebooks.nbgrader.narrative import create_titles, find_notebook_title, list_contexts
from grader.course.notebooks.nbgrader.questions import create_question
from grader.errors import BuildError
from grader.models.notebooks import make_problem_id
from grader.text import format_list, truncate_text

TEST_PART = "test"  # the only part of a test cell's problem
_RESERVED_IDS = ("partners", "sources")  # headings of a student's written answers
_REGION_COMMENT = re.compile(r"^[ \t]*+#[# \t]*+BEGIN (?:SOLUTION|HIDDEN TESTS)", re.MULTILINE)


def is_master(document: NotebookNode) -> bool:
    """Return whether `document` has nbgrader's answers or tests, or its regions without any metadata."""
    if any(has_grading_metadata(cell.metadata) for cell in document.cells):
        return True
    # Otter has the same solution markers, and so may a module, which has no kernel.
    return (
        "kernelspec" in document.metadata
        and any(cell.cell_type == "code" and _REGION_COMMENT.search(cell.source) for cell in document.cells)
        and not any("BEGIN QUESTION" in cell.source for cell in document.cells)
    )


def read_master(path: Path, document: NotebookNode) -> Master:
    """Return the master `document`, which was read from `path`. Raise BuildError if it is damaged."""
    config = load_config(path)
    config_paths = [config.path] if config.path else []
    body = [parse_cell(path, number, cell, config) for number, cell in enumerate(document.cells, 1)]
    header = _read_included_cells(path, config.header_path, config, config_paths)
    footer = _read_included_cells(path, config.footer_path, config, config_paths)
    _renumber_included_cells(body, header + footer)
    parsed_cells = header + body + footer
    _check_grade_ids(parsed_cells)
    _assign_item_ids(parsed_cells)
    cells = [parsed.cell for parsed in parsed_cells]
    if template_path := find_template_file(path, cells, config):
        config_paths.append(template_path)
    ignored_files = list_ignored_files(path.parent, config)
    if names := [name for name in ignored_files if not Path(name).name.startswith((".", "__"))]:
        config.notes.append(
            f"{CONFIG_FILE_NAME}: these files are ignored, as in nbgrader: {format_list(names)}."
        )
    title = find_notebook_title([parsed.cell for parsed in body])
    contexts = list_contexts(cells)
    titles = create_titles(cells, contexts, title)
    return Master(
        path,
        "nbgrader",
        title or path.stem,
        cells,
        problems=[
            MasterProblem(
                cell.problem_id, titles[cell.problem_id], flags.points, {TEST_PART: 1.0}, [create_test(cell)]
            )
            for cell, flags, *_ in parsed_cells
            if cell.problem_id
        ],
        questions=[
            create_question(parsed, titles[parsed.cell.question_id], context.statement)
            for parsed, context in zip(parsed_cells, contexts, strict=True)
            if parsed.is_question
        ],
        metadata={key: value for key, value in document.metadata.items() if key != "celltoolbar"},
        timeout_seconds=config.timeout_seconds,
        config_paths=config_paths,
        ignored_files=ignored_files,
        notes=config.notes + _collect_notes(parsed_cells, config),
    )


def create_test(cell: MasterCell) -> MasterTest:
    """Return the test that consists of the test cell `cell`."""
    public_source = cell.released_source or ""
    return MasterTest(
        TEST_PART, "cell", cell.source, public_source if public_source.strip() else "", cell.number
    )


def _read_included_cells(
    master_path: Path, relative_path: str, config: NbgraderConfig, config_paths: list[Path]
) -> list[ParsedCell]:
    """Return the cells of the header or footer at `relative_path`, and add its path to `config_paths`."""
    if not relative_path:
        return []
    path = find_config_file(master_path, relative_path)
    if path is None:
        config.notes.append(
            f"{CONFIG_FILE_NAME}: {relative_path} does not exist, so its cells are not added."
        )
        return []
    if path.samefile(master_path):
        return []
    if path not in config_paths:
        config_paths.append(path)
    cells = read_document(path).cells
    return [parse_cell(path, number, cell, config, is_included=True) for number, cell in enumerate(cells, 1)]


def _renumber_included_cells(body: list[ParsedCell], included_cells: list[ParsedCell]) -> None:
    """Give `included_cells` numbers after those of `body`, and ids that no other cell has."""
    used_ids = {parsed.cell.id for parsed in body}
    for number, parsed in enumerate(included_cells, len(body) + 1):
        parsed.cell.number = number
        if parsed.cell.id in used_ids:
            parsed.cell.id = _create_unique_name(parsed.cell.id[:50], used_ids)
        used_ids.add(parsed.cell.id)


def _create_unique_name(name: str, used_names: set[str]) -> str:
    """Return `name` with the lowest numeric suffix whose lower case is not in `used_names`."""
    candidates = (f"{name}_{number}" for number in count(2))
    return next(candidate for candidate in candidates if not {candidate, candidate.lower()} & used_names)


def _check_grade_ids(parsed_cells: list[ParsedCell]) -> None:
    """Raise BuildError if two cells share a grade_id, unless both are read-only and have no points."""
    first_by_grade_id: dict[str, ParsedCell] = {}
    for parsed in parsed_cells:
        first = first_by_grade_id.setdefault(parsed.cell.grade_id, parsed)
        if first is parsed or not parsed.cell.grade_id:
            continue
        if any(item.cell.role != "locked" or item.is_question for item in (first, parsed)):
            raise BuildError(
                f"{parsed.location}: its grade_id '{truncate_text(parsed.cell.grade_id, 60)}' is also that "
                f"of {first.label}. Give each cell its own grade_id."
            )
        parsed.cell.grade_id = ""
        del parsed.cell.metadata["nbgrader"]


def _assign_item_ids(parsed_cells: list[ParsedCell]) -> None:
    """Set the `problem_id` or `question_id` of each graded cell. Ids differ in more than letter case."""
    names = [
        (parsed, make_problem_id(parsed.cell.grade_id) or f"cell_{parsed.cell.number}")
        for parsed in parsed_cells
        if parsed.is_question or parsed.cell.role == "test"
    ]
    used_ids = set(_RESERVED_IDS)
    reserved_ids = {name.lower() for _, name in names}
    # A grade_id that is a valid id has priority over one that only becomes the same id.
    for parsed, name in sorted(names, key=lambda pair: pair[0].cell.grade_id != pair[1]):
        item_id = name
        if name.lower() in used_ids:
            item_id = _create_unique_name(name, reserved_ids)
            parsed.notes.append(f"its id is {item_id}, since {name} is in use.")
        used_ids.add(item_id.lower())
        reserved_ids.add(item_id.lower())
        if parsed.is_question:
            parsed.cell.question_id = item_id
        else:
            parsed.cell.problem_id = item_id


def _collect_notes(parsed_cells: list[ParsedCell], config: NbgraderConfig) -> list[str]:
    stub = " ".join(config.code_stub.split())
    for parsed in parsed_cells:
        source = " ".join(parsed.cell.source.split())
        # A stub without a comment, such as `pass`, may be a part of a solution.
        has_stub = "#" in stub and stub in source and not parsed.regions.has_region("solution")
        if parsed.cell.role == "answer" and has_stub:
            parsed.notes.append("it holds the stub, not a solution. Import the source, not the release.")
    return [f"{parsed.label}: {note}" for parsed in parsed_cells for note in parsed.notes]
