"""Reads the written answers of an imported assignment from the cells that are aligned with its questions."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from grader.models.diagnostics import SourceLocation
from grader.models.notebooks import SELF_TEST_CELL_ID
from grader.models.suite import Suite
from grader.submissions.alignment.matching import CellMatching
from grader.submissions.alignment.selection import find_versions
from grader.submissions.alignment.sources import normalize_source
from grader.submissions.alignment.submitted_cells import SubmittedCell
from grader.submissions.answer_cells import format_code_block
from grader.submissions.embedded_images import extract_embedded_images
from grader.submissions.reader import ParsedSubmission
from grader.submissions.source.modules import SourceBlock
from grader.submissions.written_answers import FileLink, LinkResolver, ParsedAnswer
from grader.text import truncate_text

_MAX_OUTPUT_CHARACTERS = 5000  # of one cell
# The tools' default stubs, which the release of an earlier configuration may have.
_PLACEHOLDER = re.compile(
    r"[#\s]*+YOUR (?:ANSWER|CODE) HERE|\s*+(?:raise NotImplementedError\(\)|\.\.\.)"
    r"|[_*](?:Type|Write) your answer here[^_*]{0,40}+[_*]"
)
# The lines of nbgrader's example header, which its release may have although the master does not.
_HEADER_LINE = re.compile(
    r"Before you turn this \w++ in, make sure everything runs as expected\..{0,250}Run All\)\."
    r"|Make sure you fill in any place that says .{0,120} below:"
    r"""|[# ]*+(?:NAME|COLLABORATORS) ?= ?(?:"[^"]*+"|'[^']*+')|-{3,}+"""
)
_CLOSING_CALL = re.compile(r"^grader\.(?:(?:export|check_all)\(|(?:check|submit)\(\))", re.MULTILINE)
_CLOSING_TEXT = re.compile(r"## (?:Submission|Submitting|Checking your work)\n|---\n")
_TERMINAL_COLOR = re.compile(r"\x1b\[[\d;]*+m")


class _TextData(msgspec.Struct):
    """The plain representation of a displayed value."""

    text: str | list[str] = msgspec.field(default="", name="text/plain")


class _SavedOutput(msgspec.Struct):
    """The textual fields of a stream, a displayed value or an error."""

    text: str | list[str] = ""
    data: _TextData | None = None
    ename: str = ""
    evalue: str = ""


def extract_notebook_answers(
    submission: ParsedSubmission, suite: Suite
) -> tuple[dict[str, ParsedAnswer], ParsedSubmission]:
    """Return the answers in `submission` to the questions of `suite` by id, and the rest of `submission`.

    The rest lacks the cells of the answers and of the release. Embedded images become files of both.
    """
    cells_by_question: dict[str, list[SubmittedCell]] = defaultdict(list)
    known_texts = {normalize_source(cell.source) for item in suite.notebooks for cell in item.cells}
    for versions in find_versions(submission, suite).versions.values():
        for version in versions[:1]:
            closing_positions = _find_closing_cells(version.matching)
            known_texts.update(version.matching.cells[position].text for position in closing_positions)
            for question_id, cell in _iter_answer_cells(version.matching, closing_positions):
                cells_by_question[question_id].append(cell)
                known_texts.add(cell.text)
    plot_paths: dict[SourceLocation, list[str]] = {
        cell.location: [] for cells in cells_by_question.values() for cell in cells if cell.is_code
    }
    original_blocks = submission.text_cells
    extract_embedded_images(submission, plot_paths)
    rewritten_blocks = dict(zip(original_blocks, submission.text_cells, strict=True))
    link_resolver = LinkResolver(submission.files)
    answers: dict[str, ParsedAnswer] = {}
    for question_id, cells in cells_by_question.items():
        answer = answers.setdefault(question_id, ParsedAnswer())
        parts: list[str] = []
        for cell in cells:
            if cell.is_code:
                parts += (format_code_block(cell.source), *_format_saved_output(cell))
                answer.files += map(FileLink, plot_paths[cell.location])
            else:
                block = SourceBlock(cell.location, cell.source)
                parts.append(rewritten_blocks.get(block, block).text.strip())
                link_resolver.attach_files(answer, parts[-1], posixpath.dirname(cell.location.file))
        answer.text = "\n\n".join(parts)

    self_test_locations = {
        SourceLocation(path, cell=number)
        for path, numbers in submission.cell_numbers.items()
        for cell_id, number in numbers.items()
        if cell_id.startswith(SELF_TEST_CELL_ID)
    }

    released_code_lines = {""} | {
        line.strip("# \t")
        for notebook in suite.notebooks
        for cell in notebook.cells
        if cell.cell_type == "code"
        for line in cell.source.split("\n")
    }

    def is_released_line(line: str) -> bool:
        """Return whether `line` is in nbgrader's header, or is released code that is commented out."""
        is_disabled_code = line.lstrip().startswith("#") and line.strip("# \t") in released_code_lines
        return is_disabled_code or _HEADER_LINE.fullmatch(line) is not None

    def is_student_block(block: SourceBlock) -> bool:
        text = normalize_source(block.text)
        is_known = text in known_texts or block.location in self_test_locations
        return not (is_known or _PLACEHOLDER.fullmatch(text) or all(map(is_released_line, text.split("\n"))))

    return answers, replace(
        submission,
        text_cells=[block for original, block in rewritten_blocks.items() if is_student_block(original)],
        code={path: list(filter(is_student_block, blocks)) for path, blocks in submission.code.items()},
        code_cells=[],
        nbgrader_paths=set(),
    )


