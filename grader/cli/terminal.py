"""Terminal output: text, tables and a progress bar. Users' text is never interpreted as markup."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from grader.progress import ProgressCallback
from grader.text import escape_control_characters


def _create_console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_text(text: str, style: str = "") -> None:
    """Print `text` in the rich `style`, with its control characters escaped."""
    _create_console().print(escape_control_characters(text), style=style, soft_wrap=True)


@contextmanager
def show_progress_bar() -> Iterator[ProgressCallback]:
    """Show a progress bar, and yield the callback that updates it.

    Only the callback redraws the bar, because no refresh thread may be running when the workers are forked.
    """
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    console = _create_console(stderr=True)
    options = {"transient": True, "auto_refresh": False, "disable": not console.is_terminal}
    with Progress(*columns, console=console, **options) as bar:  # type: ignore[arg-type]
        task_id = bar.add_task("Starting", total=None)

        def update_progress(activity: str, completed_count: int, total_count: int) -> None:
            if not completed_count:
                bar.reset(task_id)
            bar.update(task_id, description=activity, completed=completed_count, total=total_count)
            if completed_count % max(1, total_count // 100) == 0:
                bar.refresh()

        yield update_progress


def print_table(headers: list[str], rows: list[list[str]], numeric: tuple[int, ...] = ()) -> None:
    """Print `rows` under `headers`. The columns whose indices are in `numeric` are right-aligned."""
    table = Table(box=None, pad_edge=False)
    for column_index, header in enumerate(headers):
        table.add_column(
            header, justify="right" if column_index in numeric else "left", overflow="fold", no_wrap=True
        )
    for row in rows:
        table.add_row(*(Text(escape_control_characters(cell)) for cell in row))
    _create_console().print(table)
