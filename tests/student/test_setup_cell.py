"""The notebook's first code cell reports each failure in one line. pip never uses a package index here."""

import ast
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import nbformat
import pip
import pytest
from nbclient import NotebookClient

from tests.support.common import make_zip, write_files

SYSTEM_PYTHON = "/usr/bin/python3"
COLAB_MOCK = """\
import sys, types
for name in ("google", "google.colab", "google.colab.files"):
    sys.modules[name] = types.ModuleType(name)
sys.modules["google.colab.files"].upload = lambda: print("Upload requested")
"""


@pytest.fixture
def cell_source(released):
    return nbformat.read(released.bundle_directory / "basics.ipynb", 4).cells[1].source


@pytest.fixture
def venv_python(tmp_path):
    """The interpreter of a virtual environment without any packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    return tmp_path / "venv/bin/python"


def get_site_packages(python):
    return next(python.parents[1].glob("lib/*/site-packages"))


def add_pip(python):
    (get_site_packages(python) / "pip").symlink_to(Path(pip.__file__).parent)


def run_cell(python, source, directory, **variables):
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("PIP_", "PYTHON"))}
    environment |= {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    return subprocess.run(
        [python, "-c", source], cwd=directory, env=environment | variables, capture_output=True, text=True
    )


def assert_one_line_error(result, pattern):
    assert result.returncode == 1
    (message,) = result.stderr.splitlines()
    assert re.search(pattern, message)
    assert ". " not in message
    assert "Ready." not in result.stdout


def test_the_cell_has_only_the_statements_that_the_grader_recognises(cell_source):
    definition, call, imports = ast.parse(cell_source, feature_version=(3, 4)).body
    assert definition.name == "set_up"
    assert ast.unparse(call) == "set_up()"
    assert imports.module == "grader"


@pytest.mark.parametrize("version", [(3, 8), (3, 13), (3, 14)])
def test_an_older_python_is_reported_before_any_upload(cell_source, tmp_path, version):
    source = f"{COLAB_MOCK}sys.version_info = {version}\n{cell_source}"
    result = run_cell(sys.executable, source, tmp_path)
    assert_one_line_error(result, rf"needs Python 3\.15 .* Python 3\.{version[1]}: install")
    assert result.stdout == ""


def test_an_older_system_python_is_reported(cell_source, bundle):
    version_check_source = "import sys; sys.exit(sys.version_info >= (3, 15))"
    if (
        not shutil.which(SYSTEM_PYTHON)
        or subprocess.run([SYSTEM_PYTHON, "-c", version_check_source]).returncode
    ):
        pytest.skip(f"{SYSTEM_PYTHON} is not an older Python")
    assert_one_line_error(run_cell(SYSTEM_PYTHON, cell_source, bundle), r"needs Python 3\.15")


def test_missing_pip_is_reported(cell_source, bundle, venv_python):
    assert_one_line_error(run_cell(venv_python, cell_source, bundle), "needs pip.*-m ensurepip")


def test_unavailable_packages_are_reported(cell_source, bundle, venv_python):
    add_pip(venv_python)
    assert_one_line_error(run_cell(venv_python, cell_source, bundle), "check your internet connection")


def test_a_refused_connection_is_reported(cell_source, bundle, venv_python):
    add_pip(venv_python)
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        index_url = f"http://127.0.0.1:{closed_port.getsockname()[1]}/simple"
        variables = {"PIP_NO_INDEX": "0", "PIP_INDEX_URL": index_url, "PIP_RETRIES": "1", "no_proxy": "*"}
        result = run_cell(venv_python, cell_source, bundle, **variables)
    assert_one_line_error(result, "check your internet connection")


@pytest.mark.parametrize(
    ("pip_error", "expected"),
    [
        ("error: externally-managed-environment", "managed by your system.*create a virtual environment"),
        ("OSError: [Errno 30] Read-only file system: '/lib'", "can write to: create a virtual environment"),
        ("OSError: [Errno 13] Permission denied: '/lib'", "can write to: create a virtual environment"),
        ("OSError: [Errno 28] No space left on device", "more disk space"),
        ("An unforeseen error.\nOn two lines.", "to see why, run .* pip install -r requirements.txt"),
    ],
)
def test_a_pip_failure_is_summarized(cell_source, bundle, venv_python, pip_error, expected):
    write_files(get_site_packages(venv_python), {"pip.py": f"raise SystemExit({pip_error!r})"})
    assert_one_line_error(run_cell(venv_python, cell_source, bundle), expected)


@pytest.mark.parametrize("corrupt", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:999])])
def test_a_missing_or_truncated_wheel_is_reported(cell_source, bundle, venv_python, corrupt):
    add_pip(venv_python)
    corrupt(next(bundle.glob("selftest/*.whl")))
    assert_one_line_error(
        run_cell(venv_python, cell_source, bundle), "missing or damaged: download basics.zip"
    )


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda archive: archive[: len(archive) // 2],
        lambda archive: archive[:5000] + bytes(100) + archive[5100:],
        lambda archive: b"<html>Please log in</html>",
        lambda archive: make_zip({"other/notes.txt": "Another archive"}),
    ],
    ids=["truncated", "corrupt member", "login page", "other archive"],
)
def test_a_corrupt_zip_is_reported_and_not_extracted(cell_source, released, tmp_path, corrupt):
    write_files(tmp_path, {"basics.zip": corrupt(released.archive.read_bytes())})
    assert_one_line_error(run_cell(sys.executable, cell_source, tmp_path), "basics.zip is damaged.*download")
    assert os.listdir(tmp_path) == ["basics.zip"]


def test_an_intact_zip_is_preferred_to_a_newer_corrupt_one(cell_source, released, tmp_path):
    write_files(tmp_path, {"basics (1).zip": released.archive.read_bytes(), "basics.zip": b"PK"})
    assert run_cell(sys.executable, cell_source, tmp_path).stdout.endswith("Ready.\n")


def test_a_cancelled_upload_is_reported(cell_source, tmp_path):
    result = run_cell(sys.executable, COLAB_MOCK + cell_source, tmp_path)
    assert result.stdout == "Upload requested\n"
    assert_one_line_error(result, "put basics.zip beside it")


def test_jupyter_shows_the_error_message_without_a_traceback(cell_source, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell_source)])
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": tmp_path}}).execute()
    (output,) = notebook.cells[0].outputs
    assert output.output_type == "error"
    assert output.traceback == [output.evalue]
    assert "put basics.zip beside it" in output.evalue
