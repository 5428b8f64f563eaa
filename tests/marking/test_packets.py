"""Writing marking packets, merging them, and resolving merge conflicts."""

import html
import json
import re
import shutil

import pytest

import grader
from grader import GraderError
from tests.support.marking import make_image, make_submission_files
from tests.support.platforms import ROSTERS

SUBMISSION_FILES = (
    make_submission_files("aokafor", "A", "A", curve_png=make_image("red"))
    | make_submission_files("blindq", "B", "B")
    | make_submission_files("iquispe", "C", "C")
)


@pytest.fixture
def packet_path(term):
    """Grade `SUBMISSION_FILES`, and return a path at which to write a packet."""
    term.grade_download(SUBMISSION_FILES, ROSTERS["canvas"])
    return term.root / "uma.packet"


def mark_all_answers(tab, item_number):
    """Select the rubric item `item_number` for every pending answer in `tab`."""
    while tab.view["message"] != "Every answer is marked.":
        tab.set_rubric_item(item_number).send_step(navigation="next_pending")


def assert_merges_without_conflicts(term, paths, *, expected_count):
    """Merge the packets at `paths` into the gradebook of `term`, and assert `expected_count` changes."""
    result = grader.merge_packets(term.output_directory, paths)
    assert result.merged_count == expected_count
    assert result.conflicts == []


def test_cli_writes_and_merges_a_packet_for_one_question(term, packet_path, open_tab):
    write_arguments = ["mark", term.output_directory, "--packet", packet_path]
    assert term.run_command(*write_arguments, "--question", "total").returncode == 0
    assert b"SIS Login" not in packet_path.read_bytes()
    shutil.rmtree(term.root / "download")
    tab = open_tab(packet_path, "uma")
    assert "def total" in tab.html
    assert "A curve" not in tab.html
    tab.send_action("EditRubricItem", item_id="", points="0.25", text="Hers.")
    mark_all_answers(tab, 3)
    open_tab().open_answer("aokafor", "curve").set_rubric_item(1)
    process = term.run_command("mark", term.output_directory, "--merge", packet_path)
    assert "Merged 4 changes" in process.stdout, process.stderr
    assert set(term.read_column("total (written)").values()) == {"0.25"}
    assert term.read_column("final_score")["aokafor"] == "8.25"
    assert "uma gave 0.25" in grader.explain(term.output_directory, "blindq")
    assert "File exists" in term.run_command(*write_arguments).stderr


def test_packets_can_be_split_by_student(term, packet_path, open_tab):
    paths = grader.write_packets(term.output_directory, packet_path, split=2)
    for path in paths:
        mark_all_answers(open_tab(path, path.stem), 1)
    assert grader.merge_packets(term.output_directory, paths).merged_count == 6
    assert set(term.read_column("final_score").values()) == {"9"}
    (path,) = grader.write_packets(term.output_directory, packet_path, students=["Amara Okafor"])
    assert "1 of 1 marked" in open_tab(path).open_answer("aokafor", "curve").html


def test_conflict_is_displayed_and_keeps_the_local_value_until_resolved(term, packet_path, open_tab):
    grader.write_packets(term.output_directory, packet_path, questions=["total"])
    term.enter_marks("student,curve\naokafor,0\nblindq,0\niquispe,0\n")
    packet_tab, local_tab = open_tab(packet_path, "uma"), open_tab()
    mark_all_answers(packet_tab, 1)
    for student, item_number in (("aokafor", 2), ("blindq", 2), ("iquispe", 1)):
        local_tab.open_answer(student, "total").set_rubric_item(item_number)
    for tab, points in ((packet_tab, "0.9"), (local_tab, "0.8")):
        tab.send_action(
            "EditRubricItem",
            item_id=tab.get_item_id(1),
            points=points,
            text="Exact.",
            expected_item=[1, "Exact arithmetic."],
        )
    process = term.run_command("mark", term.output_directory, "--merge", packet_path)
    assert process.stdout.count("Merge conflict on total: uma") == 3
    assert term.read_column("total (written)") == {"aokafor": "0.5", "blindq": "0.5", "iquispe": "0.8"}
    with pytest.raises(GraderError, match="Markers disagree on total"):
        grader.export(term.output_directory, "canvas")

    assert "uma has <b>0.9</b>" in local_tab.open_answer("aokafor", "total").html
    assert "uma, in a packet" in local_tab.send_action("AcceptIncoming").html
    assert "1 of 3 marked" in local_tab.html
    assert "uma, in a packet" in local_tab.send_action("KeepLocal").send_action("UndoLastAction").html
    local_tab.send_action("KeepLocal").open_answer("blindq", "total").send_action("AcceptIncoming")
    assert_merges_without_conflicts(term, [packet_path], expected_count=0)
    assert term.read_column("total (written)") == {"aokafor": "0.5", "blindq": "0.9", "iquispe": "0.9"}
    assert grader.export(term.output_directory, "canvas").students == 3


def test_repeated_merges_apply_only_new_edits(term, packet_path, open_tab):
    grader.write_packets(term.output_directory, packet_path)
    tab = open_tab(packet_path, "uma").open_answer("aokafor", "total").set_rubric_item(1)
    older_copy_path = shutil.copy(packet_path, term.root / "older.packet")
    grader.merge_packets(term.output_directory, [packet_path])
    tab.set_rubric_item(2)
    term.grade_download(SUBMISSION_FILES | make_submission_files("aokafor", "Changed"))
    assert_merges_without_conflicts(term, [packet_path], expected_count=1)
    assert term.read_column("total (written)")["aokafor"] == "1.5"
    assert term.get_attention_codes()["aokafor"] == ["marked_answer_changed"]
    assert_merges_without_conflicts(term, [older_copy_path], expected_count=0)
    assert term.read_column("total (written)")["aokafor"] == "1.5"


