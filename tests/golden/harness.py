"""Running the command line, and reading stored files without the engine."""

import csv
import io
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

DIRECTORY = Path(__file__).parent
FIXTURES = DIRECTORY / "fixtures"
# The gradebooks that are kept as SQL dumps. The other platforms store no further key.
STORED_GRADEBOOKS = ["directory", "canvas", "anonymous", "moodle", "gradescope"]
# Objects whose keys are data, such as file names. Their keys are listed as `*`.
_MAPPING_NAMES = {
    "answers",
    "failures",
    "files",
    "losses",
    "originals",
    "ours",
    "provided",
    "scans",
    "scores",
}
_MAPPING_NAMES |= {"weights", "yours"}


def load_expected(name):
    return json.loads((DIRECTORY / "expected" / f"{name}.json").read_text("utf-8"))


def run_python(*arguments, cwd, exit_status=0, environment=None):
    """Return the standard output of a Python process, which must end with `exit_status`."""
    process = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"LOGNAME": "tam", "OPENBLAS_NUM_THREADS": "1"} | (environment or {}),
        capture_output=True,
        encoding="utf-8",
    )
    assert process.returncode == exit_status, process.stdout + process.stderr
    return process.stdout


def run_grader(*arguments, **options):
    return run_python("-m", "grader", *arguments, **options)


@contextmanager
def serve_marking_page(path, marker):
    """Yield the address of `grader mark` for the output directory or packet `path`."""
    command = [sys.executable, "-m", "grader", "mark", str(path), "--marker", marker]
    with subprocess.Popen(command, cwd=path.parent, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)


def list_files(directory):
    return sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file())


def read_csv(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8-sig"))))


def read_lines(path):
    return path.read_text("utf-8-sig").splitlines()


def run_query(path, query):
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
        return [list(row) for row in database.execute(query)]


def restore_term(version, destination):
    """Copy the term that the engine `version` stored to `destination`, with a database for each SQL dump."""
    shutil.copytree(FIXTURES / version / "term", destination)
    for dump_path in destination.rglob("*.sql"):
        with closing(sqlite3.connect(dump_path.with_suffix(""))) as database:
            database.executescript(dump_path.read_text("utf-8"))
        dump_path.unlink()
    return destination


def read_schema(path):
    """Return the format numbers, and each statement of the schema without comments and line breaks."""
    statements = run_query(path, "SELECT sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY name")
    return {
        "application_id": run_query(path, "PRAGMA application_id")[0][0],
        "user_version": run_query(path, "PRAGMA user_version")[0][0],
        "statements": [" ".join(re.sub("--.*", "", sql).split()) for (sql,) in statements],
    }


def collect_key_paths(value, prefix=""):
    """Return the path and type of each leaf of `value`, such as `parts[].score: number`."""
    if isinstance(value, str) and value.startswith(('{"', '[{"')):  # JSON inside JSON
        value = json.loads(value)
    if isinstance(value, dict):
        is_mapping = prefix.rpartition(".")[2] in _MAPPING_NAMES
        children = [(f"{prefix}.{'*' if is_mapping else key}", item) for key, item in value.items()]
    elif isinstance(value, list):
        children = [(f"{prefix}[]", item) for item in value]
    else:
        type_name = "number" if type(value) in (int, float) else type(value).__name__
        return {f"{prefix.lstrip('.')}: {'null' if value is None else type_name}"}
    return {path for child_prefix, item in children for path in collect_key_paths(item, child_prefix)}


def collect_stored_keys(paths):
    """Return the key paths in each column that holds JSON, over the databases `paths`."""
    keys = {}
    query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    for path in paths:
        for table, column in run_query(path, query):
            for (text,) in run_query(path, f'SELECT DISTINCT "{column}" FROM "{table}"'):
                if isinstance(text, str) and text.startswith(("{", "[")):
                    keys.setdefault(f"{table}.{column}", set()).update(collect_key_paths(json.loads(text)))
    keys.get("scores.result", set()).discard("unconfirmed: number")  # only a self-test gives it a value
    return {column: sorted(key_paths) for column, key_paths in sorted(keys.items()) if key_paths}


def collect_bundle_keys(bundle):
    manifest = json.loads((bundle / "selftest/release.json").read_bytes())
    suite = msgspec.msgpack.decode((bundle / "selftest/public.suite").read_bytes())
    return {
        "release.json": sorted(collect_key_paths(manifest)),
        "public.suite": sorted(collect_key_paths(suite)),
    }


def read_history(output_directory):
    """Return one line for each row of the history, without its time and the wording of its cause."""
    database = output_directory / "gradebook.sqlite"
    rows = run_query(database, "SELECT * FROM history ORDER BY rowid")
    return [f"{student}, {item}: {old} -> {new}" for _, student, item, old, new, _ in rows]


def read_result(output_directory, student):
    """Return a student's JSON result without the sentences that `report` composes. Long texts are cut."""
    result = json.loads((output_directory / "results" / f"{student}.json").read_bytes())
    del result["final"]["notes"]
    result["problems"] = [problem for problem in result["problems"] if "adjusted" not in problem]
    return json.loads(
        json.dumps(result),
        object_hook=lambda fields: {
            key: item[:70] if isinstance(item, str) else item for key, item in fields.items()
        },
    )


def extract_numbers(text):
    return set(re.findall(r"\d+(?:\.\d+)?", text))


def unpack_wheel(bundle, destination):
    """Return the environment in which Python imports the students' engine of `bundle`."""
    (wheel_path,) = bundle.glob("selftest/*.whl")
    shutil.unpack_archive(wheel_path, destination, "zip")
    return {"PYTHONPATH": str(destination)}


def list_archive(path):
    with zipfile.ZipFile(path) as archive:
        return sorted(archive.namelist())


def read_archive_member(path, name):
    with zipfile.ZipFile(path) as archive:
        return archive.read(name)


def read_releases(course):
    return json.loads((course / "releases.json").read_bytes())
