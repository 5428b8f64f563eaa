"""Fixtures that score the same files with plain Python, `check` and the notebook's `check`."""

import json
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tests.support.common import run_grader, write_files
from tests.support.notebooks import execute_notebook

SCORING_SCRIPT = """
import numpy as _np
_score = 0
for _function, _reference, _points in (
    (double, lambda x: 2 * x, 2), (total, _np.sum, 3), (extremes, lambda x: (x.min(), x.max()), 1)
):
    _inputs = [_np.array([3.5, 1.0, 2.0]), -_np.arange(1.0, 9.0)]
    _score += _points * (False not in [_np.allclose(_function(x.copy()), _reference(x)) for x in _inputs])
print("\\nscore", _score)
"""


@pytest.fixture
def copy_bundle(released, tmp_path_factory):
    def copy_with_files(files):
        return write_files(
            shutil.copytree(released.bundle_directory, tmp_path_factory.mktemp("bundle") / "basics"), files
        )

    return copy_with_files


@pytest.fixture
def run_python(copy_bundle):
    """Return a function that scores basics.py as an imported module or, if that fails, as a script."""

    def get_score(files):
        importing_script = {"score.py": f"from basics import double, total, extremes\n{SCORING_SCRIPT}"}
        for name, changes in (
            ("score.py", importing_script),
            ("basics.py", {"basics.py": files["basics.py"] + SCORING_SCRIPT}),
        ):
            directory = copy_bundle(files | changes)
            process = subprocess.run(
                [sys.executable, name], cwd=directory, input="", capture_output=True, text=True
            )
            if process.stdout.endswith("score 6\n"):
                break
        assert process.returncode == 0, process.stderr
        return int(process.stdout.split()[-1])

    return get_score


@pytest.fixture
def run_check(copy_bundle):
    return lambda files: json.loads(run_grader("check", "--json", cwd=copy_bundle(files)).stdout)


@pytest.fixture
def run_notebook_check(copy_bundle):
    def get_result(cells, files):
        report_cell = "import msgspec\nprint('@result', msgspec.json.encode(check().result).decode())"
        sources = ["from grader import check", *cells, report_cell]
        notebook_node = new_notebook(cells=list(map(new_code_cell, sources)))
        directory = copy_bundle(files)
        nbformat.write(notebook_node, directory / "basics.ipynb")
        return json.loads(execute_notebook(notebook_node, directory)[report_cell].rpartition("@result ")[2])

    return get_result
