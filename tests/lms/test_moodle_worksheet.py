"""Moodle's grading worksheet, in languages whose words the grader does not know."""

from datetime import datetime
from itertools import product

import pytest

from grader import GraderError
from grader.gradebook.roster.platforms import StudentStatus
from grader.gradebook.roster.rosters import read_roster
from grader.lms.moodle.dates import parse_date
from grader.lms.moodle.worksheet import read_statuses
from grader.lms.moodle.worksheet_layout import find_layout
from grader.lms.registry import load_adapters
from tests.support.common import CORRECT_SOURCE
from tests.support.platforms import POLICY, make_worksheet

DATES = ["opens", "due", "cut_off"]
SUBMITTED_AT = datetime(2026, 3, 2, 21, 14)
SUBMITTED, DRAFT, REOPENED = {}, {"status": "Luonnos (ei lähetetty) -  - "}, {"status": "Avattu -  - "}
ABSENT = {"status": "Ei palautusta - Myöhässä: 24 päivää 5 tuntia -  - ", "submitted": "-"}
FORM_OPENED = {"status": "Ei palautusta -  - "}


def load_roster(text):
    return read_roster(text.encode(), "sheet.csv", load_adapters())


def load_statuses(rows, numbers_with_files=(), added=(), order=None, **options):
    table = load_roster(make_worksheet(rows, added)).table
    return list(read_statuses(table, list(map(str, numbers_with_files)), order, **options).values())


def format_march_day(day):
    return f"{day}. maaliskuuta 2026, 23.59" if day else ""


@pytest.mark.parametrize(
    "text",
    [
        "Monday, 14 December 2026, 4:30 PM",
        "Monday, December 14, 2026, 4:30\u202fpm",
        "Prazo prolongado até segunda-feira, 14 de dezembro de 2026 às 16:30",
        "poniedziałek, 14 grudnia 2026, 16:30",
        "pondělí, 14. prosince 2026, 16.30",
        "dilluns, 14 de desembre 2026, 16:30",
        "2026. december 14., hétfő, 16:30",
        "astelehena, 2026(e)ko abenduaren 14(e)an, 16:30(e)tan",
        "понеділок 14 грудня 2026 16:30 PM",
        "Δευτέρα, 14 Δεκεμβρίου 2026, 4:30 μμ",
        "14 Aralık 2026, Pazartesi, 16:30",
        "월요일, 14 12월 2026, 4:30 PM 까지 연장",
        "2026년 12월 14일, 월요일, 오후 4:30",
        "2026年 12月 14日(月曜日) 16:30",
        "Thứ Hai, 14 tháng 12 2026, 4:30 PM",
        "วันจันทร์, 14 ธันวาคม 2026, 4:30PM",
        "วันจันทร์, 14 ธันวาคม 2569, 16:30",
        "יום שני, 14 בדצמבר 2026, 16:30",
        "الاثنين، ١٤ ديسمبر ٢٠٢٦، ٤:٣٠ م",
        "دوشنبه، ۱۴ دسامبر ۲۰۲۶، ۱۶:۳۰",
        "14/12/2026, 16:30",
        "14.12.2026 16.30",
        "14/12/26, 16:30",
        "lundi 14 décembre 2026, 16 h 30",
    ],
)
def test_dates_are_parsed_in_each_language(text):
    assert parse_date(text, "here", None) == datetime(2026, 12, 14, 16, 30)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("srijeda, 14. listopada 2026., 00:05", datetime(2026, 10, 14, 0, 5)),
        ("sobota, 14 listopada 2026, 12:05", datetime(2026, 11, 14, 12, 5)),
        ("úterý, 14. července 2026, 9.05", datetime(2026, 7, 14, 9, 5)),
        ("martes, 14 de abril de 2026, 12:05 AM", datetime(2026, 4, 14, 0, 5)),
        ("Thứ Tư, 4 tháng 3 2026, 12:05 PM", datetime(2026, 3, 4, 12, 5)),
        ("수요일, 4 3월 2026, 9:05 AM", datetime(2026, 3, 4, 9, 5)),
        ("یکشنبه، 17 مه 2026، 4:16 PM", datetime(2026, 5, 17, 16, 16)),
        ("Meurzh, 10 Cʼhwevrer 2026, 4:40 PM", datetime(2026, 2, 10, 16, 40)),
        ("Meurzh, 17 Du 2026, 8:20 AM", datetime(2026, 11, 17, 8, 20)),
        ("Mittwoch, 4. März 2026 am 12:05", datetime(2026, 3, 4, 12, 5)),
    ],
)
def test_ambiguous_month_names_and_hour_12_are_parsed(text, expected):
    assert parse_date(text, "here", None) == expected


