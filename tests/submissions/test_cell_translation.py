"""A cell becomes plain Python with the same line numbers."""

import pytest

from grader.submissions.cell_translation import translate_cell


@pytest.mark.parametrize(
    "source",
    [
        "",
        "x = (5\n     %b\n     != 2)",
        "text = '''\n%magic\n!ls\nwhy?\n'''",
        "def f():\n    '''\n    >>> f()\n    '''",
        "time = 3",
        "run(1)",
        "time.sleep(1",
        "  # comment\nx = 1",
        "x = = 1",
    ],
)
def test_python_is_unchanged(source):
    assert translate_cell(source) == source


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("\n# plots\n%matplotlib inline\nx", "\n# plots\n@run_line_magic('matplotlib', 'inline')\nx"),
        ("% matplotlib inline", "@run_line_magic('matplotlib', 'inline')"),
        ("if x:\n    !echo it's\ny", 'if x:\n    @system("echo it\'s")\ny'),
        ("a, b = !ls", "a, b = @getoutput('ls')"),
        ("!pip install \\\n  a\nx", "@system('pip install    a')\n\nx"),
        ("pip install numpy", "@run_line_magic('pip', 'install numpy')"),
        ("x = %time f(1,\n  2)\ny", "x = f(1,\n  2)\ny"),
        ("np.sum?\nx", "pass\nx"),
        ("%%time\n%%capture out\nx", "@enter_cell_magic('time', '')\n@enter_cell_magic('capture', 'out')\nx"),
        ("\n%%html\n<b>\n", "\n@run_cell_magic('html', '', '<b>\\n')\n\n"),
        ("  x = 1\n  if x:\n      y = 2", "x = 1\nif x:\n    y = 2"),
        (">>> def f():\n...     pass", "def f():\n    pass"),
        ("!ls\r\nx = '''\r\n!ls'''", "@system('ls')\nx = '''\n!ls'''"),
    ],
)
def test_ipython_syntax_is_translated(source, expected):
    assert translate_cell(source) == expected.replace("@", "get_ipython().")
