"""Render a self-test result as HTML."""

from grader.student.selftest_result import SelfTestResult
from grader.student.terminal_output import format_next_step
from grader.templating.pages import render_page


def render_report(self_test: SelfTestResult) -> bytes:
    """Return the page that `grader check --report` writes for `self_test`."""
    caption = f"Release {self_test.suite.release}" if self_test.suite.release else ""
    header = {"title": self_test.suite.title, "caption": caption, "student_name": "", "digest": ""}
    return render_page("report.html", result=self_test.result, self_test=self_test, **header).encode()


def render_cell_output(self_test: SelfTestResult) -> str:
    """Return the HTML fragment that shows `self_test` below a notebook's cell."""
    return render_page(
        "fragment.html",
        result=self_test.result,
        self_test=self_test,
        next_step=format_next_step(self_test, in_notebook=True),
    )
