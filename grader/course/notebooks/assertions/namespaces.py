"""Resolves the names in a test to the library objects that they denote, such as `numpy.allclose`."""

import ast
import builtins
import importlib
from functools import cache

from grader.course.notebooks.assertions.syntax import get_bound_name

# The modules that the grader imports to list what `from MODULE import *` binds.
_LISTED_MODULES = (
    *("cmath", "collections", "decimal", "fractions", "itertools", "math", "numpy", "operator"),
    *("numpy.fft", "numpy.linalg", "numpy.random", "numpy.testing", "random", "statistics"),
)
_PYLAB_MODULES = ("numpy", "numpy.fft", "numpy.random", "numpy.linalg")
_PYLAB_BUILTINS = ("abs", "bool", "bytes", "max", "min", "pow", "round")  # pylab restores these
_PANDAS_ASSERTIONS = ("assert_frame_equal", "assert_index_equal", "assert_series_equal")
_MODULE_ALIASES = {"pandas.util.testing": "pandas.testing", "pylab.np": "numpy", "pylab": "numpy"}


class LibraryNamespace:
    """The names that denote library objects. Every other name may hold something of the student's."""

    def __init__(self) -> None:
        self.qualified_names = {name: f"builtins.{name}" for name in dir(builtins) if name[0] != "_"}

    def remove_names(self, names: set[str]) -> None:
        """Record that `names` are bound to something other than a library object."""
        for name in names:
            self.qualified_names.pop(name, None)

    def add_import(self, statement: ast.Import | ast.ImportFrom) -> None:
        """Record the names that `statement` binds."""
        for alias in statement.names:
            name = get_bound_name(alias) or ""
            if isinstance(statement, ast.Import):
                self.qualified_names[name] = alias.name if alias.asname else name
            elif name != "*":
                self.qualified_names[name] = f"{'.' * statement.level}{statement.module}.{alias.name}"
            elif (exported_names := list_exported_names(statement.module or "")) is not None:
                self.qualified_names |= exported_names
            else:
                self._remove_shadowable_names()

    def resolve(self, node: ast.expr) -> str | None:
        """Return the qualified name of `node`, a name or a chain of attributes, if it is a library's."""
        match node:
            case ast.Name(name):
                qualified_name = self.qualified_names.get(name)
            case ast.Attribute(value, attribute) if base_name := self.resolve(value):
                qualified_name = f"{base_name}.{attribute}"
            case _:
                return None
        for alias, module in _MODULE_ALIASES.items():
            if qualified_name and qualified_name.startswith(f"{alias}."):
                name = qualified_name.removeprefix(f"{alias}.")
                if alias == "pylab":
                    return (list_exported_names(alias) or {}).get(name, qualified_name)
                return f"{module}.{name}"
        return qualified_name

    def _remove_shadowable_names(self) -> None:
        """Remove the functions that a star import of an unlisted module may have replaced."""
        self.remove_names(
            {
                name
                for name, qualified_name in self.qualified_names.items()
                if qualified_name.rpartition(".")[0] in _LISTED_MODULES
            }
        )


@cache
def list_exported_names(module_name: str) -> dict[str, str] | None:
    """Return the qualified names that a star import of `module_name` binds, or None if they are unknown."""
    if module_name in _LISTED_MODULES:
        module = importlib.import_module(module_name)
        names = getattr(module, "__all__", dir(module))
        return {name: f"{module_name}.{name}" for name in names if name[0] != "_"}
    if module_name in ("pylab", "matplotlib.pylab"):
        exported_names = {"np": "numpy", "plt": "matplotlib.pyplot", "mpl": "matplotlib"}
        for source_name in _PYLAB_MODULES:
            exported_names |= list_exported_names(source_name) or {}
        return exported_names | {name: f"builtins.{name}" for name in _PYLAB_BUILTINS}
    if module_name == "nose.tools":
        methods = [name for name in dir(importlib.import_module("unittest").TestCase) if "_" not in name]
        names = ["".join(f"_{c.lower()}" if c.isupper() else c for c in method) for method in methods]
        names = [name for name in names if name.startswith("assert")]
        return {name: f"nose.tools.{name}" for name in [*names, "assert_equals", "eq_", "ok_"]}
    if module_name in ("pandas.testing", "pandas.util.testing"):
        return {name: f"pandas.testing.{name}" for name in _PANDAS_ASSERTIONS}
    if module_name in ("datascience", "matplotlib.pyplot"):  # they export no name of a listed module
        return {}
    return None
