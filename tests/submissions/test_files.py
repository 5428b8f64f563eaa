"""Collecting a submission from directories and archives, in any encoding, and reporting invalid files."""

import codecs
import gzip
import os
import tarfile
import zipfile

import pytest

from grader.models.diagnostics import SourceLocation
from grader.submissions import files as files_module
from grader.submissions.files import collect_files
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    MAX_SCORE,
    STUB_SOURCE,
    TOTAL_SOURCE,
    find_diagnostics,
    list_locations,
    list_statuses,
    list_warning_and_error_codes,
    make_notebook,
    make_tar,
    make_zip,
)

INCORRECT_SOURCE = CORRECT_SOURCE.replace("2 * x", "x")
IGNORED_FILES = {
    "__MACOSX/._basics.py": b"\x00\x05\x16\x07",
    ".ipynb_checkpoints/basics-checkpoint.py": INCORRECT_SOURCE,
    ".git/basics.py": INCORRECT_SOURCE,
    "env/pyvenv.cfg": "home = /usr",
    "env/bin/basics.py": INCORRECT_SOURCE,
    "env/lib/site-packages/basics.py": INCORRECT_SOURCE,
    ".DS_Store": b"\x00",
}
SUBMISSION_LAYOUTS = {
    "renamed notebook": {"hw1 (2).ipynb": make_notebook(CORRECT_SOURCE)},
    "renamed module": {"basics-1.py": CORRECT_SOURCE},
    "saved as text": {"basics.py.txt": CORRECT_SOURCE},
    "only as text": {"answers.txt": CORRECT_SOURCE},
    "wrapper directories": {"a/b c/d/basics.py": CORRECT_SOURCE},
    "spread out": {
        "one.py": DOUBLE_SOURCE,
        "x/two.py": TOTAL_SOURCE,
        "three.ipynb": make_notebook(EXTREMES_SOURCE),
    },
    "ignored files": {"deep/down/here/work.py": CORRECT_SOURCE, **IGNORED_FILES},
    "zipped ignored files": {"hw.zip": make_zip({"deep/down/here/work.py": CORRECT_SOURCE, **IGNORED_FILES})},
    "zip in zip": {"hw.zip": make_zip({"inner/hw.ZIP": make_zip({"basics.py": CORRECT_SOURCE})})},
    "backslashes": {"hw.zip": make_zip({"hw\\basics.py": CORRECT_SOURCE})},
    "tar": {"hw.tar": make_tar({"./basics.py": CORRECT_SOURCE})},
    "tar.gz": {"hw.tar.gz": make_tar({"basics.py": CORRECT_SOURCE}, "gz")},
    "tar.bz2": {"hw.tar.bz2": make_tar({"basics.py": CORRECT_SOURCE}, "bz2")},
    "tar.zst": {"hw.tar.zst": make_tar({"basics.py": CORRECT_SOURCE}, "zst")},
    "tar.xz": {"hw.txz": make_tar({"basics.py": CORRECT_SOURCE}, "xz")},
    "tar named zip": {"hw.zip": make_tar({"basics.py": CORRECT_SOURCE}, "gz")},
    "zip without a suffix": {"hw": make_zip({"basics.py": CORRECT_SOURCE})},
    "stubs in the module": {"basics.py": STUB_SOURCE, "hw.ipynb": make_notebook(CORRECT_SOURCE)},
    "stubs in the notebook": {"basics.py": CORRECT_SOURCE, "hw.ipynb": make_notebook(STUB_SOURCE)},
    "the same twice": {
        "basics.py": CORRECT_SOURCE,
        "hw.ipynb": make_notebook(CORRECT_SOURCE.replace("2 * x", "2*x  # easy")),
    },
    "other scripts in names": {"задание é/作业.py": CORRECT_SOURCE},
    "with a report and photos": {
        "basics.py": CORRECT_SOURCE,
        "report.pdf": b"%PDF-1.4",
        "IMG_1.HEIC": b"\x00",
    },
}


