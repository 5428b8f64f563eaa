"""cv-grader gives the expected scores on the submissions of the peer benchmark."""

from benchmarks.peers.assignment import build_assignment, generate_ordinary_submissions
from benchmarks.peers.awkward.table import CORRECT_VERDICT, render_awkward_table
from benchmarks.peers.graders.cv_grader import CvGraderRun
from benchmarks.peers.processes import CommandRunner


def test_benchmark_submissions_get_expected_scores(tmp_path):
    assignment, runner = build_assignment(tmp_path / "course"), CommandRunner(tmp_path / "home")
    submissions = generate_ordinary_submissions(assignment, 24)
    expected_scores = {student: submission.score for student, submission in submissions.items()}
    assert min(expected_scores.values()) < max(expected_scores.values()) == assignment.max_score
    assert CvGraderRun(assignment, tmp_path / "ordinary").grade(submissions, runner)[1] == expected_scores

    _, _, *lines = render_awkward_table(assignment, [CvGraderRun], tmp_path / "awkward", runner)
    rows = [line for line in lines if not line.startswith("| **")]
    assert rows
    assert [row for row in rows if not row.endswith(f"| {CORRECT_VERDICT} |")] == []
