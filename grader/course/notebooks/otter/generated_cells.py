"""The cells that Otter adds to a release. Their text is Otter's, so that work on its releases matches."""

from grader.course.notebooks.masters import MasterCell
from grader.course.notebooks.otter.config import AssignmentConfig, ExportConfig
from grader.models.notebooks import CellType

ANSWER_TAG = "otter_answer_cell"
LOCKED_METADATA = frozendict(editable=False, deletable=False)

_RESPONSE_PROMPT = "_Type your answer here, replacing this text._"
_CHECK_ALL_TEXT = "---\n\nTo double-check your work, the cell below will rerun all of the autograder tests."
_EXPORT_TEXT = (
    "## Submission\n\nMake sure you have run all cells in your notebook in order before running the cell "
    "below, so that all images/graphs appear in the output. The cell below will generate a zip file for you "
    "to submit."
)
_EXPORT_COMMENT = "# Save your notebook first, then run this cell to export your submission.\n"


def create_locked_cell(number: int, cell_id: str, cell_type: CellType, source: str) -> MasterCell:
    """Return a cell that students cannot edit, which belongs beside cell `number` of the master."""
    return MasterCell(number, cell_id, cell_type, "locked", source, source, metadata=dict(LOCKED_METADATA))


def create_init_cell(notebook_name: str) -> MasterCell:
    """Return the cell that binds `grader` in the notebook `notebook_name`."""
    source = f"# Initialize Otter\nimport otter\ngrader = otter.Notebook({format_string(notebook_name)})"
    return create_locked_cell(1, "otter-init", "code", source)


def format_string(text: str) -> str:
    """Return a Python literal for `text`, in double quotes unless `text` contains a quote."""
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'


def create_response_cell(number: int, cell_id: str, question_id: str) -> MasterCell:
    """Return the Markdown cell in which a student answers `question_id`."""
    return MasterCell(
        number,
        cell_id,
        "markdown",
        "answer",
        _RESPONSE_PROMPT,
        _RESPONSE_PROMPT,
        question_id=question_id,
        metadata={"tags": [ANSWER_TAG]},
    )


def create_closing_cells(config: AssignmentConfig, number: int, is_legacy: bool) -> list[MasterCell]:
    """Return the cells that call `check_all` and `export`, which follow cell `number` of the master."""
    cells = []
    if is_legacy if config.check_all_cell is None else config.check_all_cell:
        cells += [
            create_locked_cell(number, "otter-check-all-text", "markdown", _CHECK_ALL_TEXT),
            create_locked_cell(number, "otter-check-all", "code", "grader.check_all()"),
        ]
    if config.export_cell:
        export = config.export_cell if isinstance(config.export_cell, ExportConfig) else ExportConfig()
        must_save = is_legacy or not export.force_save
        text = _EXPORT_TEXT + (" **Please save before exporting!**" if must_save else "")
        call = _format_export_call(export, config.student_files or [], is_legacy)
        cells += [
            create_locked_cell(
                number,
                "otter-export-text",
                "markdown",
                "\n\n".join(filter(None, (text, export.instructions))),
            ),
            create_locked_cell(number, "otter-export", "code", (_EXPORT_COMMENT if must_save else "") + call),
            MasterCell(number, "otter-end", "markdown", "given", " ", " "),
        ]
    return cells


def _format_export_call(export: ExportConfig, student_files: list[str], is_legacy: bool) -> str:
    files = [*(export.files or []), *student_files]
    arguments = {
        "filtering=False": not export.filtering,
        "pdf=False": not export.pdf,
        "force_save=True": export.force_save,
        "run_tests=True": not is_legacy if export.run_tests is None else export.run_tests,
        "ignore_log=True": export.ignore_log,
        f"files={files}": bool(files),
    }
    return f"grader.export({', '.join(argument for argument, is_used in arguments.items() if is_used)})"
