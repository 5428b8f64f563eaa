"""Loading a compiled program into modules, one top-level statement at a time."""

import marshal
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from os import chdir
from pathlib import Path
from types import CoroutineType, FrameType
from typing import Any
lazy import asyncio
lazy import linecache

from grader.adapters.course_code import register_course_adapters
from grader.execution import calls
from grader.execution.guards import PENDING_VIOLATIONS, Poison, is_submitted_code
from grader.execution.importer import SubmissionImporter
from grader.execution.messages import ExceptionReply
from grader.models.program import CompiledProgram

# A statement raises these if its cell precedes a cell that it depends on, so it is retried after loading.
_RETRIED_EXCEPTION_TYPES = {"NameError", "ImportError", "NotImplementedError"}


class ProgramLoader:
    """Creates and loads the modules of `program`. None of them can shadow a library.

    If `is_isolated`, the process runs only this submission, and `scratch_directory` starts empty.
    `extra_builtins` are added to the built-in names of each module.
    """

    def __init__(
        self,
        program: CompiledProgram,
        scratch_directory: Path,
        extra_builtins: Mapping[str, Any],
        is_isolated: bool = True,
    ) -> None:
        self.program, self.is_isolated = program, is_isolated
        register_course_adapters(program.adapters_source)
        self.labels = set(program.block_labels)
        # By module index and name, for the globals that are bound more than once.
        self._last_usable_values: dict[tuple[int, str], Any] = {}
        self.make_proxy: Callable[[str, Any], Any] | None = None  # for the program's remote functions
        self._proxies: dict[tuple[int, str], Any] = {}
        # By the index of an edited copy: the global names of its provided module.
        self._provided_names: dict[int, set[str]] = {}
        self._steps_by_unloaded_module: dict[int, list[int]] = defaultdict(list)
        self._imported_targets: dict[tuple[int, str], Any] = {}
        self._pending_steps: set[int] = set()
        self._failures: dict[int, ExceptionReply] = {}
        self._current_step: int | None = None
        self._working_directory = ""
        if is_isolated:
            scratch_directory = _create_root_directory(scratch_directory, program.files)
            _write_files(scratch_directory, program.files)
        self.root_directory = scratch_directory
        file_directories = {path.rpartition("/")[0] for path in program.files}
        self._module_directories = [
            _get_module_directory(scratch_directory, spec.path, file_directories) for spec in program.modules
        ]
        self.modules = SubmissionImporter(
            program, self._module_directories, extra_builtins, self._load_module
        ).modules
        self.target_namespaces = {
            name: vars(self.modules[index]) for name, index in program.target_indices.items()
        }
        if is_isolated and program.options.scope != "needed":
            sys.path.extend(dict.fromkeys(self._module_directories))
            for label, text in program.sources.items():
                linecache.cache[label] = len(text), None, [f"{line}\n" for line in text.split("\n")], label

    def activate_module(self, module_index: int) -> None:
        """Make the module at `module_index` `__main__`, and change to its directory.

        If isolated, a `chdir` by the student's code persists until a module of another directory runs.
        """
        if self.is_isolated:
            sys.modules["__main__"] = self.modules[module_index]
        if self._working_directory != self._module_directories[module_index] or not self.is_isolated:
            self._working_directory = self._module_directories[module_index]
            with suppress(OSError):
                chdir(self._working_directory)

    def run_steps(
        self, skipped_steps: Collection[int], on_step_start: Callable[[int | None], None]
    ) -> dict[int, ExceptionReply]:
        """Run every step except deferred ones and `skipped_steps`, and return the exceptions by step index.

        `on_step_start` receives the index of each step before it runs, or None for an inert step.
        """
        self._on_step_start = on_step_start
        indices = [
            index
            for index, step in enumerate(self.program.steps)
            if not (index in skipped_steps or step.is_deferred)
        ]
        self._pending_steps = set(indices)
        for index in indices:
            self._steps_by_unloaded_module[self.program.steps[index].module_index].append(index)
        self._install_proxies()
        self._run_pending_steps(indices)
        # An experiment may have rebound a global, as in `sum = 0` or `del np`.
        for (module_index, name), value in self._last_usable_values.items():
            vars(self.modules[module_index])[name] = value
        for (module_index, name), value in self._imported_targets.items():
            if vars(self.modules[module_index]).get(name) is value:
                vars(self.modules[module_index]).pop(name, None)
        self._install_proxies()
        self._replace_stubs()
        for index, failure in list(self._failures.items()):
            if (
                failure.exception_type in _RETRIED_EXCEPTION_TYPES
                and not self.program.steps[index].is_experiment
            ):
                on_step_start(index)
                namespace = vars(self.modules[self.program.steps[index].module_index])
                later_bindings = dict(namespace)
                if not self.run_step(index):
                    del self._failures[index]
                namespace.update(later_bindings)  # the last definition keeps precedence
        return self._failures

    def _load_module(self, module_index: int) -> None:
        """Run the steps of `module_index` early, if it is imported before they have started."""
        if module_index in self._steps_by_unloaded_module:
            outer_step = self._current_step
            self._run_pending_steps(self._steps_by_unloaded_module[module_index])
            self._announce_step(outer_step)

    def _run_pending_steps(self, indices: list[int]) -> None:
        for index in indices:
            if index in self._pending_steps:
                self._pending_steps.remove(index)
                step = self.program.steps[index]
                self._steps_by_unloaded_module.pop(step.module_index, None)
                self._announce_step(None if step.is_inert else index)
                if failure := self.run_step(index):
                    self._failures[index] = failure
                self._replace_variables(index + 1)

    def _replace_variables(self, step_count: int) -> None:
        """Apply the program's replacements that are due once `step_count` steps have run."""
        for replacement in self.program.replacements:
            if replacement.step_count == step_count:
                decode = calls.create_argument_decoder(self.get_provided_function)
                vars(self.modules[replacement.module_index])[replacement.name] = decode(replacement.value)
                self._record_usable_values(replacement.module_index)

    def _announce_step(self, index: int | None) -> None:
        self._current_step = index
        self._on_step_start(index)

    def run_step(self, index: int) -> ExceptionReply | None:
        """Run the step at `index`, and return its exception or None."""
        step = self.program.steps[index]
        if not step.is_inert:
            self.activate_module(
                step.module_index if self.program.entry_index is None else self.program.entry_index
            )
        self._sync_provided_names(step.module_index)
        namespace = vars(self.modules[step.module_index])
        previous_values = {name: namespace.get(name) for name in step.imported_targets}
        PENDING_VIOLATIONS.clear()
        try:
            result = eval(marshal.loads(step.code), namespace)
            if isinstance(result, CoroutineType):  # a notebook allows `await` at the top level
                asyncio.run(result)
        except BaseException as error:
            return self.describe_exception(error)
        finally:
            for name, previous_value in previous_values.items():
                if namespace.get(name) is not previous_value and not is_submitted_code(namespace.get(name)):
                    self._reject_imported_target(step.module_index, name, previous_value)
            self._install_proxies()
            self._sync_provided_names(step.module_index)
            self._record_usable_values(step.module_index)
            if step.is_deferred:  # the next statement may call a provided function
                self._replace_stubs()
        return None

    def _reject_imported_target(self, module_index: int, name: str, previous_value: Any) -> None:
        """Restore `previous_value`, or mark `name` for removal, since a library function is not graded.

        Removal waits until loading ends, since other top-level code may use the function.
        """
        namespace = vars(self.modules[module_index])
        if previous_value is None or previous_value is self._imported_targets.get((module_index, name)):
            self._imported_targets[module_index, name] = namespace.get(name)
        else:
            namespace[name] = previous_value

    def _sync_provided_names(self, module_index: int) -> None:
        """If `module_index` is an edited copy, merge its globals with those of the provided module.

        The copy gets the staff's definitions, and the provided module gets the names that the copy adds.
        """
        if (original_index := self.program.modules[module_index].original_index) is not None:
            copy_globals = vars(self.modules[module_index])
            original_globals = vars(self.modules[original_index])
            if module_index not in self._provided_names:
                self._provided_names[module_index] = set(original_globals)
                copy_globals.update(original_globals | copy_globals)
            added_names = copy_globals.keys() - self._provided_names[module_index]
            original_globals.update({name: copy_globals[name] for name in added_names})

    def _record_usable_values(self, module_index: int) -> None:
        namespace = vars(self.modules[module_index])
        for name, attributes in self.program.modules[module_index].rebound_globals.items():
            for scope in (namespace["__builtins__"], namespace):
                may_overwrite = scope is namespace or (module_index, name) not in self._last_usable_values
                if may_overwrite and name in scope and _is_usable(scope[name], attributes):
                    self._last_usable_values[module_index, name] = scope[name]

    def _install_proxies(self) -> None:
        """Bind each remote function to a proxy.

        This runs after each step, since the next one may store the function in a table or a default value.
        """
        for module_index, name in self.program.remote_functions:
            namespace = vars(self.modules[module_index])
            if self.make_proxy and namespace.get(name, False) is not self._proxies.get((module_index, name)):
                original = None if type(namespace.get(name)) is Poison else namespace.get(name)
                namespace[name] = self._proxies[module_index, name] = self.make_proxy(name, original)

    def _replace_stubs(self) -> None:
        for stub_index, name, source_index in self.program.stub_replacements:
            stub = vars(self.modules[stub_index]).get(name)
            replacement = vars(self.modules[source_index]).get(name)
            if replacement is None:
                continue
            if stub is None:  # it was deleted, so an `import *` in a provided module has missed it too
                for index in (stub_index, *self.program.provided_indices.values()):
                    vars(self.modules[index]).setdefault(name, replacement)
                continue
            for namespace in map(vars, self.modules):
                namespace.update({key: replacement for key, value in namespace.items() if value is stub})

    def get_provided_function(self, name: str) -> Any:
        """Return the provided function with the qualified `name`."""
        module_name, _, function_name = name.rpartition(".")
        module_index = self.program.provided_indices[module_name.rpartition(".")[2]]
        return getattr(self.modules[module_index], function_name)

    def find_provided_name(self, function: Any) -> str | None:
        """Return the qualified name of `function` if a provided module defines it, or else None."""
        for module_name, index in self.program.provided_indices.items():
            namespace = vars(self.modules[index])
            if (
                getattr(function, "__globals__", None) is namespace
                and namespace.get(function.__name__) is function
            ):
                return f"{module_name}.{function.__name__}"
        return None

    def describe_exception(self, error: BaseException) -> ExceptionReply:
        """Convert `error` to a reply that has only the submission's frames."""
        return calls.describe_exception(error, self.get_frame_label)

    def get_frame_label(self, frame: FrameType) -> str | None:
        """Return the file or cell label of `frame`, or None if it is outside the submission."""
        return frame.f_code.co_filename if frame.f_code.co_filename in self.labels else None


def _create_root_directory(scratch_directory: Path, paths: Collection[str]) -> Path:
    """Return a directory so deep in `scratch_directory` that no `../` of the relative `paths` leaves it."""
    if not (depth := max((path.split("/").count("..") for path in paths), default=0)):
        return scratch_directory
    root_directory = scratch_directory.joinpath(*["submission"] * depth)
    root_directory.mkdir(parents=True, exist_ok=True)
    return root_directory


def _write_files(directory: Path, files: Mapping[str, bytes]) -> None:
    for path, content in files.items():
        with suppress(OSError):  # such as a name that is invalid on this file system
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_bytes(content)


def _is_usable(value: Any, attributes: list[str]) -> bool:
    try:
        return type(value) is not Poison and all(hasattr(value, name) for name in attributes)
    except Exception:
        return False


def _get_module_directory(scratch_directory: Path, module_path: str, file_directories: set[str]) -> str:
    directory = module_path.rpartition("/")[0]
    exists = any(f"{other}/".startswith(f"{directory}/") for other in file_directories)
    return str(scratch_directory / directory) if exists else str(scratch_directory)
