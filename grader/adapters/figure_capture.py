"""Isolating the figures of a call from all others, and capturing the plot that it draws."""

import os
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import wraps
from types import SimpleNamespace
from typing import Any

import matplotlib
import numpy as np
from matplotlib import cbook, pyplot
from matplotlib._pylab_helpers import Gcf
from matplotlib.artist import Artist
from matplotlib.axes._base import _AxesBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.container import BarContainer, Container
from matplotlib.figure import Figure as MatplotlibFigure
from msgspec.structs import replace

from grader.adapters.base import UnsupportedValueError
from grader.adapters.figure_data import PlotData
from grader.adapters.figures import Figure, read_artists
from grader.codec.values import UnserializableValue

_MAX_DEPTH = 4  # of the containers that are searched for artists
_set_attributes: Callable[..., AbstractContextManager[None]] = vars(cbook)["_setattr_cm"]


@contextmanager
def isolate_figures() -> Iterator[list[Any]]:
    """Give pyplot no open figures and no display, and yield the list of the figures that it then creates.

    As in a notebook, `show` closes the open figures. On exit, the earlier ones are open again.
    """
    figures: list[Any] = []

    def create_manager(number: int, *args: Any, FigureClass: Any = MatplotlibFigure, **kwargs: Any) -> Any:
        figures.append(FigureClass(*args, **kwargs))
        return FigureCanvasAgg.new_manager(figures[-1], number)

    def close_figures(*args: Any, **kwargs: Any) -> None:
        pyplot.close("all")

    def ignore_call(*args: Any, **kwargs: Any) -> None:
        pass

    backend = SimpleNamespace(
        FigureCanvas=FigureCanvasAgg,
        new_figure_manager=create_manager,
        new_figure_manager_given_figure=lambda number, figure: FigureCanvasAgg.new_manager(figure, number),
        draw_if_interactive=ignore_call,
        show=close_figures,
    )
    with (
        _set_attributes(Gcf, figs=OrderedDict()),
        _set_attributes(pyplot, _get_backend_mod=lambda: backend, pause=ignore_call),
        _set_attributes(MatplotlibFigure, show=ignore_call),
        matplotlib.rc_context({"interactive": False}),
    ):
        yield figures


def capture_plot(
    callee: Callable[..., Any],
    args: list[Any],
    kwargs: dict[str, Any],
    is_required: bool,
    scenario_file_name: str | None = None,
    skip_rendering: bool = False,
    start_timer: Callable[[], None] | None = None,
) -> Any:
    """Call `callee` with `args` and `kwargs`, and return its result with the data of each plot in it.

    What it drew replaces a result that is None or, if a plot `is_required`, any result other than
    artists. `scenario_file_name` is the file name in a scenario's code objects. With `skip_rendering`,
    `savefig` writes a blank picture. `start_timer` is called just before `callee`.
    """
    input_sizes = sorted({size for value in (*args, *kwargs.values()) for size in _list_sizes(value)})
    with isolate_figures() as figures:
        recorder = _PlotRecorder(figures, input_sizes)
        with recorder.patch_matplotlib(scenario_file_name, skip_rendering):
            if start_timer:
                start_timer()
            result = callee(*args, **kwargs)
        try:
            if root_figures := _list_root_figures(result):
                return recorder.read_plot(root_figures)
            if is_required or (result is None and figures):
                return recorder.read_plot([])
            return recorder.convert_nested_artists(result, _MAX_DEPTH)
        except UnsupportedValueError as error:
            return UnserializableValue(str(error))


