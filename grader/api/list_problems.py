"""`grader list`: summarize a course's problems."""

from collections.abc import Iterator

from msgspec import Struct

from grader.course.authoring.layout import Assignment, Course
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_outline
from grader.course.build import cache
from grader.models.settings import ProblemRole
lazy from grader.course.notebooks.loading import list_question_ids, load_masters


class ProblemSummary(Struct):
    """One row of `grader list`. `points` are graded automatically, and `written_points` are marked."""

    assignment: str
    id: str
    title: str
    points: float
    functions: list[str]
    written_points: float
    role: ProblemRole


def list_problems(course: Course) -> list[ProblemSummary]:
    """Return a summary of each problem and written question of `course`, in handout order."""
    # The summaries are cached, because importing a course's checks takes about a second.
    cache_key = cache.compute_source_digest(course.list_source_files())
    course_summaries = []
    for assignment in course.assignments():
        summaries = cache.load_entry(assignment, "list", cache_key, list[ProblemSummary])
        if summaries is None:
            summarize = _summarize_masters if assignment.is_imported else _summarize_problems
            summaries = list(summarize(assignment))
            cache.save_entry(assignment, "list", cache_key, summaries)
        course_summaries += summaries
    return course_summaries


def _summarize_problems(assignment: Assignment) -> Iterator[ProblemSummary]:
    with enable_course_imports(assignment):
        for entry in load_outline(assignment):
            points = entry.spec.points if entry.spec and entry.is_graded else 0
            written_points = entry.question.points if entry.question and entry.number else 0
            yield ProblemSummary(
                assignment.name,
                entry.id,
                entry.title,
                float(points),
                entry.function_names,
                float(written_points),
                entry.role,
            )


def _summarize_masters(assignment: Assignment) -> Iterator[ProblemSummary]:
    for master in load_masters(assignment):
        problems = {problem.id: problem for problem in master.problems}
        questions = {question.id: question for question in master.questions}
        for id in list_question_ids(master):
            settings, problem, question = (
                assignment.get_problem_settings(id),
                problems.get(id),
                questions.get(id),
            )
            is_graded = settings.role != "omitted"
            yield ProblemSummary(
                assignment.name,
                id,
                (problem or questions[id]).title,
                float(settings.points or problem.points) if problem and is_graded else 0.0,
                [],
                float(question.points) if question and is_graded else 0.0,
                settings.role,
            )
