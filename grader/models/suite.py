"""Test suites: problems, their targets and their cases.

Values are stored as the codec's bytes, which `grader.judges.storage` decodes. Released bundles store the
keys of these structs, so a renamed field keeps its key.
"""

from typing import Any, Literal
lazy import hashlib

from msgspec import Struct, field, msgpack, structs

from grader import codec
from grader.adapters.course_code import register_course_adapters
from grader.errors import make_unknown_name_error
from grader.models.notebooks import NotebookMistake, NotebookTest, ReleasedNotebook
from grader.models.settings import Limits

type TargetKind = Literal["function", "class", "variable"]
# Whether a case's figures are captured: "required" if its expected value is a plot, "optional" if it has one.
# It is "detect" until the reference has run.
type PlotMode = Literal["", "detect", "optional", "required"]

_ENCODED_TYPED_NAME = codec.encode("Typed")
_FORM_JUDGE_NAMES = ("Form", "Kind", "AnyChoice")


class Case(Struct, dict=True, omit_defaults=True):
    """One call of a target, or of one of its scenarios.

    `judge` is the name of the judge's class, and `judge_fields` are its fields.
    """

    part: str
    args: list[bytes]
    judge: str
    judge_fields: bytes = field(name="facts")
    expected: bytes = codec.encode(None)
    kwargs: dict[str, bytes] = {}
    scenario: str = ""  # a key of the target's `scenarios`; empty for a plain call
    raises: str = ""  # the name of the exception class that the call must raise
    cpu_seconds: float | None = None  # a limit that fails only this case's part
    forbid: list[str] = []  # like the problem's, but a violation fails only this case's part
    plot_mode: PlotMode = ""

    @property
    def inputs(self) -> tuple[bytes, ...]:
        """The encoded positional arguments, then the values of the keyword arguments."""
        return *self.args, *self.kwargs.values()

    @property
    def input_size(self) -> int:
        """The total number of bytes of `inputs`."""
        return sum(map(len, self.inputs))

    @property
    def checks_types(self) -> bool:
        """Whether its judge is `Typed` or holds one, which must tell a tuple from a list."""
        return self.judge == "Typed" or _ENCODED_TYPED_NAME in self.judge_fields

    @property
    def checks_form_only(self) -> bool:
        """Whether its judge checks the type or the shape of an answer, and not its values."""
        if self.judge == "Typed":
            ((inner_name, _),) = codec.decode(self.judge_fields)["judge"].values()
            return inner_name in _FORM_JUDGE_NAMES
        return self.judge in _FORM_JUDGE_NAMES


def _canonicalize_case(case: Case) -> dict[str, Any]:
    """Return the fields of `case` as a version hashes them. Those after `expected` count only if set."""
    fields = {
        "part": case.part,
        "args": list(map(codec.canonicalize, case.args)),
        "judge": case.judge,
        "facts": codec.canonicalize(case.judge_fields),
        "expected": codec.canonicalize(case.expected),
    }
    optional_fields = list(structs.asdict(case).items())[len(fields) :]
    return fields | {name: value for name, value in optional_fields if value}


class Scenario(Struct):
    """A staff function that drives the student's code, as standalone source that ends with its `def`."""

    source: str
    parameters: list[str]  # without the first, which receives the student's definitions


class ExceptionOutput(Struct):
    """The output of a case in which a known mistake raises an exception."""

    exception_type: str = field(name="kind")


class KnownMistake(Struct):
    """A wrong implementation. `failures` has its output for each case that it fails, by case index."""

    message: str = field(name="sentence")
    failures: dict[int, bytes | ExceptionOutput]


def get_module_path(module: str) -> str:
    """Return the relative path of the file of the dotted name `module`."""
    return f"{module.replace('.', '/')}.py"


class VariableStage(Struct):
    """The answer to the variable `id`, whose problem has `title`.

    `separators` are the graded names that the reference binds between it and the next change of its global.
    They are None if nothing changes that global again.
    """

    id: str
    title: str
    separators: list[str] | None = None


class VariableHistory(Struct):
    """How the reference changes the global `name`. Without `stages`, it is read at the end of its file."""

    name: str
    stages: list[VariableStage] = []
    given_digests: list[int] = []  # of the statements that change it outside the solution regions
    initializer: str = ""  # the function whose result the first of those assigns, if it precedes the answers
    has_indirect_answer: bool = False  # the answer changes the given value by a call, as `model.train()` does
    has_ungraded_change: bool = False  # a statement assigns or mutates it after the last stage