@pytest.mark.parametrize(
    "text",
    [
        "14 listopada 2026, 16:30",
        "Tuesday, 14 December 2026, 4:30 PM",
        "دوشنبه، 23 آذر 1405، 16:30",
        "Monday, 14 Xyzzy 2026, 16:30",
        "14 December 2026",
        "14 December 2026, 25:30",
    ],
)
def test_an_uncertain_date_is_an_error(text):
    with pytest.raises(GraderError, match=r"here: .* is not a Gregorian date"):
        parse_date(text, "here", "day first")


def test_the_order_of_numeric_dates_is_never_guessed():
    rows = [{"submitted": "04/03/2026, 10:00"}]
    with pytest.raises(GraderError, match=r"line 2: .* the day or the month first"):
        load_statuses(rows, [1])
    assert load_statuses(rows, [1], order="month first")[0].modified_at == datetime(2026, 4, 3, 10)
    rows.append({"submitted": "15/03/2026, 10:00"})
    assert load_statuses(rows, [1], order="month first")[0].modified_at == datetime(2026, 3, 4, 10)


@pytest.mark.parametrize("row_count", [1, 3])
@pytest.mark.parametrize("identity", [[], ["name"], ["name", "id_number", "email", "department"]])
@pytest.mark.parametrize("grade_type", [["maximum"], ["scale"], []])
def test_the_layout_is_found_for_every_combination_of_optional_columns(row_count, identity, grade_type):
    workflows = [[], ["workflow"], ["workflow", "marker"], ["workflow", "marker_1", "marker_2"]]
    for options in product([[], DATES], [[], ["group"]], workflows, [[], ["text"]], [[], ["outcomes"]]):
        added = {key for keys in (identity, grade_type, *options) for key in keys}
        rows = [{"text": "-"}, DRAFT | {"marker": "Tam Nguyen"}, ABSENT][:row_count]
        roster = load_roster(make_worksheet(rows, added, {"name", "email", "maximum"} - added))
        layout, student = find_layout(roster.table), roster.students[0]
        assert student.download_id == "1"
        assert student.name == ("Student B" if identity else "")
        assert student.id == ("s1@example.edu" if "email" in added else "1")
        assert student.group == ("Team 1" if "group" in added else "")
        assert roster.table.headers[layout.grade] == "Arvosana"
        assert roster.table.headers[layout.grading_time] == "Muokattu viimeksi, arviointi"
        assert student.row.get_cell(layout.maximum) == ("9,50" if "maximum" in added else "")
        assert student.row.get_cell(layout.editable) == "Kyllä"
        assert len(layout.numbered_markers) == 2 * ("marker_2" in added)
        assert (layout.due_date is not None) == ("due" in added)
        statuses = read_statuses(roster.table, ["1", "2"], None)
        assert statuses["1"] == StudentStatus("submitted", SUBMITTED_AT, [])


def test_an_assignment_without_a_submission_type_has_no_submission_time():
    roster = load_roster(make_worksheet([{"status": "' -  - "}], removed=["submitted"]))
    assert find_layout(roster.table).submission_time is None
    assert read_statuses(roster.table, [], None) == {"1": StudentStatus("no submission", None, [])}


def test_only_distinguishing_identity_fields_are_ids():
    roster = load_roster(make_worksheet([{}, {}], ["id_number", "department"]))
    assert roster.students[1].ids == ["s2@example.edu", "9002"]


@pytest.mark.parametrize(("key", "expected"), [("group", "Tam"), ("marker", "")])
def test_a_group_is_distinguished_from_a_marker_by_its_shared_time(key, expected):
    second_row = {key: "Tam"} | ({"submitted": format_march_day(1)} if key == "marker" else {})
    assert (
        load_roster(make_worksheet([{key: "Tam"}, second_row], [key, "workflow"])).students[0].group
        == expected
    )


def test_a_status_is_found_without_trailing_dashes():
    rows = [{"status": "Lähetetty - 2 tuntia myöhässä"}, {"status": "Luonnos (ei lähetetty)"}]
    statuses = load_statuses(rows, [1, 2], ["department", "group"])
    assert [status.state for status in statuses] == ["submitted", "draft"]


@pytest.mark.parametrize(
    ("rows", "added", "removed", "message"),
    [
        ([{}, {}], [], ["submitted", "graded"], "lacks the columns for the grade"),
        ([{}, {"maximum": "20,00"}], [], [], "one maximum grade for all rows"),
        ([{}], [], ["graded"], "lacks the time of submission or the time of grading"),
        ([{}], ["due"], [], "not Moodle's three dates"),
        ([{"status": "Lähetetty", "group": "Sobel"}], ["group"], [], "status cannot be identified"),
        ([{}, {"identifier": "Total"}], [], [], "line 3 does not start with a participant's number"),
        ([{}, {}, {"submitted": "yesterday"}], [], [], "line 4: 'yesterday' is not"),
        ([{"status": "Lähetetty - Lisäaika 9 Xyzzy 2026 -  - "}], [], [], "line 2: 'Lisäaika 9 Xyzzy"),
    ],
)
def test_an_unclear_worksheet_is_an_error(rows, added, removed, message):
    with pytest.raises(GraderError, match=message):
        read_statuses(load_roster(make_worksheet(rows, added, removed)).table, [], None)


