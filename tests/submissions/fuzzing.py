"""Seeded fuzzers of the submission parsers. A longer campaign: `python fuzzing.py NAME SEED COUNT`.

Each fuzzer raises AssertionError with the input if an oracle fails. The process limits its own memory.
"""

import ast
import json
import random
import re
import resource
import sys
import sysconfig
import warnings
from functools import cache
from pathlib import Path

from grader.submissions.reader import make_file_tree, parse_submission_files
from grader.submissions.source.parser import InvalidStatement, parse_statements
from grader.submissions.written_work import collect_written_work

ROOT = Path(__file__).parents[2]
MEMORY_LIMIT_BYTES = 2 * 2**30
CORRUPTIONS = [*"()[]{}'\"\\:,=$?`", '"""', "'''", " def ", " else ", "((", "))", " f'{", "\t", " 1x "]
CODE_FRAGMENTS = [
    *CORRUPTIONS,
    *"\n\n\n\n #%!@;x1é\0\f\r\xa0\u200b\ufeff\ud800",
    "    ",
    "\n    ",
    "def f():",
    "if x:",
    "class A",
    "%time ",
    "x = ",
    "%%time\n",
    "%%writefile a.py\n",
    "%%writefile\n",
    "%run a",
    "cd ",
    "import a",
    "return",
    "\n<<<<<<< a\n",
    "\n=======\n",
    "\n||||||| b\n",
    "\n>>>>>>> c\n",
    'f"""{',
    "\\\n",
    "\\ \n",
    "\nget_ipython().run_cell_magic('time', '', 'y = 1')\n",
    "\n# Commented out IPython magic\n# %%time\n",
]
MAGICS = [
    "%matplotlib inline",
    "!echo it's (",
    "len?",
    "files = !ls",
    "!pip install a \\\n  b",
    "cd ~/a",
    "%ls [",
]
JSON_FRAGMENTS = [*(bytes([byte]) for byte in b'"[]{},:\\\n\t\0\x1b\xff\xe2'), b"NaN", b"\\ud83d", b"\0" * 64]
MARKDOWN_FRAGMENTS = [
    *"\n\n #[]()<>\"'\\*`%é\0\x1b",
    "![](",
    "a.png",
    "b.pdf#page=",
    "1-3",
    "9999",
    "../",
    "src='",
    "%ff",
    "%00",
    "attachment:",
    "data:image/png;base64,",
    "data:image/x;base64,",
    "AAAA",
    "=",
    "<!-- a -->",
    "\n=======\n",
    "٣",
]


@cache
def list_source_files():
    stdlib_directory = Path(sysconfig.get_path("stdlib"))
    paths = [*sorted(ROOT.glob("solutions/*.py")), *sorted(stdlib_directory.glob("*.py"))]
    return [path for path in paths if 500 < path.stat().st_size < 40_000]


def dump_node(node):
    return ast.dump(node, include_attributes=True)


def get_first_line(node):
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def is_valid(text):
    try:
        ast.parse(text)
    except SyntaxError:
        return False
    return True


@cache
def load_source_file(path):
    text = path.read_text("utf-8")
    return text.split("\n"), [(node, dump_node(node)) for node in ast.parse(text).body]


def corrupt_statement(rng, source):
    """Insert or delete a token in `source`, but preserve its first character and its line count."""
    offsets = [index for index, character in enumerate(source) if index and character in "()[]{}'\":,"]
    if offsets and rng.random() < 0.4:
        offset = rng.choice(offsets)
        length = 3 if source[offset : offset + 3] in ('"""', "'''") else 1
        return source[:offset] + source[offset + length :]
    offset = rng.randint(1, len(source))
    return source[:offset] + rng.choice(CORRUPTIONS) + source[offset:]


def fuzz_recovery(rng):
    """Corrupt one statement of a real file, and check that all others keep their ASTs and locations."""
    check_recovery(rng, 1)


def fuzz_multiple_errors(rng):
    """Corrupt three statements. Two unmatched triple quotes form a string, so some inputs must fail."""
    check_recovery(rng, 3)