class Target(Struct, omit_defaults=True):
    """One graded definition of a problem. `function` is its name, whatever its `kind`.

    `module` is the dotted name of the starter module that holds its stub.
    """

    function: str
    module: str
    parameters: list[str]
    cases: list[Case]
    sealed: bool
    mistakes: list[KnownMistake] = []
    kind: TargetKind = "function"
    scenarios: dict[str, Scenario] = {}  # by name
    # The other definitions that the scenarios take from the student's code, with their starter modules.
    scenario_names: dict[str, str] = {}
    libraries: list[str] = []  # the modules that the cases need, whether or not the student imports them
    # If the stub has given code: the source of the helpers that students complete, and then of the stub.
    scaffold: str = ""
    history: VariableHistory | None = None  # unless the variable is the only value of a global of its name

    @property
    def global_name(self) -> str:
        """The name that students define. Only for a variable can it differ from `function`."""
        return self.history.name if self.history else self.function

    @property
    def path(self) -> str:
        """The path of `module` in a bundle."""
        return get_module_path(self.module)

    @property
    def module_stem(self) -> str:
        """The name of `module` without its packages."""
        return self.module.rpartition(".")[2]

    def name_inputs(self, case: Case) -> list[str]:
        """Return a parameter name for each of the `inputs` of `case`."""
        parameters = self.scenarios[case.scenario].parameters if case.scenario else self.parameters
        unnamed = (f"argument_{number}" for number in range(len(parameters) + 1, len(case.args) + 1))
        return [*parameters[: len(case.args)], *unnamed, *case.kwargs]


class Problem(Struct, omit_defaults=True):
    """A graded problem: its targets, points and restrictions."""

    id: str
    number: int  # in the handout
    title: str
    points: float
    hints: list[str]
    extra: bool  # extra credit, outside the total
    forbid: list[str]
    packages: list[str]
    limits: Limits
    weights: dict[str, float]  # by part title
    targets: list[Target] = field(name="tasks")
    judges_source: str = field(name="judges")  # the assignment's judges.py
    must_call: list[str] = []
    tests: list[NotebookTest] = []  # of an imported notebook; a public suite lacks their hidden statements
    context_digest: str = ""  # of the released code that runs before `tests`
    hidden_parts: list[str] = []  # the parts that hidden statements of `tests` also decide
    test_mistakes: list[NotebookMistake] = []  # those that fail `tests`, and no case of `targets`

    def __post_init__(self) -> None:
        register_course_adapters(self.judges_source)  # wherever the cases are, they can then be decoded

    def compute_version(self) -> str:
        """Return a digest of everything that affects a score, which excludes title, hints and mistakes."""
        cases = [(target.function, list(map(_canonicalize_case, target.cases))) for target in self.targets]
        rules = self.points, self.weights, self.forbid, self.packages, self.limits, self.judges_source
        # These count only if set, so that the versions of stored scores remain valid.
        optional_rules = {
            "scenarios": [target.scenarios for target in self.targets if target.scenarios],
            "must_call": self.must_call,
            "tests": [(test.part, test.source) for test in self.tests],
            "context": self.context_digest,
            "histories": [
                structs.replace(history, stages=[structs.replace(item, title="") for item in history.stages])
                for target in self.targets
                if (history := target.history)
            ],
        }
        content = cases, rules, *(rule for rule in optional_rules.items() if rule[1])
        return hashlib.sha256(msgpack.encode(content)).hexdigest()[:16]

    def find_unconfirmed_parts(self) -> set[str]:
        """Return the titles of the parts of which a self-test checks only the form."""
        sealed_cases = (case for target in self.targets if target.sealed for case in target.cases)
        return {case.part for case in sealed_cases if case.checks_form_only}.union(self.hidden_parts)


class Suite(Struct):
    """The problems of an assignment, with either their public or their hidden cases."""

    assignment: str
    title: str
    problems: list[Problem]
    provided_files: dict[str, bytes] = field(name="provided")
    release: int = 0  # the number of the latest release
    # By path: the starter modules that are in a package or that provided code imports. Each is used in place
    # of a file that a submission lacks.
    shared_starters: dict[str, str] = {}
    notebooks: list[ReleasedNotebook] = []  # of an imported assignment

    def get_problem(self, name: str) -> Problem:
        """Return the problem whose id, or one of whose functions, is `name`. Raise GraderError if none."""
        problems_by_name = {
            target.function: problem for problem in self.problems for target in problem.targets
        }
        problems_by_name |= {problem.id: problem for problem in self.problems}
        if name not in problems_by_name:
            raise make_unknown_name_error("problem", name, [problem.id for problem in self.problems])
        return problems_by_name[name]

    @property
    def packages(self) -> list[str]:
        """The distinct packages that any problem allows, in order."""
        return list(dict.fromkeys(name for problem in self.problems for name in problem.packages))


class ReferenceSolution(Struct):
    """The reference of one target. `source` is self-contained, or empty if it is withheld."""

    source: str
    called_targets: list[str] = field(name="calls")  # the graded functions that it calls


class BuiltAssignment(Struct, dict=True):
    """An assignment's `public` suite, which students see, and its `hidden` suite, which scores."""

    public: Suite
    hidden: Suite
    starter_files: dict[str, bytes] = field(name="starter")
    given_source: bytes = field(default=b"", name="given")  # the references of the provided problems
    references: dict[str, ReferenceSolution] = {}  # by graded function; never sent to a student's process
