"""The modules that are imported before student code runs, so that no limit counts their imports.

Each library slows `fork`, so a fork server preloads one of up to four sets. The choice depends only on the
submission's own imports and on its cases, so no submission affects another's limits.
"""

import importlib
import warnings
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from grader.adapters.registry import MODULES_BY_PACKAGE

_NUMPY_SUBMODULES = "fft linalg ma polynomial random typing"
_COMMON_SCIPY_SUBMODULES = "fft linalg ndimage sparse spatial spatial.distance special"
# The submodules that students import by name.
_SUBMODULES_BY_PACKAGE = {
    "numpy": _NUMPY_SUBMODULES,
    "scipy": f"{_COMMON_SCIPY_SUBMODULES} fftpack integrate interpolate optimize signal sparse.linalg stats",
    "matplotlib": "pyplot backends.backend_agg",
    "sklearn": """
        cluster compose datasets decomposition discriminant_analysis dummy ensemble feature_extraction
        feature_selection gaussian_process impute linear_model manifold metrics mixture model_selection
        naive_bayes neighbors neural_network pipeline preprocessing svm tree
    """,
    "sympy": "abc",
}
# The modules that a library itself imports on first use. They are private, and vary between its versions.
_DEFERRED_MODULES_BY_PACKAGE = {
    "pandas": """
        pandas.core.methods.to_dict pandas.core.reshape.reshape pandas.io.formats.csvs
        pandas.io.formats.string
    """,
    "sympy": """
        sympy.assumptions.wrapper sympy.codegen sympy.combinatorics sympy.integrals.heurisch
        sympy.integrals.manualintegrate sympy.integrals.risch sympy.physics.units sympy.printing.numpy
        sympy.sets.setexpr sympy.tensor.tensor
    """,
    "torch": "torch._dynamo torch.utils.serialization",
}
_INITIALIZERS_BY_PACKAGE: dict[str, Callable[[], object]] = {
    # It imports every public submodule of NumPy.
    "sympy": lambda: importlib.import_module("sympy").lambdify((), 0),
    # It reads /proc, which student code cannot, and caches the result.
    "sklearn": lambda: importlib.import_module("sklearn.utils.parallel")._get_threadpool_controller(),
}
# What the tests of many notebooks import, directly or through `nose.tools`.
_TESTING_MODULES = ("doctest", "numpy.testing", "unittest.mock")
# These and their extensions, such as torchvision, hold several times the memory of all other libraries.
_FRAMEWORK_PREFIXES = ("torch", "tensorflow", "keras", "jax")
# Among the libraries of a child, it denotes a notebook, whose libraries are preloaded as they are listed.
NOTEBOOK_KERNEL_MODULE = "grader.execution.notebooks.kernel"
ModuleNames = tuple[str, ...]


def _list_module_names(submodules_by_package: dict[str, str]) -> ModuleNames:
    names = []
    for package, submodules in submodules_by_package.items():
        names.append(package)
        names += [f"{package}.{submodule}" for submodule in submodules.split()]
    return tuple(names)


_NUMPY_MODULES = _list_module_names({"numpy": _NUMPY_SUBMODULES})
_COMMON_MODULES = _list_module_names({"numpy": _NUMPY_SUBMODULES, "scipy": _COMMON_SCIPY_SUBMODULES})
_COMMON_IMPORTS = set(_COMMON_MODULES) - {"scipy"}  # `import scipy` gives access to every submodule


def uses_framework(libraries: Iterable[str]) -> bool:
    """Return whether one of the modules `libraries` belongs to a deep learning framework."""
    return any(name.startswith(_FRAMEWORK_PREFIXES) for name in libraries)


def select_preload_modules(libraries: Collection[str], packages: list[str]) -> ModuleNames:
    """Return the smallest module set for code that imports `libraries`, given the allowed `packages`."""
    if NOTEBOOK_KERNEL_MODULE in libraries:
        names = [name for name in sorted(libraries) if "." in name or name in packages]
        return tuple(dict.fromkeys([*_NUMPY_MODULES, *_TESTING_MODULES, *names]))
    other_packages = set(packages) - {"numpy"}
    required_modules = {name for name in libraries if name.partition(".")[0] in other_packages}
    if not required_modules:
        return _NUMPY_MODULES
    if required_modules <= _COMMON_IMPORTS:
        return _COMMON_MODULES
    if not uses_framework(required_modules):
        packages = [package for package in packages if not uses_framework([package])]
    return list_package_modules(["numpy", *packages])


def select_notebook_libraries(libraries: Iterable[str], packages: Collection[str]) -> list[str]:
    """Return the modules to preload for a notebook that imports `libraries`, given the allowed `packages`."""
    names = {NOTEBOOK_KERNEL_MODULE}
    for library in libraries:
        package = library.partition(".")[0]
        if package in packages and "._" not in library:  # a `__main__` module runs a program
            names |= {package, library}
    if "matplotlib" in names:
        names.update(list_package_modules(["matplotlib"]))
    return sorted(names)


def list_package_modules(packages: Iterable[str]) -> ModuleNames:
    """Return `packages`, and those of their submodules that students import by name."""
    return _list_module_names({package: _SUBMODULES_BY_PACKAGE.get(package, "") for package in packages})


def import_libraries(names: Collection[str]) -> None:
    """Import the modules `names`, and what the first use of their packages would import.

    A module that fails is skipped, since the student's own import reports the error.
    """
    packages = dict.fromkeys(name.partition(".")[0] for name in names)
    module_names = list(names)
    for package in filter(_DEFERRED_MODULES_BY_PACKAGE.__contains__, packages):
        module_names += _DEFERRED_MODULES_BY_PACKAGE[package].split()
        if package in MODULES_BY_PACKAGE:
            module_names.append(f"grader.adapters.{MODULES_BY_PACKAGE[package]}")
    if {"pandas", "matplotlib"} <= packages.keys():
        module_names.append("pandas.plotting._matplotlib")
    with warnings.catch_warnings(action="ignore"):
        for name in module_names:
            with suppress(Exception):
                importlib.import_module(name)
        for package in packages.keys() & _INITIALIZERS_BY_PACKAGE:
            with suppress(Exception):
                _INITIALIZERS_BY_PACKAGE[package]()


def import_slow_packages(packages: Iterable[str]) -> None:
    """Import those of `packages` whose import and first use would take much of a time limit."""
    slow_packages = _DEFERRED_MODULES_BY_PACKAGE.keys() | _INITIALIZERS_BY_PACKAGE
    import_libraries([package for package in packages if package in slow_packages])
