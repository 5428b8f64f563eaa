"""Successive Moodle downloads: reopened, removed and resubmitted work, in a known and an unknown language."""

from zipfile import ZipInfo

import pytest

import grader
from grader import GraderError
from tests.support.common import CORRECT_SOURCE
from tests.support.platforms import DOWNLOADS, POLICY, ROSTERS, UNSIGNED_TOTAL_SOURCE

PHRASES = {
    "English": ("Submitted for grading", "Draft (not submitted)", "Reopened", "No submission"),
    "invented": ("Sendita", "Malneto (ne sendita)", "Remalfermita", "Neniu"),
}
STATES = ("submitted", "draft", "reopened", "none")
HEADER = "Id,Name,Mail,Stato,Noto,Maksimumo,Eblas,Lasta (sendo),Lasta (noto)\n"


@pytest.fixture(params=PHRASES)
def grade_round(term, request):
    """Return a function that grades Bo's state, day of March and files, and returns his score or state."""
    term.remove_written_questions().write_staff_files({"policy.toml": POLICY})
    phrases = dict(zip(STATES, PHRASES[request.param], strict=True))

    def format_row(number, name, state, day):
        time = f"{day} March 2026, 9:00 AM" if day else "-"
        identity = f"Participant {number},{name},{name.lower()}@example.edu"
        return f'{identity},{phrases[state]} -  - ,,6.00,Yes,"{time}",-\n'

    def grade_download(state, day, files, file_day=None):
        """Others are on time. With `file_day`, the download is a zip, dated two hours ahead."""
        bo_files = {f"Bo_2_assignsubmission_file{name}": content for name, content in files.items()}
        download = bo_files | {
            "Ada_1_assignsubmission_file/a.py": CORRECT_SOURCE,
            "Cy_3_assignsubmission_file/a.py": CORRECT_SOURCE,
        }
        if file_day:
            download = {
                ZipInfo(name, (2026, 3, file_day if name in bo_files else 1, 11, 0, 30)): content
                for name, content in download.items()
            }
        rows = (
            format_row(1, "Ada", "submitted", 1),
            format_row(2, "Bo", state, day),
            format_row(3, "Cy", "submitted", 1),
        )
        term.grade_download(download, HEADER + "".join(rows), packed=bool(file_day))
        return get_result(term)

    return grade_download


def get_result(term):
    return term.read_column("final_score")["bo@example.edu"] or term.read_column("state")["bo@example.edu"]


def test_a_reopened_attempt_keeps_its_grade(grade_round):
    assert grade_round("submitted", 2, {"/a.py": UNSIGNED_TOTAL_SOURCE}) == "4.5"
    assert grade_round("reopened", 6, {}) == "4.5"
    assert grade_round("submitted", 7, {"/a.py": CORRECT_SOURCE}) == "3.6"


def test_a_reopened_attempt_without_files_does_not_block_the_export(term, grade_round):
    assert grade_round("reopened", 6, {}) == "no submission"
    assert grader.export(term.output_directory, "moodle").students == 2


def test_a_submission_missing_from_the_zip_is_on_hold(grade_round):
    assert grade_round("submitted", 2, {}) == "on hold"


def test_a_draft_counts_from_when_it_is_submitted(term, grade_round):
    assert grade_round("draft", 2, {"/a.py": CORRECT_SOURCE}) == "6"
    assert grade_round("submitted", 4, {"/a.py": CORRECT_SOURCE}) == "5.4"
    grader.withdraw(term.output_directory, download=2)
    assert get_result(term) == "6"
    grader.withdraw(term.output_directory, download=2, undo=True)
    assert get_result(term) == "5.4"


def test_an_old_zip_with_a_new_worksheet_is_on_hold(grade_round):
    grade_round("submitted", 2, {"/a.py": UNSIGNED_TOTAL_SOURCE})
    assert grade_round("submitted", 4, {"/a.py": UNSIGNED_TOTAL_SOURCE}) == "on hold"
    assert grade_round("submitted", 4, {"/a.py": CORRECT_SOURCE}) == "5.4"


