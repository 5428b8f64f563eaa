"""The effect of the marking page's actions on marks and rubrics, including undo and concurrent tabs."""

import grader
from tests.support.common import replace_in_file
from tests.support.marking import get_single_page_location, make_image, make_submission_files

SUBMISSION_FILES = (
    make_submission_files("ada", "Yes.")
    | make_submission_files("ben", "No.")
    | make_submission_files("cy", "No.")
    | make_submission_files("dee")
)


def test_identical_answers_are_marked_as_a_group_or_individually(term, open_tab):
    term.grade_download(SUBMISSION_FILES)
    tab = open_tab().open_answer("ben", "total").set_rubric_item(1)
    tab.open_answer("cy", "total", is_ungrouped=True).set_rubric_item(2)
    term.grade_download(SUBMISSION_FILES | make_submission_files("eve", "No."))
    assert "An identical answer has" in tab.open_answer("eve", "total").html
    assert len(tab.view["member_ids"]) == 1
    tab.send_action("AcceptIncoming")
    term.write_reports()
    scores = term.read_column("total (written)")
    assert scores.pop("eve") in ("1", "1.5")
    assert scores == {"ada": "", "ben": "1", "cy": "1.5", "dee": ""}


def test_comment_or_deselected_item_leaves_the_answer_without_a_score(term, open_tab):
    term.grade_download(SUBMISSION_FILES)
    tab = open_tab().open_answer("ada", "total").send_action("ToggleComment", text="Hm.", is_selected=True)
    assert tab.view["score"] is None
    tab.set_rubric_item(1).set_rubric_item(1, is_selected=False)
    assert tab.view["score"] is None
    assert tab.send_action("SetZeroScore", expected_score=None).view["score"] == 0


def test_rubric_edits_apply_to_all_marks_and_persist_after_a_regrade(term, open_tab):
    term.grade_download(SUBMISSION_FILES)
    tab = open_tab().open_answer("ada", "total").set_rubric_item(1)
    tab.open_answer("ben", "total").set_rubric_item(1).set_rubric_item(2)
    item_id = tab.get_item_id(1)
    tab.send_action(
        "EditRubricItem", item_id=item_id, points="0,8", text="Exact.", expected_item=[1, "Exact arithmetic."]
    )
    tab.send_action("EditRubricItem", item_id="", points="-1.5", text="Copied.")
    tab.open_answer("ada", "total").set_rubric_item(3)
    tab.send_action("EditRubricItem", item_id=item_id, points="", text="", expected_item=[0.8, "Exact."])
    assert "so it stays" in tab.view["message"]
    replace_in_file(
        term.root / "course/assignments/basics/written/total.md", "0.5: Rounding.", "0.6: Rounding errors."
    )
    term.grade_download()
    assert term.read_column("total (written)") == {"ada": "0", "ben": "1.4", "cy": "1.4", "dee": ""}
    assert "[x] +0.6 Rounding errors." in grader.explain(term.output_directory, "ben", "total")
    term.enter_marks("student,total,total comment\nben,1.4,Fine.\ncy,1,\n")
    assert tab.open_answer("ben", "total").html.count('aria-pressed="true"') == 3
    tab.open_answer("cy", "total")
    assert tab.view["score"] == 1
    assert tab.view["adjustment"] == 1


def test_every_action_can_be_undone_after_a_server_restart(term, open_tab):
    term.grade_download(make_submission_files("ada", "Yes.", photo_png=make_image("red")))
    tab = open_tab()
    page = get_single_page_location(tab.html)
    snapshots = []
    for action in (
        {"type": "ToggleRubricItem", "item_id": tab.get_item_id(1), "is_selected": True},
        {"type": "ToggleComment", "text": "Hm.", "is_selected": True},
        {
            "type": "EditRubricItem",
            "item_id": tab.get_item_id(2),
            "points": "0.25",
            "text": "Other.",
            "expected_item": [0.5, "Rounding."],
        },
        {"type": "EditRubricItem", "item_id": "", "points": "1", "text": "New."},
        {"type": "SetAdjustment", "points": "0.25", "expected_points": 0},
        {"type": "AssignPage", "page": page, "question_id": "total", "is_assigned": True},
        {"type": "SetZeroScore", "expected_score": 1.25},
    ):
        snapshots.append(tab.html)
        assert tab.send_step(action=action).html != snapshots[-1]
    tab = open_tab()
    assert [tab.send_action("UndoLastAction").html for _ in snapshots] == snapshots[::-1]
    assert tab.send_action("UndoLastAction").view["message"] == "There is nothing to undo."


def test_stale_tab_does_not_overwrite_newer_changes(term, open_tab):
    term.grade_download(SUBMISSION_FILES)
    first_tab = open_tab().open_answer("ada", "total")
    second_tab = open_tab(marker="uma").open_answer("ada", "total")
    first_tab.set_rubric_item(2)
    assert second_tab.send_action("SetZeroScore", expected_score=None).view["is_rejected"]
    assert second_tab.view["score"] == 0.5

    second_tab.set_rubric_item(1)
    assert "changed since" in first_tab.send_action("UndoLastAction").view["message"]
    assert first_tab.view["score"] == 1.5

    term.grade_download(SUBMISSION_FILES | make_submission_files("ada", "Perhaps."))
    assert first_tab.set_rubric_item(1, is_selected=False).view["is_rejected"]
    assert "Keep the mark" in first_tab.html
    assert "Perhaps." in first_tab.html
    assert "ada" in term.get_attention_codes()
    assert first_tab.send_action("KeepLocal").view["score"] == 1.5
    assert "ada" not in term.get_attention_codes()