@pytest.mark.parametrize("files", SUBMISSION_LAYOUTS.values(), ids=SUBMISSION_LAYOUTS)
def test_answers_are_found_without_a_warning(grade, files):
    record = grade(files)
    assert record.result.score == MAX_SCORE
    assert list_warning_and_error_codes(record) == []


def test_images_are_collected(tmp_path):
    (tmp_path / "s.zip").write_bytes(make_zip({"answers.md": "![](proof.jpg)", "proof.jpg": b"\xff\xd8"}))
    assert collect_files([tmp_path / "s.zip"]).read("proof.jpg") == b"\xff\xd8"


def test_a_called_stub_is_replaced_by_the_implementation_in_another_file(grade):
    module = "def double(x):\n    raise NotImplementedError\ndef total(x):\n    return sum(double(x)) / 2\n"
    assert (
        grade({"basics.py": module, "hw.ipynb": make_notebook(DOUBLE_SOURCE, EXTREMES_SOURCE)}).result.score
        == MAX_SCORE
    )


@pytest.mark.parametrize(
    ("preferred_path", "other_path"),
    [
        ("basics.py", "answers.py"),
        ("basics (2).py", "basics.py"),
        ("work.py", "old/basics.py"),
        ("basics.py", "basics - Copy.py"),
        ("z.py", "a/a.py"),
        ("work.py", "test_work.py"),
        ("hw_v10.py", "hw_v1.py"),
        ("work.py", "notes.txt"),
    ],
)
def test_the_preferred_version_is_graded_with_a_warning(grade, preferred_path, other_path):
    record = grade({preferred_path: CORRECT_SOURCE, other_path: INCORRECT_SOURCE})
    assert record.result.score == MAX_SCORE
    assert list_warning_and_error_codes(record)[0] == "duplicate_definitions"
    assert record.diagnostics[0].location == SourceLocation(preferred_path, 1)
    assert f"Not graded: {other_path}, line 1" in record.diagnostics[0].message
    assert list_statuses(grade({preferred_path: INCORRECT_SOURCE, other_path: CORRECT_SOURCE}))[0] == "failed"


def test_the_version_that_the_student_imports_is_graded(grade):
    files = {"basics.py": "from two import double", "one.py": INCORRECT_SOURCE, "two.py": CORRECT_SOURCE}
    assert grade(files).result.score == MAX_SCORE


NON_ASCII_SOURCE = (
    "# Größe – “naïve”\ndef double(größe):\n    return 2 * größe\n" + TOTAL_SOURCE + EXTREMES_SOURCE
)
ENCODED_SOURCES = {
    "BOM": NON_ASCII_SOURCE.encode("utf-8-sig"),
    "CRLF": NON_ASCII_SOURCE.replace("\n", "\r\n").encode(),
    "CR": NON_ASCII_SOURCE.replace("\n", "\r").encode(),
    "UTF-16": NON_ASCII_SOURCE.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": codecs.BOM_UTF16_BE + NON_ASCII_SOURCE.encode("utf-16-be"),
    "UTF-16 without a BOM": NON_ASCII_SOURCE.encode("utf-16-le"),
    "cp1252": NON_ASCII_SOURCE.encode("cp1252"),
    "a false declaration": f"# coding: utf-8\n{NON_ASCII_SOURCE}".encode("cp1252"),
    "cp1251": f"# Удвоение\n{CORRECT_SOURCE}".encode("cp1251"),
    "GBK": f"# 计算两倍\n{CORRECT_SOURCE}".encode("gbk"),
    "Shift JIS": f"# 二倍の表\n{CORRECT_SOURCE}".encode("shift_jis"),
    "Mac Roman": f"# çà et là\n{CORRECT_SOURCE}".encode("mac_roman"),
}


