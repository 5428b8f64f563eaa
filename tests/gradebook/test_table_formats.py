"""Tables in the dialects and encodings that spreadsheets write are parsed identically, or rejected."""

import csv
import io
from datetime import UTC, datetime

import pytest

import grader
from grader import GraderError
from grader.gradebook.roster.dates import parse_datetime
from grader.gradebook.roster.rosters import read_roster
from grader.gradebook.roster.tables import make_header_predicate, parse_bounded_number, read_table
from grader.lms.registry import load_adapters
from tests.support.platforms import DOWNLOADS, MARKS, POLICY, ROSTERS


def rewrite_csv(text, transform_rows=lambda rows: rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(
        transform_rows(list(csv.reader(text.lstrip("\ufeff").splitlines())))
    )
    return stream.getvalue()


def convert_to_decimal_commas(rows):
    return [
        [cell.replace(".", ",") if cell.replace(".", "").isdigit() else cell for cell in row] for row in rows
    ]


CSV_CONVERTERS = {
    "semicolons": lambda text: rewrite_csv(text, convert_to_decimal_commas, delimiter=";"),
    "decimal commas": lambda text: rewrite_csv(text, convert_to_decimal_commas),
    "tabs in UTF-16": lambda text: rewrite_csv(text, delimiter="\t").encode("utf-16"),
    "a code page": lambda text: rewrite_csv(text).encode("cp1252"),
    "a named separator": lambda text: "sep=;\n" + rewrite_csv(text, delimiter=";"),
    "a title": lambda text: rewrite_csv(text, lambda rows: [["Vision, spring term"], [""] * 5, *rows]),
    "empty rows": lambda text: rewrite_csv(
        text, lambda rows: [new_row for row in rows for new_row in (row, [], [""] * len(row))]
    ),
    "empty columns": lambda text: rewrite_csv(text, lambda rows: [["", *row, "", ""] for row in rows]),
    "spaces": lambda text: rewrite_csv(text, lambda rows: [[f" {cell}\xa0" for cell in row] for row in rows]),
    "uppercase": lambda text: rewrite_csv(text).upper(),
    "lowercase": lambda text: rewrite_csv(text).lower(),
    "old Mac lines": lambda text: rewrite_csv(text, lineterminator="\r"),
}


@pytest.mark.parametrize("platform", ["canvas", "moodle", "blackboard", "brightspace"])
def test_every_csv_dialect_gives_the_same_grades(term, platform):
    tables = {
        "extensions.csv": 'student,due,reason\nAmara Okafor,2026-03-04 17:00,"Travel, by train"\n',
        "times.csv": "student,submitted\nAmara Okafor,2026-03-04 16:00\n",
        "overrides.csv": "student,problem,points,reason\nBo Lindqvist,double,1.5,Oral check\n",
    }
    if platform == "canvas":
        tables["times.csv"] += "Bo Lindqvist,2026-03-04 09:00\n"
    term.write_staff_files({"policy.toml": POLICY})
    term.grade_download(DOWNLOADS[platform], ROSTERS[platform])
    for dialect_name, convert_csv in CSV_CONVERTERS.items():
        term.write_reports(
            {name: convert_csv(text) for name, text in tables.items()}, convert_csv(ROSTERS[platform])
        )
        term.enter_marks("student,total,curve\nAmara Okafor,0,0\nBo Lindqvist,0,0\n")
        term.enter_marks(convert_csv(MARKS))
        exported_csv = grader.export(term.output_directory, platform).grades.read_text("utf-8-sig")
        header, *rows = csv.reader(exported_csv.splitlines())
        grade_index = next(
            index for index, title in enumerate(header) if title.lower().startswith(("basics", "grade"))
        )
        assert [row[grade_index] for row in rows] == ["9.5", "4.95"], dialect_name


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04T17:05",
        "2026/03/04 17:05:00",
        "4 March 2026 17:05",
        "March 4th, 2026 at 5:05pm",
        "Wed 4-Mar-26 5:05 PM",
        "04.03.2026 17:05",
        "4.3.26 17:05",
        "miércoles, 4 de marzo de 2026, 17:05",
        "2026年03月4日 星期三 17:05",
    ],
)
def test_every_date_format_parses_to_the_same_datetime(text):
    assert parse_datetime(text, "here") == (datetime(2026, 3, 4, 17, 5), True)


