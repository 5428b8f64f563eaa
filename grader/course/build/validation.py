"""Validation of a problem: its reference, alternatives and known mistakes are graded like submissions."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from grader import codec
from grader.course.build.expected_values import find_value_error
from grader.course.build.plot_cases import assign_plot_modes, enable_plot_detection, encode_stub_result
from grader.course.build.repeatability import find_unrepeatable_case
from grader.course.build.time_margins import find_margin_error
from grader.execution.backend import ExecutionResult
from grader.execution.messages import ExceptionReply, ReturnReply
from grader.execution.process import Launcher
from grader.execution.variable_session import create_session
from grader.grading import feedback
from grader.grading.case_runs import run_target
from grader.grading.points import compute_part_points
from grader.grading.reproduction import get_scenario_line
from grader.grading.verdicts import Verdict, judge_run, make_known_mistake
from grader.judges import Choice, Form
from grader.judges.forms import convert_to_array
from grader.judges.kind import make_sealed_judge, require_sealed_type
from grader.judges.storage import load_judge, serialize_judge
from grader.models.rules import make_guarded_options
from grader.models.suite import Case, Problem, Suite, Target, VariableHistory
from grader.submissions.planner import LoadPlan, ResolvedTarget, UnresolvedTarget, plan_submission
from grader.submissions.reader import make_file_tree, parse_submission_files
from grader.submissions.restrictions import FORBIDDEN_USE_PREFIX

# Exceptions that suggest a typo, if an implementation raises them on every case.
TYPO_EXCEPTIONS = ("NameError", "ModuleNotFoundError", "AttributeError", "TypeError")
# Templates of an implementation that does nothing, by the target's kind. Neither counts as a stub.
_EMPTY_SOURCES = {
    "variable": "{} = object()",
    "function": "def {}(*args, **kwargs): return None",
    "class": """class {}:
    def __init__(self, *args, **kwargs): return None
    def __getattr__(self, name): return lambda *args, **kwargs: None""",
}


class Implementation(NamedTuple):
    """One implementation of a target, as standalone source. Only a known mistake has a message."""

    location: str
    source: str
    message: str = ""
    other_modules: Mapping[str, str] = {}  # by path


class TargetImplementations(NamedTuple):
    """All implementations that the instructor wrote for one target."""

    reference: Implementation
    alternatives: list[Implementation]
    mistakes: list[Implementation]
    scaffold: Implementation | None = None  # the starter, if the target's stub has given code
    script: Implementation | None = None  # of a variable: the reference, up to where a script is read


class ValidationJob(NamedTuple):
    """A problem's hidden and public cases, and the implementations of each of its targets."""

    assignment_name: str
    hidden: Problem
    public: Problem
    implementations: list[TargetImplementations]
    provided_files: dict[str, bytes]
    shared_starters: dict[str, str]  # as in `Suite`
    shared_references: dict[str, str]  # the same modules, with references for stubs

    def create_suite(self, problems: list[Problem], title: str = "") -> Suite:
        """Return the suite with `title` that has `problems` and the files of this job."""
        return Suite(
            self.assignment_name, title, problems, self.provided_files, shared_starters=self.shared_starters
        )


class ValidationResult(NamedTuple):
    """The `job` with expected values and known mistakes' outputs. It is valid if `errors` is empty."""

    job: ValidationJob
    errors: list[str]


class ImplementationError(Exception):
    """An implementation failed validation. The message is a predicate, such as "fails a hidden case"."""


def validate_problem(launcher: Launcher, job: ValidationJob) -> ValidationResult:
    """Run the implementations of `job` through `launcher`, and store their outputs in its cases."""
    errors = find_part_errors(job)
    for target_index, implementations in enumerate(job.implementations):
        errors += TargetValidator(launcher, job, target_index).find_errors(implementations)
    if not errors:
        seal_public_targets(job)
    return ValidationResult(job, errors)


def find_part_errors(job: ValidationJob, exempt_titles: Collection[str] = ()) -> list[str]:
    """Return a message for each defect of the parts of `job`. Those with `exempt_titles` may be worth 0."""
    errors = [
        f"the part '{title}' is worth less than 0.01 points"
        for title, points in compute_part_points(job.hidden).items()
        if job.hidden.points and not points and title not in exempt_titles
    ]
    if job.hidden.weights.keys() != job.public.weights.keys():
        errors.append("its parts depend on the seed. Students see their titles, so keep those fixed")
    elif _collect_part_rules(job.hidden) != _collect_part_rules(job.public):
        errors.append(
            "its cases' forbid= or cpu_seconds= depend on the seed. The handout states them, so fix them"
        )
    return errors


