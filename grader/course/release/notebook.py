"""The starter notebook: the handout's problems, each with its stubs and a cell that checks it."""

from collections.abc import Iterator
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from grader.course.authoring.stub_source import PLACEHOLDER_COMMENT
from grader.course.release.context import ReleaseContext
from grader.models.suite import Target
from grader.submissions.cells import make_answer_cell_id, make_written_cell_id
from grader.submissions.release_stamps import HANDOUT_CELLS_KEY, compute_checksum
from grader.submissions.written_answers import ANSWER_PLACEHOLDER_PREFIX, format_answer_heading


def create_starter_notebook(context: ReleaseContext) -> bytes:
    """Return the content of the notebook for the release `context`."""
    cells = list(_generate_cells(context))
    for index, cell in enumerate(cells):
        if not cell.id.startswith(make_answer_cell_id("")):
            cell.id = f"cell-{index}"  # random by default, which would make equal releases differ
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    markdown_digests = " ".join(
        compute_checksum(cell.source.encode()) for cell in cells if cell.cell_type == "markdown"
    )
    return nbformat.writes(
        new_notebook(cells=cells, metadata={"kernelspec": kernel, HANDOUT_CELLS_KEY: markdown_digests})
    ).encode()


def _generate_variable_cells(target: Target, source: str) -> Iterator[Any]:
    """Yield the answer cell of `target`, and a cell for each file-writing placeholder in its `source`."""
    for code in source.split("\n\n") if PLACEHOLDER_COMMENT in source else [source]:
        cell = new_code_cell(code.strip("\n"))
        if f"{target.global_name} = ..." in code.split("\n"):
            cell.id = make_answer_cell_id(target.function)
        yield cell


def _generate_cells(context: ReleaseContext) -> Iterator[Any]:
    yield new_markdown_cell(context.render_template("notebook.md").strip())
    yield new_code_cell(context.render_template("set_up.py.jinja").strip())
    statements = sorted(context.starter.preamble, key=lambda line: not line.startswith("from __future__"))
    if preamble := "\n".join(dict.fromkeys(statements)):
        yield new_code_cell(preamble)
    for section in context.sections:
        yield new_markdown_cell(
            context.render_template("section.md", section=section, in_notebook=True).strip()
        )
        if problem := section.problem:
            for target in problem.targets:
                stub = context.starter.stubs[target.function]
                if stub.given_code:
                    yield new_code_cell(stub.given_code)
                if target.kind == "variable":
                    yield from _generate_variable_cells(target, stub.source)
                else:
                    yield new_code_cell(stub.source)
                if trailing_code := context.starter.trailing_code.get(target.function):
                    yield new_code_cell(trailing_code)
            yield new_code_cell(f'check("{problem.id}")')
        if question := section.question:
            yield new_markdown_cell(
                context.render_template(
                    "question.md", section=section, question=question, in_notebook=True
                ).strip()
            )
            yield new_markdown_cell(
                f"{format_answer_heading('Your answer', question.id)}\n\n*{ANSWER_PLACEHOLDER_PREFIX} "
                "your answer.*"
            )
            if question.starter_code:
                yield new_code_cell(question.starter_code, id=make_written_cell_id(question.id))
    if context.experiments:
        yield new_markdown_cell(context.render_template("experiments.md").strip())
    for experiment in context.experiments:
        yield new_markdown_cell(
            context.render_template("experiment.md", experiment=experiment, in_notebook=True).strip()
        )
        yield new_code_cell(f'experiment("{experiment.name}")')
    yield new_markdown_cell(
        "## Handing in\n\nFill in the next cell, **save the notebook**, and run the last one."
    )
    yield new_markdown_cell(
        context.render_template("credits.md", placeholder_prefix=ANSWER_PLACEHOLDER_PREFIX).strip()
    )
    yield new_code_cell("submit()")
