"""The starter notebook, under a real Jupyter kernel."""

import json
import shutil
import zipfile

import nbformat
from nbformat.v4 import new_code_cell

from tests.support.common import DOUBLE_SOURCE, EXTREMES_SOURCE, TOTAL_SOURCE
from tests.support.notebooks import execute_notebook, fill_starter_notebook

# Mocks of the Colab functions that the notebook calls.
COLAB_MOCK = """\
import json, shutil, sys, types
for name in ("google", "google.colab", "google.colab.files", "google.colab._message"):
    sys.modules[name] = types.ModuleType(name)
sys.modules["google.colab.files"].upload = lambda: shutil.copy({archive!r}, ".")
sys.modules["google.colab.files"].download = lambda path: print("Downloading", path)
sys.modules["google.colab._message"].blocking_request = lambda *a, **k: dict(ipynb=json.loads({notebook!r}))
"""


def test_a_saved_notebook_is_checked_in_the_kernel_and_submitted(bundle, grade):
    notebook = fill_starter_notebook(
        bundle, DOUBLE_SOURCE, "def total(x):\n    return abs(x).sum()", "def extremes(x):\n    return x[9]"
    )
    notebook.cells += map(new_code_cell, ["check(double)", "hint(total)"])
    nbformat.write(notebook, bundle / "basics.ipynb")
    outputs = execute_notebook(notebook, bundle)
    assert "Passed" in outputs["check(double)"]
    assert "Hint 1 of 2" in outputs["hint(total)"]
    assert "You drop the signs." in outputs['check("total")']
    assert "<table" in outputs['check("total")']
    assert "IndexError" in outputs['check("extremes")']
    assert "return x[9]" in outputs['check("extremes")']
    assert "3.5 of 6 points" in outputs["submit()"]
    assert "WARNING" not in outputs["submit()"]
    result = grade({"work.zip": (bundle / "basics-submission.zip").read_bytes()}).result
    assert result.score == 3.5
    assert result.notes == []


def test_submit_warns_when_the_notebook_was_not_saved(bundle):
    output = execute_notebook(fill_starter_notebook(bundle, DOUBLE_SOURCE), bundle)["submit()"]
    assert output.startswith("WARNING: the saved notebook counts")
    assert "this kernel on double." in output
    assert "total has no answer" in output
    assert "Partners: none." in output


def test_timeouts_and_violations_are_reported_without_killing_the_kernel(bundle):
    subprocess_source = "def total(x):\n    import subprocess\n    subprocess.run('true')\n    return sum(x)"
    forbidden_name_source = "def extremes(x):\n    return np.sort(x)[[0, -1]]"
    notebook = fill_starter_notebook(
        bundle, "def double(x):\n    while True: pass", subprocess_source, forbidden_name_source
    )
    notebook.cells[-1] = new_code_cell("hint()")
    outputs = execute_notebook(notebook, bundle)
    assert "ran past its limit of 1 s" in outputs['check("double")']
    assert "cannot start processes" in outputs['check("total")']
    assert "Cell In[7], line 2" in outputs['check("extremes")']
    assert "Multiply." in outputs["hint()"]


def test_a_function_may_import_from_a_module_that_contains_stubs(bundle):
    total_source = "def total(x):\n    from basics import double\n    return sum(double(x)) / 2"
    assert (
        "Passed"
        in execute_notebook(fill_starter_notebook(bundle, DOUBLE_SOURCE, total_source), bundle)[
            'check("total")'
        ]
    )


def test_colab_uploads_the_bundle_and_downloads_the_submission(bundle, released, tmp_path):
    notebook = fill_starter_notebook(bundle, DOUBLE_SOURCE, TOTAL_SOURCE, EXTREMES_SOURCE)
    notebook.cells.insert(
        0, new_code_cell(COLAB_MOCK.format(archive=str(released.archive), notebook=json.dumps(notebook)))
    )
    shutil.rmtree(bundle)
    output = execute_notebook(notebook, tmp_path)["submit()"]
    assert "6 of 6 points" in output
    assert "Downloading" in output
    with zipfile.ZipFile(tmp_path / "basics/basics-submission.zip") as archive:
        assert "return sum(x)" in archive.read("basics.ipynb").decode()
