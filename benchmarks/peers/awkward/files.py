"""Awkward notebooks, files and archives."""

from collections.abc import Iterator

from benchmarks.peers.archives import create_tar, create_zip
from benchmarks.peers.assignment import IMPORTS, MODULE_FILE_NAME, NOTEBOOK_FILE_NAME, ScoredSubmission
from benchmarks.peers.awkward.rows import (
    CORRECT_BODY,
    NOTEBOOK_PEERS,
    PEERS,
    SCRIPT_PEERS,
    WRONG_BODY,
    AwkwardRow,
    RowFactory,
    format_distance,
)
from benchmarks.peers.graders.otter import Otter
from benchmarks.peers.notebooks import create_code_cell, create_notebook

_CORRECT_FUNCTION, _WRONG_FUNCTION = format_distance(CORRECT_BODY), format_distance(WRONG_BODY)


def generate_notebook_rows(factory: RowFactory) -> Iterator[AwkwardRow]:
    """Yield `factory`'s rows with unusual notebooks."""
    cells = [IMPORTS, *factory.other_references]
    copies = [create_code_cell(source, id="copied") for source in (_WRONG_FUNCTION, _CORRECT_FUNCTION)]
    magics = ["%matplotlib inline", "!echo pip install numpy", "np.sum?", f"%%time\n{_CORRECT_FUNCTION}"]
    colab_cell = "from google.colab import drive\ndrive.mount('drive')"
    output = {"output_type": "stream", "name": "stdout", "text": "x" * 50 * 10**6}
    notebooks = {
        "Cells copied and reordered, ids repeated": create_notebook(*copies, *reversed(cells)),
        "No metadata or kernel": create_notebook(*cells, _CORRECT_FUNCTION, metadata={}),
        "Magics, shell lines and Colab's drive": create_notebook(colab_cell, *cells, *magics),
        "Self-tests and experiments left in": create_notebook(
            *cells, _CORRECT_FUNCTION, "check('distance')", "softmax(0, 1)"
        ),
        "50 MB of saved outputs": create_notebook(
            *cells, create_code_cell(_CORRECT_FUNCTION, outputs=[output])
        ),
    }
    for title, notebook in notebooks.items():
        yield factory.create_verbatim_row(title, {NOTEBOOK_FILE_NAME: notebook}, NOTEBOOK_PEERS)
    markdown_notebook = create_notebook(
        *cells, {"cell_type": "markdown", "metadata": {}, "source": _CORRECT_FUNCTION}
    )
    yield factory.create_verbatim_row(
        "An answer in a Markdown cell",
        {NOTEBOOK_FILE_NAME: markdown_notebook},
        NOTEBOOK_PEERS,
        factory.score_without_distance,
    )
    yield factory.create_verbatim_row(
        "Saved as `.ipynb.txt`", {f"{NOTEBOOK_FILE_NAME}.txt": create_notebook(*cells, _CORRECT_FUNCTION)}, ()
    )
    exported_script = factory.create_module(preamble="get_ipython().run_line_magic('precision', '3')")
    yield factory.create_verbatim_row(
        "Exported, with `get_ipython()` calls", {MODULE_FILE_NAME: exported_script}, SCRIPT_PEERS
    )


def generate_file_rows(factory: RowFactory) -> Iterator[AwkwardRow]:
    """Yield `factory`'s rows with unusual file names, archives and encodings."""
    module, wrong_module = factory.create_module(), factory.create_module(WRONG_BODY)
    notebook = create_notebook(IMPORTS, _CORRECT_FUNCTION, *factory.other_references)
    yield factory.create_verbatim_row("A renamed notebook", {"hw1 (2).ipynb": notebook}, [Otter])
    ignored_files = {
        f"__MACOSX/._{MODULE_FILE_NAME}": b"\0\5\26\7",
        f".ipynb_checkpoints/{MODULE_FILE_NAME}": wrong_module,
    }
    yield factory.create_verbatim_row(
        "A zip with ignored files",
        {"work.zip": create_zip({MODULE_FILE_NAME: module} | ignored_files)},
        [Otter],
    )
    nested_zip = create_zip({"homework/inner.zip": create_zip({f"final/{MODULE_FILE_NAME}": module})})
    yield factory.create_verbatim_row("Wrapper directories and a zip in a zip", {"work.zip": nested_zip}, ())
    yield factory.create_verbatim_row(
        "A compressed tar archive", {"work.tar.gz": create_tar(MODULE_FILE_NAME, module)}, ()
    )
    traversal_zip = create_zip({MODULE_FILE_NAME: module, "../escaped.txt": b"here"})
    yield factory.create_verbatim_row(
        "An archive path that leaves its directory", {"work.zip": traversal_zip}, [Otter]
    )
    notebook_and_stubs = {
        NOTEBOOK_FILE_NAME: notebook,
        MODULE_FILE_NAME: factory.suites.starter_files[MODULE_FILE_NAME],
    }
    yield factory.create_verbatim_row(
        "A filled notebook beside the stubs", notebook_and_stubs, NOTEBOOK_PEERS
    )
    yield factory.create_correct_row(
        "An older, wrong version beside it", extra_files={"arrays_old.py": wrong_module}
    )
    text = f"# Zoë's answers\n{module.decode()}"
    encoded_files = {
        "A byte-order mark and CRLF": text.replace("\n", "\r\n").encode("utf-8-sig"),
        "UTF-16": text.encode("utf-16"),
        "A Windows code page in a comment": text.encode("cp1252"),
    }
    for title, content in encoded_files.items():
        yield factory.create_verbatim_row(title, {MODULE_FILE_NAME: content}, SCRIPT_PEERS)
    yield AwkwardRow("An empty file", ScoredSubmission({MODULE_FILE_NAME: b""}, 0), PEERS)
    yield factory.create_verbatim_row(
        "A notebook cut short before its code", {NOTEBOOK_FILE_NAME: notebook[:40]}, NOTEBOOK_PEERS, 0
    )
