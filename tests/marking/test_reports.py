"""When the marking server writes the reports, and which of the markers' text they contain."""

import json
import re
import signal
import urllib.request

import pytest

from tests.support.common import replace_in_file
from tests.support.marking import make_submission_files, start_marking_server


def post_step(url, **step):
    """Post `step` to the server at `url`, and return the decoded response."""
    request = urllib.request.Request(
        f"{url}step", json.dumps(step).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def enter_points(url, points):
    """Set the adjustment of the first pending answer on the server at `url` to `points`."""
    view = post_step(url)
    location = {key: view[key] for key in ("question_id", "anonymous_id", "member_ids", "answer_digest")}
    action = {"type": "SetAdjustment", "points": points, "expected_points": 0}
    assert not post_step(url, **location, action=action)["is_rejected"]


@pytest.mark.parametrize("signal_names", [["SIGHUP"], ["SIGHUP", "SIGHUP"], ["SIGTERM", "SIGHUP"]])
def test_reports_are_written_on_termination_signals(term, signal_names):
    term.grade_download(make_submission_files("ada", "Yes."))
    with start_marking_server(term.output_directory) as (url, server):
        enter_points(url, "1.25")
        for name in signal_names:
            server.send_signal(signal.Signals[name])
        server.wait(timeout=60)
    assert term.read_column("total (written)") == {"ada": "1.25"}


def test_stale_reports_are_updated_at_server_startup(term, open_tab):
    term.grade_download(make_submission_files("ada", "Yes."))
    open_tab().set_rubric_item(1)  # saves the mark without writing reports, like a server that is then killed
    assert term.read_column("total (written)") == {"ada": ""}
    with start_marking_server(term.output_directory):
        assert term.read_column("total (written)") == {"ada": "1"}
        assert "Exact arithmetic." in (term.output_directory / "reports/ada.html").read_text()


def test_marker_notes_are_displayed_on_the_page_and_omitted_from_reports(term, open_tab):
    question_path = term.root / "course/assignments/basics/written/total.md"
    term.grade_download(make_submission_files("ada", "Yes.") | make_submission_files("ben", "No."))
    tab = open_tab().open_answer("ada", "total").set_rubric_item(1).set_rubric_item(2)
    replace_in_file(
        question_path, "Exact arithmetic.", "Exact arithmetic.\n  Marker note: secret\n  of the course."
    )
    term.grade_download()
    tab.send_action(
        "EditRubricItem",
        item_id=tab.get_item_id(2),
        points="0.5",
        text="Marker note: secret item",
        expected_item=[0.5, "Rounding."],
    )
    tab.send_action("ToggleComment", text="Good. Note to markers: secret comment", is_selected=True)
    tab.send_action("ToggleComment", text="Say why.", is_selected=True)
    assert re.search(r'class="marker-note"[^>]*><p>Marker note: secret of the course.', tab.html)
    term.enter_marks("student,total,total comment\nben,1,Fine. Marker note: secret cell\n")
    expected_comments = {"ada": ["+1: Exact arithmetic.", "+0.5", "Good.\nSay why."], "ben": ["Fine."]}
    for student, comments in expected_comments.items():
        result = json.loads((term.output_directory / f"results/{student}.json").read_text())
        assert result["final"]["written"][0]["comments"] == comments
        report = (term.output_directory / f"reports/{student}.html").read_text()
        assert comments[0] in report
        assert "secret" not in report
