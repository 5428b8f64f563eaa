"""Detection of a text file's encoding."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.text import decode_text
from tests.support.common import ROOT


@given(st.text("aZ =#\n'éßñ–张я", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_unicode_files_are_read_exactly(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@given(st.text("aZ =#\n'éßñ–“”à", min_size=1))
def test_cp1252_text_keeps_its_ascii_characters(text):
    assert decode_text(f"x = 1\n# {text}\ny = 2".encode("cp1252")).encode("ascii", "ignore") == (
        f"x = 1\n# {text}\ny = 2".encode("ascii", "ignore")
    )


@pytest.mark.parametrize("word", ["θ", "罚朵绊藉", "烠崢陇篰"])
def test_long_text_with_few_non_ascii_characters_is_decoded_as_utf_8(word):
    text = (ROOT / "assignments/neighbors/written/cube_shell.md").read_text("utf-8")
    for offset in (5, 40, len(text)):
        expected = f"{text[:offset]}{word} {text[offset:]}"
        assert decode_text(expected.encode()) == expected
