"""Markup is rendered in the HTML, the PDF and the notebook, or rejected with its file and line."""

import base64
import html
import io
import re
import unicodedata
from typing import NamedTuple

import nbformat
import pypdfium2
import pytest
from PIL import Image

import grader
from grader.course.release import typesetting
from grader.course.release.markup.normalization import normalize_texts
from grader.course.release.markup.scanner import MarkdownScanner
from grader.course.release.markup.sources import SourceText
from grader.course.release.markup.validation import validate_texts
from grader.errors import BuildError
from tests.support.common import replace_in_file, write_files

ASSIGNMENT_PATH = "assignments/basics"
QUESTION_TEMPLATE = (
    "# Sums\n\n{}\n\n## Figure\n\n{}\n\n## Model answer\n\n{}\n\n## Rubric\n\n- 1: Exact.\n- 1: {}\n"
)
EXPERIMENT_TEMPLATE = '{}"""Spread.\n\nIntro.\n{}\n"""\n\n\ndef run(lab):\n    pass\n'


class RenderedText(NamedTuple):
    markdown: str
    html: str
    pdf: bytes


def make_png(color="red"):
    stream = io.BytesIO()
    Image.new("RGB", (40, 20), color).save(stream, "png")
    return stream.getvalue()


def render_text(directory, markdown):
    (text,) = normalize_texts([SourceText(directory / "text.md", 1, markdown)])
    validate_texts([text], directory)
    page, pdf = typesetting.typeset_markdown(text.markdown, {"title": "T"}, directory)
    return RenderedText(text.markdown, page.decode(), pdf)


def get_pdf_text(pdf):
    """Return the text inside the page bounds, without whitespace."""
    text = "".join(page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(pdf))
    return "".join(unicodedata.normalize("NFKC", text).split())


def get_html_text(page):
    """Return the visible text, without whitespace."""
    body = re.sub(
        r"(?s)<annotation.*?</annotation>|<!--.*?-->|<[^>]*>|\u2061", "", page.partition("<body>")[2]
    )
    return "".join(unicodedata.normalize("NFKC", html.unescape(body)).split())


def get_picture_widths(pdf):
    objects = (item for page in pypdfium2.PdfDocument(pdf) for item in page.get_objects())
    bounds = (item.get_bounds() for item in objects if isinstance(item, pypdfium2.PdfImage))
    return [round(right - left) for left, _, right, _ in bounds]


def release_basics(course, **options):
    return grader.release(grader.open_course(course), "basics", course.parent / "out", jobs=1, **options)


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Let\n\\begin{align}\na &= 17 \\\\\n- b &= 23\n\\end{align}\nhold.", "a=17(1)−b=23(2)hold."),
        (r"\begin{align*} a &= 17 \\ b &= 23 \tag{A} \\ \end{align*}", "a=17b=23(A)"),
        (r"\begin{align} a &= 1 \nonumber \\[2pt] b &= 2 \label{b} \end{align} \eqref{b}", "a=1b=2(1)(1)"),
        (r"See \ref{e}: \begin{equation}\label{e} a = 17 \end{equation}", "See1:a=17(1)"),
        (r"\begin{equation}\begin{split} a &= 1 \\ &= 2 \end{split}\end{equation}", "a=1=2(1)"),
        (r"$$\begin{gather} a = 1 \\ b = 2 \end{gather}$$", "a=1(1)b=2(2)"),
        (r"\begin{multline}\label{m} a + b \\ + c \end{multline}", "a+b+c(1)"),
        (r"\begin{eqnarray*} a &=& 1 \\ b &=& 2 \end{eqnarray*}", "a=1b=2"),
        (r"\begin{alignat}{2} a &= 1 & b &= 2 \end{alignat}", "a=1b=2(1)"),
        (r"$$a = 1 \tag{$\dagger$} \label{d}$$ $$b \text{ by \eqref{d}}$$", "a=1(†)bby(†)"),
        ("$$\na = 1 % a comment\n\n\\\\ b = 2\n$$", "a=1b=2"),
        ("1. Item\n\n    \\begin{align*}\n    a &= 1\n    + 2\n    \\end{align*}", "a=1+2"),
        ("> \\begin{equation*}\n> a = 1\n> \\end{equation*}", "a=1"),
        ("\\newcommand{\\pair}[2][7]{#1+#2}\n\n$\\pair{8}, \\pair[1]9$", "7+8,1+9"),
        ("$\\def\\n{42}$\n$$\\DeclareMathOperator{\\tr}{tr}$$\n\n$\\tr \\n$", "tr42"),
        (r"\(a + 1\), \\(b\\), $ c = 2 $, \[ d = 3 \]", "a+1,b,c=2,d=3"),
        (r"$5 or $6, \[1\] \(see above\)", "$5or$6,[1](seeabove)"),
        (r"2$\times$3", "2×3"),
        (r"${\bf x} + \bm{y}$", "x+y"),
        (r"$$\begin{array}{c|c} 1 & 2 \end{array}$$", "1|2"),
        ("$$" + "+".join(map(str, range(100, 140))) + "$$", "+".join(map(str, range(100, 140)))),
        ("H<sub>2</sub>O<br><b>bold *x*</b> <code>__a__\\n</code><!-- \\no -->.", "H2Oboldx__a__\\n."),
        ("<table>\n  <tr><th>k<th>v\n  <tr>\n    <td>$a<b$</td><td>**7**</td>\n  </tr>\n</table>", "kva<b7"),
        ("<div>\n    <ul><li>one</li><li>two</li></ul>\n</div>", "two"),
        ("<details><summary>Hint</summary>\n\nSort it.\n\n</details>", "HintSortit."),
        ("<pre>\na \\b $c$\n</pre>", "a\\b$c$"),
        ("---\nnote: visible\n---", "note:visible"),
        ("`\\(a\\) <video>`\n\n    \\[b^2\\]\n\n~~~\n# \\tag{c}\n~~~", "\\(a\\)<video>\\[b^2\\]#\\tag{c}"),
        ("[link][x] caf&eacute;[^n]\n\n[x]: notes.html\n[^n]: Note.\n\n[//]: # (comment)", "linkcafé"),
    ],
)
def test_content_is_visible_in_the_html_and_the_pdf(tmp_path, markdown, expected):
    rendered = render_text(tmp_path, markdown)
    assert expected in get_html_text(rendered.html)
    assert expected in get_pdf_text(rendered.pdf)


