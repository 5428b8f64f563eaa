"""Modules that replace the other graders' clients, nose and Jupyter's display in a notebook's process."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from functools import cache
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any, Self

from grader.execution.notebooks.nose_tools import create_nose_tools
from grader.execution.output_capture import ignore_call

STAND_IN_PACKAGES = frozenset(
    ["IPython", "client", "grader", "ipywidgets", "matplotlib_inline", "nose", "otter"]
)
# The names that `import *` binds.
_DISPLAY_NAMES = """
    Audio Code DisplayObject FileLink HTML IFrame Image JSON Javascript Latex Markdown Math Pretty SVG Video
    YouTubeVideo clear_output display display_html display_latex display_markdown update_display
"""
_WIDGET_NAMES = """
    Accordion BoundedFloatText BoundedIntText Box Button Checkbox Dropdown FloatLogSlider FloatProgress
    FloatRangeSlider FloatSlider FloatText GridBox HBox HTML IntProgress IntRangeSlider IntSlider IntText
    Label Layout Output Play RadioButtons Select SelectMultiple SelectionSlider Tab Text Textarea ToggleButton
    ToggleButtons VBox fixed interact interact_manual interactive interactive_output jslink link widgets
"""


def _get_inert_attribute(name: str) -> Any:
    """Return a stand-in for the attribute `name`: a class if it is capitalized, so that it can be a base."""
    if name.startswith("_"):
        raise AttributeError(name)
    return _InertType(name, (InertObject,), {}) if name[0].isupper() else InertObject()


class _InertType(type):
    def __getattr__(cls, name: str) -> Any:
        return _get_inert_attribute(name)


class InertObject(metaclass=_InertType):
    """An object on which every operation succeeds and does nothing. It keeps its constructor's `options`."""

    def __init__(self, /, *arguments: Any, **options: Any) -> None:
        choices = options.get("options")
        if isinstance(choices, dict):
            choices = list(choices.items())
        value = choices[0] if isinstance(choices, list | tuple | range) and choices else options.get("min", 0)
        if isinstance(value, tuple) and len(value) == 2:  # a label and its value
            value = value[1]
        data = arguments[0] if arguments else None
        vars(self).update({"data": data, "value": data if arguments else value} | options)

    def __getattr__(self, name: str) -> Any:
        return _get_inert_attribute(name)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        # As a decorator, it returns the function.
        return arguments[0] if arguments and isinstance(arguments[0], FunctionType) else InertObject()

    def __getitem__(self, key: object) -> InertObject:
        return InertObject()

    def __setitem__(self, key: object, value: object) -> None:
        pass

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __repr__(self) -> str:
        return ""


class CapturedOutput:
    """IPython's `capture_output`: a context in which `stdout` and `stderr` are captured, if they are true."""

    def __init__(self, stdout: bool = True, stderr: bool = True, display: bool = True) -> None:
        self.outputs: list[Any] = []
        self._stdout_stream, self._stderr_stream, self._contexts = io.StringIO(), io.StringIO(), ExitStack()
        self._captures_stdout, self._captures_stderr = stdout, stderr

    def __enter__(self) -> Self:
        if self._captures_stdout:
            self._contexts.enter_context(redirect_stdout(self._stdout_stream))
        if self._captures_stderr:
            self._contexts.enter_context(redirect_stderr(self._stderr_stream))
        return self

    def __exit__(self, *exception: object) -> None:
        self._contexts.close()

    def __str__(self) -> str:
        return self.stdout

    @property
    def stdout(self) -> str:
        return self._stdout_stream.getvalue()

    @property
    def stderr(self) -> str:
        return self._stderr_stream.getvalue()

    def show(self) -> None:
        """Print what was captured."""
        sys.stdout.write(self.stdout)
        sys.stderr.write(self.stderr)

    __call__ = show


class _StandInFinder:
    """Finds and loads every module of `packages`. `shell` is the result of `get_ipython()`."""

    def __init__(self) -> None:
        self.packages = set(STAND_IN_PACKAGES - {"grader"})
        self.shell: object = InertObject()  # so that a library that is preloaded detects a notebook

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        """Return the spec of the module `name`, if it has a stand-in."""
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name.partition(".")[0] in self.packages else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Use the default module type."""

    def exec_module(self, module: ModuleType) -> None:
        """Define the attributes of `module`. Each one that has no effect on a grade is inert."""
        attributes: dict[str, Any] = {"__getattr__": _create_attribute_getter(module), "__version__": "9.0.0"}
        match module.__name__.partition(".")[0]:
            case "IPython":
                attributes |= dict.fromkeys(["display_html", "clear_output"], ignore_call)
                attributes |= {"get_ipython": lambda: self.shell, "capture_output": CapturedOutput}
                attributes |= {"__all__": _DISPLAY_NAMES.split(), "version_info": (9, 0, 0, "")}
                if module.__name__.endswith((".display", ".display_functions")):
                    attributes["display"] = ignore_call
            case "ipywidgets":
                attributes["__all__"] = _WIDGET_NAMES.split()
            case "nose" if module.__name__.startswith("nose.tools"):
                attributes = create_nose_tools()  # an assertion must never be inert
        vars(module).update(attributes)


def _create_attribute_getter(module: ModuleType) -> Callable[[str], Any]:
    def get_attribute(name: str) -> Any:
        qualified_name = f"{module.__name__}.{name}"
        if qualified_name in _SUBMODULES:
            __import__(qualified_name)
        return sys.modules.get(qualified_name) or _get_inert_attribute(name)

    return get_attribute


# The stand-ins that have effective attributes, or lead to one that has.
_SUBMODULES = {
    *("IPython.core", "IPython.core.display", "IPython.core.getipython", "IPython.display"),
    *("IPython.utils", "IPython.utils.capture", "IPython.utils.io", "nose.tools"),
}


@cache
def install_stand_in_finder() -> _StandInFinder:
    """Make later imports find the stand-ins, and return their finder."""
    if display_module := sys.modules.get("IPython.core.display_functions"):
        # A library of the parent process may hold the real function, which would import a stand-in.
        display_module.display.__code__ = ignore_call.__code__
    finder = _StandInFinder()
    _unload_packages(finder.packages)
    sys.meta_path.insert(0, finder)
    return finder


def _unload_packages(packages: set[str]) -> None:
    """Remove the modules of `packages` from `sys.modules`."""
    if not sys.modules.keys().isdisjoint(packages):
        for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
            del sys.modules[name]


def install_stand_ins(shell: object, sibling_modules: set[str]) -> None:
    """Make later imports find the stand-ins and `sibling_modules`, though such modules have been imported.

    A sibling module has priority over a stand-in. `shell` is the result of `get_ipython()`.
    """
    engine, finder = sys.modules["grader"], install_stand_in_finder()
    finder.shell = shell
    finder.packages -= sibling_modules
    _unload_packages(sibling_modules - {"grader"})
    if "grader" in sibling_modules:
        del sys.modules["grader"]
        return
    # The engine's own submodules can still be imported.
    stand_in = sys.modules["grader"] = ModuleType("grader")
    vars(stand_in).update(
        __path__=engine.__path__, __spec__=engine.__spec__, __getattr__=_create_attribute_getter(stand_in)
    )
