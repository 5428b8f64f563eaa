"""The students' and the staff's handouts, as HTML and PDF files."""

from collections.abc import Mapping

from grader.course.release import typesetting
from grader.course.release.context import ReleaseContext
from grader.course.release.markup.failure_location import locate_failure
from grader.course.release.solutions import ProblemSolution
from grader.errors import BuildError


def create_staff_handouts(
    context: ReleaseContext, solutions: Mapping[str, ProblemSolution]
) -> dict[str, bytes]:
    """Return the handouts of `context` with model answers, rubrics and `solutions`, by file name."""
    markdown = context.render_template("handout.md", solutions=solutions)
    return typeset_handouts(context, markdown, f"{context.assignment.name}-solutions")


def typeset_handouts(context: ReleaseContext, markdown: str, file_stem: str) -> dict[str, bytes]:
    """Return `markdown` as `{file_stem}.html` and `{file_stem}.pdf`, with the titles of `context`."""
    assignment = context.assignment
    subtitle = f"{assignment.course.settings.title} · {assignment.name}, release {context.release}"
    metadata = {"title": assignment.settings.title, "subtitle": subtitle}
    try:
        html, pdf = typesetting.typeset_markdown(markdown, metadata, assignment.directory)
    except typesetting.TypesettingError:
        if issue := locate_failure(context.texts, assignment.directory):
            raise BuildError(f"The handout could not be typeset.\n{issue.format_message()}") from None
        raise
    return {f"{file_stem}.html": html, f"{file_stem}.pdf": pdf}
