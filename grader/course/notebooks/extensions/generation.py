"""Generate the cases that check files add to the problems of masters, and the jobs that validate them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from grader.adapters.course_code import register_course_adapters
from grader.course.authoring.extensions import NOTEBOOK_TESTS_PART, ExtensionSpec
from grader.course.authoring.layout import Assignment
from grader.course.authoring.specs import TargetDefinition
from grader.course.build.case_generation import generate_target, make_case_seed, read_judges_source
from grader.course.build.validation import Implementation, TargetImplementations, ValidationJob
from grader.course.notebooks.extensions.check_files import JUDGES_FILE_NAME, list_unlisted_modules
from grader.course.notebooks.extensions.definitions import (
    MasterDefinition,
    find_master_definition,
    find_released_words,
)
from grader.course.notebooks.extensions.loading import CheckSource, enable_check_imports, load_extension_specs
from grader.course.notebooks.extensions.validation import ExtensionJob
from grader.course.notebooks.loading import load_masters
from grader.course.notebooks.masters import Master
from grader.course.notebooks.recording import plan_master_cells
from grader.course.notebooks.source_analysis import list_defined_names
from grader.errors import BuildError, GraderError, make_unknown_name_error
from grader.models.suite import BuiltAssignment, Problem, Suite, Target


def generate_extension_jobs(assignment: Assignment, suites: BuiltAssignment) -> list[ExtensionJob]:
    """Return a job for each problem in the `suites` of `assignment` that its check files extend."""
    masters_by_id = {problem.id: item for item in load_masters(assignment) for problem in item.problems}
    graded_ids = {problem.id for problem in suites.hidden.problems}
    with enable_check_imports(assignment):
        specs_by_id: dict[str, list[ExtensionSpec]] = {}
        for spec in load_extension_specs(assignment):
            with _locate_errors(assignment, spec):
                if spec.problem.id not in masters_by_id:
                    raise make_unknown_name_error("problem with tests", spec.problem.id, masters_by_id)
            specs_by_id.setdefault(spec.problem.id, []).append(spec)
        source = CheckSource(assignment)
        return [
            _JobGenerator(source, masters_by_id[id], specs).generate_job(suites)
            for id, specs in specs_by_id.items()
            if id in graded_ids
        ]


@contextmanager
def _locate_errors(assignment: Assignment, spec: ExtensionSpec) -> Iterator[None]:
    """Start the message of a GraderError with the file and line of `spec`, which is in `assignment`."""
    try:
        yield
    except GraderError as error:
        path = Path(spec.path).relative_to(assignment.course.root, walk_up=True).as_posix()
        raise BuildError(f"{path}, line {spec.line}: {error}".rstrip()) from None


class _JobGenerator:
    """Applies `specs`, which `source` declares, to their one problem of `master`."""

    def __init__(self, source: CheckSource, master: Master, specs: Sequence[ExtensionSpec]) -> None:
        self._source, self._assignment, self._master, self._specs = source, source.assignment, master, specs
        self._problem_id, self._cells = specs[0].problem.id, plan_master_cells(master)
        self._released_words = find_released_words(master)
        self._definitions: dict[ExtensionSpec, MasterDefinition] = {}  # of the specs that have code to run
        for spec in specs:
            with _locate_errors(self._assignment, spec):
                self._resolve_spec(spec)

    def _resolve_spec(self, spec: ExtensionSpec) -> None:
        has_code = spec.generators or spec.mistakes or spec.alternatives
        if not spec.name:
            if has_code:
                raise GraderError(f'name the function or class too, as in extend("{self._problem_id}", "f").')
            return
        definition = find_master_definition(self._cells, self._problem_id, spec.name)
        if has_code:
            if any(other.name == spec.name for other in self._definitions):
                raise GraderError(f"`{spec.name}` of {self._problem_id} is extended twice. Keep one call.")
            self._require_released_name(spec.name)
            spec.kind, self._definitions[spec] = definition.kind, definition

    def _require_released_name(self, name: str) -> None:
        if name not in self._released_words:
            raise GraderError(f"students are never told to define `{name}`: only the solution has it.")

    def generate_job(self, suites: BuiltAssignment) -> ExtensionJob:
        """Return the job that validates the extended versions of the problem in `suites`."""
        hidden = self._extend_problem(suites.hidden, self._assignment.course.settings.hidden_seed)
        public = self._extend_problem(suites.public, None)
        implementations = list(map(self._extract_implementations, self._definitions))
        solution_files = self._assignment.read_listed_files(self._master.solution_files)
        return ExtensionJob(
            ValidationJob(self._assignment.name, hidden, public, implementations, solution_files, {}, {}),
            {"hidden": self._select_notebook(suites.hidden), "public": self._select_notebook(suites.public)},
            self._cells,
            plan_master_cells(self._master, is_stub=True),
            list(self._definitions.values()),
        )

    def _select_notebook(self, suite: Suite) -> Suite:
        notebooks = [item for item in suite.notebooks if item.path == self._master.released_name]
        return replace(suite, notebooks=notebooks)

    def _extend_problem(self, suite: Suite, hidden_seed: int | None) -> Problem:
        problem = suite.get_problem(self._problem_id)
        judges_source = ""  # it is part of the version, which a hint or a known mistake must not change
        has_judges = self._assignment.directory / JUDGES_FILE_NAME in list_unlisted_modules(self._assignment)
        if has_judges and any(spec.generators for spec in self._specs):
            judges_source = read_judges_source(self._assignment)
            register_course_adapters(judges_source)
        targets = []
        for spec in self._definitions:
            with _locate_errors(self._assignment, spec):
                targets.append(self._generate_target(problem, spec, hidden_seed))
        return replace(
            problem,
            hints=list(dict.fromkeys(hint for spec in self._specs for hint in spec.problem.hints)),
            weights=self._compute_weights(problem, targets),
            targets=targets,
            judges_source=judges_source,
        )

    def _generate_target(self, problem: Problem, spec: ExtensionSpec, hidden_seed: int | None) -> Target:
        target = Target(spec.name, "", [], [], spec.sealed, kind=spec.kind)
        if spec.generators:
            target = generate_target(self._source, spec, make_case_seed(hidden_seed))
        target.parameters = self._definitions[spec].parameters
        for case in target.cases:
            if case.forbid:
                raise GraderError(
                    f"a case of '{case.part}' has forbid=, but a notebook's cells run as they are written, "
                    "so nothing can enforce it."
                )
            if case.part in (NOTEBOOK_TESTS_PART, *problem.weights):
                raise GraderError(f"'{case.part}' is the title of the notebook's tests. Choose another.")
        for scenario in target.scenarios.values():
            for name in re.findall(r"(?<![\w.])code\.(\w+)", scenario.source):
                self._require_released_name(name)
                if name != spec.name:
                    target.scenario_names[name] = target.module
        return target

    def _compute_weights(self, problem: Problem, targets: Sequence[Target]) -> dict[str, float]:
        """Return the weights of the parts of `problem` and of `targets`.

        Those of `problem` keep their values, which are the maxima of partial credit. The others are scaled.
        """
        titles = (case.part for target in targets for case in target.cases)
        weights = dict.fromkeys([NOTEBOOK_TESTS_PART, *titles], 1.0)
        for spec in self._specs:
            with _locate_errors(self._assignment, spec):
                for title, weight in spec.problem.weights.items():
                    if title not in weights:
                        raise GraderError(f"weights=: {make_unknown_name_error('part', title, weights)}")
                    weights[title] = float(weight)
        scale = (sum(problem.weights.values()) or 1.0) / weights.pop(NOTEBOOK_TESTS_PART)
        return problem.weights | {title: weight * scale for title, weight in weights.items()}

    def _extract_implementations(self, spec: ExtensionSpec) -> TargetImplementations:
        notebook_names = {name for cell in self._cells for name in list_defined_names(cell.source)}

        def extract_implementation(function: TargetDefinition, message: str = "") -> Implementation:
            statements = self._source.generate_standalone_statements({spec.name: function}, notebook_names)
            location = str(self._source.find_definition(function).location)
            return Implementation(location, "\n\n\n".join(statements), message)

        reference = Implementation(str(self._cells[self._definitions[spec].cell_index].location), "")
        return TargetImplementations(
            reference,
            list(map(extract_implementation, spec.alternatives)),
            [extract_implementation(function, message) for message, function in spec.mistakes],
            Implementation(reference.location, "") if spec.generators else None,
        )
