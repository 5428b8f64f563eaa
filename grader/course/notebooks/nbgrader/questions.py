"""Converts a manually graded cell or a task to a written question."""

import re
import textwrap

from grader.course.notebooks.nbgrader.cells import ParsedCell
from grader.course.notebooks.rubrics import create_rubric
from grader.models.questions import WrittenQuestion
from grader.submissions.answer_cells import format_code_block

_COMMENT_PREFIX = re.compile(r"^[ \t]*+#++ ?", re.MULTILINE)


def create_question(parsed: ParsedCell, title: str, statement: str) -> WrittenQuestion:
    """Return the question of `parsed`, whose preceding Markdown is `statement`."""
    cell, is_code = parsed.cell, parsed.cell.cell_type == "code"
    mark_scheme = parsed.regions.render_mark_scheme()
    mark_scheme = textwrap.dedent(_COMMENT_PREFIX.sub("", mark_scheme) if is_code else mark_scheme).strip()
    has_answer = cell.role == "answer" or parsed.regions.has_region("solution")
    answer = parsed.regions.render_answer() if has_answer else ""
    sections = [
        format_code_block(answer) if is_code and answer.strip() else answer.strip(),
        f"**Mark scheme**\n\n{mark_scheme}" if mark_scheme else "",
    ]
    released_source = cell.released_source or ""
    if is_code and cell.role != "answer":
        statement = f"{statement}\n\n{format_code_block(released_source)}".strip()
    elif not is_code and cell.role == "answer" and released_source != parsed.regions.stub:
        statement = f"{statement}\n\n{released_source}".strip()  # the cell states its own question
    return WrittenQuestion(
        cell.question_id,
        title,
        statement,
        figure="",
        model_answer="\n\n".join(filter(None, sections)) or "The master has no model answer.",
        rubric=create_rubric(parsed.flags.points, mark_scheme),
        starter_code=(released_source.strip("\n") or "# YOUR CODE HERE") if is_code and has_answer else "",
    )
