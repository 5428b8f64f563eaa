"""Rendering written answers: Markdown does not apply inside formulas, and macro expansion is bounded."""

import re
import time

import pytest

import grader
from grader.course.authoring.questions import load_questions
from grader.marking.markdown import render_markdown
from grader.submissions.written_work import MAX_CHARACTERS
from grader.tex.mathml import render_text_with_formulas
from tests.support.common import ROOT


def extract_formula_texts(html):
    """Return the characters of each MathML formula in `html`, without tags and invisible characters."""
    formulas = re.findall(r"<math.*?</math>", html, re.DOTALL)
    return [re.sub(r"<[^>]*>|[\s\u2061]|&nbsp;", "", formula) for formula in formulas]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("So\n$$\na\n- b\n+ c\n=\nd\n$$\nholds.", ["a−b+c=d"]),
        ("So\n$$\n\\begin{align*}\na &= b \\\\\n- c &= d\n\\end{align*}\n$$", ["a=b−c=d"]),
        ("So\n$$a\n\n- b$$", ["a−b"]),
        ("So\n\\[\na\n- b\n\\]", ["a−b"]),
        ("So $a\n- b$ and \\(c\n+ d\\).", ["a−b", "c+d"]),
        ("So \\begin{align}\na &= b \\\\[2pt]\n+ c &= d\n\\end{align} holds.", ["a=b(1)+c=d(2)"]),
        ("> So\n> $$\n> a\n> > b\n> $$", ["a&gt;b"]),
        ("1. So\n   $$\n   a\n   - b\n   $$\n2. $c$", ["a−b", "c"]),
        ("$\\newcommand{\\f}[1]{#1+#1}$\n\n$\\f{a}$", ["a+a"]),
        ("\\newcommand{\\f}{a}\n\\DeclareMathOperator{\\tr}{tr}\n$\\tr\\f$", ["tra"]),
        ("$$\\def\\f#1{#1!} \\f{n}$$", ["n!"]),
        ("$$a = b \\tag{7}$$", ["a=b(7)"]),
        ("$$a \\tag*{$b$} \\mbox{$c$}$$", ["acb"]),
        ("By \\eqref{e}, $$a \\tag{A}\\label{e}$$", ["(A)", "a(A)"]),
        ("$a \\mbox{ if $b^{2}$ holds}$", ["aifb2holds"]),
        ("$$a \\mbox{ if $b^{2}$ holds}$$ $c \\mbox{ or } d$", ["aifb2holds", "cord"]),
        ("\\begin{eqnarray*}\na &=& b \\\\\n&=& c\n\\end{eqnarray*}", ["a=b=c"]),
        ("$$\\begin{equation}\\begin{split}a &= b\\end{split}\\end{equation}$$", ["a=b(1)"]),
        ("$$a \\\\% b\n+ c$$", ["a%b+c"]),
    ],
)
def test_formula_is_not_split_by_markdown_syntax(markdown, expected):
    html = render_markdown(markdown)
    assert extract_formula_texts(html) == expected
    assert "<code>" not in html


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("`$a_1$` and `$`", "<code>$a_1$</code> and <code>$</code>"),
        ("```\n$$a<b$$ \\(c\\)\n```", "$$a&lt;b$$ \\(c\\)"),
        ("Code:\n\n    $$a<b$$", "<code>$$a&lt;b$$"),
        ("- $5\n- $6", "<li>$5</li>\n<li>$6</li>"),
        ("Unclosed $$a\n\nand b$$", "<p>Unclosed $$a</p>"),
        ("\\$a\\$", "$a$"),
        ("$\\unknown{<b>}$", "<code>\\unknown{&lt;b&gt;}</code>"),
        ("I used \\newcommand for this.", "I used \\newcommand for this."),
    ],
)
def test_code_prices_and_invalid_formulas_stay_text(markdown, expected):
    html = render_markdown(markdown)
    assert expected in html
    assert "<math" not in html


def test_macros_are_scoped_to_one_text_and_its_preamble():
    definition = r"$\newcommand{\f}{a}$"
    assert extract_formula_texts(render_markdown(r"$\f$", definition)) == ["a"]
    assert "<code>\\f</code>" in render_markdown(r"$\f$")


def test_comments_support_the_same_formulas_as_answers():
    html = render_text_with_formulas(r"<b> $a \mbox{ or } b$, $$c \tag{2}$$ and $5")
    assert extract_formula_texts(html) == ["aorb", "c(2)"]
    assert html.startswith("&lt;b&gt; ")
    assert html.endswith(" and $5")


@pytest.mark.parametrize("render", [render_markdown, render_text_with_formulas])
@pytest.mark.parametrize("tex", [r"\def\f{<img>}\mbox{\f}", r"a \tag{<img>}", r"\unknown <img>"])
def test_html_in_a_formula_stays_text(render, tex):
    html = render(f"$${tex}$$")
    assert "<img" not in html
    assert "&lt;img&gt;" in html


@pytest.mark.parametrize(
    ("prefix", "repeated_text"),
    [
        (r"$\def\f{\f}$ ", r"$\f$ "),
        (r"$\def\f#1{\f{#1#1}}$ ", r"$\f x$ "),
        (r"$\def\f#1{" + "#1" * 900 + "}$ ", r"$\f{\f{\f{xx}}}$ "),
        (r"$\def\f{" + "x" * 1900 + "}$ ", r"$\f\f$ "),
        ("$$", r"\a"),
        ("", r"\["),
        ("", r"\begin{align}"),
        ("", r"\def{"),
        ("", r"\text{$}"),
        ("", "$$a$$ "),
    ],
    ids=range(10),
)
def test_time_and_output_are_bounded(prefix, repeated_text):
    markdown = (
        prefix + repeated_text * ((MAX_CHARACTERS - len(prefix)) // len(repeated_text)) + "\n\nThe end."
    )
    start_time = time.process_time()
    html = render_markdown(markdown)
    assert time.process_time() - start_time < 10
    assert len(html) < 100 * MAX_CHARACTERS
    assert html.endswith("The end.</p>\n")


@pytest.mark.parametrize(
    "text", ["$x^2$", "$$\nx^2\n$$", r"\(x^2\)", r"\[x^2\]", "\\begin{align}x^2&=1\\\\[2pt]y&=2\\end{align}"]
)
def test_all_formula_delimiters_are_recognized(text):
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in render_markdown(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2*3*4, x**2+y**2 and *so*", "2*3*4, x**2+y**2 and <em>so</em>"),
        ("[1]: yes", "[1]: yes"),
        ("$5% z$", "z"),
        ("| a | b |\n|-|-|\n| $|x|$ | kept |", "kept"),
    ],
)
def test_rendering_preserves_all_text(text, expected):
    assert expected in render_markdown(text)


def test_every_formula_of_the_course_is_rendered():
    for assignment in grader.open_course(ROOT).assignments():
        for question in load_questions(assignment):
            html = render_markdown(f"{question.text}\n\n{question.model_answer}")
            assert "$" not in html, question.id
            assert "\\" not in html, question.id


@pytest.mark.parametrize(
    "formula",
    [
        "{" * 10**4,
        "{" * 599 + "x" + "}" * 599,
        r"\sqrt" * 599 + " x",
        r"\def\a{{{{\a}}}}\a",
        "x" + "'" * 4999,
    ],
    ids=range(5),
)
def test_text_after_a_deeply_nested_formula_is_rendered(formula):
    assert render_markdown(f"${formula}$ The end.").endswith("The end.</p>\n")
