"""Compares the questions of an imported assignment with those of its latest release."""

from msgspec import UNSET

from grader.course.authoring.layout import Assignment
from grader.course.authoring.questions import load_assigned_questions
from grader.course.release.numbering import read_latest_release
from grader.models.suite import BuiltAssignment
from grader.text import format_list, format_points


def collect_question_points(assignment: Assignment, suites: BuiltAssignment) -> dict[str, float]:
    """Return the points of the problems in `suites` and of the written questions of `assignment`, by id."""
    return {problem.id: problem.points for problem in suites.public.problems} | {
        f"{question.id} (written)": question.points for question in load_assigned_questions(assignment)
    }


def describe_question_changes(assignment: Assignment, suites: BuiltAssignment) -> str:
    """Return how the questions of `assignment`, built as `suites`, differ from its latest release, or ""."""
    previous_record = read_latest_release(assignment.course, assignment.name)
    if previous_record.points_by_id is UNSET:
        return ""
    old_points, new_points = previous_record.points_by_id, collect_question_points(assignment, suites)
    changes = [f"{id} was removed" for id in old_points if id not in new_points]
    for id, points in new_points.items():
        if id not in old_points:
            changes.append(f"{id} was added")
        elif points != old_points[id]:
            changes.append(
                f"{id} is worth {format_points(points)} instead of {format_points(old_points[id])}"
            )
    if not changes:
        return ""
    return f"Since release {previous_record.release} of {assignment.name}: {format_list(changes, 20)}."