def test_a_removed_submission_counts_only_if_it_is_chosen(term, grade_round):
    grade_round("submitted", 2, {"/a.py": CORRECT_SOURCE})
    assert grade_round("none", None, {}) == "no submission"
    assert term.get_attention_codes()["bo@example.edu"] == ["submission_removed", "no_submission"]
    grader.choose_attempt(term.output_directory, 2)
    assert get_result(term) == "6"


def test_the_same_files_in_a_flat_zip_keep_their_time(term, grade_round):
    grade_round("submitted", 4, {"/src/a.py": CORRECT_SOURCE, "/notes.txt": "Done."})
    assert grade_round("submitted", 4, {"_a.py": CORRECT_SOURCE, "_notes.txt": "Done."}) == "5.4"
    assert term.get_attention_codes() == {}


def test_withdrawing_a_resubmission_restores_the_earlier_time(term, grade_round):
    grade_round("submitted", 2, {"/a.py": UNSIGNED_TOTAL_SOURCE})
    grade_round("submitted", 5, {"/a.py": CORRECT_SOURCE})
    grader.withdraw(term.output_directory, attempt=4)
    assert get_result(term) == "4.5"
    assert grade_round("submitted", 5, {"/a.py": CORRECT_SOURCE}) == "4.5"


@pytest.mark.parametrize(
    "first_round", [("submitted", 1, {"/a.py": UNSIGNED_TOTAL_SOURCE}), ("none", None, {})]
)
def test_an_earlier_round_is_refused(term, grade_round, first_round):
    grade_round(*first_round)
    grade_round("submitted", 2, {"/a.py": CORRECT_SOURCE})
    with pytest.raises(GraderError, match="is older"):
        grade_round(*first_round)
    assert get_result(term) == "6"


def test_unreadable_dates_matter_only_with_a_deadline(term):
    worksheet = ROSTERS["moodle"].replace("March", "Qxzvb")
    overview = term.grade_download(DOWNLOADS["moodle"], worksheet).overview
    assert overview.list_diagnostics()[0].code == "worksheet_statuses_skipped"
    with pytest.raises(GraderError, match="Qxzvb"):
        term.write_reports({"policy.toml": POLICY})


def test_a_zip_that_is_newer_than_its_worksheet_is_on_hold(grade_round):
    assert grade_round("submitted", 2, {"/a.py": CORRECT_SOURCE}, file_day=5) == "on hold"
    assert grade_round("submitted", 5, {"/a.py": CORRECT_SOURCE}, file_day=5) == "4.8"


def test_the_matching_zip_gets_the_time_stored_with_an_older_zip(grade_round):
    grade_round("submitted", 5, {"/a.py": UNSIGNED_TOTAL_SOURCE}, file_day=2)
    assert grade_round("submitted", 5, {"/a.py": CORRECT_SOURCE}, file_day=5) == "4.8"


@pytest.mark.parametrize(("rule", "expected"), [("latest", "4.8"), ("best", "6")])
def test_reuploading_the_same_files_is_a_new_attempt(term, grade_round, rule, expected):
    term.write_staff_files({"policy.toml": f'attempts = "{rule}"\n{POLICY}'})
    grade_round("submitted", 2, {"/a.py": CORRECT_SOURCE}, file_day=2)
    assert grade_round("submitted", 5, {"/a.py": CORRECT_SOURCE}, file_day=5) == expected


def test_a_deleted_file_does_not_make_a_download_older(grade_round):
    grade_round("submitted", 1, {"/a.py": CORRECT_SOURCE}, file_day=1)
    grade_round("submitted", 2, {"/a.py": CORRECT_SOURCE, "/b.py": ""}, file_day=2)
    assert grade_round("submitted", 3, {"/a.py": CORRECT_SOURCE}, file_day=1) == "6"


def test_an_earlier_download_does_not_restore_a_removed_submission(grade_round):
    grade_round("submitted", 2, {"/a.py": CORRECT_SOURCE})
    grade_round("none", None, {})
    with pytest.raises(GraderError, match="is older"):
        grade_round("submitted", 2, {"/a.py": CORRECT_SOURCE})


def test_online_text_is_dated_by_the_worksheet_and_not_by_the_zip(grade_round):
    files = {"/onlinetext.html": f"<pre>{CORRECT_SOURCE}</pre>"}
    assert grade_round("submitted", 2, files, file_day=20) == "6"
