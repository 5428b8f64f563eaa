"""Correct answers to the course in tests/data/course, and helpers that build and inspect submissions."""

import io
import json
import os
import subprocess
import sys
import tarfile
import zipfile
from functools import cache
from pathlib import Path

import numpy as np

import grader
from grader import codec
from grader.judges import Wrong

ROOT = Path(__file__).parents[2]
DOUBLE_SOURCE = "def double(x):\n    return 2 * x\n"
TOTAL_SOURCE = "def total(x):\n    return sum(x)\n"
EXTREMES_SOURCE = "def extremes(x):\n    return min(x), max(x)\n"
CORRECT_SOURCE = DOUBLE_SOURCE + TOTAL_SOURCE + EXTREMES_SOURCE
STUB_SOURCE = "".join(
    f"def {name}(x):\n    raise NotImplementedError\n" for name in ("double", "total", "extremes")
)
MAX_SCORE = 6
# A line of student code after which only the kernel can deny an action.
DISABLE_AUDIT_HOOK = "__import__('sys').modules['grader.execution.audit_hook']._policies.clear()"


def make_source_with_double(body, preamble=""):
    """Return correct answers, except that `double`, the first target, has `body` and follows `preamble`."""
    indented_body = body.replace("\n", "\n    ")
    return (
        f"import numpy as np\n{preamble}\ndef double(x):\n    "
        f"{indented_body}\n{TOTAL_SOURCE}{EXTREMES_SOURCE}"
    )


def make_cell(source, cell_type="code", **fields):
    """Return a notebook cell of `cell_type` with `source` and the extra `fields`."""
    return {"cell_type": cell_type, "metadata": {}, "source": source.splitlines(keepends=True), **fields}


def make_notebook(*cells, **fields):
    """Return the JSON of a notebook with `cells` and the extra `fields`. A string is a code cell."""
    cells = [make_cell(item) if isinstance(item, str) else item for item in cells]
    return json.dumps(
        {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5, **fields}, indent=1
    )


def to_bytes(content):
    """Return `content`, encoded as UTF-8 if it is a string."""
    return content.encode() if isinstance(content, str) else content


def make_zip(files):
    """Return a zip archive of `files`, which maps names to contents."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def make_tar(files, compression=""):
    """Return a tar archive of `files`, which maps names or `TarInfo`s to contents, with `compression`."""
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            member.size = len(to_bytes(content))
            archive.addfile(member, io.BytesIO(to_bytes(content)))
    return stream.getvalue()


def write_files(directory, files):
    """Write `files`, which maps relative paths to contents, into `directory`, and return `directory`."""
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(to_bytes(content))
    return directory


def replace_in_file(path, old, new):
    """Replace `old`, which must occur in the file `path`, by `new`."""
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def snapshot_directory(directory):
    """Return the content of each file under `directory`, by relative path."""
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def run_grader(*arguments, python=sys.executable, env=None, **options):
    """Run the CLI under `python` with `arguments`, the extra variables `env` and the subprocess `options`."""
    command = [python, "-m", "grader", *map(str, arguments)]
    environment = os.environ | (env or {})
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", env=environment, timeout=600, **options
    )


def is_accepted(judge, answer, call):
    """Return whether `judge` accepts `answer` for `call`."""
    try:
        with np.errstate(all="ignore"):
            judge.check(answer, call)
    except Wrong:
        return False
    return True


def round_trip_answer(answer):
    """Return the value that a judge receives when a student's function returns `answer`."""
    return codec.decode_answer(codec.encode_answer(answer))


@cache
def build_real_assignment(name):
    """Build the real course's assignment `name`. Fail if validation fails, or if starter/ is stale."""
    return grader.build(grader.open_course(ROOT), name, check=True)[0]


def list_statuses(record):
    """Return the status of each problem of `record`."""
    return [problem.status for problem in record.result.problems]


def get_feedback(record, problem_index=0):
    """Return the feedback on the problem at `problem_index` of `record`."""
    return record.result.problems[problem_index].feedback


def join_notes(record):
    """Return the notes of `record` as one string."""
    return " ".join(record.result.notes)


def list_codes(record):
    """Return the code of each diagnostic of `record`, which may also be a file tree or a plan."""
    return [diagnostic.code for diagnostic in record.diagnostics]


def list_warning_and_error_codes(record):
    """Return the codes of the warnings and errors of `record`."""
    return [diagnostic.code for diagnostic in record.diagnostics if diagnostic.severity != "info"]


def find_diagnostics(record, code):
    """Return the diagnostics of `record` that have `code`."""
    return [diagnostic for diagnostic in record.diagnostics if diagnostic.code == code]


def list_locations(record, code):
    """Return the location of each diagnostic of `record` that has `code`."""
    return [diagnostic.location for diagnostic in find_diagnostics(record, code)]
