"""The API with which instructors declare problems, cases, known mistakes and alternatives."""

import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from inspect import isclass, isfunction, signature, unwrap
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from grader.course.authoring.rule_names import validate_forbidden_names, validate_required_calls
from grader.errors import make_unknown_name_error
from grader.judges import Judge, Value
from grader.models.rules import select_program_rules
from grader.models.suite import TargetKind

CourseFunction = Callable[..., Any]


class VariableDefinition(NamedTuple):
    """The answer `id` in the global `name` of the course's `module` or, given a `function`, its result.

    If `is_script`, it is read where a student's script with the same code would be.
    """

    id: str
    name: str
    module: str
    function: CourseFunction | None = None
    is_script: bool = False


type TargetDefinition = CourseFunction | VariableDefinition


class CaseSpec(NamedTuple):
    """The result of `case()`: arguments that have no expected value yet."""

    part: str
    args: tuple[Any, ...]
    judge: Judge | None
    kwargs: Mapping[str, Any]
    scenario: CourseFunction | None
    raises: type[BaseException] | None
    cpu_seconds: float | None
    forbid: Sequence[str]


Cases = Iterator[CaseSpec]
CaseGenerator = Callable[[np.random.Generator], Iterable[CaseSpec]]


def case(
    part: str,
    /,
    *args: Any,
    judge: Judge | None = None,
    kwargs: Mapping[str, Any] | None = None,
    scenario: CourseFunction | None = None,
    raises: type[BaseException] | None = None,
    cpu_seconds: float | None = None,
    forbid: Sequence[str] = (),
) -> CaseSpec:
    """Declare one call with the arguments `args` and `kwargs`, of the student's function or of `scenario`.

    Cases with the same `part` title pass or fail together. `judge` overrides the target's default judge.
    With `raises`, the call must raise that exception or a subclass. `cpu_seconds` is a limit on this call,
    and `forbid` is as for `problem`. Both fail only this case's part.
    """
    if not isinstance(part, str) or not part:
        raise TypeError("the first argument of case() is the title of its part")
    kwargs = {} if kwargs is None else kwargs
    if not (isinstance(kwargs, Mapping) and all(isinstance(name, str) for name in kwargs)):
        raise TypeError('kwargs= takes a dict by parameter name, such as {"k": 3}')
    if not (scenario is None or isfunction(scenario)):
        raise TypeError("scenario= takes a function that is marked `@….scenario`")
    if not (raises is None or (isclass(raises) and issubclass(raises, BaseException))):
        raise TypeError("raises= takes one exception class, such as ValueError")
    if not (cpu_seconds is None or 0 < cpu_seconds <= 3600):
        raise ValueError("cpu_seconds= must be positive, and at most 3600")
    validate_forbidden_names(forbid)
    return CaseSpec(part, args, validate_judge(judge), dict(kwargs), scenario, raises, cpu_seconds, forbid)


def validate_judge(judge: Judge | None) -> Judge | None:
    """Return `judge`, or raise TypeError if it is neither a judge nor None."""
    if not isinstance(judge, Judge | None):
        raise TypeError("judge= takes an instance of a judge, such as Value() or Value(rtol=1e-4)")
    return judge


@dataclass(eq=False)
class ProblemSpec:
    """A problem as `problem()` declared it, before its cases are generated."""

    id: str
    points: float
    hints: list[str]
    weights: Mapping[str, float]
    forbid: Sequence[str]
    must_call: Sequence[str] = ()
    targets: list[TargetSpec] = field(default_factory=list)