def seal_public_targets(job: ValidationJob) -> None:
    """Remove the expected values and the known mistakes from the sealed public targets of `job`."""
    for target in job.public.targets:
        if target.sealed:
            target.cases, target.mistakes = (
                [_seal_case(job.public, target, case) for case in target.cases],
                [],
            )


def _collect_part_rules(problem: Problem) -> set[tuple[str, str, str | float]]:
    return {
        (target.function, case.part, rule)
        for target in problem.targets
        for case in target.cases
        for rule in (*case.forbid, case.cpu_seconds)
        if rule
    }


def _seal_case(problem: Problem, target: Target, case: Case) -> Case:
    """Return `case` without its expected value. Unless its judge reveals nothing, only the form is judged."""
    sealed_case = msgspec.structs.replace(case, expected=codec.encode(None))
    if (judge := load_judge(problem, case)).reveals_nothing:
        return sealed_case
    if target.kind == "variable" or isinstance(judge, Choice):  # a variable's shape is part of its answer
        sealed_judge = make_sealed_judge(judge, codec.decode_answer(case.expected))
        sealed_case.judge, sealed_case.judge_fields = serialize_judge(sealed_judge)
        return sealed_case
    expected = convert_to_array(codec.decode(case.expected))
    shape = expected.shape if expected is not None and np.isfinite(expected).all() else None
    sealed_case.judge, sealed_case.judge_fields = serialize_judge(require_sealed_type(judge, Form(shape)))
    return sealed_case


def plan_implementation(
    job: ValidationJob, target: Target, source: str, other_modules: Mapping[str, str] = frozendict()
) -> LoadPlan:
    """Return the load plan of `source` as a submission that answers only `target` of `job`.

    Any mention of a library name that the problem forbids fails the target, even if it has no effect.
    `other_modules` are further files. A `source` that equals the scaffold of `target` is graded too.
    """
    if target.path in job.shared_references and not other_modules:
        # Provided code needs the rest of that module, so `source` replaces only the target's definition.
        target = msgspec.structs.replace(target, module=f"implementation_{target.function}")
    modules = {**job.shared_references, **other_modules, target.path: source}
    files = make_file_tree({name: text.encode() for name, text in modules.items()})
    history = (
        VariableHistory(target.global_name) if target.kind == "variable" else None
    )  # `source` ends there
    target = msgspec.structs.replace(target, scaffold="", history=history)
    suite = job.create_suite([msgspec.structs.replace(job.hidden, targets=[target])])
    plan = plan_submission(parse_submission_files(files, suite.provided_files), suite)
    resolved_target = plan.targets[target.function]
    if (
        isinstance(resolved_target, ResolvedTarget)
        and resolved_target.violations
        and not resolved_target.violations[0].is_optional
        and resolved_target.violations[0].statement in resolved_target.dependencies
    ):
        plan.targets[target.function] = UnresolvedTarget("failed", resolved_target.violations[0].message)
        return plan
    options = make_guarded_options(job.hidden, target, "needed")
    return plan.get_variant(options) if options.case_rules else plan