def test_a_plain_roster_with_similar_cells_is_not_a_worksheet():
    text = "id,name,year,section,enrolled\nstudent1024,Ann Lee,2,A,2026-01-05 10:00\n"
    assert load_roster(text).platform.name == "folder"


@pytest.mark.parametrize(
    ("rows", "numbers_with_files", "expected"),
    [
        ([SUBMITTED, DRAFT, DRAFT, ABSENT], [1, 2, 3], ["submitted", "draft", "draft", "no submission"]),
        ([DRAFT], [1], ["draft"]),
        ([SUBMITTED, DRAFT], [1], ["submitted", "draft"]),
        ([SUBMITTED, SUBMITTED, {"status": "Luonnos -  - "}], [1, 2, 3], ["submitted", "submitted", "draft"]),
        ([SUBMITTED, REOPENED, SUBMITTED], [1], ["submitted", "reopened", "submitted"]),
        ([DRAFT, REOPENED], [1], ["draft", "unknown"]),
        ([SUBMITTED, REOPENED], [], ["unknown", "unknown"]),
        ([SUBMITTED, SUBMITTED, DRAFT, REOPENED], [1, 2, 3, 4], ["submitted"] * 2 + ["draft", "unknown"]),
        ([SUBMITTED, FORM_OPENED, ABSENT], [1], ["submitted", "no submission", "no submission"]),
        ([{"status": "Reopened - 1 hour late -  - "}], [], ["reopened"]),
        ([{"status": "No submission -  - "}], [], ["no submission"]),
    ],
)
def test_states_are_inferred_from_times_and_files(rows, numbers_with_files, expected):
    statuses = load_statuses(rows, numbers_with_files)
    assert [status.state for status in statuses] == expected
    assert [status.modified_at for status in statuses] == [
        None if state == "no submission" else SUBMITTED_AT for state in expected
    ]


@pytest.mark.parametrize("template", ["Lisäaika: {}", "Lisäaikaa {} asti", "{} asti", "Lukittu - 延期：{}"])
def test_an_extension_is_found_by_its_date(template):
    status = f"Lähetetty - 1 päivä 4 tuntia myöhässä - {template.format(format_march_day(6))} -  - "
    assert load_statuses([{"status": status}], [1])[0].individual_deadlines == [datetime(2026, 3, 6, 23, 59)]


@pytest.mark.parametrize(
    ("due_days", "policy_day", "expected_days"),
    [
        ([3, 3, 3, 6], None, [0, 0, 0, 6]),
        ([6, 3], None, [6, 0]),
        ([6, 6, 3], None, [6, 6, 0]),
        ([3, 3], None, [0, 0]),
        ([3, 3, 3, 3, 1], None, [0, 0, 0, 0, 1]),
        ([0, 0, 6], None, [0, 0, 6]),
        ([6, 6, 6, 6, 3], 3, [6, 6, 6, 6, 0]),
        ([3, 3, 6], 2, [0, 0, 6]),
    ],
)
def test_the_ordinary_due_date_is_not_an_individual_deadline(due_days, policy_day, expected_days):
    rows = [{"due": format_march_day(day)} for day in due_days]
    policy_due = policy_day and datetime(2026, 3, policy_day, 23, 59)
    statuses = load_statuses(rows, added=DATES, policy_due=policy_due)
    assert [status.individual_deadlines for status in statuses] == [
        [datetime(2026, 3, day, 23, 59)] if day else [] for day in expected_days
    ]


def test_deadlines_and_drafts_affect_the_grades(term):
    late_row = {"submitted": format_march_day(4)}
    extended_row = late_row | {
        "status": f"Lähetetty arvioitavaksi - Lisäaikaa {format_march_day(4)} asti -  - "
    }
    rows = [DRAFT, late_row, extended_row, late_row | {"due": format_march_day(4)}, ABSENT]
    term.remove_written_questions().write_staff_files({"policy.toml": POLICY.replace("03-03", "03-02")})
    files = {f"Student_{number}_assignsubmission_file/a.py": CORRECT_SOURCE for number in (1, 2, 3, 4)}
    term.grade_download(files, make_worksheet(rows, DATES))
    assert list(term.read_column("final_score").values()) == ["6", "4.8", "6", "6", ""]
    assert term.get_attention_codes()["s1@example.edu"] == ["draft_submission"]