def test_packet_merges_into_a_backup_that_predates_it(term, packet_path, open_tab):
    gradebook_path = term.output_directory / "gradebook.sqlite"
    backup_content = gradebook_path.read_bytes()
    local_tab = open_tab().open_answer("aokafor", "total")
    local_tab.send_action("EditRubricItem", item_id="", points="0.25", text="New.").set_rubric_item(3)
    grader.write_packets(term.output_directory, packet_path)
    open_tab(packet_path, "uma").open_answer("blindq", "total").set_rubric_item(3)
    gradebook_path.write_bytes(backup_content)
    assert_merges_without_conflicts(term, [packet_path], expected_count=1)
    assert term.read_column("total (written)") == {"aokafor": "0.25", "blindq": "0.25", "iquispe": ""}


def test_packet_of_another_gradebook_is_rejected(term, packet_path):
    download = term.write_download(make_submission_files("aokafor", "Last year"))
    grader.grade(term.course, "basics", download, term.root / "other", jobs=1)
    grader.write_packets(term.root / "other", packet_path)
    for path, message in (
        (packet_path, "not a packet from this gradebook"),
        (term.root / "roster.csv", "Cannot use"),
    ):
        with pytest.raises(GraderError, match=message):
            grader.merge_packets(term.output_directory, [path])


@pytest.mark.parametrize("conflict_kind", ["edited item", "mark", "excused student", "removed question"])
def test_navigation_reaches_every_conflict_that_blocks_export(term, packet_path, open_tab, conflict_kind):
    local_tab = open_tab()
    mark_all_answers(local_tab, 1)
    grader.write_packets(term.output_directory, packet_path)
    for tab, points in ((open_tab(packet_path, "uma"), "-0.1"), (local_tab, "-0.2")):
        tab.open_answer("aokafor", "curve")
        if conflict_kind == "edited item":
            saved_item = json.loads(html.unescape(re.search(r'data-saved-item="([^"]+)"', tab.html)[1]))
            tab.send_action(
                "EditRubricItem",
                item_id=tab.get_item_id(1),
                points=points[1:],
                text="Edited.",
                expected_item=saved_item,
            )
        else:
            tab.send_action("SetAdjustment", points=points, expected_points=0)
    assert len(grader.merge_packets(term.output_directory, [packet_path]).conflicts) == 1
    if conflict_kind == "excused student":
        term.write_reports({"excused.csv": "student,reason\naokafor,ill\n"})
    elif conflict_kind == "removed question":
        (term.root / "course/assignments/basics/written/curve.md").unlink()
        term.grade_download()
    with pytest.raises(GraderError, match="Markers disagree on curve"):
        grader.export(term.output_directory, "canvas")

    assert "Take the second" in open_tab().html
    local_tab.open_answer("blindq", "total").send_step(navigation="next_pending")
    assert "Markers disagree here" in local_tab.view["message"]
    assert "1 conflict)" in local_tab.html
    assert re.search(f"uma.*{'1.9' if conflict_kind == 'mark' else '0.1'}</b>", local_tab.html, re.DOTALL)
    assert "Take the second" not in local_tab.send_action("AcceptIncoming").html
    assert "Take the second" in local_tab.send_action("UndoLastAction").html
    local_tab.send_action("KeepLocal").send_step(navigation="next_pending")
    assert local_tab.view["message"] == "Every answer is marked."
    assert grader.export(term.output_directory, "canvas", scale=True).grades.is_file()


@pytest.mark.parametrize("is_one_command", [False, True])
def test_copies_of_one_packet_merge_without_loss(term, packet_path, open_tab, is_one_command):
    grader.write_packets(term.output_directory, packet_path)
    copy_paths = [shutil.copy(packet_path, term.root / f"{name}.copy") for name in ("uma", "vic", "wen")]
    uma_tab, vic_tab, wen_tab = (open_tab(path, path.stem) for path in copy_paths)
    uma_tab.open_answer("aokafor", "total").set_rubric_item(1)
    uma_tab.open_answer("iquispe", "total").set_rubric_item(1)
    vic_tab.open_answer("blindq", "total").set_rubric_item(2)
    vic_tab.open_answer("iquispe", "total").set_rubric_item(2)
    wen_tab.open_answer("iquispe", "total").set_rubric_item(1).set_rubric_item(2)
    all_paths = [*copy_paths, packet_path]
    if is_one_command:
        grader.merge_packets(term.output_directory, all_paths)
    else:
        for path in all_paths:
            grader.merge_packets(term.output_directory, [path])
    assert term.read_column("total (written)") == {"aokafor": "1", "blindq": "0.5", "iquispe": "1"}
    local_tab = open_tab().open_answer("iquispe", "total")
    assert "2 conflicts" in local_tab.html

    vic_tab.open_answer("iquispe", "total").set_rubric_item(1).set_rubric_item(2, is_selected=False)
    uma_tab.open_answer("aokafor", "total").set_rubric_item(1, is_selected=False)
    assert_merges_without_conflicts(term, copy_paths, expected_count=1)
    assert "wen, in a packet" in local_tab.send_step().html
    assert "1 conflict)" in local_tab.html
    assert term.read_column("total (written)") == {"aokafor": "", "blindq": "0.5", "iquispe": "1"}