class TargetValidator:
    """Validates the implementations of the target at `target_index` of `job`."""

    def __init__(self, launcher: Launcher, job: ValidationJob, target_index: int) -> None:
        self.launcher = launcher
        self.job = job
        self.source_by_label: Mapping[str, str] = {}  # of the implementation that ran last
        self.targets_by_suite = {
            "hidden": (job.hidden, job.hidden.targets[target_index]),
            "public": (job.public, job.public.targets[target_index]),
        }

    def find_errors(self, implementations: TargetImplementations) -> list[str]:
        """Return a message for each of `implementations` that fails validation."""
        self.reference = implementations.reference
        validators = [
            ("the reference", self._validate_reference, implementations.reference),
            *(
                ("the alternative", self._validate_correct, implementation)
                for implementation in implementations.alternatives
            ),
            *(
                ("the known mistake", self._validate_mistake, implementation)
                for implementation in implementations.mistakes
            ),
        ]
        errors = []
        for role, validate, implementation in validators:
            if implementation.message and self._mentions_forbidden_name(implementation):
                continue  # a known mistake that loses the whole problem, with the rule's own message
            try:
                validate(implementation, self._run_implementation(implementation))
            except ImplementationError as error:
                errors.append(f"{role} at {implementation.location} {error}")
                if implementation is implementations.reference:
                    break  # the others need its expected values
        if implementations.script and not errors:
            errors += self._find_script_errors(implementations.script)
        if implementations.scaffold and not errors:
            errors += (
                f"the stub of the reference at {implementations.scaffold.location} already passes the part "
                f"'{part}'. Add a case that needs the students' code to that part, or put the code that it "
                "tests between `# BEGIN SOLUTION` and `# END SOLUTION`"
                for part in self._find_passed_parts(implementations.scaffold)
            )
        return errors

    def _find_script_errors(self, script: Implementation) -> list[str]:
        """Return a message if the variable is wrong in `script`, which has the code below its answer too."""
        if not self._judge_result("hidden", self._run_implementation(script)["hidden"]).failures:
            return []
        name = self.targets_by_suite["hidden"][1].global_name
        return [
            f"code below the reference at {script.location} mutates `{name}`, so a student's script and "
            "notebook would give it different values. Let that code work on a copy"
        ]

    def _find_passed_parts(self, scaffold: Implementation) -> list[str]:
        """Return the titles of the parts whose hidden cases the untouched `scaffold` passes."""
        try:
            verdict = self._judge_result("hidden", self._run_implementation(scaffold)["hidden"])
        except ImplementationError:
            return []  # a class in which every method is a stub is never run
        failed_parts = {failure.case.part for failure in verdict.failures.values()}
        parts = dict.fromkeys(case.part for case in self.targets_by_suite["hidden"][1].cases)
        return [part for part in parts if part not in failed_parts]

    def _mentions_forbidden_name(self, implementation: Implementation) -> bool:
        problem, target = self.targets_by_suite["hidden"]
        if not problem.forbid:
            return False
        resolution = plan_implementation(self.job, target, implementation.source).targets[target.function]
        return isinstance(resolution, UnresolvedTarget) and resolution.message.startswith(
            FORBIDDEN_USE_PREFIX
        )

    def _run_implementation(self, implementation: Implementation) -> dict[str, ExecutionResult]:
        target = self.targets_by_suite["hidden"][1]
        plan = plan_implementation(self.job, target, implementation.source, implementation.other_modules)
        resolved_target = plan.targets[target.function]
        if isinstance(resolved_target, UnresolvedTarget):
            # The line numbers are those of generated source, so they would mislead.
            reason = re.sub(r"\w+\.py, line \d+", "its code", resolved_target.message)
            raise ImplementationError(f"cannot be graded as a submission: {reason}")
        self.source_by_label = plan.source_by_label
        if implementation is self.reference:
            enable_plot_detection(plan.program, self._list_targets())
        with create_session(self.launcher, plan.get_program(target.function)) as session:
            return {
                suite_name: run_target(session, resolved_target.module_index, problem, suite_target)
                for suite_name, (problem, suite_target) in self.targets_by_suite.items()
            }

    def _list_targets(self) -> list[Target]:
        return [target for _, target in self.targets_by_suite.values()]

    def _judge_result(self, suite_name: str, result: ExecutionResult) -> Verdict:
        try:
            return judge_run(*self.targets_by_suite[suite_name], result)
        except Exception as error:
            raise ImplementationError(f"makes its judge raise {type(error).__name__}: {error}") from None

    def _validate_reference(
        self, implementation: Implementation, results: dict[str, ExecutionResult]
    ) -> None:
        self._store_expected_values(results)
        for target in self._list_targets():
            assign_plot_modes(target)
        self._validate_correct(implementation, results)
        self._validate_sealed_cases(results["public"])
        self._validate_empty_function_fails(implementation)
        self._validate_repeatability(implementation)

    def _store_expected_values(self, results: dict[str, ExecutionResult]) -> None:
        for suite_name, result in results.items():
            problem, target = self.targets_by_suite[suite_name]
            for case, reply in zip(target.cases, result.replies, strict=False):
                if isinstance(reply, ReturnReply) and not case.raises:
                    value, judge = codec.decode_answer(reply.value), load_judge(problem, case)
                    if error := find_value_error(value, judge, target.kind):
                        raise ImplementationError(error)
                    case.expected = reply.value

    def _validate_sealed_cases(self, result: ExecutionResult) -> None:
        problem, target = self.targets_by_suite["public"]
        if not target.sealed:
            return
        sealed_target = msgspec.structs.replace(
            target, cases=[_seal_case(problem, target, case) for case in target.cases]
        )
        try:
            has_passed = not judge_run(problem, sealed_target, result).failures
        except Exception:
            has_passed = False
        if not has_passed:
            raise ImplementationError(
                "fails once sealed: a judge that `reveals_nothing` gets no expected value"
            )

    def _validate_empty_function_fails(self, reference: Implementation) -> None:
        """Check that every part rejects a stub whose `raise` is deleted, so that it returns None."""
        results = {
            suite_name: ExecutionResult([ReturnReply(encode_stub_result(case)) for case in target.cases])
            for suite_name, (_, target) in self.targets_by_suite.items()
        }
        if (hidden_target := self.targets_by_suite["hidden"][1]).scenarios:
            source = _EMPTY_SOURCES[hidden_target.kind].format(hidden_target.global_name)
            if hidden_target.kind != "variable":  # whose reference may write the file that a scenario reads
                source = f"{reference.source}\n\n{source}"
            results = self._run_implementation(reference._replace(source=source))
        for suite_name, (_, target) in self.targets_by_suite.items():
            verdict = self._judge_result(suite_name, results[suite_name])
            if verdict.termination:
                continue
            failed_parts = {failure.case.part for failure in verdict.failures.values()}
            for case in target.cases:
                if case.part not in failed_parts and target.scenarios and target.kind == "variable":
                    raise ImplementationError(
                        f"has a part, '{case.part}', that any value of `{target.function}` would pass. "
                        "Return a computed value from its scenario. If it reads a file that students write, "
                        "remove that file from `data` and provided/"
                    )
                if case.part not in failed_parts:
                    raise ImplementationError(
                        f"has a part, '{case.part}', that a {target.kind} without a body would pass"
                        + (". Return a computed value from its scenario too" if case.scenario else "")
                    )

    def _validate_repeatability(self, reference: Implementation) -> None:
        """Check that the scenarios or the variable of `reference` give the same values in other processes."""
        for problem, target in self.targets_by_suite.values():
            if target.scenarios or (target.kind == "variable" and problem is self.job.hidden):
                plan = plan_implementation(self.job, target, reference.source)
                if error := find_unrepeatable_case(self.launcher, plan, problem, target):
                    raise ImplementationError(error)

    def _validate_correct(self, implementation: Implementation, results: dict[str, ExecutionResult]) -> None:
        for suite_name, result in results.items():
            if margin_error := find_margin_error(self.targets_by_suite[suite_name][1], result):
                raise ImplementationError(margin_error)
            verdict = self._judge_result(suite_name, result)
            if verdict.rule_failures and not verdict.omit_rule_failures().failures:
                raise ImplementationError(f"breaks a rule: {verdict.rule_failures[0].message}")
            if (verdict := verdict.omit_rule_failures()).failures:
                reason, limits = verdict.first_failure.message, self.job.hidden.limits
                if verdict.termination:
                    reason = "it " + feedback.describe_termination(
                        verdict.termination, limits.cpu_seconds, limits.memory_mb
                    )
                elif isinstance(reply := verdict.first_failure.reply, ExceptionReply) and not reply.frames:
                    target, case = self.targets_by_suite[suite_name][1], verdict.first_failure.case
                    if line_text := get_scenario_line(target, case, reply):
                        reason += f", in `{line_text}` of the scenario `{case.scenario}`"
                elif isinstance(reply, ExceptionReply):
                    label, line, _ = reply.frames[-1]
                    for line_text in self.source_by_label.get(label, "").splitlines()[line - 1 : line]:
                        reason += f", in `{line_text.strip()}`"
                    if reply.exception_type == "FileNotFoundError" and not self.job.hidden.tests:
                        reason += ". List the file under `data` in assignment.toml, and open it as data/NAME"
                raise ImplementationError(
                    f"fails a {suite_name} case of '{verdict.first_failure.case.part}': {reason}"
                )

    def _validate_mistake(self, implementation: Implementation, results: dict[str, ExecutionResult]) -> None:
        for suite_name, result in results.items():
            problem, target = self.targets_by_suite[suite_name]
            verdict = self._judge_result(suite_name, result)
            if not verdict.failures and (suite_name == "hidden" or not target.sealed):
                if target.kind == "variable" and not target.scenarios:
                    raise ImplementationError(
                        "gives a value that the judge accepts. Change the data, or the judge's tolerance"
                    )
                raise ImplementationError(f"passes every {suite_name} case. Add a case that catches it")
            if _has_typo(target, verdict):
                raise ImplementationError(
                    f"crashes on every case, probably because of a typo: {verdict.first_failure.message}"
                )
            if mistake := make_known_mistake(implementation.message, problem, target, verdict):
                target.mistakes.append(mistake)


def _has_typo(target: Target, verdict: Verdict) -> bool:
    """Return whether every case of `target` raised a typo's exception, which tests none of the cases."""
    replies = [failure.reply for failure in verdict.failures.values()]
    return len(replies) == len(target.cases) and all(
        isinstance(reply, ExceptionReply) and reply.exception_type in TYPO_EXCEPTIONS for reply in replies
    )