def _find_closing_cells(matching: CellMatching) -> set[int]:
    """Return the positions of the last cells of a release, which check and pack the work."""
    positions = set()
    for position, cell in enumerate(matching.cells):
        if cell.is_code and _CLOSING_CALL.search(cell.text):
            positions.add(position)
            if position and _CLOSING_TEXT.match(matching.cells[position - 1].text):
                positions.add(position - 1)
    return positions


def _iter_answer_cells(
    matching: CellMatching, excluded_positions: set[int]
) -> Iterator[tuple[str, SubmittedCell]]:
    """Yield (question id, cell) for each cell of `matching` in an answer, but `excluded_positions`.

    A new cell belongs to the question of the released cell before it, or else to the one that follows that
    cell. So does a statement to which the student appended text.
    """
    release = matching.release
    # The question that a new cell after each index answers. The last item serves the index -1.
    question_ids = [
        cell.question_id or (next_cell.question_id if next_cell.role == "answer" else "")
        for cell, next_cell in zip(release.cells, release.cells[1:] + release.cells[-1:], strict=True)
    ] + [""]
    question_id, index = "", -1
    for position, cell in enumerate(matching.cells):
        if position in matching.indices:
            index = matching.indices[position]
            question_id = question_ids[index]
            is_answer = bool(release.cells[index].question_id) or (
                not cell.is_code and cell.text.startswith(f"{release.texts[index]}\n")
            )
        else:
            is_answer = not (cell.problem_id or position in excluded_positions)
        if question_id and is_answer:
            copied_index = matching.copied_indices.get(position, index)
            released_lines = {*release.texts[index].split("\n"), *release.texts[copied_index].split("\n"), ""}
            if any(
                line not in released_lines and not _PLACEHOLDER.fullmatch(line)
                for line in cell.text.split("\n")
            ):
                yield question_id, cell


def _format_saved_output(cell: SubmittedCell) -> Iterator[str]:
    """Yield the text among the saved outputs of `cell` as Markdown, if there is any."""
    try:
        outputs = msgspec.json.decode(cell.outputs or b"[]", type=list[_SavedOutput])
    except msgspec.MsgspecError, UnicodeError, RecursionError:
        return
    texts = (
        f"{output.ename}: {output.evalue}"
        if output.ename
        else "".join(output.data.text if output.data else output.text)
        for output in outputs
    )
    # A plot is shown as an image, not by its description.
    if text := "\n".join(text.rstrip("\n") for text in texts if text and not text.startswith("<Figure size")):
        text = truncate_text(_TERMINAL_COLOR.sub("", text), _MAX_OUTPUT_CHARACTERS)
        yield f"Saved output:\n\n{format_code_block(text, 'text')}"