@pytest.mark.parametrize("content", ENCODED_SOURCES.values(), ids=ENCODED_SOURCES)
def test_the_encoding_of_a_script_does_not_affect_the_result(grade, content):
    assert grade(content).result == grade(CORRECT_SOURCE).result


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["hw.ipynb", "hw.json"])
def test_the_encoding_of_a_notebook_does_not_affect_the_score(grade, encoding, name):
    text = make_notebook(f"# @\n{CORRECT_SOURCE}").replace("@", "é").replace("\n", "\r\n")
    assert grade({name: text.encode(encoding)}).result.score == MAX_SCORE


def make_nested_zip(depth):
    return (
        make_zip({"inner.zip": make_nested_zip(depth - 1)})
        if depth > 1
        else make_zip({"basics.py": CORRECT_SOURCE})
    )


# The files, the code of the diagnostic, and the file or the cause that its message must name.
UNGRADABLE_SUBMISSIONS = {
    "nothing": ({}, "empty_submission", ""),
    "empty file": ({"basics.py": ""}, "file_empty", "basics.py"),
    "empty archive": ({"hw.zip": b""}, "file_skipped", "the file is empty"),
    "truncated notebook": ({"hw.ipynb": make_notebook(CORRECT_SOURCE)[:90]}, "file_skipped", "cut short"),
    "truncated zip": ({"hw.zip": make_zip({"basics.py": CORRECT_SOURCE})[:60]}, "file_skipped", "cut short"),
    "truncated tar": ({"hw.tar": make_tar({"basics.py": CORRECT_SOURCE})[:550]}, "file_skipped", "cut short"),
    "not a tar": ({"hw.gz": gzip.compress(b"text")}, "file_skipped", "not a readable zip or tar"),
    "only a PDF": ({"report.pdf": b"%PDF-1.4"}, "no_functions", "report.pdf"),
    "a PDF named .py": ({"basics.py": b"%PDF-1.4\n\xe2\xe3"}, "file_skipped", "a document or a web page"),
    "a page named .ipynb": (
        {"hw.ipynb": "<!DOCTYPE html><p>Sign in"},
        "file_skipped",
        "a document or a web page",
    ),
    "binary": ({"basics.py": bytes(range(256)) * 20}, "no_functions", "basics.py"),
    "deep JSON": ({"hw.ipynb": '{"metadata": ' + "[" * 10**6}, "file_skipped", "hw.ipynb"),
    "other assignment": ({"hw2.py": "def sift(image):\n    return 1"}, "other_assignment", "sift"),
    "only stubs": ({"basics.py": STUB_SOURCE}, "only_stubs", ""),
    "rar": ({"hw.rar": b"Rar!\x1a\x07\x00"}, "file_skipped", "RAR archive"),
    "rar named zip": ({"hw.zip": b"Rar!\x1a\x07\x00"}, "file_skipped", "RAR archive"),
    "7z": ({"hw.7z": b"7z\xbc\xaf\x27\x1c"}, "file_skipped", "7z archive"),
    "nested too deeply": ({"hw.zip": make_nested_zip(5)}, "file_skipped", "nested more than 4 deep"),
    "directories too deep": (
        {"hw.zip": make_zip({"a/" * 40 + "basics.py": CORRECT_SOURCE})},
        "file_skipped",
        "nested more than 32 deep",
    ),
    "too many files": ({"hw.zip": b"PK\x01\x02" * 100_001}, "submission_refused", "more than 100,000 files"),
    "too much code": (
        {"basics.py": CORRECT_SOURCE + "x = 1\n" * 200_000},
        "file_skipped",
        "more than 1,000,000 characters",
    ),
}


# These are read completely and contain no answer. The others may contain an unread one.
ZERO_SCORE_CASES = {
    "nothing",
    "empty file",
    "empty archive",
    "only a PDF",
    "binary",
    "other assignment",
    "only stubs",
}


@pytest.mark.parametrize("name", UNGRADABLE_SUBMISSIONS)
def test_an_ungradable_submission_has_a_diagnostic_with_the_cause(grade, name):
    files, code, cause = UNGRADABLE_SUBMISSIONS[name]
    record = grade(files)
    is_on_hold = name not in ZERO_SCORE_CASES
    assert list_statuses(record) == ["error" if is_on_hold else "missing"] * 3
    assert record.result.score == (None if is_on_hold else 0)
    assert code in list_warning_and_error_codes(record)
    message = find_diagnostics(record, code)[0].message
    assert cause in message
    assert message in record.result.notes


