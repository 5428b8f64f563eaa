"""The commands that students run inside a bundle."""

import gc
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import click
lazy import msgspec

from grader.errors import GraderError
from grader.text import escape_control_characters
lazy from grader.models.bundle import REPORT_FILE_NAME
lazy from grader.student.bundle import open_bundle
lazy from grader.student.experiments import run_experiments_on_files
lazy from grader.student.hints import reveal_next_hint
lazy from grader.student.html_output import render_report
lazy from grader.student.local_execution import run_case
lazy from grader.student.selftest import SelfTestRunner
lazy from grader.student.selftest_result import SelfTestResult
lazy from grader.student.submit import format_pack_summary, pack_submission
lazy from grader.student.terminal_output import format_self_test
lazy from grader.student.update import update_bundle


def _print_lines(lines: Iterable[str]) -> None:
    click.echo(escape_control_characters("\n".join(lines)))


def _style_text(text: str, style: str) -> str:
    """Apply `style` to `text`: "bold", "dim" or the name of a colour."""
    colour = None if style in ("bold", "dim") else style
    return click.style(text, bold=style == "bold", dim=style == "dim", fg=colour)


def _output_self_test(self_test: SelfTestResult, report_path: Path | None, as_json: bool) -> None:
    if as_json:
        click.echo(msgspec.json.encode(self_test.result))
    else:
        click.echo("\n".join(format_self_test(self_test, _style_text)))
    if report_path:
        try:
            report_path.write_bytes(render_report(self_test))
        except OSError as error:
            raise GraderError(f"Cannot write {report_path}: {error.strerror}.") from None
        click.echo(escape_control_characters(f"Open {report_path}"), err=as_json)


@click.command()
@click.argument("problems", metavar="[PROBLEM]...", nargs=-1)
@click.option("--watch", is_flag=True, help="Test again whenever you save.")
@click.option("--report", is_flag=True, help="Also write report.html, which has pictures.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def check(problems: tuple[str, ...], watch: bool, report: bool, as_json: bool) -> None:
    """Test your answers on the public cases."""
    gc.disable()  # imports allocate many objects and create no garbage
    bundle = open_bundle()
    report_path = bundle.root / REPORT_FILE_NAME if report else None
    with SelfTestRunner(bundle) as runner:
        if watch:
            with suppress(KeyboardInterrupt):
                for self_test in runner.watch_files(problems):
                    click.clear()
                    _output_self_test(self_test, report_path, as_json)
                    click.echo("Waiting for you to save. Ctrl-C stops.", err=as_json)
                    gc.collect()
            return
        self_test = runner.run_self_test(problems)
    _output_self_test(self_test, report_path, as_json)
    sys.stdout.flush()
    os._exit(0 if self_test.passed else 1)  # interpreter shutdown would take as long as the test


@click.command()
@click.argument("function")
@click.argument("case", type=int, default=1)
def run(function: str, case: int) -> None:
    """Call a function on one public case, with your prints, plots and breakpoints."""
    if (result := run_case(open_bundle(), function, case)) is None:
        click.get_current_context().exit(1)
    _print_lines([result])


@click.command()
@click.argument("problem")
def hint(problem: str) -> None:
    """Show one more hint for a problem."""
    _print_lines([reveal_next_hint(open_bundle(), problem)])


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
def experiment(names: tuple[str, ...]) -> None:
    """Run your functions on real data, and draw the figures."""
    is_successful = run_experiments_on_files(open_bundle(), names)
    click.get_current_context().exit(0 if is_successful else 1)


@click.command()
@click.option(
    "--partner", "partners", multiple=True, metavar="ID", help="Someone you worked with. May be repeated."
)
@click.option(
    "--source", "sources", multiple=True, metavar="TEXT", help="A source that you used. May be repeated."
)
def submit(partners: tuple[str, ...], sources: tuple[str, ...]) -> None:
    """Pack your work into one zip, and say what is missing."""
    _print_lines(format_pack_summary(pack_submission(open_bundle(), partners, sources)))


@click.command()
@click.argument("download", metavar="ZIP", type=click.Path(path_type=Path))
def update(download: Path) -> None:
    """Take a corrected zip of the assignment. Your answers stay as they are."""
    _print_lines(update_bundle(open_bundle(), download))


COMMANDS = check, run, hint, experiment, submit, update
