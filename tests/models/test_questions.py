"""Removing marker notes from the text that students see."""

import pytest

from grader.models.questions import remove_marker_notes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Right. MARKERS' NOTE: Be strict.", "Right."),
        ("Right. **Marker note:** Be strict.", "Right."),
        ("Right (note for the marker: be strict).", "Right"),
        ("Notes that the marker moves: it drifts.", "Notes that the marker moves: it drifts."),
        ("One.\n\nTwo.", "One.\n\nTwo."),
    ],
)
def test_only_a_labelled_note_is_removed(text, expected):
    assert remove_marker_notes(text) == expected
