"""Passes the definitions in a notebook's cells to the provided modules that import their stubs."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from grader.errors import GraderError
from grader.models.suite import get_module_path
from grader.student.bundle import find_bundle_root, open_bundle


def bind_cell_definitions(namespace: Mapping[str, Any]) -> None:
    """In the current bundle's modules, replace each shared target that a cell has defined in `namespace`."""
    if not (root := find_bundle_root()):
        return
    modules_by_target, bundle_paths = _read_shared_targets(root)
    for name, module_name in modules_by_target.items():
        definition = namespace.get(name)
        if getattr(definition, "__module__", None) != "__main__":
            continue
        with suppress(Exception):  # `check` reports a module that cannot be imported
            if (previous := getattr(import_module(module_name), name)) is definition:
                continue
            for key, module in list(sys.modules.items()):
                if get_module_path(key) in bundle_paths or get_module_path(f"{key}.__init__") in bundle_paths:
                    module_globals = vars(module)
                    module_globals |= {
                        alias: definition for alias, value in module_globals.items() if value is previous
                    }


@cache
def _read_shared_targets(root: Path) -> tuple[dict[str, str], set[str]]:
    """Return the module of each target in a shared starter of the bundle `root`, and its modules' paths."""
    try:
        suite = open_bundle(root).suite
    except GraderError:
        return {}, set()
    modules_by_target = {
        target.function: target.module
        for problem in suite.problems
        for target in problem.targets
        if target.path in suite.shared_starters
    }
    return modules_by_target, {*suite.provided_files, *suite.shared_starters}
