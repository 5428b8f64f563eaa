"""Making libraries behave in a notebook's process as they do in a Jupyter kernel."""

import io
import os
import sys
import warnings
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from functools import wraps
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor
lazy from multiprocessing.pool import ThreadPool

from grader.adapters.registry import MODULES_BY_PACKAGE
from grader.execution.library_state import limit_library_threads, run_workers_in_process
from grader.execution.notebooks.processes import ThreadProcess, patch_subprocess
from grader.execution.output_capture import ignore_call
from grader.execution.preloading import import_libraries

_library_patches = ExitStack()  # never closed, since the process is killed


class InlineFigures:
    """Closes figures when Matplotlib's inline backend would, without rendering them."""

    def __init__(self) -> None:
        self._is_inline = True

    def select_backend(self, backend: str, *arguments: Any, **options: Any) -> None:
        """Record the notebook's choice of `backend`. Agg draws in any case."""
        self._is_inline = "inline" in backend or not backend

    def flush_figures(self, *arguments: Any, **options: Any) -> None:
        """Close all figures, as `plt.show()` and the end of a cell do with the inline backend."""
        if self._is_inline and (helpers := sys.modules.get("matplotlib._pylab_helpers")):
            with suppress(Exception):  # the notebook's callbacks run
                helpers.Gcf.destroy_all()

    def patch_matplotlib(self, matplotlib: ModuleType) -> None:
        """Make `use` of the module `matplotlib` keep Agg."""
        vars(matplotlib)["use"] = self.select_backend

    def patch_pyplot(self, pyplot: ModuleType) -> None:
        """Replace `show` and `pause` of the module `pyplot`."""

        @wraps(pyplot.show)  # Matplotlib assigns attributes of this function
        def show_figures(*arguments: Any, **options: Any) -> None:
            self.flush_figures()

        vars(pyplot).update(show=show_figures, pause=ignore_call)


class _PatchingFinder:
    """Applies each of `patches`, by module name, once its module is imported."""

    def __init__(self, patches: dict[str, Callable[[ModuleType], None]]) -> None:
        self._patches = patches

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """Return the spec of the module `name` with a loader that patches it, if it has a patch."""
        if name not in self._patches or not (spec := PathFinder.find_spec(name, path)) or not spec.loader:
            return None
        execute_module = spec.loader.exec_module

        def execute_and_patch(module: ModuleType) -> None:
            execute_module(module)
            self._patches[name](module)

        vars(spec.loader)["exec_module"] = execute_and_patch
        return spec


def _disable_workers(module: ModuleType) -> None:
    _library_patches.enter_context(run_workers_in_process())


def _create_thread_pool(
    processes: int | None = None,
    initializer: Any = None,
    initargs: Any = (),
    maxtasksperchild: int | None = None,
) -> ThreadPool:
    """Replace `multiprocessing.Pool` with one thread, since a child starts no process."""
    return ThreadPool(1, initializer, initargs)


def _create_thread_executor(
    max_workers: int | None = None,
    mp_context: Any = None,
    initializer: Any = None,
    initargs: Any = (),
    **options: Any,
) -> ThreadPoolExecutor:
    """Replace `ProcessPoolExecutor` with one thread."""
    return ThreadPoolExecutor(1, initializer=initializer, initargs=initargs)


def warm_up_libraries() -> None:
    """Use the preloaded libraries once, so that no child of a fork server repeats their initialization."""
    import_libraries(
        sorted(sys.modules.keys() & MODULES_BY_PACKAGE)
    )  # another library may have imported them
    with warnings.catch_warnings(action="ignore"):
        if figure_module := sys.modules.get("matplotlib.figure"):
            import_libraries(["matplotlib.backends.backend_agg", "grader.adapters.figures"])
            figure = figure_module.Figure((1, 1))
            figure.add_subplot(title="title").plot([0, 1])
            figure.savefig(io.BytesIO())
        if pandas := sys.modules.get("pandas"):
            with suppress(Exception):
                _warm_up_pandas(pandas)


def _warm_up_pandas(pandas: ModuleType) -> None:
    """Fill the caches of attributes and subclasses that the common operations of `pandas` use."""
    table = pandas.read_csv(io.StringIO("key,count,value\na,1,0.5\nb,2,1.5"))
    repr(table.groupby("key").mean().reset_index())
    repr(table[table["count"] > 1].sort_values("value").loc[:, "value"])
    repr(table.iloc[0])
    if utilities := sys.modules.get("sklearn.utils"):
        utilities.check_array(table[["value"]])


def prepare_libraries(libraries: Collection[str], figures: InlineFigures) -> None:
    """Import the `libraries` that are not preloaded, and patch each library now or when it is imported."""
    # A BLAS that is loaded later would start a thread, with its buffer, for each core.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    patches: dict[str, Callable[[ModuleType], None]] = {
        "matplotlib": figures.patch_matplotlib,
        **dict.fromkeys(["matplotlib.pyplot", "matplotlib.pylab", "pylab"], figures.patch_pyplot),
        # pandas chooses this value if it is imported in a kernel, and it affects printed tables.
        "pandas": lambda pandas: pandas.set_option("display.max_columns", 20),
        "PIL.ImageShow": lambda module: vars(module).update(show=ignore_call),
        "multiprocessing": lambda module: vars(module).update(
            Pool=_create_thread_pool, Process=ThreadProcess
        ),
        "subprocess": patch_subprocess,
        "concurrent.futures": lambda module: vars(module).update(ProcessPoolExecutor=_create_thread_executor),
    }
    for name, patch_module in patches.items():
        if module := sys.modules.get(name):
            patch_module(module)
    sys.meta_path.insert(
        0, _PatchingFinder(patches | dict.fromkeys(["joblib", "torch.utils.data"], _disable_workers))
    )
    if names := [name for name in libraries if name.partition(".")[0] not in sys.modules]:
        import_libraries(names)
        limit_library_threads()
