"""A fork server preloads the smallest module set that covers a submission's imports."""

import pytest

from grader.execution.preloading import select_preload_modules

PACKAGES = ["numpy", "scipy", "matplotlib"]


def test_numpy_import_does_not_preload_scipy():
    assert "scipy" not in select_preload_modules(["numpy", "math"], PACKAGES)


def test_common_scipy_import_preloads_only_common_submodules():
    module_names = select_preload_modules(["numpy", "math", "scipy.linalg"], PACKAGES)
    assert "scipy.linalg" in module_names
    assert "scipy.stats" not in module_names


@pytest.mark.parametrize("library", ["scipy", "scipy.stats", "matplotlib.pyplot"])
def test_other_import_preloads_all_packages(library):
    assert {"scipy.stats", "matplotlib.pyplot"} <= set(select_preload_modules([library], PACKAGES))


def test_framework_is_preloaded_only_for_code_that_imports_it():
    packages = ["numpy", "pandas", "torch", "torchvision"]
    assert {"torch", "torchvision"}.isdisjoint(select_preload_modules(["pandas"], packages))
    assert "pandas" in select_preload_modules(["pandas"], packages)
    assert set(packages) <= set(select_preload_modules(["torch.nn"], packages))
