"""The compiled form of a submission, which is all that the student's process receives about it."""

from typing import Literal, NamedTuple

from msgspec import Struct

from grader.models.settings import Limits

# Which top-level statements run. "needed": those that the targets depend on by name. "module": all that
# `import` would run. "script": also the `if __name__ == "__main__"` blocks of the files that define targets.
type LoadScope = Literal["needed", "module", "script"]
type RuleKind = Literal["forbidden", "package"]
type SourceSpan = tuple[tuple[int, int], tuple[int, int]]  # the line and column of its start and of its end

# The built-in names that guarded code calls, and the global that marks the namespace of a submitted module.
GUARD_BUILTIN, POISON_BUILTIN, VIOLATION_BUILTIN, MODULE_INDEX_GLOBAL = (
    "__guard__",
    "__poison__",
    "__violation__",
    "__module_index__",
)
PENDING_BUILTIN, RAISE_BUILTIN = "__pending_violations__", "__raise_violation__"
MUTATION_BUILTIN = "__poison_mutated__"
LOOP_GUARD_BUILTIN, NAME_GUARD_BUILTIN = "__guard_loop__", "__guard_name__"  # those of case rules


class LoadOptions(Struct, frozen=True):
    """How a submission is loaded.

    Unless `forbid` is None, uses of its names and of packages that are not allowed are guarded.
    The sites of `case_rules` get guards that act only while a case with that rule runs.
    """

    scope: LoadScope = "needed"
    forbid: tuple[str, ...] | None = None
    case_rules: tuple[str, ...] = ()


class ModuleSpec(Struct):
    """One module of a compiled program. It refers to other modules by their indices."""

    name: str
    path: str
    import_roots: dict[str, int]  # by the first part of an import: "helpers", or "." for its directory
    submodules: dict[str, int]
    shadowed_library: str | None  # the library that supplies the attributes that this module lacks
    # Each global that is rebound, with the attributes that functions access on it.
    rebound_globals: dict[str, list[str]]
    original_index: int | None = None  # the provided module of which this is the student's edited copy
    docstring: str | None = None


class LoadStep(Struct):
    """One top-level statement, as a marshalled code object.

    `is_inert` means that it runs none of the student's logic. `is_experiment` means that it uses a graded
    function, and that no target depends on it by name.
    """

    module_index: int
    code: bytes
    is_inert: bool
    is_experiment: bool = False
    imported_targets: tuple[str, ...] = ()  # the graded functions of its module that its imports may bind
    is_deferred: bool = False  # it runs on a `StepRequest`, and not when the program loads
    starts_cell: bool = False  # of a notebook


class VariableRead(Struct):
    """A graded variable of the entry module, which is read once `step_count` steps have run.

    It has no value without `required_steps`, which share its `limits`. `possible_steps` may affect it.
    """

    name: str
    step_count: int
    required_steps: set[int]
    possible_steps: set[int]
    limits: Limits
    keep_types: bool = False  # its judge needs the type of each sequence
    global_name: str = ""  # by default, `name`
    # By name, for each scenario that reads a file that later steps write: the step count at which it runs.
    scenario_step_counts: dict[str, int] = {}


class VariableReplacement(NamedTuple):
    """The encoded `value` to which a global is bound once `step_count` steps have run."""

    module_index: int
    name: str
    step_count: int
    value: bytes


class ExportedReference(Struct):
    """A reference function that a process serves. The examples show which container types each side uses."""

    module_index: int
    example_arguments: list[bytes]  # the encoded arguments of one case
    example_result: bytes | None = None  # the encoded result of the student's implementation


class CompiledProgram(Struct):
    """The modules, top-level statements and data files that the student's process loads."""

    modules: list[ModuleSpec]
    steps: list[LoadStep]
    files: dict[str, bytes]
    packages: list[str]
    libraries: list[str]  # the imported modules of `packages` and of the standard library
    provided_indices: dict[str, int]
    block_labels: list[str]  # the file names of the student's stack frames
    # (index of a module with a stub, function name, index of the module whose function replaces the stub)
    stub_replacements: list[tuple[int, str, int]] = []
    target_indices: dict[str, int] = {}  # by graded name: the module whose definition is graded
    adapters_source: str = ""  # the assignment's judges.py, if it defines type adapters
    sources: dict[str, str] = {}  # by label, for `inspect`, if whole files run
    options: LoadOptions = LoadOptions()
    entry_index: int | None = None  # the module in whose directory all steps run; by default, each in its own
    # (module index, function name) of the functions that forward calls to the reference process.
    remote_functions: tuple[tuple[int, str], ...] = ()
    exports: dict[str, ExportedReference] = {}  # in the reference process: the functions that it serves
    variables: list[VariableRead] = []
    replacements: list[VariableReplacement] = []
