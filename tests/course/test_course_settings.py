"""Creating a course, and reading its `course.toml`."""

import pytest

import grader
from tests.support.common import write_files

SETTINGS = 'title = "Vision à deux"\nhidden_seed = 5\n\n[limits]\ncpu_seconds = 2\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("old_text", "new_text"), [("\n", "\r\n"), ("\n", "\r"), (" = ", "\t=\xa0"), ("\n", "  \n\n ")]
)
def test_settings_are_read_with_any_encoding_and_whitespace(tmp_path, encoding, old_text, new_text):
    expected_course = grader.open_course(write_files(tmp_path / "clean", {"course.toml": SETTINGS}))
    directory = write_files(
        tmp_path / "saved", {"course.toml": SETTINGS.replace(old_text, new_text).encode(encoding)}
    )
    assert grader.open_course(directory).settings == expected_course.settings


@pytest.mark.parametrize(
    ("old_text", "new_text", "message"),
    [
        ("hidden_seed", "hiden_seed", "no setting `hiden_seed`"),
        ("hidden_seed = 5", "", "lacks the setting `hidden_seed`"),
        ("= 2", "= -2", "limits.cpu_seconds"),
        ("= 2", "= nan", "limits.cpu_seconds"),
        ('"Vision à deux"', "“Vision”", "line 1"),
        ("= 5", "= " + "[" * 5000, "not valid TOML"),
    ],
)
def test_the_error_identifies_an_invalid_setting(tmp_path, old_text, new_text, message):
    with pytest.raises(grader.GraderError, match=message):
        grader.open_course(write_files(tmp_path, {"course.toml": SETTINGS.replace(old_text, new_text)}))


def test_init_generates_a_random_seed_and_rejects_a_non_empty_directory(tmp_path):
    assert (
        grader.init(tmp_path / "a").settings.hidden_seed != grader.init(tmp_path / "b").settings.hidden_seed
    )
    with pytest.raises(grader.GraderError, match="not empty"):
        grader.init(tmp_path / "a")