def test_time_zones_and_day_month_order_are_parsed():
    for text in ("2026-03-04 12:05:30 -0500", "March 4, 2026 12:05:30 PM EST", "4 Mar 2026 22:35:30 +05:30"):
        assert parse_datetime(text, "here").value == datetime(2026, 3, 4, 17, 5, 30, tzinfo=UTC)
    for text, order in (("3/4/2026", "month first"), ("4/3/26", "day first"), ("4 Mar 2026", None)):
        assert parse_datetime(text, "here", order) == (datetime(2026, 3, 4), False)
    assert parse_datetime("3/14/2026", "here") == parse_datetime("14/3/2026", "here")


@pytest.mark.parametrize(
    "text", ["March 4", "46085", "2026-13-04", "31 Feb 2026", "tomorrow", "4 March 0026"]
)
def test_an_invalid_date_is_rejected(text):
    with pytest.raises(GraderError, match="is not a date"):
        parse_datetime(text, "here")


@pytest.mark.parametrize("text", ["1,000", "nan", "-1", "1e9", "1/2", "50%"])
def test_an_ambiguous_or_out_of_range_number_is_rejected(text):
    with pytest.raises(GraderError, match="here: "):
        parse_bounded_number(text, "here", maximum=1000)


def test_ids_reformatted_by_a_spreadsheet_still_match(term):
    term.grade_download(
        {"007.py": "", "0100200.py": "", "AB12.py": ""}, "id,name\n7,A A\n100200.0,B B\n'ab12,C C\n"
    )
    assert set(term.read_column("state").values()) == {"not marked"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ada\nben\n", "no header row with a column such as 'id'"),
        ("id,name\n", "lists nobody"),
        ("id,name\n1,Okafor, Amara\n", "line 2 has more cells"),
        ('id,name\n1,"Amara\n2,Bo\n', "line 2 opens a quote"),
        ("id,name\n1,Amara\n1,Bo\n", "line 3: the id '1' belongs to two"),
        ("id,name\n1.23457E+11,Amara\n", "has rounded the id"),
        ("name\nAmara\nAmara\n", "lists 'Amara' twice"),
        ("id,ID\n1,2\n", "two columns called 'id'"),
    ],
)
def test_an_invalid_roster_raises_a_specific_error(content, message):
    with pytest.raises(GraderError, match=message):
        read_roster(content.encode(), "roster.csv", load_adapters())


