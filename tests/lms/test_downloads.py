"""Reading each platform's download, without grading it."""

import pytest

from grader import GraderError
from grader.api.ingest import fingerprint_uploads
from grader.lms import download_entries
from grader.lms.downloads import parse_download
from grader.lms.registry import load_adapters
from grader.submissions.files import collect_files
from tests.support.common import make_zip, write_files
from tests.support.platforms import DOWNLOADS, make_blackboard_receipt


def read_as_download(tmp_path, files, **options):
    files = files if isinstance(files, dict) else dict.fromkeys(files, "x")
    return parse_download(write_files(tmp_path / "download", files), **options)


def list_file_names(attempt):
    return sorted(collect_files(attempt.uploads).by_path)


def list_ids(submissions):
    return [submission.submission_id for submission in submissions]


def summarize_attempt(attempt):
    digest, _ = fingerprint_uploads(attempt.uploads, load_adapters()["folder"])
    return attempt.submitted_at, attempt.is_late, list_file_names(attempt), digest


def summarize_submissions(submissions):
    return [
        (submission.submission_id, submission.submitters, list(map(summarize_attempt, submission.attempts)))
        for submission in submissions
    ]


@pytest.mark.parametrize("platform", DOWNLOADS)
def test_a_download_is_the_same_however_it_is_packed(tmp_path, platform):
    files = DOWNLOADS[platform]
    expected = summarize_submissions(read_as_download(tmp_path, files))
    assert [submission_id.partition(":")[0] for submission_id, _, _ in expected] == [platform] * 2
    wrapped_files = {f"Downloads/{name}": content for name, content in files.items()} | {"__MACOSX/._x": ""}
    write_files(
        tmp_path,
        {"a.zip": make_zip(files), "b.zip": make_zip(wrapped_files), "holder/c.zip": make_zip(files)},
    )
    for path in (
        tmp_path / "a.zip",
        tmp_path / "b.zip",
        tmp_path / "holder",
        write_files(tmp_path / "d", wrapped_files),
    ):
        assert summarize_submissions(parse_download(path)) == expected


@pytest.mark.parametrize(
    ("name", "user_id", "is_late", "file_name"),
    [
        ("okaforamara_4102_880031_a_b (1).py", "4102", False, "a_b (1).py"),
        ("okaforamara_4102_880031_2026_03_hw.py", "4102", False, "2026_03_hw.py"),
        ("lindqvist_bo_late_4177_880112_hw.py", "4177", True, "hw.py"),
        ("müller张_LATE_7_88_hw.py", "7", True, "hw.py"),
        ("team_1_4230_880190_hw.py", "4230", False, "hw.py"),
        ("12_4230_880190_hw.py", "4230", False, "hw.py"),
        ("anon_k3Xq9_880205_hw.py", "anon_k3Xq9", False, "hw.py"),
        ("LATE_anon_12345_880211_hw.py", "anon_12345", True, "hw.py"),
        ("quispeines_4315_text.html", "4315", False, "text.html"),
        ("quispeines_LATE_4315_link.html", "4315", True, "link.html"),
    ],
)
def test_canvas_entry_names_give_the_user_lateness_and_file_name(tmp_path, name, user_id, is_late, file_name):
    (submission,) = read_as_download(tmp_path, [name])
    assert submission.submission_id == f"canvas:{user_id}"
    assert submission.attempts[0].is_late == is_late
    assert list_file_names(submission.attempts[0]) == [file_name]


def test_the_roster_disambiguates_a_canvas_name_that_ends_in_digits(tmp_path):
    (submission,) = read_as_download(tmp_path, ["team_2026_4230_880190_hw.py"], known_ids={"4230"})
    assert submission.platform_id == "4230"


def test_names_that_only_look_like_canvas_stay_separate_students(tmp_path):
    submissions = read_as_download(tmp_path, ["lee_2026_01_hw.py", "kim_2026_01_hw.py"])
    assert list_ids(submissions) == ["kim_2026_01_hw", "lee_2026_01_hw"]


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("Amara Okafor_58211_assignsubmission_file/a_b.py", "58211"),
        ("Amara Okafor_58211_assignsubmission_file_/a_b.py", "58211"),
        ("Amara Okafor_58211_assignsubmission_file_a_b.py", "58211"),
        ("Participant_58212_assignsubmission_file/a_b.py", "58212"),
        ("Team 7_904_assignsubmission_file/a_b.py", "904"),
        ("Default group_assignsubmission_file/a_b.py", "Default group"),
    ],
)
def test_every_moodle_layout_gives_the_id_and_file_name(tmp_path, name, id):
    (submission,) = read_as_download(tmp_path, [name])
    assert submission.submission_id == f"moodle:{id}"
    assert list_file_names(submission.attempts[0]) == ["a_b.py"]


