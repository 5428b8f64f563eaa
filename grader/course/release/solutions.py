"""An assignment's references as source, for the smoke test and the staff's handout."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from grader.course.authoring.layout import Assignment
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_graded_specs, load_outline
from grader.course.authoring.shared_modules import complete_starter_module
from grader.course.authoring.solution_regions import remove_markers
from grader.course.authoring.source_code import CourseSource
from grader.course.authoring.specs import TargetDefinition
from grader.course.authoring.stubs import generate_starter


class ProblemSolution(NamedTuple):
    """What the staff's handout shows of one problem."""

    source: str
    mistake_messages: list[str]


class AssignmentSolutions(NamedTuple):
    """`modules` are the starter modules with references for stubs, by file name. `problems` is by id."""

    modules: dict[str, str]
    problems: dict[str, ProblemSolution]


def load_solutions(assignment: Assignment, shared_paths: Collection[str] = ()) -> AssignmentSolutions:
    """Return the references of the graded problems of `assignment`.

    The modules at `shared_paths` keep their given code, which provided modules may use.
    """
    references_by_file: dict[str, dict[str, TargetDefinition]] = defaultdict(dict)
    problems = {}
    with enable_course_imports(assignment):
        course_source = CourseSource(assignment)
        for spec in load_graded_specs(assignment):
            references = [target.reference for target in spec.targets]
            for target in spec.targets:
                references_by_file[assignment.get_starter_path(target.module)][target.name] = target.reference
            messages = dict.fromkeys(message for target in spec.targets for message, _ in target.mistakes)
            problems[spec.id] = ProblemSolution(
                remove_markers(course_source.format_source_listing(references)), list(messages)
            )
        modules = {
            file_name: "\n\n\n".join(course_source.generate_standalone_statements(functions))
            for file_name, functions in references_by_file.items()
        }
        if shared_paths:
            starter = generate_starter(course_source, load_outline(assignment))
            modules |= {path: complete_starter_module(course_source, starter, path) for path in shared_paths}
    return AssignmentSolutions(modules, problems)