@dataclass(eq=False)
class TargetSpec:
    """One graded definition of a problem. Its decorators register case generators and implementations.

    `module` is the dotted name of the module in `solutions/` that defines `name`.
    """

    problem: ProblemSpec
    name: str
    module: str
    kind: TargetKind
    reference: TargetDefinition
    judge: Judge
    sealed: bool
    generators: list[CaseGenerator] = field(default_factory=list)
    mistakes: list[tuple[str, TargetDefinition]] = field(default_factory=list)
    alternatives: list[TargetDefinition] = field(default_factory=list)

    @property
    def global_name(self) -> str:
        """The name that students define. Only for a variable can it differ from `name`."""
        return self.reference.name if isinstance(self.reference, VariableDefinition) else self.name

    def scenario[FunctionT: CourseFunction](self, function: FunctionT) -> FunctionT:
        """Mark `function` as a scenario, for `case(..., scenario=function)`.

        It takes `code`, whose attributes are the student's definitions, and then the arguments of the case.
        It returns what it observed, which is judged against what it returns for the reference.
        """
        if not isfunction(function) or not signature(function).parameters:
            raise TypeError("a scenario is a function whose first parameter is `code`")
        return function

    def cases(self, generator: CaseGenerator) -> CaseGenerator:
        """Register `generator`, which yields cases. It runs with the public seed and with the hidden one.

        A variable without a generator has one case, which judges its value.
        """
        self.generators.append(generator)
        return generator

    def mistake[FunctionT: CourseFunction](self, sentence: str) -> Callable[[FunctionT], FunctionT]:
        """Return a decorator that registers an incorrect implementation, whose feedback is `sentence`."""
        if not isinstance(sentence, str):
            raise TypeError('a mistake needs a message: write @….mistake("What went wrong.")')

        def register_mistake(function: FunctionT) -> FunctionT:
            self.mistakes.append((sentence, self._define_with(function)))
            return function

        return register_mistake

    def alternative[FunctionT: CourseFunction](self, function: FunctionT) -> FunctionT:
        """Register `function` as a correct implementation that uses another method than the reference."""
        if not callable(function):
            raise TypeError("an alternative takes no message: write @….alternative without parentheses")
        self.alternatives.append(self._define_with(function))
        return function

    def _define_with(self, function: CourseFunction) -> TargetDefinition:
        if self.kind != "variable":
            return function
        if not isfunction(function) or signature(function).parameters:
            raise TypeError(
                f"a mistake or an alternative of the variable `{self.name}` is a function without parameters "
                "that returns the value"
            )
        return VariableDefinition(self.name, self.global_name, self.module, function)

    def also(
        self, reference: CourseFunction | str, *, judge: Judge | None = None, sealed: bool | None = None
    ) -> TargetSpec:
        """Add `reference` to the same problem as another target, and return that target.

        A string names a variable of this target's module. `judge` is for its cases that name none, and
        defaults to `Value()`. `sealed` defaults to the value of this target, or to true for a variable that
        is added to a function.
        """
        if isinstance(reference, str):
            is_sealed = (self.sealed or self.kind != "variable") if sealed is None else sealed
            return _add_variable(self.problem, reference, None, self.module, judge, is_sealed)
        return _add_target(self.problem, reference, judge, self.sealed if sealed is None else sealed)


def problem(
    id: str,
    reference: CourseFunction,
    *,
    points: float,
    hint: str | Sequence[str],
    judge: Judge | None = None,
    weights: Mapping[str, float] | None = None,
    forbid: Sequence[str] = (),
    must_call: Sequence[str] = (),
    sealed: bool = False,
) -> TargetSpec:
    """Declare the problem `id`, whose statement is `ID.md` in the assignment's directory. Return its target.

    `reference` is the solution, a function or a class from `solutions/`. `hint` is one hint, or a list from
    least to most specific. `judge` is for the cases that name none, and defaults to `Value()`. Parts share
    `points` equally, unless `weights` maps a part's title to another weight than 1. `forbid` lists library
    names, loops and built-ins, such as "scipy.spatial.cKDTree", "for" and "sorted". `must_call` lists the
    functions that the answer to `reference` has to call.
    If `sealed` is true, the public suite omits the expected values.
    """
    return _add_target(
        _create_problem(id, points, hint, weights, forbid, must_call), reference, judge, sealed
    )


