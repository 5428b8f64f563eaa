"""The edits of a course's texts that increment its release number."""

import msgspec
import pytest

import grader
from grader.course.release import numbering
from grader.course.release.context import ReleaseContext


def record_next_release(course_directory, suites):
    """Record the next release of `basics`, and return its entry."""
    course = grader.open_course(course_directory)
    assignment = course.assignment("basics")
    release = numbering.compute_next_release(
        assignment, ReleaseContext(assignment, suites, 0).entries, suites, {}
    )
    numbering.record_release(course, "basics", release)
    return release


@pytest.mark.parametrize(
    ("path", "old_text", "new_text", "expected_number"),
    [
        ("course.toml", "Test course", "Vision", 2),
        ("assignments/README.md", "", "Work alone.", 2),
        ("assignments/basics/README.md", "", "An introduction.", 2),
        ("assignments/basics/README.md", "", "## A heading that students see", 2),
        ("assignments/basics/README.md", "", "# A title that is not shown", 1),
        ("assignments/basics/assignment.toml", "Basics", "Sums", 2),
        ("assignments/basics/double.md", "# Double", "# Double\n\nReturn twice `x`.", 2),
        ("assignments/basics/written/total.md", "The order of a sum", "Summation order", 2),
        ("assignments/basics/written/total.md", "- 0.5:", "- 1.5:", 2),
        ("assignments/basics/written/total.md", "Rounding.", "Rounding errors.", 1),
        ("assignments/basics/written/total.md", "## Rubric", "## Starter code\n```\n# a\n```\n## Rubric", 2),
        ("assignments/basics/written/curve.md", "ten numbers", "five numbers", 2),
        ("assignments/basics/written/curve.md", "It rises", "It grows", 1),
    ],
)
def test_the_release_number_increments_only_for_student_visible_text(
    course, suites, path, old_text, new_text, expected_number
):
    record_next_release(course, suites)
    source = (course / path).read_text() if old_text else ""
    assert old_text in source
    (course / path).write_text(source.replace(old_text, new_text))
    assert record_next_release(course, suites).release == expected_number


def test_an_entry_without_a_supplement_digest_keeps_its_number(course, suites):
    expected = record_next_release(course, suites)
    numbering.record_release(
        grader.open_course(course), "basics", msgspec.structs.replace(expected, supplement_digest="")
    )
    assert record_next_release(course, suites) == expected