class _PlotRecorder:
    """Reads the `figures` of one call, including what was saved to a file and then cleared."""

    def __init__(self, figures: list[Any], input_sizes: list[int]) -> None:
        self._figures, self._input_sizes = figures, input_sizes
        self._saved_figures: set[Any] = set()
        self._implicit_figures: set[Any] = set()  # created by `gcf` or `gca`, since none was open
        self._cleared_plots: list[PlotData] = []

    @contextmanager
    def patch_matplotlib(self, scenario_file_name: str | None, skip_rendering: bool) -> Iterator[None]:
        """Record what is saved and cleared, and let the code of `scenario_file_name` get a closed figure."""
        save_figure = MatplotlibFigure.savefig

        @wraps(save_figure)
        def save_and_record(figure: Any, fname: Any, **kwargs: Any) -> None:
            # A buffer is read back, and an existing file may be the student's own, in a notebook's check.
            if skip_rendering and isinstance(fname, str | os.PathLike):
                if not any(map(os.path.exists, (fname, f"{fname}.png"))):
                    save_figure(MatplotlibFigure((1, 1)), fname, format=kwargs.get("format"))
            else:
                save_figure(figure, fname, **kwargs)
            self._saved_figures.add(figure)

        def record_before(clear: Callable[..., Any]) -> Callable[..., Any]:
            @wraps(clear)
            def record_and_clear(artist: Any, *args: Any, **kwargs: Any) -> Any:
                # A constructor calls `clear` too, before the artist is in its figure.
                saved_figures = (figure for figure in self._saved_figures if artist in (figure, *figure.axes))
                if figure := next(saved_figures, None):
                    self._saved_figures.remove(figure)
                    self._cleared_plots.append(read_artists([figure]))
                return clear(artist, *args, **kwargs)

            return record_and_clear

        def reopen_before(get_current: Callable[[], Any]) -> Callable[[], Any]:
            def reopen_and_get() -> Any:
                if sys._getframe(1).f_code.co_filename == scenario_file_name:
                    self._reopen_last_figure()
                creates_figure, current = not Gcf.figs, get_current()
                if creates_figure:
                    self._implicit_figures.add(current.get_figure(root=True))
                return current

            return reopen_and_get

        with (
            _set_attributes(
                MatplotlibFigure, savefig=save_and_record, clear=record_before(MatplotlibFigure.clear)
            ),
            _set_attributes(
                _AxesBase, clear=record_before(_AxesBase.clear), cla=record_before(_AxesBase.cla)
            ),
            _set_attributes(pyplot, gcf=reopen_before(pyplot.gcf), gca=reopen_before(pyplot.gca)),
        ):
            yield

    def _reopen_last_figure(self) -> None:
        """Make the last figure current again if it was shown or closed, and nothing was drawn since."""

        def is_unused(figure: Any) -> bool:
            return figure in self._implicit_figures and not any(axes.has_data() for axes in figure.axes)

        used_figures = [figure for figure in self._figures if not is_unused(figure)]
        if used_figures and all(is_unused(manager.canvas.figure) for manager in Gcf.figs.values()):
            pyplot.close("all")
            Gcf._set_new_active_manager(FigureCanvasAgg.new_manager(used_figures[-1], 1))

    def read_plot(self, artists: list[Any]) -> Figure:
        """Return the data of `artists` or, if they show none, of all that the call drew."""
        plot = read_artists(artists)
        if not plot.subplots:
            subplots: list[Any] = []
            for part in (*self._cleared_plots, read_artists(self._figures)):
                offset = subplots[-1].position + 1 if subplots else 0
                subplots += [
                    replace(subplot, position=offset + subplot.position) for subplot in part.subplots
                ]
            plot = PlotData(subplots)
        return Figure(plot, tuple(self._input_sizes))

    def convert_nested_artists(self, value: Any, depth: int) -> Any:
        """Return `value`, with a plot for each artist or group of artists within `depth` containers."""
        if artists := _list_artists(value):
            return self.read_plot(artists)
        if type(value) in (list, tuple) and depth and not {*map(type, value)} <= {bool, int, float, str}:
            return type(value)(self.convert_nested_artists(item, depth - 1) for item in value)
        if type(value) is dict and depth:
            return {key: self.convert_nested_artists(item, depth - 1) for key, item in value.items()}
        return value


def _list_root_figures(value: Any) -> list[Any]:
    """Return the figures of the artists of `value`. Students return figures, axes or lines."""
    return [figure for artist in _list_artists(value) if (figure := artist.get_figure(root=True))]


def convert_artists(value: Any) -> Any:
    """Return the variable `value` as one plot if it is a group of artists, such as an array of axes."""
    try:
        return Figure(read_artists(artists)) if (artists := _list_artists(value)) else value
    except UnsupportedValueError as error:
        return UnserializableValue(str(error))


def _list_artists(value: Any, depth: int = _MAX_DEPTH) -> list[Any]:
    """Return the artists of `value` if it is one, or a container of nothing else, or the result of `hist`."""
    if isinstance(value, Artist):
        return [value]
    if isinstance(value, Container):
        return value.get_children()
    if isinstance(getattr(type(value), "figure", None), property) and isinstance(value.figure, Artist):
        return [value.figure]  # a wrapper, such as a grid of seaborn
    if type(value) is tuple and len(value) == 3 and isinstance(value[2], BarContainer):
        return list(value[2])
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    elif isinstance(value, dict):
        value = [item for item in value.values() if not (type(item) is list and not item)]
    if not (isinstance(value, list | tuple) and depth):
        return []
    artists = []
    for item in value:
        if not (item_artists := _list_artists(item, depth - 1)):
            return []
        artists += item_artists
    return artists


def _list_sizes(argument: Any) -> list[int]:
    """Return the numbers of samples that `argument` may stand for: its value, its length or its shape."""
    if isinstance(argument, int | np.integer):
        return [int(argument)] if 0 < argument < 2**31 else []
    if isinstance(argument, list | tuple | dict):
        items = list(argument.values() if isinstance(argument, dict) else argument)
        return [len(items), *(size for item in items[:10] for size in _list_sizes(item))]
    if hasattr(type(argument), "ndim"):  # an array, a table or a tensor
        return [size for length in argument.shape for size in _list_sizes(length)]
    return []
