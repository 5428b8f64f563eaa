"""Killed processes, a full disk, concurrent commands, and gradebooks of earlier formats."""

import multiprocessing
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from msgspec import structs

import grader
from grader import GraderError
from grader.gradebook.database import migrations
from grader.gradebook.database.backups import list_backups
from grader.gradebook.database.connection import open_gradebook
from grader.gradebook.database.marks import read_marking_values
from tests.support.common import CORRECT_SOURCE, ROOT, snapshot_directory, write_files
from tests.support.platforms import POLICY, UNSIGNED_TOTAL_SOURCE

STUDENT_COUNT = 12


def make_submissions(version):
    return {
        f"s{index:02}.py": (UNSIGNED_TOTAL_SOURCE if (index + version) % 3 else CORRECT_SOURCE)
        + f"# {version}"
        for index in range(STUDENT_COUNT)
    }


def make_mark_sheet(question, points):
    return f"student,{question}\n" + "".join(f"s{index:02},{points}\n" for index in range(STUDENT_COUNT))


def start_grader(term, *arguments, command_prefix=()):
    command = [*command_prefix, sys.executable, "-m", "grader", *map(str, arguments)]
    return subprocess.Popen(
        command, cwd=term.root / "course", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


def get_grade_arguments(term):
    return "grade", "basics", term.root / "download", "--out", term.output_directory, "--jobs", 1


def snapshot_results(output_directory):
    """Return the files and the history of `output_directory`, without anything that depends on the clock."""
    with closing(sqlite3.connect(output_directory / "gradebook.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    files = {
        path: content
        for path, content in snapshot_directory(output_directory).items()
        if path.parts[0] not in ("gradebook.sqlite", ".lock", "backups")
    }
    return files, [change[1:] for change in grader.history(output_directory)]


def read_stored_marks(output_directory):
    """Return the marks without their digests, which change with the attempt that has the marked answer."""
    with open_gradebook(output_directory) as gradebook:
        return {
            key: structs.replace(mark, upload_digest="")
            for key, mark in read_marking_values(gradebook, "mark").items()
        }


@pytest.fixture
def resubmission(term):
    """A marked class with a new download.

    The value is a function that restores this state, and the results of an uninterrupted grading run.
    """
    term.grade_download(make_submissions(0))
    term.enter_marks(make_mark_sheet("total", 1))
    term.write_download(make_submissions(1))
    saved_directory = shutil.copytree(term.output_directory, term.root / "saved")
    term.grade_download()
    expected_results = snapshot_results(term.output_directory)

    def restore_output_directory():
        shutil.rmtree(term.output_directory)
        shutil.copytree(saved_directory, term.output_directory)

    restore_output_directory()
    return restore_output_directory, expected_results


def fork_grading_until_first_write(term):
    path = term.output_directory / "gradebook.sqlite"
    initial_mtime, process = (
        path.stat().st_mtime_ns,
        multiprocessing.get_context("fork").Process(target=term.grade_download),
    )
    process.start()
    while path.stat().st_mtime_ns == initial_mtime and process.is_alive():
        time.sleep(0.001)
    return process


@pytest.mark.parametrize("seed", range(2))
def test_grading_recovers_from_a_kill_at_random_times(term, resubmission, monkeypatch, seed):
    # Save after every submission, so that some kills occur between saves.
    monkeypatch.setattr("grader.api.jobs._SECONDS_BETWEEN_SAVES", 0)
    (restore_output_directory, expected_results), rng, expected_marks = (
        resubmission,
        random.Random(seed),
        read_stored_marks(term.output_directory),
    )
    process, start_time = fork_grading_until_first_write(term), time.monotonic()
    process.join()
    duration, kill_count = time.monotonic() - start_time, 0
    while kill_count < 25:
        restore_output_directory()
        process = fork_grading_until_first_write(term)
        time.sleep(rng.random() * duration)
        process.kill()
        process.join()
        if process.exitcode != -signal.SIGKILL:
            duration *= 0.9
            continue
        kill_count += 1
        assert read_stored_marks(term.output_directory) == expected_marks
        term.grade_download()
        assert snapshot_results(term.output_directory) == expected_results


def test_a_first_run_that_is_killed_can_be_repeated(term):
    write_files(term.output_directory, {"gradebook.sqlite": "", ".writing": "half a page"})
    with pytest.raises(GraderError, match="is empty"):
        grader.report(term.output_directory)
    assert term.grade_download({"ada.py": CORRECT_SOURCE}).results["ada"].score == 6
    assert not (term.output_directory / ".writing").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
def test_grading_recovers_from_a_full_disk(term, resubmission):
    (restore_output_directory, expected_results), expected_marks = (
        resubmission,
        read_stored_marks(term.output_directory),
    )
    # The disk exists only for this command. Its final content is copied out.
    script = (
        'mount -t tmpfs -o size=8m none "$0" && cp -a "$0/../../saved/." "$0" && '
        'head -c $(( $(df -B1 --output=avail "$0" | tail -1) - $1 )) /dev/zero > "$0/.filler"; shift; '
        '"$@"; status=$?; rm "$0/.filler"; cp -a "$0" "$0.after"; exit $status'
    )
    messages = set()
    for kilobytes in (0, 16, 40, 96, 160, 256):
        restore_output_directory()
        command_prefix = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            script,
            str(term.output_directory),
            str(kilobytes * 1024),
        ]
        with start_grader(term, *get_grade_arguments(term), command_prefix=command_prefix) as process:
            message = process.stderr.read().decode()
        if process.returncode:
            assert process.returncode == 2, message
            assert message.count("\n") == 1, message
            messages.add(message.rpartition(": ")[2].strip())
        shutil.rmtree(term.output_directory)
        term.output_directory.with_suffix(".after").rename(term.output_directory)
        assert read_stored_marks(term.output_directory) == expected_marks
        term.grade_download()
        assert snapshot_results(term.output_directory) == expected_results
    assert "database or disk is full." in messages


def test_a_full_disk_leaves_no_truncated_report(term, resubmission, monkeypatch):
    write_bytes = type(term.output_directory).write_bytes

    def write_until_disk_full(path, content):
        if b"s06" in content:
            write_bytes(path, content[:100])
            raise OSError(28, "No space left on device")
        write_bytes(path, content)

    with monkeypatch.context() as patch, pytest.raises(GraderError, match="No space left on device"):
        patch.setattr(type(term.output_directory), "write_bytes", write_until_disk_full)
        term.grade_download()
    assert all(path.read_text().endswith("</html>") for path in term.output_directory.glob("reports/*"))
    term.grade_download()
    assert snapshot_results(term.output_directory) == resubmission[1]


def test_concurrent_commands_lose_no_update(term, resubmission):
    write_files(
        term.root, {"total.csv": make_mark_sheet("total", 1.5), "curve.csv": make_mark_sheet("curve", 2)}
    )
    commands = [get_grade_arguments(term), get_grade_arguments(term), ("report", term.output_directory)]
    commands += [
        ("mark", term.output_directory, "--csv", term.root / name) for name in ("total.csv", "curve.csv")
    ]
    for process in [start_grader(term, *command) for command in commands]:
        message = process.communicate()[1]
        assert process.returncode == 0, message
    assert term.read_column("final_score") == {
        f"s{index:02}": "8" if (index + 1) % 3 else "9.5" for index in range(STUDENT_COUNT)
    }
    concurrent_results = snapshot_results(term.output_directory)
    assert term.grade_download().graded_count == 0
    assert snapshot_results(term.output_directory) == concurrent_results


def load_dump(name, path):
    """Create the database `path` from the dump `name`, which an earlier release wrote and is never edited."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript((ROOT / f"tests/data/stored/{name}.sql").read_text("utf-8"))
    return path


def restore_gradebook(version, directory):
    return load_dump(f"gradebook-{version}", directory / "gradebook.sqlite").parent


@pytest.mark.parametrize("is_opened", [False, True])
def test_copies_of_a_packet_of_format_2_merge_without_loss(term, open_tab, is_opened):
    """The first copy was merged once under format 2, and marked further."""
    load_dump("gradebook-2-with-packet", term.output_directory / "gradebook.sqlite")
    copies = [load_dump(f"packet-2-{name}-copy", term.root / name) for name in ("first", "second")]
    if is_opened:
        for path in copies:
            assert '<img src="page/' in open_tab(path).open_answer("ada", "curve").html
    merged_count, (conflict,), _ = grader.merge_packets(term.output_directory, copies)
    assert merged_count == 3
    assert conflict.marker == "vic"
    assert conflict.value.points == 1
    assert term.read_column("total (written)") == {"ada": "1.5", "ben": "0.5"}
    assert term.read_column("curve (written)") == {"ada": "", "ben": "2"}
    assert grader.merge_packets(term.output_directory, copies)[:2] == (0, [])


@pytest.mark.parametrize("version", range(1, migrations.FORMAT_VERSION + 1))
def test_a_gradebook_of_every_format_opens_without_data_loss(term, open_tab, version):
    assert grader.report(restore_gradebook(version, term.output_directory)).changes == []
    assert term.read_column("final_score") == {"aokafor": "9.5", "blindq": "5.4", "iquispe": ""}
    assert term.read_column("state")["iquispe"] == "no submission"
    text = grader.explain(term.output_directory, "blindq", "total")
    for expected in (
        "return abs(x).sum()",
        "You drop the signs.",
        "Expected: ",
        "tam gave 1.",
        "1 day late",
        "first graded",
    ):
        assert expected in text or expected in grader.explain(term.output_directory, "blindq")
    assert "Label the axes." in (term.output_directory / "reports/blindq.html").read_text()
    times = "student,submitted\nblindq,2026-03-04 09:00\n"
    term.write_staff_files(
        {"policy.toml": POLICY, "times.csv": times}
    )  # the policy now says who applies penalties
    assert grader.export(term.output_directory, "canvas").students == 2
    tab = open_tab().open_answer("canvas:4102", "total")
    assert tab.view["score"] == 1.5
    assert ("has not been read yet" if version == 1 else "It does not") in tab.html
    assert tab.send_action("UndoLastAction").view["score"] == (1.5 if version == 1 else 1)


def test_format_3_keeps_files_withdrawn_downloads_and_their_marks(term):
    grader.withdraw(restore_gradebook(3, term.output_directory), download=2, undo=True)
    assert term.read_column("curve (written)")["aokafor"] == "0"
    assert (
        grader.grade(term.course, "basics", None, term.output_directory, force=True, jobs=1).graded_count == 3
    )
    assert term.read_column("score")["aokafor"] == "4.5"


def test_a_migration_is_atomic(term, monkeypatch):
    path, read_script = (
        restore_gradebook(1, term.output_directory) / "gradebook.sqlite",
        migrations.read_script,
    )
    original_content = path.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(GraderError, match="Cannot use the gradebook"):
        patch.setattr(
            migrations,
            "read_script",
            lambda name: read_script(name) + ("not SQL" if name == "migrate_to_3" else ""),
        )
        grader.report(term.output_directory)
    assert path.read_bytes() == original_content
    assert grader.report(term.output_directory).changes == []
    assert "format-1" in list_backups(term.output_directory)[0].name
    monkeypatch.setattr(migrations, "FORMAT_VERSION", migrations.FORMAT_VERSION - 1)
    with pytest.raises(GraderError, match="newer version"):
        grader.report(term.output_directory)


def test_another_assignments_gradebook_or_another_database_is_rejected(term):
    with open_gradebook(restore_gradebook(1, term.output_directory)) as gradebook:
        gradebook._connection.execute("UPDATE assignment SET name = 'other'")
    with pytest.raises(GraderError, match="holds the results of 'other'"):
        term.grade_download({"ada.py": CORRECT_SOURCE})
    with open_gradebook(term.output_directory) as gradebook:
        gradebook._connection.execute("PRAGMA application_id = 0")
    with pytest.raises(GraderError, match="is not a gradebook"):
        term.grade_download()
