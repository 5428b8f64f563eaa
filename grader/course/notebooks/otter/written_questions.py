"""Converts an Otter question with `manual: true` to a written question."""

from grader.course.notebooks.masters import MasterCell
from grader.course.notebooks.otter.solutions import remove_markers
from grader.course.notebooks.otter.titles import remove_comments
from grader.course.notebooks.rubrics import create_rubric
from grader.models.questions import WrittenQuestion
from grader.submissions.answer_cells import format_code_block


def format_statement(cells: list[MasterCell]) -> str:
    """Return the Markdown of the statement in the converted `cells`, as students receive it."""
    sections = (
        format_code_block(cell.released_source)
        if cell.cell_type == "code"
        else remove_comments(cell.released_source)
        for cell in cells
        if cell.role == "given" and cell.released_source
    )
    return "\n\n".join(filter(None, sections))


def create_written_question(
    question_id: str, title: str, statement: str, points: float, cells: list[MasterCell]
) -> WrittenQuestion:
    """Return the written question `question_id`, whose converted cells are `cells`."""
    answers = [cell for cell in cells if cell.role == "answer"]
    code_answers = [cell for cell in answers if cell.cell_type == "code"]
    starter_code = "\n\n".join((cell.released_source or "").strip("\n") for cell in code_answers).strip("\n")
    return WrittenQuestion(
        question_id,
        title,
        statement,
        figure="",
        model_answer="\n\n".join(filter(None, map(_format_solution, answers)))
        or "The master has no model answer.",
        rubric=create_rubric(points),
        starter_code=starter_code if starter_code.strip() or not code_answers else "...",
    )


def _format_solution(cell: MasterCell) -> str:
    """Return the Markdown of the solution in the answer `cell`, which is empty for a prompt."""
    if cell.source == cell.released_source:
        return ""
    if cell.cell_type == "code":
        code = remove_markers(cell.source)
        return format_code_block(code) if code.strip() else ""
    return remove_comments(cell.source)