def variable(
    id: str,
    module: ModuleType | str,
    *,
    points: float,
    hint: str | Sequence[str],
    judge: Judge | None = None,
    weights: Mapping[str, float] | None = None,
    forbid: Sequence[str] = (),
    sealed: bool = True,
    name: str | None = None,
) -> TargetSpec:
    """Declare the problem `id`, whose answer is the global `name` of `module`. Return its target.

    `name` defaults to `id`. The n-th variable of one `name` in the handout is the n-th solution region that
    assigns it.
    `module` is a module of `solutions/`, or its name. Each variable of the problem is a part, whose title for
    `weights` is its name. `points`, `hint`, `judge`, `forbid` and `sealed` are as for `problem`.
    """
    if not isinstance(id, str):
        raise TypeError('the first argument of variable() is its name, as in variable("mean", statistics, …)')
    if isinstance(module, str):
        module_name = f"solutions.{module.removeprefix('solutions.').removesuffix('.py')}"
    elif not (isinstance(module, ModuleType) and (module_name := module.__name__).startswith("solutions.")):
        raise TypeError("the second argument of variable() is a module in solutions/, or its name")
    spec = _create_problem(id, points, hint, weights, forbid, ())
    target = _add_variable(spec, id, name, module_name, judge, sealed)
    # Problems are collected from a module's globals, and a variable is complete without being assigned.
    sys._getframe(1).f_globals[f"<variable {id}>"] = target
    return target


def _create_problem(
    id: str,
    points: float,
    hint: str | Sequence[str],
    weights: Mapping[str, float] | None,
    forbid: Sequence[str],
    must_call: Sequence[str],
) -> ProblemSpec:
    if not re.fullmatch(r"\w+", id, re.ASCII):
        raise ValueError(f"the id {id!r} may hold only letters, digits and underscores")
    require_positive_numbers(points, *(weights or {}).values())
    validate_forbidden_names(forbid)
    validate_required_calls(must_call)
    return ProblemSpec(id, points, parse_hints(hint), weights or {}, forbid, must_call)


def require_positive_numbers(*numbers: float) -> None:
    """Raise ValueError unless `numbers`, which are points and weights, are positive and finite."""
    if not all(0 < number < math.inf for number in numbers):
        raise ValueError("points and weights must be positive")


def parse_hints(hint: str | Sequence[str]) -> list[str]:
    """Return the argument `hint` as a list, or raise ValueError."""
    hints = [hint] if isinstance(hint, str) else list(hint)
    if not hints or not all(isinstance(text, str) and text for text in hints):
        raise ValueError("hint= takes a non-empty string, or a list of them from least to most specific")
    return hints


def _add_target(
    spec: ProblemSpec, reference: CourseFunction, judge: Judge | None, sealed: bool
) -> TargetSpec:
    is_definition = isclass(reference) or isfunction(unwrap(reference))
    if not is_definition or not reference.__module__.startswith("solutions."):
        raise TypeError(
            "reference must be a plain function or a class from a module in solutions/. "
            "For a value, use variable(). For a question of an imported notebook, use extend()"
        )
    kind: TargetKind = "class" if isclass(reference) else "function"
    judge = validate_judge(judge) or Value()
    name = reference.__name__
    if name == "<lambda>":
        module_globals = vars(import_module(reference.__module__))
        name = next((key for key, value in module_globals.items() if value is reference), name)
    spec.targets.append(TargetSpec(spec, name, reference.__module__, kind, reference, judge, sealed))
    return spec.targets[-1]


def _add_variable(
    spec: ProblemSpec, id: str, name: str | None, module: str, judge: Judge | None, sealed: bool
) -> TargetSpec:
    name = id if name is None else name
    if not all(isinstance(item, str) and re.fullmatch(r"\w+", item) for item in (id, name)):
        raise ValueError(f"the id {id!r} and the name {name!r} may hold only letters, digits and underscores")
    if loop_rules := [rule for rule in spec.forbid if rule not in select_program_rules(spec.forbid)]:
        raise ValueError(
            f"{loop_rules[0]!r} cannot be forbidden for a variable, whose code shares its file with "
            "other answers. "
            'Forbid library names, such as "numpy.mean", or ask for a function'
        )
    namespace = vars(import_module(module))
    if name not in namespace:
        public_names = [key for key in namespace if not key.startswith("_")]
        raise ValueError(f"{module}: {make_unknown_name_error('global', name, public_names)}")
    value = namespace[name]
    if (isclass(value) or isfunction(value)) and (value.__module__, value.__qualname__) == (module, name):
        raise TypeError(f"`{name}` of {module} is a function or a class: grade it with problem()")
    judge = validate_judge(judge) or Value()
    target = TargetSpec(spec, id, module, "variable", VariableDefinition(id, name, module), judge, sealed)
    spec.targets.append(target)
    return target
