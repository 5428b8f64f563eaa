"""Small notebooks that assert how a Jupyter kernel behaves, and the files beside them."""

FILES = {
    "data/values.txt": b"1 2 3",
    "../common/units.txt": b"metres",
    "helpers.py": b"def halve(x):\n    return x / 2\n",
    "shapes/__init__.py": b"from .square import SIDES\n",
    "shapes/square.py": b"SIDES = 4\n",
    "script.py": b"import sys\nif __name__ == '__main__':\n    argument = sys.argv[1]\n",
}

# The cells of each notebook raise nothing under Jupyter.
NOTEBOOKS = {
    "pickle and dataclasses": [
        "import dataclasses, pickle\n@dataclasses.dataclass\nclass Point:\n    x: int",
        "assert pickle.loads(pickle.dumps(Point(1))) == Point(1)\nassert __name__ == '__main__'",
    ],
    "getsource": [
        "def f():\n    return 1  # one",
        "import inspect\nassert inspect.getsource(f) == 'def f():\\n    return 1  # one\\n'",
    ],
    "doctest": [
        "def f():\n    '''\n    >>> f()\n    1\n    '''\n    return 1",
        "import doctest\nassert doctest.testmod() == (0, 1)",
    ],
    "unittest": [
        "import unittest\nclass Case(unittest.TestCase):\n    def test_one(self):\n        pass",
        "assert unittest.main(argv=[''], exit=False).result.testsRun == 1",
    ],
    "files": [
        "assert open('data/values.txt').read() == '1 2 3'\n"
        "assert open('../common/units.txt').read() == 'metres'",
        "import helpers, shapes\nassert helpers.halve(shapes.SIDES) == 2",
    ],
    "history": ["1 + 2", "4;", "assert (_, Out[1], In[1]) == (3, 3, '1 + 2')", "_ = 7", "8", "assert _ == 7"],
    "await": [
        "import asyncio\nx = await asyncio.sleep(0, 5)\ntask = asyncio.ensure_future(asyncio.sleep(0, 6))",
        "await task",
        "assert (x, _) == (5, 6)",
    ],
    "future import": [
        "from __future__ import annotations",
        "x: int = 1\ndef f(y: int): pass",
        "assert f.__annotations__ == {'y': 'int'}",
    ],
    "captured output": [
        "import contextlib, io\nprint('x' * 10**6)\nwith contextlib.redirect_stdout(io.StringIO()) as text:\n"
        "    print('y' * 10**5)\n    display(1)",
        "assert len(text.getvalue()) == 10**5 + 1",
    ],
    "mocks": [
        "from unittest import mock\ndef ask():\n    print(input())",
        "with mock.patch('builtins.input', return_value=3), mock.patch('builtins.print') as printer:\n"
        "    ask()",
        "printer.assert_called_once_with(3)",
    ],
    "environment": [
        "%env A=b c",
        "import os\nassert os.environ['A'] == 'b c'\nassert os.environ['NBGRADER_EXECUTION']",
    ],
    "timing": [
        "%%time\nx = 1",
        "y = %time x + 1\n%time z = 3\n%timeit -n 1 -r2 z = 4",
        "def f(n):\n    result = %timeit -o -q range(n)\n    return result.best",
        "%%timeit n = 2\nx = n",
        "assert (x, y, z) == (1, 2, 3)\nassert f(3) > 0",
    ],
    "capture": [
        "%%capture result\nx = 1\nprint('text')",
        "print('more')\nassert (x, result.stdout) == (1, 'text\\n')",
    ],
    "writefile": [
        "import helpers",
        "%%writefile new.py\nA = 1",
        "%%writefile -a new.py\nB = 2",
        "import new\nassert (new.A, new.B) == (1, 2)",
    ],
    "run": ["%run script.py first\n%run helpers", "assert (argument, halve(4)) == ('first', 2)"],
    "shell": [
        "name = 'out'\n!pip install numpy\n!mkdir -p {name} && cp data/*.txt $name\n%cd out",
        "names = !ls\nassert names == ['values.txt']",
        "cd ..",
        "!rm -rf out\nimport os\nassert not os.path.exists('out')",
    ],
    "ignored magics": [
        "%load_ext autoreload\n%autoreload 2\n%config A.b = 1\nlen?\n??len\nx = 1",
        "assert x == 1",
    ],
    "otter": [
        "import otter\ngrader = otter.Notebook('hw.ipynb')",
        "grader.check('q1')\ngrader.check_all()\ngrader.export(pdf=False)",
        "import os\nassert not [name for name in os.listdir() if name.endswith('.zip')]",
    ],
    "okpy": [
        "from client.api.notebook import Notebook\nok = Notebook('hw.ok')\n_ = ok.auth(inline=True)\n"
        "ok.grade('q1')"
    ],
    "self-test": ["import grader\nfrom grader import check\ncheck('q1')\ngrader.submit()", "grader = 1"],
    "nose": [
        "from nose.tools import *\nimport nose\nassert_equal(1, 1)\n"
        "nose.tools.assert_almost_equal(1, 1.01, places=1)",
        "assert_raises(AssertionError, assert_is_instance, 1, str)\nassert_raises(AssertionError, eq_, 1, 2)",
        "assert_raises(AssertionError, raises(KeyError)(lambda: 0))",
    ],
    "display and widgets": [
        "from IPython.display import HTML, display\nimport IPython\nassert HTML('<b>').data == '<b>'",
        "from IPython.core.interactiveshell import InteractiveShell\n"
        "InteractiveShell.ast_node_interactivity = 'all'",
        "from ipywidgets import *\n@interact(x=IntSlider(min=1))\ndef f(x):\n    return x\nassert f(2) == 2",
        "with IPython.utils.io.capture_output() as result:\n    print(1)\nassert result.stdout == '1\\n'",
        "assert IPython.get_ipython() is get_ipython()",
    ],
    "figures": [
        "x = 1",
        "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1])\nassert plt.get_fignums() == [1]",
        "assert not plt.get_fignums()\naxes = plt.gca()\nplt.plot([x])\nplt.show()\n"
        "assert not plt.get_fignums()",
        "assert len(axes.lines) == 1",
        "%matplotlib agg\nplt.figure()\nplt.show()",
        "assert plt.get_fignums() == [1]",
    ],
    "process pools": [
        "import multiprocessing\nwith multiprocessing.Pool() as pool:\n    assert pool.map(abs, [-1]) == [1]",
        "from concurrent.futures import ProcessPoolExecutor",
        "assert ProcessPoolExecutor(2).submit(abs, -1).result() == 1",
    ],
    "Python commands": [
        "%%writefile greet.py\nimport sys, helpers\n"
        "print(input('? '), helpers.halve(int(sys.argv[1])))\nsys.exit(3)",
        "import subprocess, sys\nfrom subprocess import check_output\narguments = list(sys.argv)",
        "command = [sys.executable, 'greet.py', '4']",
        "process = subprocess.run(command, input='a', text=True, capture_output=True)",
        "assert (process.stdout, process.stderr, process.returncode) == ('? a 2.0\\n', '', 3)",
        "assert sys.argv == arguments and 'helpers' not in sys.modules",
        "assert check_output([sys.executable, '-c', 'print(__name__)']) == b'__main__\\n'",
        "assert 'ZeroDivisionError' in subprocess.getoutput(f'{sys.executable} -c 1/0')",
        "assert subprocess.check_call([sys.executable, '-m', 'pip', '--version']) == 0",
        "lines = !{sys.executable} -c 'print(6 * 7)'\nassert lines == ['42']",
    ],
    "archives": [
        "import gzip, os, shutil\nshutil.make_archive('a', 'gztar', '.', 'data')\nos.mkdir('out')\n"
        "with gzip.open('b.txt.gz', 'wt') as file:\n    file.write('b')",
        "!tar xzf a.tar.gz -C out\n!gunzip b.txt.gz",
        "assert (open('out/data/values.txt').read(), open('b.txt').read()) == ('1 2 3', 'b')",
    ],
    "a process and a queue": [
        "from multiprocessing import Process, Queue\nqueue = Queue()\n"
        "process = Process(target=queue.put, args=(1,))\nprocess.start()",
        "assert queue.get() == 1\nprocess.join()\nassert process.exitcode == 0",
    ],
    "widget values": [
        "from ipywidgets import Dropdown, IntSlider\nassert IntSlider(5).value == 5",
        "assert Dropdown(options={'a': 1}).value == Dropdown(options=[('a', 1)]).value == 1",
    ],
    "temporary files of SQLite": [
        "import sqlite3\ndatabase = sqlite3.connect('a.db')\n"
        "database.executescript('pragma temp.cache_size = 1; create temp table t(a)')",
        "database.executemany('insert into t values (?)', [('x' * 1000,)] * 1000)\ndatabase.commit()",
    ],
    "parent directory": ["import os\nos.mkdir('../output')"],
    "pylab": ["%pylab inline\nplot(arange(3))\nshow()\nassert not plt.get_fignums()"],
}