@pytest.mark.parametrize(
    ("markdown", "expected_points"),
    [
        ('<img src="a b.png" width="200">', 150),
        ("<center><img src='a%20b.png' width=50%></center>", 227),
        ('<p align="center">\n    <IMG SRC="./a b.png" style="width: 100px" height="9"/>\n</p>', 75),
        ('<figure>\n<img src="a b.png" width="4000">\n<figcaption>A $x$</figcaption>\n</figure>', 454),
        ('| A |\n|---|\n| <img src="a b.png" width="40"> |', 30),
    ],
)
def test_an_img_tag_is_typeset_at_its_width(tmp_path, markdown, expected_points):
    rendered = render_text(write_files(tmp_path, {"a b.png": make_png()}), markdown)
    assert get_picture_widths(rendered.pdf) == [expected_points]
    assert base64.b64encode(make_png()).decode() in rendered.html


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("\\begin{tabular}{c}\n1\n\\end{tabular}", "tabular"),
        (r"A \textbf{bold} word", "textbf"),
        (r"\begin{align} a = 1", "begin{align}"),
        ("\\begin{align}\n\\fract{1}{2}\n\\end{align}", "fract"),
        (r"$\color{red}{x}$", "color"),
        ("$p = 5% + q$", "LaTeX comment"),
        (r"\eqref{absent}", "absent"),
        (r"\def\loop{\loop} $\loop$", "recursive"),
        ("```{=latex}\nx\n```", "raw latex"),
        ('<img src="absent.png">', "absent.png was not found"),
        ("![](../outside.png)", "outside the assignment"),
        ('<img src="http://127.0.0.1/a.png">', "outside the assignment"),
        ("<img alt='a'>", "no src"),
        ('<video src="a.mp4"></video>', "<video>"),
        ('<center><iframe src="a.html"></iframe></center>', "<iframe>"),
        ("A List<int> value", "<int>"),
        ("If a<b and c>d", "read as an HTML tag"),
        ("<center>Text", "no closing </center>"),
        ("<!-- never closed", "comment"),
        ("```python\nx = 1", "code block"),
        ("[Hint]: symmetry", "omit 'Hint'"),
    ],
)
def test_unsupported_content_is_reported_with_its_line(tmp_path, markdown, expected):
    preamble = "`<video>` and\n\\begin{align}\na &= 1\n\\end{align}\n<!--\n-->\n\n"
    with pytest.raises(BuildError, match=rf"text\.md, line 8: .*{re.escape(expected)}"):
        render_text(tmp_path, preamble + markdown)


def test_a_table_cell_beyond_the_last_column_is_reported(tmp_path):
    with pytest.raises(BuildError, match="line 4: Markdown would omit 'a'"):
        render_text(tmp_path, "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 | a |\n\nAnd a word.")