def check_recovery(rng, error_count):
    path = rng.choice(list_source_files())
    lines, nodes = load_source_file(path)
    lines, corrupted_lines = list(lines), set()
    for node, _ in rng.sample(nodes, min(len(nodes), error_count)):
        start, end = get_first_line(node) - 1, node.end_lineno
        source = corrupt_statement(rng, "\n".join(lines[start:end]))
        if not is_valid(source):
            lines[start:end] = source.split("\n")
            corrupted_lines.update(range(start + 1, end + 1))
    text = "\n".join(lines)
    if corrupted_lines and is_valid(text):
        return  # two corruptions cancel each other
    recovered_nodes = [
        node for node in parse_statements(text + "\n\n$") if not isinstance(node, InvalidStatement)
    ]
    actual = {
        (node.lineno, dump_node(node)) for node in recovered_nodes if node.lineno not in corrupted_lines
    }
    expected = {(node.lineno, dump) for node, dump in nodes if node.lineno not in corrupted_lines}
    original_lines = load_source_file(path)[0]
    changes = [(number, line) for number, line in enumerate(lines, 1) if line != original_lines[number - 1]]
    assert actual == expected, (path.name, sorted(line for line, _ in actual ^ expected), changes)


def read_files(files):
    return parse_submission_files(make_file_tree(files), {})


def list_statements(blocks):
    return [node for block in blocks for node in parse_statements(block.text)]


def build_notebook(sources, cell_type="code", **fields):
    cells = [{"cell_type": cell_type, **fields, "source": text.splitlines(True)} for text in sources]
    return {"cells": cells, "metadata": {"kernelspec": {"source": "x = 0"}}, "nbformat": 4}


def sample_statements(rng):
    lines, nodes = load_source_file(rng.choice(list_source_files()))
    sampled_nodes = [node for node, _ in rng.sample(nodes, min(len(nodes), 5))]
    return ["\n".join(lines[get_first_line(node) - 1 : node.end_lineno]) + "\n" for node in sampled_nodes]


def fuzz_fragments(rng):
    """Check that random tokens raise no exception, and do not affect the statements above them."""
    noise = "".join(rng.choices(CODE_FRAGMENTS, k=rng.randint(1, 40)))
    text = f"def kept():\n    return 1\nx = 0\n{noise}"
    notebook = json.dumps(build_notebook([text, noise]))
    for path, content in (("a.py", text), ("a.ipynb", notebook)):
        submission = read_files({path: content.encode(errors="replace")})
        statements = list_statements(submission.code[path] + submission.conflicts.get(path, []))
        assert ast.unparse(statements[0]) == "def kept():\n    return 1", (path, noise)


def fuzz_magics(rng):
    """Check that magics around real statements change none of them, in a notebook or in its exports."""
    sources = sample_statements(rng)
    expected = [ast.dump(node) for source in sources for node in ast.parse(source).body]
    bodies = [f"{rng.choice(MAGICS)}\n{source}{rng.choice(MAGICS)}\n" for source in sources]
    cells = [rng.choice(["", "%%time\n", "\n%%capture out\n"]) + body for body in bodies]
    jupyter_cells = [
        rng.choice([body, f"get_ipython().run_cell_magic('time', '', {body!r})\n"]) for body in bodies
    ]
    colab_cells = [
        rng.choice(
            [body, "# Commented out IPython magic\n" + re.sub(r"(?m)^", "# ", f"%%time\n{body}") + "\n"]
        )
        for body in bodies
    ]
    files = {
        "a.ipynb": json.dumps(build_notebook(cells)),
        "b.py": "\n".join(jupyter_cells),
        "c.py": "\n".join(colab_cells),
    }
    for path, blocks in read_files({path: text.encode() for path, text in files.items()}).code.items():
        statements = [node for node in list_statements(blocks) if not isinstance(node, ast.Pass)]
        assert not any(isinstance(node, InvalidStatement) for node in statements), (path, bodies)
        assert list(map(ast.dump, statements)) == expected, (path, bodies)


