"""Load the student's files into the current process, for pytest, `grader run` and experiments."""

import io
import marshal
import os
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from types import CodeType
from typing import Any

from msgspec.structs import replace

from grader.errors import GraderError, make_unknown_name_error
from grader.execution.backend import Termination
from grader.execution.calls import prepare_case
from grader.execution.emulation import emulate_common_environment, seed_random_sources
from grader.execution.in_process import decode_argument
from grader.execution.loader import ProgramLoader
from grader.execution.messages import StepRequest
from grader.execution.output_capture import NOTEBOOK_BUILTINS, suppress_plots
from grader.execution.scenarios import bind_scenario
from grader.execution.variable_requests import run_deferred_step
from grader.execution.variable_session import VariableSession
from grader.grading.case_runs import make_request
from grader.grading.evaluation import TargetEvaluation
from grader.grading.plan_evaluation import PlanEvaluator, PlannedTarget, RunConfig
from grader.grading.value_formatting import format_named_value
from grader.models.suite import Suite, Target
from grader.student.bundle import Bundle
from grader.student.selftest import SelfTestRunner

_NOTEBOOK_ADVICE = "Run the notebook's cells, or `grader check PROBLEM`."


class NotAttemptedError(GraderError):
    """A function is still the stub, or was deleted."""


class FunctionLoader:
    """Loads each function of `bundle` with the run configuration that `evaluator` graded."""

    def __init__(self, bundle: Bundle, evaluator: PlanEvaluator) -> None:
        self.bundle, self.evaluator = bundle, evaluator
        self._program_loaders: dict[RunConfig, ProgramLoader] = {}

    def get_evaluation(self, name: str) -> TargetEvaluation[PlannedTarget]:
        """Return the evaluation of the function `name`. Raise GraderError for none, or for a violation."""
        if violation := self.evaluator.find_violation(self.bundle.suite.get_problem(name), name):
            raise GraderError(violation.message)
        if name in self.evaluator.evaluations:
            return self.evaluator.evaluations[name]
        if unresolved_target := self.evaluator.unresolved_targets.get(name):
            error_type = NotAttemptedError if unresolved_target.missing_reason else GraderError
            raise error_type(unresolved_target.message)
        raise GraderError(f"The judge of `{name}` failed.")

    def load_function(self, name: str) -> Callable[..., Any]:
        """Load and return the graded function `name`. Raise GraderError if it cannot be loaded."""
        loaded_target = self.get_evaluation(name).loaded_target
        if loaded_target.run_config not in self._program_loaders:
            self._program_loaders[loaded_target.run_config] = self._load_program(loaded_target.run_config)
        program_loader = self._program_loaders[loaded_target.run_config]
        function = vars(program_loader.modules[loaded_target.module_index]).get(name)
        if function is None:
            raise GraderError(f"The definition of `{name}` raised an exception. Run `grader check`.")
        program_loader.activate_module(loaded_target.module_index)
        return function

    def prepare_call(self, name: str, case_index: int) -> Callable[[], Any]:
        """Load the graded definition `name`, and return a function that runs its case at `case_index`."""
        loaded_target, (_, target) = self.get_evaluation(name).loaded_target, self.evaluator.targets[name]
        (case,) = make_request(loaded_target.module_index, target, [case_index]).cases
        if target.kind == "variable":
            loader = self._load_program(loaded_target.run_config)
            callee = read_variable = self._prepare_variable(name, loader, case.scenario)
            if not case.scenario:
                return read_variable
        else:
            callee, loader = self.load_function(name), self._program_loaders[loaded_target.run_config]
        if case.scenario:
            callee = bind_scenario(
                case.scenario,
                target.scenarios[case.scenario].source,
                vars(loader.modules[loaded_target.module_index]),
                loader.target_namespaces,
            )

        def run_prepared_case() -> Any:
            __tracebackhide__ = True  # for pytest
            if target.kind == "variable":
                read_variable()
            args, kwargs = prepare_case(case, decode_argument)
            return callee(*args, **kwargs)

        return run_prepared_case

    def _prepare_variable(self, name: str, loader: ProgramLoader, scenario: str) -> Callable[..., Any]:
        """Return a function that runs `loader` until the variable `name` or its `scenario` is due."""
        loaded_target = self.get_evaluation(name).loaded_target
        session = loaded_target.backend
        assert isinstance(session, VariableSession)
        variable = next(item for item in session.program.variables if item.name == name)
        step_count = variable.scenario_step_counts.get(scenario, variable.step_count)

        def run_statements() -> Any:
            __tracebackhide__ = True  # for pytest
            seed_random_sources(1)
            for index, step in enumerate(loader.program.steps[:step_count]):
                if index == session.blamed_steps.get(name):  # its exception reaches the caller
                    loader.activate_module(loaded_target.module_index)
                    exec(marshal.loads(step.code), vars(loader.modules[step.module_index]))
                elif step.is_deferred and not isinstance(session.step_failures.get(index), Termination):
                    run_deferred_step(loader, StepRequest(index, None))
            return eval(name, vars(loader.modules[loaded_target.module_index]))

        return run_statements

    def _load_program(self, run_config: RunConfig) -> ProgramLoader:
        root, session = self.bundle.root, self.evaluator.sessions[run_config]
        # Debuggers identify files by their absolute paths.
        paths = {
            label: str(root / label) for label in session.program.block_labels if (root / label).is_file()
        }
        steps = []
        for step in session.program.steps:
            code = marshal.loads(step.code)
            code = _replace_filename(code, paths.get(code.co_filename, code.co_filename))
            steps.append(replace(step, code=marshal.dumps(code)))
        program_loader = ProgramLoader(
            replace(session.program, steps=steps), root, NOTEBOOK_BUILTINS, is_isolated=False
        )
        with redirect_stdout(io.StringIO()), suppress_plots():
            program_loader.run_steps(session.skipped_steps, lambda step: None)
        return program_loader