def test_every_kind_of_text_is_typeset_and_only_students_pictures_ship(course):
    equations = [rf"\begin{{equation}} \q = {number} \end{{equation}}" for number in range(701, 708)]
    files = {
        "../README.md": f"# Rules\n\n\\newcommand{{\\q}}{{z}}\n{equations[0]}",
        "README.md": f"## Background\n\n{equations[1]}",
        "double.md": f'# Double | twice\n\n{equations[2]}\n<img src="img/a.png"><!-- Remark -->',
        "written/total.md": QUESTION_TEMPLATE.format(
            equations[3], equations[4], f'{equations[6]} <img src="staff.png">', "Uses |x| twice."
        ),
        "experiments/spread.py": EXPERIMENT_TEMPLATE.format("r", equations[5]),
        "img/a.png": make_png(),
        "staff.png": make_png("blue"),
    }
    write_files(course / ASSIGNMENT_PATH, files)
    result = release_basics(course, solutions=True)
    page = (result.bundle_directory / "handout.html").read_text()
    notebook = "".join(
        cell.source for cell in nbformat.read(result.bundle_directory / "basics.ipynb", 4).cells
    )
    for number in range(1, 7):
        assert f"z=70{number}({number})" in get_html_text(page)
        assert f"z=70{number}({number})" in get_pdf_text(
            (result.bundle_directory / "handout.pdf").read_bytes()
        )
        assert rf"$$z=70{number}\qquad\text{{({number})}}$$" in notebook.replace(" ", "")
    assert "Background" in page
    assert "Remark" not in page + notebook
    staff_text = get_pdf_text(result.staff_handouts[1].read_bytes())
    for expected in ("z=707(7)", "Uses|x|twice.", "Double|twicebasics.py"):
        assert expected in staff_text
    assert (result.bundle_directory / "img/a.png").read_bytes() == make_png()
    assert not (result.bundle_directory / "staff.png").exists()
    write_files(course / ASSIGNMENT_PATH, {"img/a.png": make_png("green")})
    assert release_basics(course).release == 2


def test_release_reports_the_file_and_line_in_every_kind_of_text(course):
    files = {
        "../README.md": "# Rules\n\\newpage",
        "README.md": "\n# Basics\n\n\\newpage",
        "double.md": "# Double \\newpage\n\n\n\n\\newpage",
        "written/total.md": QUESTION_TEMPLATE.format(*(f"{word} \\newpage" for word in "ABCD")),
        "experiments/spread.py": EXPERIMENT_TEMPLATE.format("", "\\\\newpage"),
    }
    write_files(course / ASSIGNMENT_PATH, files)
    with pytest.raises(BuildError) as error:
        release_basics(course, solutions=True)
    assert set(re.findall(r"assignments/(\S+), line (\d+)", str(error.value))) == {
        *(
            ("README.md", "2"),
            ("basics/README.md", "4"),
            ("basics/double.md", "1"),
            ("basics/double.md", "5"),
        ),
        *(("basics/written/total.md", line) for line in ("3", "7", "11", "16")),
        ("basics/experiments/spread.py", "4"),
    }
    assert not (course.parent / "out").exists()


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("double.md", '# Double\n\nOne.\n\n<img src="corrupt.png">\n\nTwo.', "double.md, line 5"),
        ("double.md", "# Double\n\nOne.\n[Two](#nowhere)\nThree.", "double.md, line 4"),
        (
            "experiments/spread.py",
            EXPERIMENT_TEMPLATE.format("", r"$\theta$"),
            r"spread.py, line 4: .*\\theta",
        ),
    ],
)
def test_a_failure_outside_the_markdown_parser_is_located(course, name, content, expected):
    write_files(course / ASSIGNMENT_PATH, {name: content, "corrupt.png": make_png()[:30]})
    with pytest.raises(BuildError, match=expected):
        release_basics(course)


def test_a_model_answer_with_macros_is_still_recognised_as_a_leak(course):
    answer = r"Take \(\q\) and \(\q\) to be \(\q\) so that \(\q\) is \(\q\)."
    replace_in_file(
        course / ASSIGNMENT_PATH / "written/total.md", "In exact", f"{answer}\n\n## Figure\n\nIn exact"
    )
    write_files(course / ASSIGNMENT_PATH, {"double.md": f"# Double\n\n\\def\\q{{z}}\n\n{answer}"})
    with pytest.raises(BuildError, match="the model answer of total"):
        release_basics(course)


def test_the_scanner_does_not_backtrack_in_an_unclosed_equation():
    assert MarkdownScanner("$$" + r"\a " * 100).find_span(0).lastgroup == "command"
