"""Static analysis of an assignment's `experiments/`, where each module with `run(lab)` is an experiment."""

import ast
import re
from pathlib import Path

from grader.course.authoring.layout import Assignment, list_files_recursively
from grader.course.authoring.outline import OutlineEntry
from grader.errors import BuildError, make_unknown_name_error
from grader.models.bundle import EXPERIMENTS_DIRECTORY, ExperimentInfo
from grader.text import decode_text


def load_experiments(assignment: Assignment, entries: list[OutlineEntry]) -> list[ExperimentInfo]:
    """Return the experiments of `assignment`, ordered by the last of `entries` that each one needs.

    An experiment that needs an omitted problem is left out.
    """
    entry_by_function = {name: entry for entry in entries for name in entry.function_names}
    numbered_experiments = []
    for path in sorted((assignment.directory / EXPERIMENTS_DIRECTORY).glob("[!.]*.py")):
        if not (experiment := _parse_experiment(path)):
            continue
        for name in experiment.required_functions:
            if name not in entry_by_function:
                raise BuildError(f"{path}: {make_unknown_name_error('function', name, entry_by_function)}")
        problem_numbers = [entry_by_function[name].number for name in experiment.required_functions]
        if all(problem_numbers):
            experiment.required_functions = [
                name
                for name, entry in entry_by_function.items()
                if name in experiment.required_functions and entry.is_graded
            ]
            numbered_experiments.append((max(problem_numbers, default=0), experiment))
    return [experiment for _, experiment in sorted(numbered_experiments, key=lambda pair: pair[0])]


def read_experiment_files(assignment: Assignment, experiments: list[ExperimentInfo]) -> dict[str, bytes]:
    """Return the modules of `experiments` and all helper files, by path in `assignment`."""
    names = {experiment.name for experiment in experiments}
    return {
        path.relative_to(assignment.directory).as_posix(): path.read_bytes()
        for path in list_files_recursively(assignment.directory / EXPERIMENTS_DIRECTORY)
        if names and (path.suffix != ".py" or path.stem in names or not _parse_experiment(path))
    }


def _parse_experiment(path: Path) -> ExperimentInfo | None:
    """Return the experiment in the module at `path`, or None for a helper module."""
    source = decode_text(path.read_bytes())
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        raise BuildError(f"{path}, line {error.lineno}: SyntaxError: {error.msg}") from None
    function_names, figure_names, imported_modules = [], [], []
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Attribute(ast.Name("lab"), "code"), name):
                function_names.append(name)
            case ast.Call(ast.Attribute(ast.Name("lab"), "figure"), [ast.Constant(str(name)), *_]):
                figure_names.append(name)
            case ast.Import(names):
                imported_modules += [alias.name for alias in names]
            case ast.ImportFrom(str(module), _, 0):
                imported_modules.append(module)
    if any(name.partition(".")[0] in ("assignments", "solutions") for name in imported_modules):
        raise BuildError(
            f"{path} imports course code, which students do not get. Import its helpers from `.`."
        )
    if not any(isinstance(node, ast.FunctionDef) and node.name == "run" for node in tree.body):
        if function_names or figure_names:
            raise BuildError(f"{path} has no `run(lab)`, so it may use neither `lab.code` nor `lab.figure`.")
        return None
    title, _, text = (ast.get_docstring(tree) or "").partition("\n")
    if not title:
        raise BuildError(f"{path} needs a docstring: a title, and below it what the handout says.")
    _validate_docstring_escapes(path, source, tree.body[0])
    return ExperimentInfo(path.stem, title.rstrip("."), text.strip(), function_names, figure_names)


def _validate_docstring_escapes(path: Path, source: str, docstring: ast.stmt) -> None:
    """Raise BuildError if Python reads the start of a LaTeX command in `docstring` as an escape sequence."""
    literal = ast.get_source_segment(source, docstring) or ""
    if literal[0] not in "rR" and (match := re.search(r"(?<!\\)(?:\\\\)*(\\[abfnrtv][a-z]+)", literal)):
        line = docstring.lineno + literal.count("\n", 0, match.start())
        raise BuildError(
            f"{path}, line {line}: Python reads the start of {match[1]} as an escape sequence. "
            'Start the docstring with r""".'
        )