def test_code_among_many_small_data_files_is_graded(grade):
    data = {f"data/{number}.txt": "1" for number in range(10_100)}
    assert grade({"hw.zip": make_zip(data | {"basics.py": CORRECT_SOURCE})}).result.score == MAX_SCORE


def test_an_unreadable_archive_puts_only_missing_answers_on_hold(grade):
    files = {
        "hw.7z": b"7z\xbc\xaf\x27\x1c",
        "basics.py": "def double(x): return x\ndef total(x): return sum(x)",
    }
    assert [problem.score for problem in grade(files).result.problems] == [0, 3, None]


def test_an_unreadable_directory_is_on_hold(grade, monkeypatch):
    list_directory = os.listdir

    def deny_one_directory(path):
        if str(path).endswith("v1.2"):
            raise PermissionError(13, "Permission denied")
        return list_directory(path)

    monkeypatch.setattr(os, "listdir", deny_one_directory)
    record = grade({"v1.2/basics.py": CORRECT_SOURCE})
    assert record.result.score is None
    assert list_locations(record, "file_skipped") == [SourceLocation("v1.2")]
    assert "v1.2 was left out: Permission denied" in record.result.problems[0].feedback


@pytest.mark.parametrize("make_archive", [make_zip, lambda files: make_tar(files, "gz")], ids=["zip", "tar"])
def test_an_archive_over_the_size_limit_is_refused(grade, monkeypatch, make_archive):
    monkeypatch.setattr(files_module, "MAX_BYTES", 2**20)
    record = grade({"hw.zip": make_archive({"basics.py": CORRECT_SOURCE, "zeros.bin": bytes(2**21)})})
    assert list_warning_and_error_codes(record) == ["submission_refused"]
    assert "more than 1 MB" in record.diagnostics[0].message


@pytest.mark.parametrize("make_archive", [make_zip, make_tar])
def test_members_with_paths_outside_the_archive_are_skipped(grade, tmp_path, make_archive):
    unsafe_paths = [
        "../basics.py",
        f"{tmp_path}/basics.py",
        "a/../../basics.py",
        "..\\basics.py",
        "C:/basics.py",
    ]
    record = grade(
        {
            "hw.zip": make_archive(
                {"a/b/work.py": CORRECT_SOURCE} | dict.fromkeys(unsafe_paths, INCORRECT_SOURCE)
            )
        }
    )
    assert record.result.score == MAX_SCORE
    assert list_warning_and_error_codes(record) == ["file_skipped"] * len(unsafe_paths)
    assert list_locations(record, "file_skipped") == list(map(SourceLocation, unsafe_paths))
    assert not (tmp_path / "basics.py").exists()


def test_links_are_never_followed(grade, tmp_path):
    (tmp_path / "basics.py").write_text(CORRECT_SOURCE)
    zip_link, tar_link = zipfile.ZipInfo("basics.py"), tarfile.TarInfo("basics.py")
    zip_link.external_attr = 0o120777 << 16
    tar_link.type, tar_link.linkname = tarfile.SYMTYPE, str(tmp_path / "basics.py")

    def add_links(directory):
        (directory / "basics.py").symlink_to(tmp_path / "basics.py")
        (directory / "classmate").symlink_to(tmp_path)
        os.mkfifo(directory / "pipe.py")

    record = grade(
        {"a.zip": make_zip({zip_link: tar_link.linkname}), "b.tar": make_tar({tar_link: ""})},
        prepare=add_links,
    )
    assert record.result.score is None
    assert list_warning_and_error_codes(record) == ["file_skipped"] * 5
    skipped_paths = {location.file for location in list_locations(record, "file_skipped")}
    assert skipped_paths == {"a.zip/basics.py", "b.tar/basics.py", "basics.py", "classmate", "pipe.py"}
