"""A mark applies to one answer's content, and to the points that its question had when it was marked."""

import csv

import pytest

import grader
from tests.support.common import CORRECT_SOURCE, make_zip, replace_in_file
from tests.support.marking import format_answers_file, make_image, make_submission_files
from tests.support.platforms import UNSIGNED_TOTAL_SOURCE

FIGURE = "![](curve.png)"
FILES = {
    "basics.py": CORRECT_SOURCE,
    "answers.md": format_answers_file("First", FIGURE),
    "curve.png": make_image("red"),
}


@pytest.fixture
def marked_term(term):
    term.grade_download({"ada.zip": make_zip(FILES)})
    term.enter_marks("student,total,curve\nada,1.5,2\n")
    return term


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({f"new/{name}": content for name, content in reversed(FILES.items())}, None),
        (FILES | {"basics.py": CORRECT_SOURCE + "# Tidied.\n"}, None),
        (FILES | {"answers.md": format_answers_file("First  \n", FIGURE).replace("\n", "\r\n")}, None),
        (FILES | {"answers.md": format_answers_file("Second", FIGURE)}, "total"),
        (FILES | {"curve.png": make_image("blue")}, "curve"),
        (FILES | {"scan.pdf": make_image("blue", "PDF")}, "total, curve"),
    ],
    ids=["new zip", "code", "white space", "text", "linked figure", "unlinked scan"],
)
def test_only_a_changed_answer_is_flagged(marked_term, open_tab, files, expected):
    marked_term.grade_download({"ada.zip": make_zip(files)})
    assert marked_term.get_attention_codes() == ({"ada": ["marked_answer_changed"]} if expected else {})
    if expected:
        assert marked_term.get_attention_text("ada").endswith(f"at {expected}.")
    assert marked_term.read_column("final_score") == {"ada": "9.5"}
    for question in ("total", "curve"):
        assert ("The answer has changed" in open_tab().open_answer("ada", question).html) == (
            question in (expected or "")
        )


@pytest.mark.parametrize("is_packet", [False, True])
def test_a_changed_answer_is_shown_beside_the_old_one(marked_term, open_tab, is_packet):
    marked_term.grade_download(make_submission_files("ada", "Second", FIGURE, curve_png=make_image("blue")))
    packet_paths = grader.write_packets(marked_term.output_directory, marked_term.root / "uma.packet")
    paths = packet_paths if is_packet else []
    tab = open_tab(*paths).open_answer("ada", "total")
    new_html, old_html = tab.view["html"]["answer"].split("The earlier answer, which tam marked")
    assert "Second" in new_html
    assert "First" in old_html
    old_figure = (
        tab.send_action("KeepLocal")
        .open_answer("ada", "curve")
        .view["html"]["answer"]
        .split('<img src="')[-1]
        .partition('"')[0]
    )
    assert tab.client.get(f"/token/{old_figure}").data == make_image("red")
    assert "earlier answer" not in tab.send_action("KeepLocal").html
    grader.merge_packets(marked_term.output_directory, paths)
    assert marked_term.get_attention_codes() == {}


def test_each_version_of_an_answer_keeps_its_own_mark(marked_term):
    marked_term.grade_download(
        make_submission_files(
            "ada", "Second", FIGURE, code=UNSIGNED_TOTAL_SOURCE, curve_png=make_image("red")
        )
    )
    marked_term.enter_marks("student,total,curve\nada,0.5,1\n")
    grader.choose_attempt(marked_term.output_directory, 1)
    assert marked_term.read_column("final_score") == {"ada": "8.5"}  # the curve is the same answer in both
    grader.choose_attempt(marked_term.output_directory, 1, undo=True)
    assert marked_term.read_column("final_score") == {"ada": "6"}
    marked_term.write_reports({"policy.toml": 'attempts = "best"'})
    assert marked_term.read_column("final_score") == {"ada": "8.5"}


@pytest.mark.parametrize(("points", "expected"), [(2, "7.5"), (1, "7")])
def test_an_answer_that_could_be_the_best_must_be_marked(term, open_tab, points, expected):
    term.write_staff_files({"policy.toml": 'attempts = "best"'})
    term.grade_download(make_submission_files("ada", "A", "Wrong"))
    term.grade_download(make_submission_files("ada", "A", "Right", code=UNSIGNED_TOTAL_SOURCE))
    term.enter_marks("student,total,curve\nada,1,0\n")
    assert term.read_column("state") == {"ada": "not marked"}
    tab = open_tab()
    assert "Right" in tab.html
    tab.send_action("SetAdjustment", points=str(points), expected_points=0)
    assert term.get_attention_codes() == {}
    assert term.read_column("final_score") == {"ada": expected}


def test_the_mark_of_a_withdrawn_answer_applies_to_no_other_answer(term):
    for text in ("No idea", "Right"):
        term.grade_download(make_submission_files("ada", "A", text))
    term.enter_marks("student,total,curve\nada,1,2\n")
    grader.withdraw(term.output_directory, download=2)
    assert term.read_column("total (written)") == {"ada": "1"}
    assert term.read_column("curve (written)") == {"ada": ""}
    grader.withdraw(term.output_directory, download=2, undo=True)
    assert term.read_column("final_score") == {"ada": "9"}


def set_curve_points(term, old_points, new_points):
    replace_in_file(
        term.root / "course/assignments/basics/written/curve.md", f"- {old_points}:", f"- {new_points}:"
    )
    term.grade_download()


@pytest.mark.parametrize("source", ["sheet", "older sheet", "older packet"])
def test_a_mark_is_flagged_when_its_questions_points_change(term, open_tab, source):
    term.grade_download(make_submission_files("ada", "A", "B"))
    grader.write_mark_sheet(term.output_directory, sheet := term.root / "sheet.csv")
    filled_sheet = sheet.read_text().replace("ada,,,", "ada,,,2")
    packets = grader.write_packets(term.output_directory, term.root / "uma.packet")
    if source == "sheet":
        term.enter_marks(filled_sheet)
    set_curve_points(term, 2, 4)
    if source == "older packet":
        open_tab(*packets).open_answer("ada", "curve").send_action(
            "SetAdjustment", points="2", expected_points=0
        )
        grader.merge_packets(term.output_directory, packets)
    else:
        term.enter_marks(filled_sheet)
    assert term.get_attention_codes() == {"ada": ["question_points_changed"]}
    assert "curve was marked out of 2, and is now worth 4." in term.get_attention_text("ada")
    tab = open_tab().open_answer("ada", "curve")
    assert "marked this out of 2" in tab.html
    tab.send_action("KeepLocal")
    assert term.get_attention_codes() == {}


def test_restoring_the_points_or_a_new_sheet_clears_the_points_warning(term):
    term.grade_download(make_submission_files("ada", "A", "B"))
    term.enter_marks("student,curve\nada,2\n")
    set_curve_points(term, 2, 4)
    set_curve_points(term, 4, 2)
    assert term.get_attention_codes() == {}
    set_curve_points(term, 2, 3)
    grader.write_mark_sheet(term.output_directory, sheet := term.root / "sheet.csv")
    (row,) = csv.DictReader(sheet.read_text().splitlines())
    assert (row["curve"], row["note"]) == ("", "The points have changed: curve had 2 of 2.")
    term.enter_marks(f"student,curve,work\nada,2,{row['work']}\n")
    assert term.get_attention_codes() == {}
