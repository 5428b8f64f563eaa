"""An assignment's problems and written questions in handout order, with its settings applied."""

import itertools
from typing import NamedTuple

from grader.course.authoring.layout import Assignment, apply_order
from grader.course.authoring.loading import load_declared_specs, read_problem_title
from grader.course.authoring.questions import load_questions
from grader.course.authoring.specs import ProblemSpec
from grader.errors import BuildError
from grader.models.questions import WrittenQuestion
from grader.models.settings import ProblemRole


class OutlineEntry(NamedTuple):
    """A problem, a written question, or both. `number` is 0 if it is omitted."""

    id: str
    number: int
    title: str
    role: ProblemRole
    spec: ProblemSpec | None
    question: WrittenQuestion | None

    @property
    def is_graded(self) -> bool:
        """Whether students answer this entry in code."""
        return self.spec is not None and self.role in ("required", "extra")

    @property
    def function_names(self) -> list[str]:
        """The names of the problem's targets."""
        return [target.name for target in self.spec.targets] if self.spec else []


def load_outline(assignment: Assignment) -> list[OutlineEntry]:
    """Return the entries of `assignment` in handout order. Call it inside `enable_course_imports`.

    An imported assignment has none, since its notebooks are its handout.
    """
    if assignment.is_imported:
        return []
    specs = {spec.id: spec for spec in load_declared_specs(assignment)}
    questions = {question.id: question for question in load_questions(assignment)}
    entry_ids = list(specs | questions)
    settings_path = assignment.directory / "assignment.toml"
    # The result is unused: the call rejects a `[problems.ID]` table with an unknown id.
    apply_order(entry_ids, list(assignment.settings.problems), "problem", settings_path)
    entries = []
    numbers = itertools.count(1)
    for entry_id in apply_order(entry_ids, assignment.settings.order, "problem", settings_path):
        spec, settings = specs.get(entry_id), assignment.get_problem_settings(entry_id)
        if spec is None and (settings.points or settings.role == "provided"):
            raise BuildError(
                f"{settings_path}: {entry_id} is a written question. "
                "It has no code to provide, and its rubric sets its points."
            )
        if spec and settings.points:
            spec.points = settings.points
        number = 0 if settings.role == "omitted" else next(numbers)
        title = read_problem_title(assignment, spec) if spec else questions[entry_id].title
        entries.append(OutlineEntry(entry_id, number, title, settings.role, spec, questions.get(entry_id)))
    return entries


def load_graded_specs(assignment: Assignment) -> list[ProblemSpec]:
    """Return the graded problems of `assignment` in order. Call it inside `enable_course_imports`."""
    return [entry.spec for entry in load_outline(assignment) if entry.spec and entry.is_graded]