def _replace_filename(code: CodeType, path: str) -> CodeType:
    """Return `code` with the file name `path`, in its nested code objects too."""
    constants = (
        _replace_filename(constant, path) if isinstance(constant, CodeType) else constant
        for constant in code.co_consts
    )
    return code.replace(co_filename=path, co_consts=tuple(constants))


def get_public_target(suite: Suite, function: str, case_number: int) -> Target:
    """Return the target `function` of `suite`. Raise GraderError if it lacks `case_number`, from 1.

    In an imported assignment, several problems may grade one name, so `function` may be "PROBLEM.NAME".
    """
    targets = {target.function: target for problem in suite.problems for target in problem.targets}
    if suite.notebooks:
        targets |= {
            f"{item.id}.{target.function}": target for item in suite.problems for target in item.targets
        }
        if not targets:
            raise GraderError(f"This assignment's tests have no numbered cases. {_NOTEBOOK_ADVICE}")
    if function not in targets:
        raise make_unknown_name_error("function", function, targets)
    if not 1 <= case_number <= len(targets[function].cases):
        raise GraderError(f"{function} has the cases 1 to {len(targets[function].cases)}.")
    return targets[function]


def run_case(bundle: Bundle, name: str, case_number: int) -> str | None:
    """Call the function `name` of `bundle` on the case `case_number`, with prints, plots and breakpoints.

    Return the formatted result. If the function raises an exception, print its traceback and return None.
    """
    get_public_target(bundle.suite, name, case_number)
    if bundle.suite.notebooks:
        raise GraderError(f"`{name}` needs the cells of its notebook. {_NOTEBOOK_ADVICE}")
    original_directory = os.getcwd()
    with SelfTestRunner(bundle) as runner:
        _, evaluator = runner.evaluate_files([name])
    run_prepared_case = FunctionLoader(bundle, evaluator).prepare_call(name, case_number - 1)
    try:
        with emulate_common_environment():
            return format_named_value("", run_prepared_case()).text
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__package__") in (
            "grader.student",
            "grader.execution",
        ):
            frames = frames.tb_next
        traceback.print_exception(error.with_traceback(frames))
        return None
    finally:
        os.chdir(original_directory)