def test_blackboard_takes_usernames_and_file_names_from_receipts(tmp_path):
    first, second = (f"HW_1_j_doe_attempt_2026-03-0{day}-21-14-07" for day in (2, 3))
    files = {f"{first}.txt": make_blackboard_receipt("J (Jo) Doe", "j_doe"), f"{second}_a20b.py": ""}
    files[f"{second}.txt"] = make_blackboard_receipt("J (Jo) Doe", "j_doe", ("a b.py", f"{second}_a20b.py"))
    (submission,) = read_as_download(tmp_path, files)
    assert submission.platform_id == "j_doe"
    assert submission.submitters[0].name == "J (Jo) Doe"
    assert [(attempt.submitted_at, list_file_names(attempt)) for attempt in submission.attempts] == [
        ("2026-03-02T21:14:07", []),
        ("2026-03-03T21:14:07", ["a b.py"]),
    ]


@pytest.mark.parametrize(
    ("timestamp", "time"),
    [
        ("Mar 2, 2026 120 AM", "01:20"),
        ("Mar 2, 2026 1205 AM", "00:05"),
        ("2 March 2026 1205 PM", "12:05"),
        ("Mar 2, 2026 9_14 PM", "21:14"),
        ("2 mars 2026 2114", "21:14"),
    ],
)
def test_brightspace_timestamps_are_parsed(tmp_path, timestamp, time):
    (submission,) = read_as_download(
        tmp_path, [f"31877-60412 - Ann Lee - Ray - {timestamp} - hw - 2026 1 - final.py"]
    )
    assert submission.submitters[0].name == "Ann Lee - Ray"
    assert submission.attempts[0].submitted_at == f"2026-03-02T{time}:00"
    assert list_file_names(submission.attempts[0]) == ["hw - 2026 1 - final.py"]


def test_a_zip_name_is_decoded_without_the_utf_8_flag(tmp_path):
    content = make_zip({"Inés_1_assignsubmission_file/a.py": ""})
    assert content.count(b"\x00\x08\x08\x00") == 2
    write_files(tmp_path, {"a.zip": content.replace(b"\x00\x08\x08\x00", b"\x00\x00\x08\x00")})
    assert parse_download(tmp_path / "a.zip")[0].submitters[0].name == "Inés"


def test_a_submission_added_to_a_download_is_read(tmp_path):
    submissions = read_as_download(tmp_path, DOWNLOADS["moodle"] | {"iquispe.py": "", "worksheet.csv": ""})
    assert list_ids(submissions) == ["moodle:58211", "moodle:58212", "iquispe"]


def test_a_wrapper_directory_is_opened_if_zipped_or_if_it_has_a_known_id(tmp_path):
    files = {"hw1/ada.py": "", "hw1/ben/a.py": ""}
    write_files(tmp_path, {"class.zip": make_zip(files)})
    assert list_ids(parse_download(tmp_path / "class.zip")) == ["ada", "ben"]
    assert list_ids(read_as_download(tmp_path, files, known_ids={"ben"})) == ["ada", "ben"]
    assert list_ids(read_as_download(tmp_path, files)) == ["hw1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (make_zip(DOWNLOADS["canvas"])[:-40], "damaged or truncated"),
        (b"Rar!", "is not a zip"),
        (make_zip({}), "is empty"),
        (make_zip({"submission.json": "{}", "basics.py": ""}), "one student's work"),
        (make_zip({"submission_metadata.yml": "a: [b"}), "is damaged"),
        (make_zip({"submission_metadata.yml": "[" * 1000}), "nested more than"),
        (make_zip({"submission_metadata.yml": "a: b"}), "does not list submitters"),
        (make_zip(dict(list(DOWNLOADS["gradescope"].items())[:2])), "lists submission_90012"),
        (make_zip(dict.fromkeys("abcdefgh", "")), "more than 5 files"),
    ],
)
def test_an_unusable_download_names_the_cause(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(download_entries, "MAX_ENTRIES", 5)
    with pytest.raises(GraderError, match=message):
        parse_download(write_files(tmp_path, {"a.zip": content}) / "a.zip")
