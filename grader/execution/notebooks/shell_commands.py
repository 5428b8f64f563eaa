"""Emulation of the shell commands with which notebooks manage files, since a child starts no process."""

import glob
import importlib
import os
import shlex
from collections.abc import Callable
from pathlib import Path
lazy import gzip
lazy import shutil

from grader.execution.notebooks.python_commands import run_python_command


class OutputLines(list[str]):
    """The lines of a command's output, with the attributes of IPython's `SList`."""

    @property
    def n(self) -> str:
        return "\n".join(self)

    @property
    def s(self) -> str:
        return " ".join(self)


def run_command(command_line: str) -> str:
    """Return the output of `command_line`, or its error message. An unsupported command has no effect."""
    outputs = []
    try:
        lexer = shlex.shlex(command_line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words: list[str] = []
        for word in [*lexer, ";"]:
            if word not in (";", "&&"):
                words.append(word)
            elif words:
                outputs.append(_run_simple_command(words))
                words = []
    except (OSError, EOFError, ValueError, IndexError) as error:
        outputs.append(f"{command_line}: {error}\n")
    importlib.invalidate_caches()
    return "".join(outputs)


def _run_simple_command(words: list[str]) -> str:
    if words[-2:-1] in ([">"], [">>"]):
        output = _run_simple_command(words[:-2])
        with open(words[-1], "w" if words[-2] == ">" else "a", encoding="utf-8") as file:
            file.write(output)
        return ""
    name, *arguments = words
    has_pipe = not {"|", "||", "<"}.isdisjoint(arguments)
    if not has_pipe and (result := run_python_command(words)):
        return result.stdout + result.stderr
    if name == "echo":
        return " ".join(arguments) + "\n"
    if name == "tar" and arguments and "x" in arguments[0]:
        arguments = arguments[1:]  # its options need no dash
    elif name == "tar":
        return "tar: only extraction is supported\n"
    if name not in _COMMANDS or has_pipe:
        return f"{name}: command not found\n"
    patterns = [os.path.expanduser(word) for word in arguments if not word.startswith("-")]
    paths = [Path(path) for pattern in patterns for path in sorted(glob.glob(pattern)) or [pattern]]
    return _COMMANDS[name](paths) or ""


def _list_files(paths: list[Path]) -> str:
    names = []
    for path in paths or [Path()]:
        names += (
            [str(path)] if path.is_file() else [name for name in sorted(os.listdir(path)) if name[0] != "."]
        )
    return "".join(f"{name}\n" for name in names)


def _create_directories(paths: list[Path]) -> None:
    for path in paths:
        path.mkdir(parents=True, exist_ok=True)


def _create_files(paths: list[Path]) -> None:
    for path in paths:
        path.open("ab").close()


def _remove_paths(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _copy_paths(paths: list[Path]) -> None:
    for path in paths[:-1]:
        destination = paths[-1] / path.name if paths[-1].is_dir() else paths[-1]
        if path.is_dir():
            shutil.copytree(path, destination, dirs_exist_ok=True)
        else:
            shutil.copyfile(path, destination)


def _move_paths(paths: list[Path]) -> None:
    for path in paths[:-1]:
        path.replace(paths[-1] / path.name if paths[-1].is_dir() else paths[-1])


def _extract_archive(paths: list[Path]) -> None:
    shutil.unpack_archive(paths[0], paths[1] if len(paths) > 1 else ".", "zip")


def _extract_tar_archive(paths: list[Path]) -> None:
    shutil.unpack_archive(paths[0], paths[1] if len(paths) > 1 else ".", "tar")


def _decompress_files(paths: list[Path]) -> None:
    for path in paths:
        with gzip.open(path) as source, path.with_suffix("").open("wb") as destination:
            shutil.copyfileobj(source, destination)


_COMMANDS: dict[str, Callable[[list[Path]], str | None]] = {
    "cat": lambda paths: "".join(path.read_text("utf-8", "replace") for path in paths),
    "cp": _copy_paths,
    "gunzip": _decompress_files,
    "ls": _list_files,
    "mkdir": _create_directories,
    "mv": _move_paths,
    "pwd": lambda paths: f"{os.getcwd()}\n",
    "rm": _remove_paths,
    "rmdir": _remove_paths,
    "tar": _extract_tar_archive,
    "touch": _create_files,
    "unzip": _extract_archive,
}
