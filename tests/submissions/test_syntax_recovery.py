"""A syntax error invalidates only its statement, and text in a string never becomes code."""

import ast

import pytest

from grader.submissions.source import parser
from grader.submissions.source.parser import InvalidStatement, parse_statements
from tests.support.common import (
    CORRECT_SOURCE,
    DOUBLE_SOURCE,
    EXTREMES_SOURCE,
    MAX_SCORE,
    TOTAL_SOURCE,
    make_notebook,
)

OLD_DEFINITION = "def double(x):\n    return x\n"
PLOTS = "".join(
    f"plt.plot([1, 2, 3], [4, 5, {number}], label='experiment {number}')\n" for number in range(400)
)
SYNTAX_ERRORS = [
    "print(double(1)",
    "print(double(1),",
    "print(double(1)))",
    "values = [1, 2)",
    "print('open)",
    "print(f'{x')",
    "print 'x'",
    "total(1) \\",
    "else:",
    ")",
    "@decorator",
    "    print(1)",
    'text = """unclosed',
    'text = """',
    'def helper():\n    """Unclosed\n    return 1',
    'def helper():\n    """\n    Unclosed\n    return 1',
    'def helper():\n    Unopened."""\n    return 1',
    "class Helper\n    def double(x):\n        return x",
    "plot(1 2,\nK=3,\nlabel='a'\n)",
]
QUOTED_DEFINITIONS = [
    f"'''\n{OLD_DEFINITION}'''",
    f'"""\n{OLD_DEFINITION}"""',
    f'old = r"""\n{OLD_DEFINITION}"""',
    f"print('''\n{OLD_DEFINITION}'''",
    f'print(\'open, """\n{OLD_DEFINITION}""")',
    f'"""\n{OLD_DEFINITION}""" junk',
    '"""\ndef double(x):\n    """One."""\n    return x\ndef total(x):\n    """Two."""\n    return x\n"""',
]


def list_valid_statements(text):
    return [node for node in parse_statements(text) if not isinstance(node, InvalidStatement)]


def dump_statements(nodes):
    return [ast.dump(node, include_attributes=True) for node in nodes]


@pytest.mark.parametrize("quoted_definition", [*QUOTED_DEFINITIONS[:4], f"'''\n{OLD_DEFINITION}"])
def test_a_definition_in_a_string_is_not_graded(grade, quoted_definition):
    assert grade(f"{CORRECT_SOURCE}print(double(1)\n{PLOTS}{quoted_definition}\n").result.score == MAX_SCORE


# Two errors that both involve triple quotes can have several parses, so those pairs are excluded.
@pytest.mark.parametrize(
    ("error", "quoted_definition"),
    [
        (error, quoted_definition)
        for error in SYNTAX_ERRORS
        for quoted_definition in (QUOTED_DEFINITIONS[:4] if '"""' in error else QUOTED_DEFINITIONS)
    ],
)
def test_a_syntax_error_invalidates_only_its_statement(error, quoted_definition):
    prefix, suffix = (
        f"{DOUBLE_SOURCE}A = 1\n",
        f'K = [1,\n2]\n{TOTAL_SOURCE}\n{quoted_definition}\n\ndef last():\n    """Doc."""\n',
    )
    statements = [
        ast.unparse(node).partition("\n")[0] for node in list_valid_statements(f"{prefix}{error}\n{suffix}")
    ]
    actual = [statement for statement in statements if not statement.startswith(("'", "old"))]
    assert actual == ["def double(x):", "A = 1", "K = [1, 2]", "def total(x):", "def last():"]


VALID_STATEMENTS = [
    "def f():\n    return 'a\xa0b\u200b\u3000'",
    "def f():\n    return r'''a\\  \n   \n  b\n%time c\n!ls\n'''",
    "x = (5\n% 3)",
    "x = (a\n%time\n)",
    "x = [a\nfor a in b\nif a\n]",
    "x = (a\n@ b\n!= c)",
    "from a \\\nimport b",
    "x = f'{'('.join(a)}' + f'{a:#x}' + f'{a:\">3}' + f'{a['#']}'",
    "x = f'{a +\nb}'",
    'x = f"""{"""a\nb"""}\ndef f(): pass\n"""',
    "x = 'a\\\ndef f(): pass'",
    "x = '\"\"\"'  # '''",
    "'''\ndef old():\n    '''",
    "cd = 1; cd += 1",
    "try:\n    pass\n# comment\nexcept A:\n    pass\nelse:\n    pass",
    "@a\n\n@b(\n1)\nclass C: pass",
    "match x:\n    case 1:\n        pass",
    "\fdef f(\na,\nb\n):\n\treturn a",
]


@pytest.mark.parametrize("statement", VALID_STATEMENTS)
def test_valid_statements_are_not_altered(statement):
    expected = ast.parse(f"\n{statement}\n").body
    actual = list_valid_statements(f"print 'x'\n{statement}\nprint(\n")
    assert dump_statements(actual) == dump_statements(expected)


def test_strings_in_an_indented_file_are_preserved():
    (function,) = parse_statements("  def f():\n    return '''a\n    b\nc'''\n")
    assert function.body[0].value.value == "a\n    b\nc"


@pytest.mark.parametrize("line", ["  def total(x): pass", "  print(1)", ")", "else: pass"])
def test_an_invalid_line_does_not_invalidate_the_preceding_function(line):
    assert ast.unparse(parse_statements(f"{DOUBLE_SOURCE}{line}\n")[0]) == DOUBLE_SOURCE.strip()


@pytest.mark.parametrize(
    "setup",
    [
        "K = %time abs(-2)",
        "K, _ = %time divmod(4,\n2)",
        "%time K = 2",
        "D = {}\nD['k'] = %time 2\nK = D['k']",
    ],
)
def test_a_timed_assignment_binds_its_name(grade, setup):
    notebook_json = make_notebook(setup, "def double(x):\n    return K * x", TOTAL_SOURCE + EXTREMES_SOURCE)
    assert grade({"hw.ipynb": notebook_json}).result.score == MAX_SCORE


@pytest.mark.parametrize(
    "setup",
    ["K = get_ipython().run_line_magic('time', '2')", "get_ipython().run_line_magic('time', 'K = 2')"],
)
def test_a_timed_assignment_binds_its_name_in_an_export(grade, setup):
    assert (
        grade(f"{setup}\ndef double(x):\n    return K * x\n{TOTAL_SOURCE}{EXTREMES_SOURCE}").result.score
        == MAX_SCORE
    )


@pytest.mark.parametrize("error", ["print(f(1)\n", "x = [1,\n", "print 'x'\n", "%ls\n"])
def test_thousands_of_errors_are_parsed_once_each(monkeypatch, error):
    text = f"{error * 3000}{CORRECT_SOURCE}'''\n{OLD_DEFINITION}'''\n"
    parsed_lengths, parse_source = [], parser._parse_strictly

    def count_and_parse(source):
        parsed_lengths.append(len(source))
        return parse_source(source)

    monkeypatch.setattr(parser, "_parse_strictly", count_and_parse)
    functions = [
        (node.name, node.lineno) for node in parse_statements(text) if isinstance(node, ast.FunctionDef)
    ]
    assert functions == [("double", 3001), ("total", 3003), ("extremes", 3005)]
    assert sum(parsed_lengths) <= 2 * len(text)
