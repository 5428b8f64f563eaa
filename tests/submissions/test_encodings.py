"""Only a PEP 263 declaration selects an encoding, and only for a file that is not valid Unicode."""

import json
from importlib.util import decode_source

import pytest

from grader.text import decode_text
from tests.support.common import EXTREMES_SOURCE, MAX_SCORE, TOTAL_SOURCE, make_notebook

NON_ASCII_SOURCE = "def double(Δx):\n    return len('éé') * Δx\n" + TOTAL_SOURCE + EXTREMES_SOURCE
ENCODING_MENTIONS = [
    "def load(p):\n    return open(p, encoding='latin-1')\n",
    "PAGE = '<meta charset=\"windows-1252\">'\n",
    "# -*- coding: latin-1 -*-\n",
    "# coding: gbk\n",
    "# coding: ascii\n",
    "# coding: no-such-codec\n",
    "# coding: base64\n",
]


@pytest.mark.parametrize("mention", ENCODING_MENTIONS)
def test_utf_8_is_read_whatever_encoding_it_mentions(grade, mention):
    text = mention + NON_ASCII_SOURCE
    assert decode_text(text.encode()) == text
    assert grade(text).result.score == MAX_SCORE
    unescaped_notebook = json.dumps(json.loads(make_notebook(text)), ensure_ascii=False)
    assert grade({"hw.ipynb": unescaped_notebook}).result.score == MAX_SCORE


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1251", "да"),
        ("windows-1251", "да"),
        ("koi8-r", "да"),
        ("gbk", "计算"),
        ("shift_jis", "表示"),
        ("euc-kr", "한글"),
        ("iso-8859-2", "Łó"),
        ("mac_roman", "çà"),
    ],
)
@pytest.mark.parametrize("first_line", ["", "#!/usr/bin/env python\r\n"])
def test_a_declared_encoding_is_read_as_python_reads_it(grade, encoding, word, first_line):
    double = f"def double({word}):\n    return len('{word}') * {word}\n"
    content = f"{first_line}# -*- coding: {encoding} -*-\n{double}{TOTAL_SOURCE}{EXTREMES_SOURCE}".encode(
        encoding
    )
    assert decode_text(content) == decode_source(content)
    assert grade(content).result.score == MAX_SCORE


@pytest.mark.parametrize(
    "header", ["x = 1\n# coding: cp1251\n", "#\n#\n# coding: cp1251\n", "f(coding=cp1251)\n"]
)
def test_a_declaration_counts_only_where_python_accepts_it(header):
    assert decode_text(f"{header}é = 1".encode("cp1252")) == f"{header}é = 1"
