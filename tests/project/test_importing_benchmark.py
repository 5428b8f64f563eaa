"""The masters and submissions of the import benchmark, without nbgrader or Otter."""

import pytest

import grader
from benchmarks.importing.comparison import list_score_differences
from benchmarks.importing.imported_course import ImportedCourse
from benchmarks.importing.submissions import (
    NotebookSubmission,
    generate_covering_submissions,
    generate_submissions,
)
from benchmarks.importing.tools import TOOLS
from benchmarks.peers.processes import CommandRunner


@pytest.mark.parametrize("tool_class", TOOLS)
def test_every_answer_gets_expected_scores(tmp_path, tool_class):
    tool, master = tool_class(tmp_path / "tool"), tool_class.master
    course = ImportedCourse(tool, tmp_path / "course", CommandRunner(tmp_path / "home"))
    course.import_master()
    (assignment,) = grader.build(grader.open_course(course.directory))
    assert {problem.id: problem.points for problem in assignment.hidden.problems} == master.max_scores

    release = assignment.starter_files[master.notebook_name]
    whole_class = generate_submissions(master, release, 100)
    assert whole_class == generate_submissions(master, release, 100)
    assert len({submission.notebook for submission in whole_class.values()}) == 100
    assert 10 < sum(item.expected_scores == master.max_scores for item in whole_class.values()) < 50

    submissions = generate_covering_submissions(master, release) | generate_submissions(master, release, 2)
    _, scores = course.grade_submissions(tmp_path / "graded", submissions)
    assert scores == {student: submission.expected_scores for student, submission in submissions.items()}


def test_wrong_and_missing_scores_are_listed():
    submissions = {"ada": NotebookSubmission(b"", {"q1": 1, "q2": 0.5, "q3": 0})}
    scores_by_grader = {"tool": {"ada": {"q1": 1, "q2": 0, "q3": 0}}, "ours": {"ada": {"q1": 1, "q2": 0.5}}}
    assert list(list_score_differences(submissions, scores_by_grader)) == [
        "ada, q2: tool gives 0, ours gives 0.5; expected 0.5",
        "ada, q3: tool gives 0, ours gives None; expected 0",
    ]
