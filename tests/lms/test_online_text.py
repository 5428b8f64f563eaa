"""Code that was typed into the text editor of Moodle or Canvas."""

from html import escape

import pytest

from grader.submissions.online_text import extract_code
from tests.support.common import CORRECT_SOURCE
from tests.support.platforms import UNSIGNED_TOTAL_SOURCE

CODE = "def is_small(x):\n    return x < 1\n"
MOODLE_PATH = "Ada_1_assignsubmission_onlinetext/onlinetext.html"


def format_paragraph(code):
    return "<p>" + escape(code).replace("  ", "&nbsp; ").replace("\n", "<br>") + "</p>"


@pytest.mark.parametrize(
    "html",
    [
        "<p>def is_small(x):<br>&nbsp; &nbsp; return x &lt; 1</p>",
        "<p>def is_small(x):</p>\r\n<p>&nbsp;&nbsp;&nbsp;&nbsp;return x &lt; 1</p>",
        "<div>def is_small(x):<br />\n    return x &lt; 1</div>",
        '<p>def is_small(x):</p><p style="padding-left: 40px;">return\nx &lt; 1</p>',
        "<div><div><b>def</b> is_small(x):</div><div><span>&#160;   </span>return x &lt; 1</div></div>",
        "<p>My answer:</p><pre><code>def is_small(x):\n    return x &lt; 1</code></pre><p>Thanks!</p>",
        "<pre>def is_small(x):<br>    return x &lt; 1</pre>",
        "<title>a = 1</title><style>\nb = 2</style>def is_small(x):<br>    return x &lt; 1",
    ],
)
def test_code_is_extracted_from_each_editor_markup(html):
    assert extract_code(html) == CODE


def test_prose_is_not_code():
    assert extract_code("<p>Sorry for the delay, the import failed (twice).</p>") == ""


@pytest.mark.parametrize(
    "files",
    [
        {MOODLE_PATH: format_paragraph(CORRECT_SOURCE)},
        {MOODLE_PATH: f"<p>Here's my work:</p>{format_paragraph(CORRECT_SOURCE)}<p>That's all (I hope.</p>"},
        {"Ada_1_assignsubmission_onlinetext_onlinetext.html": f"<pre>{escape(CORRECT_SOURCE)}</pre>"},
        {"ada_1_text.html": f"<h1>Basics: Ada</h1><div>{format_paragraph(CORRECT_SOURCE)}</div>"},
    ],
    ids=["paragraph", "among prose", "flat download", "Canvas"],
)
def test_correct_online_text_earns_the_maximum_score(term, files):
    term.grade_download(files)
    assert term.read_column("score") == {"1": "6"}


@pytest.mark.parametrize("name", ["a.py", "work.py", "basics.py"])
def test_an_uploaded_file_takes_precedence_over_online_text(term, name):
    text = f"<p>My first try was:</p><pre>{escape(UNSIGNED_TOTAL_SOURCE)}</pre>"
    term.grade_download({f"Ada_1_assignsubmission_file/{name}": CORRECT_SOURCE, MOODLE_PATH: text})
    assert term.read_column("score") == {"1": "6"}
