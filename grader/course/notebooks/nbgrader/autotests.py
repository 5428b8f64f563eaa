"""Replaces the `AUTOTEST` directives of a master with assertions about the values that it computes."""

import hashlib
import re
from collections.abc import Iterator
from itertools import count

from msgspec.structs import replace

from grader.codec.operands import decode_operand
from grader.course.notebooks.masters import Master, MasterCell
from grader.course.notebooks.nbgrader.autotest_templates import (
    KernelTemplates,
    find_template_file,
    load_templates,
    parse_directive,
    render_template,
)
from grader.course.notebooks.nbgrader.cell_metadata import parse_flags, render_released_metadata
from grader.course.notebooks.nbgrader.config import NbgraderConfig, load_config
from grader.course.notebooks.nbgrader.reader import create_test
from grader.course.notebooks.nbgrader.regions import CellRegions
from grader.errors import BuildError
from grader.execution.notebooks.cells import OBSERVE_BUILTIN, CellCode
from grader.execution.notebooks.observations import decode_observation, encode_reply
from grader.execution.notebooks.session import NotebookSession
from grader.submissions.cell_translation import translate_cell
from grader.text import truncate_text

_CLASS_REPR = re.compile(r"<class '(.+)'>")


class _EvaluationError(Exception):
    """The expression `code` raises in the master, exceeds a limit, or has a value that is too large."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


def instantiate_autotests(master: Master, session: NotebookSession) -> Master:
    """Return `master` with assertions for its directives. Only if it has any, run it in `session`."""
    if master.tool != "nbgrader":
        return master
    config = load_config(master.path)
    template_path = find_template_file(master.path, master.cells, config)
    if template_path is None:
        return master
    instantiator = _AutotestInstantiator(
        master, config, load_templates(template_path, master.metadata), session
    )
    cells = []
    for index, cell in enumerate(master.cells):
        try:
            cells.append(instantiator.instantiate_cell(cell, index) if cell.cell_type == "code" else cell)
        except ValueError as error:
            raise BuildError(
                f"{master.path}, cell {cell.number}: its autotests cannot be generated, since {error}. "
                f"Correct {template_path}."
            ) from None
    tests = {cell.problem_id: create_test(cell) for cell in cells if cell.problem_id}
    problems = [replace(problem, tests=[tests[problem.id]]) for problem in master.problems]
    return replace(master, cells=cells, problems=problems)


class _AutotestInstantiator:
    """Runs `master` with the same evaluations as nbgrader, since an expression may have side effects."""

    def __init__(
        self, master: Master, config: NbgraderConfig, templates: KernelTemplates, session: NotebookSession
    ) -> None:
        self._path, self._config, self._templates, self._session = master.path, config, templates, session
        self._label = ""

    def instantiate_cell(self, cell: MasterCell, cell_index: int) -> MasterCell:
        """Run `cell`, and return it with assertions instead of its directives."""
        self._label = f"{self._path.name}, cell {cell.number}"
        source = "\n".join(self._generate_lines(cell, cell_index))
        if source == cell.source:
            return cell
        flags, _ = parse_flags(cell.metadata, self._label)
        released_source = CellRegions(source, True, self._config, self._label).render_release(
            is_solution=cell.role == "answer", uses_stubs=cell.role != "test"
        )
        metadata = render_released_metadata(cell.metadata, flags, "code", released_source, self._config)
        return replace(cell, source=source, released_source=released_source, metadata=metadata)

    def _generate_lines(self, cell: MasterCell, cell_index: int) -> Iterator[str]:
        secret_indexes = CellRegions(cell.source, True, self._config, self._label).get_line_indexes()
        # These are nbgrader's salts, so that a test has the same text as in its release.
        digest = hashlib.sha256(f"{cell.source}{cell_index}".encode()).hexdigest()
        salts = (f"{number:x}" for number in count(int(digest, 16) % 10**6 + 1))
        pending_lines: list[str] = []
        has_directive = has_public_setup = False
        for index, line in enumerate(cell.source.split("\n")):
            directive = parse_directive(line, self._config)
            if directive is None:
                pending_lines.append(line)
                yield line
                continue
            self._run_code("\n".join(pending_lines))
            pending_lines.clear()
            # A setup in a hidden region is repeated for the first public directive.
            is_public = index not in secret_indexes
            if self._templates.setup and (not has_directive or (is_public and not has_public_setup)):
                self._run_code(self._templates.setup)
                yield self._templates.setup
            has_directive, has_public_setup = True, has_public_setup or is_public
            for expression in directive.expressions:
                yield from self._create_assertions(expression, next(salts) if directive.is_hashed else None)
                yield ""
        if has_directive and cell.role == "test" and self._templates.success is not None:
            pending_lines.append(self._templates.success)
            yield self._templates.success
        self._run_code("\n".join(pending_lines))

    def _create_assertions(self, expression: str, salt: str | None) -> list[str]:
        """Return the assertions for `expression`. If it has no value, the master fails those returned."""
        templates = self._templates
        assertions: list[str] = []
        try:
            type_name = self._evaluate_text(render_template(templates.dispatch, snippet=expression))
            assertion_templates = templates.templates.get(type_name, templates.templates.get("default"))
            if assertion_templates is None:
                raise ValueError(f"there is no template for '{type_name}' and no 'default'")
            for template in assertion_templates:
                code = templates.render_expression(template, expression, salt)
                assertions.append(
                    templates.render_assertion(template, expression, code, self._evaluate_text(code))
                )
        except _EvaluationError as error:
            # The run that validates the master reports the exception of `error.code`, if it raises one.
            message = f"the autotest `{truncate_text(expression, 80)}` has no usable value in the master"
            return [error.code, f"raise AssertionError({message!r})"]
        return assertions

    def _run_code(self, source: str) -> None:
        """Run `source`. An error in it is reported later, by the run that validates the master."""
        if source.strip():
            self._session.run_cell(CellCode(self._label, translate_cell(source)))

    def _evaluate_text(self, expression: str) -> str:
        """Return the value of `expression` as nbgrader inserts it: Jupyter's text for it, without quotes."""
        payloads: list[bytes] = []

        def store_payload(payload: bytes) -> bytes:
            payloads.append(payload)
            return encode_reply()

        # The format operator works even if the master has rebound `repr`.
        code = CellCode(self._label, f"{OBSERVE_BUILTIN}(0, '%r' % ((\n{expression}\n),))")
        result = self._session.run_cell(code, store_payload)
        if result.exception or result.termination or not payloads:
            raise _EvaluationError(expression)
        operand = decode_operand(decode_observation(payloads[-1]).operands[0])
        if not isinstance(operand, str):
            raise _EvaluationError(expression)
        return _remove_quotes(operand)


def _remove_quotes(text: str) -> str:
    """Return the name of a class or the body of a string literal, if `text` is the `repr` of either."""
    if match := _CLASS_REPR.fullmatch(text):
        return match[1]
    if text[:1] not in ("'", '"') or text[0] != text[-1]:
        return text
    body = text[1:-1]
    # These would end the template's literal. nbgrader strips them, and then fails the master.
    return body.replace('"', '\\"') if body.endswith('"') or '"""' in body else body
