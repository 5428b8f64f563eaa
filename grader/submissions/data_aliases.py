"""Finds the other relative paths by which code opens a provided data file, as its author's copy had them."""

import posixpath
import re
from collections.abc import Iterable, Iterator

_MAX_DIRECTORY_COUNT = 4
_STRING_LITERAL = re.compile(r"""(?<=["'])[^"'\n]{1,200}(?=["'])""")
# A directory that is joined to a file name: `"a/" + name`, `Path("a") / name` or `join("..", "a", name)`.
_JOINED_DIRECTORY = re.compile(
    r"""["']([\w. /-]{1,200}/)["']|(?:Path|path\.join)\(((?:\s*["'][\w. /-]{1,200}["']\s*,?){1,6})"""
)
_RELATIVE_PATH = re.compile(r"(\.\./){0,4}(?!\.\./)[\w.][^:\\{}]*")


def find_data_aliases(code: str, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield (alias, path) for each normalized relative path by which `code` may name one of `paths`.

    An alias may start with `../`. A file name that several of `paths` share needs more of its path.
    """
    paths = list(paths)
    named_paths = [path for path in paths if posixpath.basename(path) in code]
    if not named_paths:
        return
    literals = dict.fromkeys(_STRING_LITERAL.findall(code))
    directories = list(dict.fromkeys(_iter_joined_directories(code)))[:_MAX_DIRECTORY_COUNT]
    for path in named_paths:
        parts = path.split("/")
        suffixes = ("/".join(parts[-count:]) for count in range(1, len(parts) + 1))
        suffix = next(
            (
                item
                for item in suffixes
                if sum(f"/{other}".endswith(f"/{item}") for other in named_paths) == 1
            ),
            path,
        )
        aliases = [literal for literal in literals if f"/{literal}".endswith(f"/{suffix}")]
        if suffix in aliases:
            aliases += (posixpath.join(directory, suffix) for directory in directories)
        for alias in dict.fromkeys(map(posixpath.normpath, aliases)):
            if alias != path and _RELATIVE_PATH.fullmatch(alias):
                yield alias, path


def _iter_joined_directories(code: str) -> Iterator[str]:
    for directory, arguments in _JOINED_DIRECTORY.findall(code):
        parts = [directory] if directory else re.findall(r"""["']([^"']+)["']""", arguments)
        if not posixpath.splitext(parts[-1])[1]:
            yield posixpath.join(*parts)
        elif len(parts) > 1:
            yield posixpath.join(*parts[:-1])
