"""`Lab`, through which an experiment gets the student's functions and the data, and reports its results."""

import importlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click
import numpy as np
lazy from matplotlib.figure import Figure

from grader.errors import GraderError
from grader.text import escape_control_characters

StudentFunction = Callable[..., Any]
_PACKAGE_NAME = "_experiments"


class TerminalDisplay:
    """Shows an experiment's text, progress bars and figure paths in a terminal."""

    def show_text(self, text: str) -> None:
        """Print `text`, with its control characters escaped."""
        click.echo(escape_control_characters(text))

    def track_progress[Item](self, items: Sequence[Item], label: str) -> Iterator[Item]:
        """Yield `items` while showing a progress bar with `label`."""
        with click.progressbar(
            items, label=label, file=sys.stderr, hidden=not sys.stderr.isatty()
        ) as progress_bar:
            yield from progress_bar

    def show_figure(self, path: Path) -> None:
        """Report that a figure was saved at `path`."""
        self.show_text(f"Drew {path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}")


class Lab:
    """The argument of an experiment's `run` function.

    `code.NAME` is the function of that name in `functions`, wrapped so that it cannot mutate its arguments.
    `root` is the directory that contains `data/`, and `display` shows the output.
    """

    def __init__(
        self, functions: Mapping[str, StudentFunction], root: Path, display: TerminalDisplay
    ) -> None:
        self.code = SimpleNamespace(
            **{name: _protect_arguments(function) for name, function in functions.items()}
        )
        self.results: dict[str, Any] = {}
        self.figures: dict[str, Figure] = {}
        self._root, self._display = root, display

    def optional(self, name: str) -> StudentFunction | None:
        """Return the function `name`, which the experiment does not require, or None if it does not pass."""
        return getattr(self.code, name, None)

    def data(self, name: str) -> Path:
        """Return the path of the file `name` in the data directory."""
        return self._root / "data" / name

    def progress[Item](self, items: Sequence[Item], label: str) -> Iterator[Item]:
        """Yield `items` while showing a progress bar with `label`."""
        return self._display.track_progress(items, label)

    def say(self, text: str) -> None:
        """Print `text`."""
        self._display.show_text(text)

    def report(self, label: str, value: float, form: str = ".4g") -> None:
        """Print `value` after `label`, with the format specification `form`, and store it in `results`."""
        self.results[label] = value
        self.say(f"{label}: {value:{form}}")

    def table(
        self, title: str, columns: Sequence[object], rows: Mapping[str, Any], form: str = ".4g"
    ) -> None:
        """Print a table with `title` and the headings `columns`, and store it in `results`.

        `rows` maps each row's label to one number for each column. `form` is their format specification.
        """
        self.results[title] = {name: list(map(float, values)) for name, values in rows.items()}
        cells = [["", *map(str, columns)]]
        cells += ([name, *(f"{value:{form}}" for value in values)] for name, values in rows.items())
        label_width, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
        lines = (
            "  ".join(["", row[0].ljust(label_width), *map(str.rjust, row[1:], widths, strict=False)])
            for row in cells
        )
        self.say("\n".join([title, *lines]))

    def figure(self, name: str, width: float = 9, height: float = 5) -> Figure:
        """Return a new figure of `width` by `height` inches, which is saved when the experiment ends.

        `name` is the stem of its file name, and should start with the id of its question.
        """
        self.figures[name] = Figure(figsize=(width, height), dpi=110, layout="constrained")
        return self.figures[name]

    def run_experiment(self, experiments_directory: Path, name: str, output_directory: Path) -> None:
        """Run the module `name` in `experiments_directory`, and save its figures in `output_directory`."""
        spec = importlib.machinery.ModuleSpec(_PACKAGE_NAME, None, is_package=True)
        spec.submodule_search_locations = [str(experiments_directory)]
        sys.modules[_PACKAGE_NAME] = importlib.util.module_from_spec(spec)
        try:
            importlib.import_module(f"{_PACKAGE_NAME}.{name}").run(self)
        finally:
            for module_name in [
                loaded_name for loaded_name in sys.modules if loaded_name.partition(".")[0] == _PACKAGE_NAME
            ]:
                del sys.modules[module_name]
        for title, figure in self.figures.items():
            try:
                output_directory.mkdir(parents=True, exist_ok=True)
                figure.savefig(output_directory / f"{title}.png")
            except OSError as error:
                raise GraderError(f"Cannot write {error.filename}: {error.strerror}.") from None
            self._display.show_figure(output_directory / f"{title}.png")


def _protect_arguments(function: StudentFunction) -> StudentFunction:
    """Wrap `function` so that it cannot mutate the arrays in its arguments.

    Copying is slow, so it gets read-only views until a call raises an exception, and copies from then on.
    """
    needs_copies = False

    @wraps(function)
    def call_function(*arguments: Any) -> Any:
        nonlocal needs_copies
        if not needs_copies:
            try:
                return function(*_map_arrays(arguments, _make_read_only_view))
            except Exception:
                needs_copies = True
        return function(*_map_arrays(arguments, np.copy))

    return call_function


def _make_read_only_view(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def _map_arrays(value: Any, transform: Callable[[np.ndarray], np.ndarray]) -> Any:
    """Return `value` with `transform` applied to each array in it, through nested containers."""
    if isinstance(value, np.ndarray):
        return transform(value)
    if isinstance(value, dict):
        return {key: _map_arrays(item, transform) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_map_arrays(item, transform) for item in value]
        return getattr(value, "_make", type(value))(items)
    return value
