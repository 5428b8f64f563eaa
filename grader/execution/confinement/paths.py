"""The paths outside the scratch directory that student code may read."""

import os
import site
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path

_SYSTEM_PATHS = """
    /lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share/fonts /usr/share/zoneinfo
    /etc/ld.so.cache /etc/mime.types /dev/urandom
"""
# A child imports an adapter on first use. That of a course is in a file that also imports judges.
_ADAPTER_PACKAGES = ("grader.adapters", "grader.judges")


def list_python_paths(packages: list[str]) -> list[Path]:
    """Return the paths of the standard library, site-packages, `packages` and the type adapters.

    `sys.path` is not used, since an editable install adds the course, with its solutions, to it.
    """
    names = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    names += [*site.getsitepackages(), sysconfig.get_config_var("DESTSHARED") or names[0]]
    for spec in filter(None, map(find_spec, [*packages, *_ADAPTER_PACKAGES])):
        names += spec.submodule_search_locations or [spec.origin or names[0]]
    return _resolve_existing_paths(names)


def list_readable_paths(packages: list[str]) -> list[Path]:
    """Return the paths of Python, `packages` and the system libraries, without nested ones."""
    library_paths = [
        *_SYSTEM_PATHS.split(),
        f"{sys.base_prefix}/lib",
        *(sysconfig.get_config_var("TZPATH") or "").split(os.pathsep),  # time zones, which pandas reads
        *os.environ.get("LD_LIBRARY_PATH", "").split(":"),
    ]
    paths = _resolve_existing_paths([*map(str, list_python_paths(packages)), *library_paths])
    return [path for path in paths if not any(parent in paths for parent in path.parents)]


def _resolve_existing_paths(names: list[str]) -> list[Path]:
    return sorted({Path(name).resolve() for name in names if os.path.isabs(name) and os.path.exists(name)})
