"""Format a self-test result for a terminal. This module has few imports, so that `check` starts quickly."""

from collections.abc import Callable, Iterator
from textwrap import indent

from grader.models.results import FailingCase, ProblemResult
from grader.student.selftest_result import SelfTestResult
from grader.text import format_list, format_points

_STATUS_COLOURS = {"passed": "green", "unconfirmed": "yellow", "not_started": "dim"}
TextStyler = Callable[[str, str], str]  # takes the text, and "bold", "dim" or the name of a colour


def format_self_test(
    self_test: SelfTestResult, style_text: TextStyler = lambda text, _: text, *, in_notebook: bool = False
) -> Iterator[str]:
    """Yield the report of `self_test`, styled by `style_text`. `in_notebook` selects the command syntax."""
    problems, unfinished_problems = self_test.result.problems, self_test.list_unfinished_problems()
    has_all_problems = len(problems) == len(self_test.suite.problems)
    id_width = max((len(problem.id) for problem in problems), default=0)
    yield style_text(f"{self_test.suite.title} (release {self_test.suite.release})", "bold")
    for problem in problems:
        status = self_test.format_status(problem)
        colour = _STATUS_COLOURS.get(self_test.get_status(problem), "red")
        score = f"{format_points(problem.score):>5} / {format_points(problem.max_score)}"
        score += self_test.format_unconfirmed_points(problem)
        if problem.extra:
            score += " extra credit"
        yield f"  {problem.id:{id_width}}  {style_text(f'{status:14}', colour)}{score}"
    yield from self_test.list_unconfirmed_values()
    yield from (f"Note: {note}" for note in self_test.result.notes)
    # The next problem to work on is printed last, nearest to the prompt.
    for problem in unfinished_problems[1:] + unfinished_problems[:1]:
        is_next = problem is unfinished_problems[0]
        if self_test.get_status(problem) != "not_started" or (is_next and self_test.suite.notebooks):
            yield f"\n{style_text(problem.id, 'bold')}: {problem.feedback}"
        elif is_next:
            yield f"\n{problem.feedback}"
        if problem.example and (is_next or not has_all_problems):
            if len(problem.parts) > 1 or not self_test.suite.notebooks:
                yield from _format_parts(problem)
            yield from (indent(line, "  ") for line in format_failing_case(problem.example, problem.feedback))
    label = "So far" if has_all_problems else "Here"
    yield "\n" + style_text(f"{label}: {self_test.format_total_score()}", "bold")
    if next_step := format_next_step(self_test, in_notebook=in_notebook):
        yield next_step


def _format_parts(problem: ProblemResult) -> Iterator[str]:
    verbs = {"passed": "pass", "unconfirmed": "are unconfirmed"}
    for verb in (*verbs.values(), "fail"):
        parts = (part for part in problem.parts if verbs.get(part.status, "fail") == verb)
        if titles := "; ".join(part.title for part in parts):
            yield f"  Parts that {verb}: {titles}."


def format_next_step(self_test: SelfTestResult, *, in_notebook: bool) -> str:
    """Return the advice on what to run after `self_test`. `in_notebook` selects the command syntax."""
    prefix = "grader." if self_test.suite.notebooks else ""  # in an imported notebook, they are methods
    if unfinished_problems := self_test.list_unfinished_problems():
        name = unfinished_problems[0].id
        command = f'{prefix}hint("{name}")' if in_notebook else f"grader hint {name}"
        advice = f"For a hint, run `{command}`." if self_test.suite.get_problem(name).hints else ""
        return f"Next: {name}. {advice}".rstrip() if len(self_test.result.problems) > 1 else advice
    if len(self_test.result.problems) < len(self_test.suite.problems):
        if in_notebook and _covers_one_notebook(self_test):
            return f"Once the other notebooks are done too, run `{prefix}submit()`."
        return "To see what is left, run " + (f"`{prefix}check()`." if in_notebook else "`grader check`.")
    submit_command = f"`{prefix}submit()`" if in_notebook else "`grader submit`"
    if unconfirmed_ids := [problem.id for problem in self_test.result.problems if problem.unconfirmed]:
        names = format_list(unconfirmed_ids)
        return f"Check {names} yourself: no test here can. To submit, run {submit_command}."
    all_passed = all(problem.status == "passed" for problem in self_test.result.problems)
    subject = "The code" if all_passed else "The required code"
    return f"{subject} is done. Once any written questions are too, run {submit_command}."


def _covers_one_notebook(self_test: SelfTestResult) -> bool:
    """Return whether the problems of `self_test` are exactly those of one imported notebook."""
    graded_ids = {problem.id for problem in self_test.suite.problems}
    return {problem.id for problem in self_test.result.problems} in (
        graded_ids.intersection(cell.problem_id for cell in notebook.cells)
        for notebook in self_test.suite.notebooks
    )


def format_failing_case(failing_case: FailingCase, feedback: str) -> Iterator[str]:
    """Yield the lines that show `failing_case`. Its message is omitted if `feedback` contains it."""
    if failing_case.is_variable:
        yield f"The variable {failing_case.function}:"
    elif failing_case.is_notebook_test:
        yield f"The test that fails ({failing_case.part}):"
    else:
        yield f"The smallest case that fails ({failing_case.part}):"
    labelled_texts = [(f"  {value.name} = ", value.text) for value in failing_case.arguments]
    if failing_case.script:
        yield indent(failing_case.script, "    ")
        if labelled_texts:
            yield "Its arguments and results:" if failing_case.results else "Its arguments:"
    # In a case, only pictures follow the actual and the expected value. In a test, a line diff may follow.
    results = failing_case.results if failing_case.is_notebook_test else failing_case.results[:2]
    labelled_texts += [(f"  {value.name}: ", value.text) for value in results]
    for label, text in labelled_texts:
        yield f"{label.rstrip()}\n{indent(text, '    ')}" if "\n" in text else label + text
    if any(value.picture for value in failing_case.results):
        yield "  (In a terminal, `grader check --report` shows these as pictures.)"
    if failing_case.traceback or failing_case.message not in feedback:
        yield failing_case.traceback or failing_case.message
    if failing_case.output:
        yield f"Your code printed:\n{indent(failing_case.output.rstrip(), '  ')}"
    if failing_case.reproduce:
        yield f"To run this case: {failing_case.reproduce}"
