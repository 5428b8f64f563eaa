"""The implementation of `import` for the modules of a submission."""

import builtins
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.machinery import PathFinder
from types import FrameType, ModuleType
from typing import Any

from grader.execution import case_guards, guards
from grader.execution.mutation_poisoning import poison_mutated_containers
from grader.models.program import MODULE_INDEX_GLOBAL, MUTATION_BUILTIN, CompiledProgram, ModuleSpec


class SubmissionImporter:
    """Creates the empty modules of `program`, and resolves their imports.

    `directories` has each module's directory. `load_module` runs the statements of the module at an index.
    """

    def __init__(
        self,
        program: CompiledProgram,
        directories: list[str],
        extra_builtins: Mapping[str, Any],
        load_module: Callable[[int], None],
    ) -> None:
        self.program, self._load_module = program, load_module
        self._directories = directories
        # `import builtins` returns this module, so that a name added to it is visible as a built-in.
        self._builtins = ModuleType("builtins")
        vars(self._builtins).update(vars(builtins), **guards.GUARD_BUILTINS, __import__=self._import_module)
        vars(self._builtins).update(extra_builtins)
        vars(self._builtins)[MUTATION_BUILTIN] = poison_mutated_containers
        if program.options.case_rules:
            vars(self._builtins).update(case_guards.CASE_GUARD_BUILTINS)
        self.modules = [self._create_module(index, spec) for index, spec in enumerate(program.modules)]
        self._index_by_name = {module.__name__: index for index, module in enumerate(self.modules)}
        for module, spec in zip(self.modules, program.modules, strict=True):
            for name, submodule_index in spec.submodules.items():
                vars(module)[name] = sys.modules[f"{module.__name__}.{name}"] = self.modules[submodule_index]
        for index in program.provided_indices.values():
            self._register_provided_module(program.modules[index].path, self.modules[index])

    def _register_provided_module(self, path: str, module: ModuleType) -> None:
        """Let a scenario import `module`, whose file is `path`, even if the submission does not."""
        names = path.removesuffix(".py").removesuffix("/__init__").split("/")
        if len(names) > 1 and not self._is_library(names[0]):
            sys.modules[".".join(names)] = module
            while len(names) > 1:
                name, package_name = names.pop(), ".".join(names)
                package = sys.modules.setdefault(package_name, ModuleType(package_name))
                vars(package).setdefault(name, module)
                module = package

    def _create_module(self, index: int, spec: ModuleSpec) -> ModuleType:
        is_name_reserved = spec.name in sys.modules or self._is_library(spec.name) or "." in spec.name
        module = ModuleType(f"submission_{index}" if is_name_reserved else spec.name, spec.docstring)
        module.__file__ = f"{self._directories[index]}/{spec.path.rpartition('/')[2]}"
        vars(module).update({"__builtins__": vars(self._builtins), MODULE_INDEX_GLOBAL: index})
        if library := spec.shadowed_library:
            vars(module)["__getattr__"] = lambda name: getattr(import_module(library), name)
        sys.modules[module.__name__] = module
        return module

    def _is_library(self, name: str) -> bool:
        return name in self.program.packages or name in sys.stdlib_module_names or name == "__main__"

    def _import_module(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        importer_index = _find_module_index(globals)
        parts = name.split(".") if name else []
        root_name = "." * level or parts.pop(0)
        index_chain = [
            self.program.modules[importer_index].import_roots.get(
                root_name, self._index_by_name.get(root_name)
            )
        ]
        for part in parts:
            index_chain.append(
                None
                if index_chain[-1] is None
                else self.program.modules[index_chain[-1]].submodules.get(part)
            )
        indices = [index for index in index_chain if index is not None]
        if len(indices) == len(index_chain):
            submodules = self.program.modules[indices[-1]].submodules
            for index in [*indices, *(submodules[child] for child in fromlist or () if child in submodules)]:
                self._load_module(index)
            return self.modules[indices[-1 if fromlist or level else 0]]
        if name == "builtins":
            return self._builtins
        is_allowed = importer_index in self.program.provided_indices.values() or self._is_library(root_name)
        if level or not (is_allowed or self._is_submitted_file(root_name)):
            raise ModuleNotFoundError(f"'{name}' is neither a file that you submitted nor an allowed package")
        return builtins.__import__(name, None, None, fromlist or ())

    def _is_submitted_file(self, name: str) -> bool:
        """Return whether the computed module `name` is a submitted file. Only whole-file loads have any."""
        return self.program.options.scope != "needed" and bool(PathFinder.find_spec(name, self._directories))


def _find_module_index(namespace: Any) -> int:
    """Return the index of the importing module, from `namespace` or else from the call stack.

    `__import__(name)` and `exec(text, {})` do not pass a module's namespace.
    """
    frame: FrameType | None = sys._getframe(1)
    while frame and not (isinstance(namespace, dict) and MODULE_INDEX_GLOBAL in namespace):
        namespace, frame = frame.f_globals, frame.f_back
    return namespace.get(MODULE_INDEX_GLOBAL, 0)
