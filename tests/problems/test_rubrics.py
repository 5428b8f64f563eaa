"""The rubrics of the course's written questions."""

import re

import grader
from grader.course.authoring.questions import load_questions
from grader.models.questions import remove_marker_notes
from tests.support.common import ROOT


def test_student_visible_rubric_text_has_no_marker_guidance():
    guidance_pattern = re.compile(
        r"Accept|accepted|loses this|earns|Do not|Any |not needed|is required|points? each"
    )
    texts = [
        remove_marker_notes(text)
        for assignment in grader.open_course(ROOT).assignments()
        for question in load_questions(assignment)
        for _, text in question.rubric
    ]
    assert "Says that the result stays uniform, with a reason." in texts
    assert list(filter(guidance_pattern.search, texts)) == []
