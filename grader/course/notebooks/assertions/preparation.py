"""Prepares a master's tests: each runs once in the master, and then becomes a `NotebookTest`."""

import ast
import itertools
from collections.abc import Iterator

from grader.codec.operands import decode_operand
from grader.course.notebooks.assertions.analysis import TestAnalysis
from grader.course.notebooks.assertions.doctests import (
    get_expected_exception,
    is_equivalent_output,
    normalize_output,
)
from grader.course.notebooks.assertions.notebook_context import MasterCode, NotebookContext, parse_cell
from grader.course.notebooks.assertions.probes import ProbeTable
from grader.course.notebooks.assertions.recording import create_recording_code, find_points_statement
from grader.course.notebooks.assertions.rewriting import TestRewriter
from grader.course.notebooks.assertions.syntax import unparse_statements
from grader.course.notebooks.masters import Master, MasterTest
from grader.execution.notebooks.cells import CellResult
from grader.execution.notebooks.observations import decode_observation, encode_reply
from grader.models.notebooks import NotebookTest
from grader.submissions.cell_translation import translate_cell

_MAX_QUOTED_LENGTH = 200
_TERMINATION_REASONS = {"time": "exceeded the time limit", "memory": "exceeded the memory limit"}


class MasterFailure(Exception):
    """The master fails its own test. The message gives the line and the cause."""


class TestPreparer:
    """Prepares the tests of one run of `master`. With `is_public`, each is its `public_source`."""

    def __init__(self, master: Master, is_public: bool) -> None:
        self._master_code = MasterCode(master, is_public)
        self._is_public = is_public
        self._probe_indexes = itertools.count()

    def prepare_test(self, test: MasterTest) -> TestRecorder:
        """Return the recorder of `test`, whose code must run at the test's position in the master."""
        source = test.public_source if self._is_public else test.source
        return TestRecorder(test, source, self._master_code.create_context(test), self._probe_indexes)


class TestRecorder:
    """Records the master's run of `code`, which replaces the `source` of `test`."""

    def __init__(
        self, test: MasterTest, source: str, context: NotebookContext, probe_indexes: Iterator[int]
    ) -> None:
        self._test, self._source = test, source
        self._probes = ProbeTable(probe_indexes)
        self._expected_exception = get_expected_exception(test.saved_output)
        self._syntax_error = ""
        try:
            self._instrument_tree(parse_cell(source), context)
        except SyntaxError as error:
            self._syntax_error = f"line {error.lineno or 1} of the test has a SyntaxError: {error.msg}"
        except RecursionError:
            self._syntax_error = "an expression of the test is nested too deeply. Split it into assignments"
        if self._syntax_error:
            self._instrument_tree(ast.Module([]), context)

    def _instrument_tree(self, tree: ast.Module, context: NotebookContext) -> None:
        self._analysis = TestAnalysis(tree, self._test.style, context)
        self._points_statement = find_points_statement(self._analysis, translate_cell(self._source))
        statements = create_recording_code(
            self._analysis, self._probes, self._points_statement, self._expected_exception is not None
        )
        self.code, self._source_lines = unparse_statements(statements)
        self.is_isolated = self._analysis.is_isolated

    def observe(self, payload: bytes) -> bytes:
        """Record the value in `payload`, and return the reply that lets the master continue."""
        observation = decode_observation(payload)
        if len(observation.operands) == 1:
            self._probes.record_value(observation.check_index, observation.operands[0])
        return encode_reply()

    def finish(self, result: CellResult) -> NotebookTest:
        """Return the test for students, given the `result` of `code`. Raise MasterFailure if that failed."""
        self._require_success(result)
        test, analysis = self._test, self._analysis
        is_hidden = test.is_hidden and self._source != test.public_source
        rewriter = TestRewriter(analysis, self._probes, is_hidden)
        for assertion in analysis.assertions:
            rewriter.add_assertion(assertion)
        if self._points_statement:
            rewriter.add_points(self._points_statement)
        if test.style == "doctest":
            for statement, expected_texts in self._list_expected_texts():
                is_raising = self._expected_exception is not None and statement is analysis.tree.body[-1]
                rewriter.add_text(statement, expected_texts, is_raising)
        statements = rewriter.create_statements(test.public_source) + rewriter.create_completion_check()
        code, source_lines = unparse_statements(statements)
        return NotebookTest(
            test.part,
            self._source,
            code,
            rewriter.checks,
            is_hidden,
            self.is_isolated,
            sorted(rewriter.child_lines),
            source_lines,
            test.failure_message,
            test.success_message,
        )

    def _require_success(self, result: CellResult) -> None:
        if self._syntax_error:
            raise MasterFailure(self._syntax_error)
        if result.termination:
            reason = _TERMINATION_REASONS.get(result.termination.cause, "terminated the process")
            raise MasterFailure(f"the test {reason}")
        if exception := result.exception:
            cause = f"{exception.exception_type}: {_shorten_text(exception.message)}".removesuffix(": ")
            label = exception.frames[0][0] if exception.frames else None
            lines = [line for frame_label, line, _ in exception.frames if frame_label == label]
            if not lines or not 0 < lines[-1] <= len(self._source_lines):
                raise MasterFailure(f"the test raised {cause}")
            line = self._source_lines[lines[-1] - 1]
            text = _shorten_text(self._source.split("\n")[line - 1])
            raise MasterFailure(f"line {line} of the test (`{text}`) raised {cause}")

    def _list_expected_texts(self) -> list[tuple[ast.stmt, list[str]]]:
        """Return each statement of the doctest with its acceptable outputs, the master's first."""
        statements = self._analysis.tree.body
        outputs = [str(decode_operand(self._probes.values[statement][0])) for statement in statements]
        expected_texts = [[output] for output in outputs]
        saved_output = self._expected_exception or self._test.saved_output
        if saved_output is not None and statements:
            output, saved_output = "".join(outputs), normalize_output(saved_output)
            if not is_equivalent_output(output, saved_output):
                raise MasterFailure(
                    f"line {statements[-1].lineno} of the test printed {_shorten_text(output)!r}, "
                    f"but the saved output is {_shorten_text(saved_output)!r}"
                )
            if output == outputs[-1] != saved_output:  # a student's library may format it as the saved one
                expected_texts[-1].append(saved_output)
        return list(zip(statements, expected_texts, strict=True))


def _shorten_text(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MAX_QUOTED_LENGTH else f"{text[:_MAX_QUOTED_LENGTH]} …"