def fuzz_notebook_json(rng):
    """Check that corruption outside the sources never adds code, and loses none without an error."""
    sources = [f"Δ{index} = '😀'\n{source}" for index, source in enumerate(sample_statements(rng))]
    outputs = [{"data": {"text/plain": ['é "source": [{'], "application/json": {"source": ["decoy = 1"]}}}]
    notebook = build_notebook(sources, metadata={"nbgrader": {"cell_type": "markdown"}}, outputs=outputs)
    if rng.random() < 0.3:
        notebook["cells"] = [dict(reversed(cell.items())) for cell in notebook["cells"]]
    indent = rng.choice([1, 1, 2, None])
    content = json.dumps(notebook, indent=indent, ensure_ascii=rng.random() < 0.3).encode()
    source_pattern = rb'"source": \[\s*"(?:\xce|\\u0394)(?:[^"\\]|\\.|",\s*")*+"\s*\]|"cell_type": "code"'
    protected_spans = [
        range(match.start() + 1, match.end()) for match in re.finditer(source_pattern, content)
    ]
    offset = rng.randint(1, len(content))
    while any(offset in span for span in protected_spans):
        offset = rng.randint(1, len(content))
    corruption, fragment = rng.choice(["insert", "insert", "delete", "truncate"]), rng.choice(JSON_FRAGMENTS)
    if corruption == "insert":
        corrupted_content = content[:offset] + fragment + content[offset:]
    else:
        corrupted_content = content[:offset] + (content[offset + 1 :] if corruption == "delete" else b"")
    submission = read_files({"a.ipynb": corrupted_content})
    actual = [block.text for block in submission.code.get("a.ipynb", [])]
    errors = submission.files.errors_by_path
    context = (corruption, indent, corrupted_content[max(0, offset - 40) : offset + 40], errors)
    assert actual == sources or errors, context
    is_harmless = corruption == "insert" and fragment in b",:\n\t\0\x1b\xff\xe2" and offset > 20
    # Without indentation, a byte that breaks a string's quoting may leave the depth unknown.
    assert not (is_harmless and indent and errors), context
    assert errors or not any("decoy" in text for text in actual), context


def fuzz_written_answers(rng):
    """Check that noise around typed answers raises no exception, and each is assigned to its question."""
    keys = ["q1", "q2", "q3"]
    noises = ["".join(rng.choices(MARKDOWN_FRAGMENTS, k=rng.randint(0, 30))) for _ in keys]
    sections = [
        f"### Title [{key}]\nanswer to {key}\n{noise}\n" for key, noise in zip(keys, noises, strict=True)
    ]
    attachments = {"a.png": {"image/png": rng.choice(["AAAA", "A", ["AA", "AA"], 5, "<é", None])}}
    notebook = build_notebook(sections, "markdown", attachments=rng.choice([attachments, None, [], {"a": 1}]))
    for path, text in (("answers.md", "".join(sections)), ("a.ipynb", json.dumps(notebook))):
        content = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
        written_work, contents = collect_written_work(
            read_files({path: content, "a.png": b"png", "b.pdf": b"%PDF"}), keys
        )
        for key in keys:
            assert written_work.answers[key].text.startswith(f"answer to {key}"), (path, noises)
        assert {b"png", b"%PDF"} <= set(contents.values()), (path, noises)


def fuzz_repetition(rng):
    """Parse long runs of one token. A quadratic scan takes hours on these, and exceeds any timeout."""
    length = 10**6 - rng.randint(100, 200)
    heading = "### Title [q1]\nanswer\n"
    texts = [
        heading + prefix + token * length
        for prefix, token in (("", "#"), ("](", " "), ("](a", " "), ("<!--", "a"))
    ]
    texts.append(heading + ("![](a.pdf#page=" + "1-200," * 45 + ")") * (length // 300))
    for text in texts:
        written_work, _ = collect_written_work(
            read_files({"answers.md": text.encode(), "a.pdf": b"%PDF"}), ["q1"]
        )
        assert written_work.answers["q1"].text.startswith("answer"), text[:40]
    assert parse_statements("x = 1\n" + 'f"""{\n' * (length // 50))[0].value.value == 1
    notebook = build_notebook(["def f():" + "\n" * (length // 2), "    return 1"])
    blocks = read_files({"a.ipynb": json.dumps(notebook).encode()}).code["a.ipynb"]
    assert [node.name for node in list_statements(blocks)] == ["f"]


FUZZERS = {
    "repetition": fuzz_repetition,
    "recovery": fuzz_recovery,
    "multiple_errors": fuzz_multiple_errors,
    "fragments": fuzz_fragments,
    "magics": fuzz_magics,
    "notebook_json": fuzz_notebook_json,
    "written": fuzz_written_answers,
}


def run_campaign(name, seed, count):
    """Run the fuzzer `name` on `count` inputs from `seed`. Print each failure, and return their number."""
    failure_count = 0
    for index in range(count):
        try:
            FUZZERS[name](random.Random(f"{seed} {index}"))
        except Exception as error:
            failure_count += 1
            print(f"{name}, seed {seed}, input {index}: {error!r:.3000}")
    print(f"{name}: {count} inputs, {failure_count} failures")
    return failure_count


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
    warnings.simplefilter("ignore")
    sys.exit(run_campaign(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])) > 0)
