"""The students' wheel contains its allow-list, and everything that those modules import."""

import io
import sys
import zipfile
from importlib import metadata

import grimp
import pytest

from grader.course.release.wheel import STUDENT_DISTRIBUTIONS, STUDENT_PATHS, build_wheel

# Imported only for confinement, for staff reports, or when the assignment installs them.
OPTIONAL_PACKAGES = {"math_core", "py_landlock", "pyseccomp", "pytest"}
OPTIONAL_PACKAGES |= {
    "matplotlib",
    "mpmath",
    "pandas",
    "scipy",
    "sympy",
    "torch",
}


@pytest.fixture(scope="module")
def wheel():
    return build_wheel(STUDENT_PATHS, ["click>=8"])


@pytest.fixture(scope="module")
def imported_modules(wheel):
    """What the wheel's modules import. The two entry points name the staff's modules, but lazily."""
    graph = grimp.build_graph("grader", include_external_packages=True, cache_dir=None)
    importers = list_modules(wheel) - {"grader", "grader.__main__"}
    return {name for module in importers for name in graph.find_modules_directly_imported_by(module)}


def list_modules(wheel):
    paths = [path for path in zipfile.ZipFile(io.BytesIO(wheel.content)).namelist() if path.endswith(".py")]
    return {path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in paths}


def test_no_staff_package_is_included(wheel):
    packages = {module.split(".")[1] for module in list_modules(wheel) - {"grader"}}
    assert "student" in packages
    assert packages.isdisjoint({"api", "cli", "cluster", "course", "gradebook", "lms", "marking", "sample"})


def test_every_imported_engine_module_is_included(wheel, imported_modules):
    assert {name for name in imported_modules if name.startswith("grader")} <= list_modules(wheel)


def test_every_imported_library_is_required(imported_modules):
    libraries = {name.partition(".")[0] for name in imported_modules} - sys.stdlib_module_names
    providers = metadata.packages_distributions()
    required = {*STUDENT_DISTRIBUTIONS, "markupsafe"}  # Jinja requires MarkupSafe
    assert {providers[name][0].lower() for name in libraries - OPTIONAL_PACKAGES - {"grader"}} <= required


def test_equal_sources_give_an_equal_wheel(wheel):
    assert build_wheel(STUDENT_PATHS, ["click>=8"]) == wheel