NAMES_BY_ENCODING = {
    "cp1250": ["Łukasz Wiśniewski", "Małgorzata Dąbrowska", "Paweł Wójcik"],
    "cp1251": ["Иван Петров", "Мария Смирнова", "Алексей Кузнецов"],
    "cp1252": ["François Lefèvre", "Hélène Dupré", "Benoît Noël"],
    "cp1253": ["Γιώργος Παπαδόπουλος", "Μαρία Νικολάου", "Ελένη Γεωργίου"],
    "cp1254": ["Ayşe Yılmaz", "Çağrı Doğan", "İbrahim Şahin"],
    "mac_roman": ["François Lefèvre", "Hélène Dupré", "Jörg Müller"],
    "gbk": ["张伟", "王芳", "李娜", "刘洋", "陈静", "杨明", "赵丽华", "黄建国"],
    "big5": ["陳怡君", "林志豪", "黃雅婷", "張家瑋", "李淑芬", "王建宏"],
    "shift_jis": ["佐藤 太郎", "鈴木 花子", "高橋 健一", "田中 さくら", "山本 直樹"],
    "euc_kr": ["김민준", "이서연", "박지훈", "최수빈", "정현우"],
    **{encoding: ["Łukasz", "张伟", "Inés"] for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")},
}


def read_names(names, encoding):
    text = "id,name\r\n" + "".join(f"s{index},{name}\r\n" for index, name in enumerate(names))
    return [
        student.name for student in read_roster(text.encode(encoding), "roster.csv", load_adapters()).students
    ]


@pytest.mark.parametrize(("encoding", "names"), NAMES_BY_ENCODING.items())
def test_a_roster_is_decoded_in_its_encoding(encoding, names):
    assert read_names(names, encoding) == names


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("name", ["José García", "Jörg Müller", "François Petit", "Åsa Lindström"])
@pytest.mark.parametrize("ascii_row_count", [2, 15_000])
def test_one_western_name_among_ascii_rows_is_decoded(encoding, name, ascii_row_count):
    names = ["John Smith"] * ascii_row_count + [name]
    assert read_names(names, encoding)[-1] == name


def test_a_roster_that_mixes_western_languages_is_decoded():
    names = ["Søren Møller", "Inés Muñoz", "Jörg Müller", "François Petit", "João Gonçalves", "Åsa Lindström"]
    assert read_names(names, "cp1252") == names


def test_a_staff_table_and_a_mark_sheet_in_a_code_page_are_decoded(term):
    name, comment = "Łukasz Wiśniewski", "Brakuje opisu osi, proszę poprawić."
    term.grade_download({"s1.py": ""}, f"id,name\ns1,{name}\n".encode("cp1250"))
    term.enter_marks(f"student;total;curve;curve comment\n{name};1;2;{comment}\n".encode("cp1250"))
    term.write_reports(
        {"overrides.csv": f"student;problem;points;reason\n{name};double;2;błąd\n".encode("cp1250")}
    )
    assert term.read_column("final_score") == {"s1": "5"}
    assert comment in (term.output_directory / "reports/s1.html").read_text("utf-8")


def test_a_binary_file_is_rejected():
    with pytest.raises(GraderError, match="is not text in a supported encoding"):
        read_roster(bytes(range(256)), "roster.csv", load_adapters())


def read_cells(text):
    table = read_table(text.encode(), "excused.csv", make_header_predicate(["student", "email"]), "'student'")
    return [row.cells for row in table.rows]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ann,2\nstudent,days\nzoe,3\n", "line 1 looks like data, but the header is at line 2"),
        ("ann,2\nbob,3\nstudent,days\n", "line 1 looks like data"),
        ("ann,ill\nbob,email\ncy,ill\n", "line 1 looks like data"),
        ("ann\nstudent\nzoe\n", "line 1 looks like data"),
        ("student,reason\nann,ill\nbob,email,again\n", "looks like data"),
        ("student\nann\n\nstudent,reason\nbob,\n", "looks like data"),
        (",student,points\ntotal,ann,3\n", "line 2: a column has no header, so its value 'total'"),
        ('student,reason\nann,"ill\nbob,"late"\n', "line 2 opens a quote"),
    ],
)
def test_no_row_or_cell_is_dropped(text, message):
    with pytest.raises(GraderError, match=message):
        read_cells(text)


@pytest.mark.parametrize(
    "text",
    [
        "Extensions\nstudent,days\nann,2\n",
        "Vision, spring term\nstudent,days\nann,2\n",
        "Course,CS101\nYear:,2026\nstudent,days\nann,2\n",
        "Year,2026\n\nstudent,days\nann,2\n",
        ",student,days\n0,ann,2\n",
        "Vision\n,student,days\n,ann,2\n",
        "student,days\nstudent,days\nann,2\n",
    ],
)
def test_titles_row_numbers_and_repeated_headers_are_not_data(text):
    assert read_cells(text) == [["ann", "2"]]


def test_a_title_that_names_the_file_is_not_a_student():
    assert read_cells("Excused students\nstudent\nAmara Okafor\n") == [["Amara Okafor"]]


def test_a_quoted_cell_may_span_lines():
    assert read_cells('student,reason\nann,"say ""a"" \nb"\nbob,"c\nd" \n') == [
        ["ann", 'say "a" \nb'],
        ["bob", "c\nd "],
    ]
