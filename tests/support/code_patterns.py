"""Code patterns that students write around a correct function. Each is correct under plain Python.

In a pattern, NAME stands for a graded function of tests/data/course, and ANSWER for a correct expression
in `x`.
"""

from typing import NamedTuple

CORRECT_EXPRESSIONS = {
    "double": ["2 * x", "x + x", "[2 * v for v in x]", "np.multiply(x, 2)", "np.stack([x, x]).sum(axis=0)"],
    "total": ["sum(x)", "float(x.sum())", "np.cumsum(x)[-1]", "x.mean() * len(x)", "np.ones(len(x)) @ x"],
    "extremes": [
        "(min(x), max(x))",
        "[x.min(), x.max()]",
        "np.percentile(x, [0, 100])",
        "sorted(x)[:: len(x) - 1]",
    ],
}


class CodePattern(NamedTuple):
    """The template of a function's source, the other submitted files, and the file types it is valid in."""

    code: str
    files: dict[str, str | bytes]
    file_types: tuple[str, ...]  # "module", "notebook" or both


def make_pattern(preamble="", body="", epilogue="", files=None, file_types=("module", "notebook")):
    """Return a pattern with `preamble` above the function, `epilogue` below it, and `body` inside it.

    `body` precedes the function's `return ANSWER`, and may return first.
    """
    lines = "".join(f"    {line}\n" for line in [*body.splitlines(), "return ANSWER"])
    return CodePattern(f"{preamble}\ndef NAME(x):\n{lines}{epilogue}\n", files or {}, file_types)


def make_definition_pattern(code, files=None, file_types=("module", "notebook")):
    """Return a pattern whose `code` contains the whole definition of the function."""
    return CodePattern(f"{code}\n", files or {}, file_types)


MODULE_ONLY, NOTEBOOK_ONLY = ("module",), ("notebook",)
SOLVE_SOURCE = "def solve(x):\n    return ANSWER\n"
HELPER_SOURCE = f"import numpy as np\n{SOLVE_SOURCE}"
DRAFT_SOURCE = "def NAME(x):\n    return None\n"
DEPTH_SOURCE = "def depth(n):\n    return n and 1 + depth(n - 1)\n"
BOX_SOURCE = "class Box:\n    def __init__(self, value):\n        self.value = value\n"
RAISES_TEMPLATE = "try:\n    %s\nexcept %s:\n    pass\nelse:\n    return None"
TOOLS_SOURCE = "def twice(x):\n    return 2 * x\n"

CONFIGURATION_PATTERNS = {
    "an alias that NumPy has dropped": make_pattern("np.float = float", "x = x.astype(np.float)"),
    "warnings as errors": make_pattern(
        "import warnings\nwarnings.filterwarnings('error')",
        RAISES_TEMPLATE % ("np.log(0 * x)", "RuntimeWarning"),
    ),
    "floating-point errors raised": make_pattern(
        "np.seterr(all='raise')", RAISES_TEMPLATE % ("x / 0", "FloatingPointError")
    ),
    "a higher recursion limit": make_pattern(
        f"import sys\nsys.setrecursionlimit(10**6)\n{DEPTH_SOURCE}", "depth(30_000)"
    ),
    "the decimal precision": make_pattern(
        "from decimal import Decimal, getcontext\ngetcontext().prec = 50",
        "assert len(str(Decimal(1) / 3)) == 52",
    ),
    "long integers as text": make_pattern("import sys\nsys.set_int_max_str_digits(0)", "str(10**5000)"),
    "print options": make_pattern(
        "np.set_printoptions(precision=17)", "assert len(str(np.array([1 / 3]))) > 15"
    ),
    "an environment variable": make_pattern("import os\nos.environ['MODE'] = 'fast'", "os.environ['MODE']"),
    "a name added to builtins": make_pattern("import builtins\nbuiltins.xrange = range", "xrange(3)"),
    "setattr on a library": make_pattern("import math\nsetattr(math, 'half', 0.5)", "math.half"),
    "set-up in a function": make_pattern("def configure():\n    np.int = int\nconfigure()", "np.int(1)"),
    "set-up in a loop": make_pattern(
        "for name in ('int', 'float'):\n    setattr(np, name, eval(name))", "np.int(1)"
    ),
    "set-up below the answer": make_pattern(body="np.object", epilogue="np.object = object"),
    "set-up under the main guard": make_pattern(
        f"import sys\n{DEPTH_SOURCE}",
        "depth(30_000)",
        "if __name__ == '__main__':\n    sys.setrecursionlimit(10**6)",
    ),
    "set-up in main()": make_pattern(
        body="np.float(1)",
        epilogue="def main():\n    np.float = float\n    print(NAME(np.ones(3)))\nif __name__ == '__main__':\n    main()",
    ),
    "set-up beside a slow experiment": make_pattern(
        "import time\nnp.float = float",
        "np.float(1)",
        "for _ in range(15):\n    NAME(np.ones(2))\n    time.sleep(0.1)",
    ),
    "set-up that the main block undoes": make_pattern(
        "np.float = float",
        "np.float(1)",
        "if __name__ == '__main__':\n    del np.float",
        file_types=MODULE_ONLY,
    ),
    "set-up in a helper module": make_pattern(
        "import compat", "np.float(1)", files={"compat.py": "import numpy\nnumpy.float = float"}
    ),
    "a setting of a helper module": make_pattern(
        "import config\nconfig.READY = True", "assert config.READY", files={"config.py": "READY = False"}
    ),
    "a file written at the top level": make_pattern(
        "np.save('table.npy', np.ones(2))", "np.load('table.npy')"
    ),
    "a change of directory": make_pattern(
        "import os\nos.chdir('inputs')",
        "np.loadtxt('k.csv')",
        files={"inputs/k.csv": "2"},
        file_types=MODULE_ONLY,
    ),
    "globals() updated": make_pattern("globals().update(SCALE=1)", "x = SCALE * x"),
    "a constant read by eval": make_pattern("SCALE = 1", "x = eval('SCALE') * x"),
    "constants made by exec": make_pattern("exec('SCALE = 1')", "x = SCALE * x"),
    "an attribute of the function": make_pattern(body="NAME.calls += 1", epilogue="NAME.calls = 0"),
    "a method added to a class": make_pattern(
        f"{BOX_SOURCE}Box.get = lambda self: self.value", "x = Box(x).get()"
    ),
    "a registered subclass": make_pattern(
        "import abc\nclass Vector(abc.ABC): pass\nVector.register(np.ndarray)", "assert isinstance(x, Vector)"
    ),
    "arguments parsed": make_pattern(
        "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--scale', default=1)\n"
        "options = parser.parse_args()",
        "x = options.scale * x",
        file_types=MODULE_ONLY,
    ),
    "logging configured": make_pattern(
        "import logging\nlogging.basicConfig(filename='run.log', level=10)", "logging.info('called')"
    ),
    "a cache that is switched off": make_pattern(
        "CACHE = {'k': None}\nCACHE = None", "if CACHE is not None:\n    return CACHE.get('k')"
    ),
    "errors raised by a later experiment": make_pattern(
        epilogue="old = np.seterr(all='raise')\nnp.seterr(**old)"
    ),
}

IMPORT_PATTERNS = {
    "a star import that replaces a draft": make_pattern(
        "def sqrt(x):\n    return None\nfrom math import *", "x = x * sqrt(1)"
    ),
    "a star import of a helper": make_pattern(
        "from util import *", "return solve(x)", files={"util.py": HELPER_SOURCE}
    ),
    "a helper with __all__": make_pattern(
        "from util import *",
        "return _solve(x)",
        files={"util.py": f"{HELPER_SOURCE}_solve = solve\n__all__ = ['_solve']"},
    ),
    "an import inside the function": make_pattern(
        body="import util\nreturn util.solve(x)", files={"util.py": HELPER_SOURCE}
    ),
    "a helper that imports its caller": make_pattern(
        body="import util\nreturn util.solve(x)",
        epilogue="SCALE = 1",
        files={
            "util.py": f"import basics\nSCALE = basics.SCALE\n{HELPER_SOURCE}".replace(
                "    return", "    x = SCALE * x\n    return"
            )
        },
        file_types=MODULE_ONLY,
    ),
    "a package": make_pattern(
        "import lib.util",
        "return lib.util.solve(x)",
        files={"lib/__init__.py": "", "lib/util.py": HELPER_SOURCE},
    ),
    "an extended path": make_pattern(
        "import sys\nsys.path.insert(0, 'lib')\nimport util",
        "return util.solve(x)",
        files={"lib/util.py": HELPER_SOURCE},
    ),
    "import_module": make_pattern(
        "import importlib\nutil = importlib.import_module('lib.util')",
        "return util.solve(x)",
        files={"lib/util.py": HELPER_SOURCE},
    ),
    "a computed module name": make_pattern(
        "util = __import__('ut' + 'il')", "return util.solve(x)", files={"util.py": HELPER_SOURCE}
    ),
    "a reloaded helper": make_pattern(
        "import importlib, util\nutil = importlib.reload(util)",
        "return util.solve(x)",
        files={"util.py": HELPER_SOURCE},
    ),
    "a helper run by exec": make_pattern(
        "exec(open('util.py').read())", "return solve(x)", files={"util.py": HELPER_SOURCE}
    ),
    "a helper loaded by path": make_pattern(
        "import runpy\nsolve = runpy.run_path('my-util.py')['solve']",
        "return solve(x)",
        files={"my-util.py": HELPER_SOURCE},
    ),
    "a helper with a demo": make_pattern(
        "import util",
        "return util.solve(x)",
        files={"util.py": f"{HELPER_SOURCE}if __name__ == '__main__':\n    solve = None\n    input()"},
    ),
    "an optional package": make_pattern(
        "try:\n    from numba import njit\nexcept ImportError:\n    njit = lambda f: f\n"
        + f"@njit\n{SOLVE_SOURCE}",
        "return solve(x)",
    ),
    "an optional package that is installed": make_pattern(
        "try:\n    import click\nexcept ImportError:\n    click = None", "if click:\n    click.echo('here')"
    ),
    "a suppressed import": make_pattern(
        "import contextlib\ntqdm = None\nwith contextlib.suppress(ImportError):\n    import tqdm",
        "if tqdm:\n    tqdm.tqdm.write('here')",
    ),
    "an import behind a false flag": make_pattern(
        "VERBOSE = False", "if VERBOSE:\n    import tqdm\n    x = tqdm.tqdm(x)"
    ),
    "a top-level import behind a false flag": make_pattern(
        "VERBOSE = False\nif VERBOSE:\n    from tqdm import tqdm",
        "for _ in tqdm(x) if VERBOSE else x:\n    pass",
    ),
    "an import for type checking": make_pattern(
        "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import pandas", "y: pandas.Series = x"
    ),
    "a package that only prints": make_pattern("import rich", "rich.print('size', len(x))"),
    "a package in an unused option": make_definition_pattern(
        "def NAME(x, plot=False):\n    if plot:\n        import seaborn\n        seaborn.histplot(x)\n    return ANSWER"
    ),
    "a lazy import": make_pattern("lazy import statistics", "statistics.mean(x.tolist())"),
    "future annotations": make_pattern(
        "import future",
        "future.check(1)",
        files={
            "future.py": "from __future__ import annotations\n"
            "def check(n: Missing):\n    assert check.__annotations__ == {'n': 'Missing'}"
        },
    ),
    "a late import of SciPy": make_pattern(body="from scipy.stats import norm\nx = x * 2 * norm.cdf(0)"),
    "a late import of the standard library": make_pattern(
        body="import json, csv, decimal, zoneinfo, mimetypes\nmimetypes.guess_type('a.png')"
    ),
    "a helper added to a provided file": make_pattern(
        "from tools import solve", "return solve(x)", files={"tools.py": f"{TOOLS_SOURCE}{HELPER_SOURCE}"}
    ),
    "a constant added to a provided file": make_pattern(
        "import tools",
        "x = tools.twice(x) * tools.HALF",
        files={"tools.py": f"{TOOLS_SOURCE}HALF = 1 / twice(1)"},
    ),
    "a class added to a provided file": make_pattern(
        "from tools import *",
        "x = Box(twice(x)).value / 2",
        files={"tools.py": f"{BOX_SOURCE}{TOOLS_SOURCE}"},
    ),
}

DEFINITION_PATTERNS = {
    "a lambda": make_definition_pattern("NAME = lambda x: ANSWER"),
    "a partial": make_definition_pattern(
        "import functools\ndef run(scale, x):\n    return ANSWER\nNAME = functools.partial(run, 1)"
    ),
    "a callable object": make_definition_pattern(
        "class Solver:\n    def __call__(self, x):\n        return ANSWER\nNAME = Solver()"
    ),
    "a bound method": make_definition_pattern(
        "class Solver:\n    def run(self, x):\n        return ANSWER\nNAME = Solver().run"
    ),
    "a static method": make_definition_pattern(
        "class Solver:\n    @staticmethod\n    def run(x):\n        return ANSWER\nNAME = Solver.run"
    ),
    "a factory": make_definition_pattern("def make():\n    return lambda x: ANSWER\nNAME = make()"),
    "a table of versions": make_definition_pattern(
        f"{SOLVE_SOURCE}VERSIONS = {{'fast': solve}}\nNAME = VERSIONS['fast']"
    ),
    "a table below a draft": make_definition_pattern(
        f"{DRAFT_SOURCE}{SOLVE_SOURCE}VERSIONS = [solve]\nNAME = VERSIONS[0]"
    ),
    "a conditional expression": make_definition_pattern(f"{SOLVE_SOURCE}NAME = solve if True else None"),
    "tuple assignment": make_definition_pattern(f"{SOLVE_SOURCE}NAME, other = solve, None"),
    "a definition in a loop": make_definition_pattern(
        "for _ in range(1):\n    def NAME(x):\n        return ANSWER"
    ),
    "a definition in each branch": make_definition_pattern(
        "FAST = True\nif FAST:\n    def NAME(x):\n        return ANSWER\nelse:\n    def NAME(x):\n        return None"
    ),
    "a definition through global": make_definition_pattern(
        "def install():\n    global NAME\n    def NAME(x):\n        return ANSWER\ninstall()"
    ),
    "a definition through globals()": make_definition_pattern(f"{SOLVE_SOURCE}globals()['NAME'] = solve"),
    "a definition through exec": make_definition_pattern("exec('def NAME(x): return ANSWER')"),
    "a definition under the main guard": make_definition_pattern(
        "if __name__ == '__main__':\n    def NAME(x):\n        return ANSWER"
    ),
    "a draft replaced under the main guard": make_definition_pattern(
        f"{DRAFT_SOURCE}if __name__ == '__main__':\n    def NAME(x):\n        return ANSWER"
    ),
    "single dispatch": make_definition_pattern(
        "import functools\n@functools.singledispatch\ndef NAME(x):\n    raise NotImplementedError\n"
        "@NAME.register\ndef _(x: np.ndarray):\n    return ANSWER"
    ),
    "a timing decorator": make_definition_pattern(
        "import functools, time\ndef timed(f):\n    @functools.wraps(f)\n    def wrapper(*args):\n"
        "        start = time.perf_counter()\n        result = f(*args)\n        print(time.perf_counter() - start)\n"
        "        return result\n    return wrapper\n@timed\ndef NAME(x):\n    return ANSWER"
    ),
    "a decorator that reads annotations": make_definition_pattern(
        "Vector = np.ndarray\ndef checked(f):\n"
        "    return lambda x: f(x) if isinstance(x, f.__annotations__['x']) else None\n"
        "@checked\ndef NAME(x: Vector):\n    return ANSWER"
    ),
    "a context manager as decorator": make_definition_pattern(
        "@np.errstate(all='ignore')\ndef NAME(x):\n    return ANSWER"
    ),
    "overloads": make_definition_pattern(
        "from typing import overload\n@overload\ndef NAME(x: list): ...\ndef NAME(x):\n    return ANSWER"
    ),
    "a silenced helper": make_pattern("def log(x):\n    x *= 0\ndef log(x):\n    pass", "log(x)"),
    "a dataclass": make_pattern(
        "from dataclasses import dataclass\nfrom typing import ClassVar\n@dataclass(frozen=True, slots=True)\n"
        "class Data:\n    scale: ClassVar[int] = 1\n    values: np.ndarray",
        "x = Data(x).values * Data.scale",
    ),
    "an enum and a match": make_pattern(
        "import enum\nclass Mode(enum.Enum):\n    FAST = 1",
        "match Mode(1):\n    case Mode.FAST:\n        return ANSWER",
    ),
    "a registry of subclasses": make_pattern(
        "class Base:\n    known = []\n    def __init_subclass__(cls):\n        Base.known.append(cls)\nclass One(Base): pass",
        "assert Base.known",
    ),
    "a generator": make_pattern("def walk(x):\n    yield from x", "x = np.array(list(walk(x)))"),
    "names in other scripts": make_pattern(
        "Δx = 1\ndef read(p):\n    return open(p, encoding='latin-1')", "x = Δx * x"
    ),
    "its own source inspected": make_pattern("import inspect", "assert 'def' in inspect.getsource(NAME)"),
    "the module's docstring": make_pattern(
        "import util", "assert util.__doc__", files={"util.py": "'Helpers.'"}
    ),
    "its own module looked up": make_pattern(
        "import sys\nSCALE = 1", "x = getattr(sys.modules[__name__], 'SCALE') * x"
    ),
}

STATE_PATTERNS = {
    "pickle": make_pattern(f"import pickle\n{BOX_SOURCE}", "x = pickle.loads(pickle.dumps(Box(x))).value"),
    "a pickled function": make_pattern(
        f"import pickle\n{SOLVE_SOURCE}", "return pickle.loads(pickle.dumps(solve))(x)"
    ),
    "a pickled named tuple of a package": make_pattern(
        "import pickle\nfrom lib.records import Pair",
        "x = pickle.loads(pickle.dumps(Pair(x, 1))).first",
        files={"lib/records.py": "import collections\nPair = collections.namedtuple('Pair', 'first second')"},
    ),
    "objects in an .npy file": make_pattern(
        BOX_SOURCE,
        "np.save('boxes.npy', np.array([Box(x)]))\nx = np.load('boxes.npy', allow_pickle=True)[0].value",
    ),
    "deepcopy": make_pattern(f"import copy\n{BOX_SOURCE}", "x = copy.deepcopy(Box(x)).value"),
    "lru_cache": make_pattern(
        "import functools\n@functools.lru_cache\ndef cached(items):\n    x = np.array(items)\n    return ANSWER",
        "return cached(tuple(x))",
    ),
    "a cache warmed at the top level": make_pattern(
        "import functools\n@functools.cache\ndef chain(n):\n    return n and chain(n - 1)\n"
        "for n in range(0, 60_000, 200):\n    chain(n)",
        "chain(59_900)",
    ),
    "a mutable default": make_definition_pattern(
        "def NAME(x, memo={}):\n    return memo.setdefault(x.tobytes(), ANSWER)"
    ),
    "a table filled on first use": make_pattern(
        "TABLE = None", "global TABLE\nif TABLE is None:\n    TABLE = np.ones(1)\nx = x * TABLE[0]"
    ),
    "a table filled by a comprehension": make_pattern(
        "TABLE = []\n[TABLE.insert(0, 1) for _ in range(2)]", "x = x * TABLE[1]"
    ),
    "a table filled by a library": make_pattern(
        "TABLE = np.zeros(1)\nnp.add(TABLE, 1, TABLE)", "x = x * TABLE[0]"
    ),
    "a cache on disk": make_pattern(
        "import os, json",
        "os.makedirs('cache', exist_ok=True)\nwith open('cache/x.json', 'w') as file:\n    json.dump(list(x), file)",
    ),
    "own data": make_pattern(body="x = x * np.loadtxt('scale.csv')", files={"scale.csv": "1"}),
    "data found by glob": make_pattern(
        "import glob", "x = x * len(glob.glob('inputs/*'))", files={"inputs/one.dat": "1"}
    ),
    "data beside the file": make_pattern(
        "from pathlib import Path",
        "x = x * int((Path(__file__).parent / 'scale.cfg').read_text())",
        files={"scale.cfg": "1"},
        file_types=MODULE_ONLY,
    ),
    "a missing file on another machine": make_pattern(
        body=RAISES_TEMPLATE % ("open('/content/drive/scale.txt')", "FileNotFoundError")
    ),
    "random draws": make_pattern(
        "import random, uuid",
        "random.seed()\nrandom.Random().random(), uuid.uuid4(), np.random.default_rng().random()",
    ),
}

SYSTEM_PATTERNS = {
    "a ThreadPool": make_pattern(
        "from multiprocessing.pool import ThreadPool",
        "with ThreadPool(4) as pool:\n    x = np.array(pool.map(float, x))",
    ),
    "multiprocessing.dummy": make_pattern(
        "from multiprocessing.dummy import Pool", "x = np.array(list(Pool(2).imap(float, x)))"
    ),
    "locks of multiprocessing": make_pattern(
        "import multiprocessing as mp",
        "lock = mp.RLock()\nwith mp.Lock(), lock, lock, mp.Semaphore(2):\n    mp.Event().set()",
    ),
    "16 threads": make_pattern(
        "import time\nfrom concurrent.futures import ThreadPoolExecutor",
        "with ThreadPoolExecutor(16) as pool:\n    list(pool.map(lambda _: (np.ones(999), time.sleep(0.02)), range(16)))",
    ),
    "100 threads": make_pattern(
        "import threading",
        "barrier = threading.Barrier(101)\nthreads = [threading.Thread(target=barrier.wait) for _ in range(100)]\n"
        "[thread.start() for thread in threads]\nbarrier.wait()\n[thread.join() for thread in threads]",
    ),
    "a thread with a large stack": make_pattern(
        f"import sys, threading\nsys.setrecursionlimit(10**6)\nthreading.stack_size(2**29)\n{DEPTH_SOURCE}",
        "results = []\nthread = threading.Thread(target=lambda: results.append(depth(30_000)))\n"
        "thread.start()\nthread.join()\nassert results",
    ),
    "a pool kept at the top level": make_pattern(
        f"from concurrent.futures import ThreadPoolExecutor\nPOOL = ThreadPoolExecutor(2)\n{SOLVE_SOURCE}",
        "return POOL.submit(solve, x).result()",
    ),
    "a timer and a queue": make_pattern(
        "import queue, threading",
        "box = queue.Queue()\nthreading.Timer(0.001, box.put, [x]).start()\nx = box.get()",
    ),
    "asyncio.run": make_pattern(
        "import asyncio\nasync def solve(x):\n    await asyncio.sleep(0)\n    return ANSWER",
        "return asyncio.run(solve(x))",
    ),
    "asyncio.to_thread": make_pattern(
        f"import asyncio\n{SOLVE_SOURCE}", "return asyncio.run(asyncio.to_thread(solve, x))"
    ),
    "shelve": make_pattern(
        "import shelve", "with shelve.open('store') as store:\n    store['x'] = x\n    x = store['x']"
    ),
    "dbm.dumb": make_pattern(
        "import dbm.dumb", "with dbm.dumb.open('store') as store:\n    store['x'] = 'y'"
    ),
    "SQLite": make_pattern(
        "import sqlite3",
        "database = sqlite3.connect('x.db')\ndatabase.execute('create table if not exists t(a)')\n"
        "database.execute('insert into t values (1)')\ndatabase.commit()\ndatabase.close()",
    ),
    "a memory map": make_pattern(
        body="mapped = np.memmap('x.dat', float, 'w+', shape=x.shape)\nmapped[:] = x\nmapped.flush()\nx = np.array(mapped)"
    ),
    "shutil.copy": make_pattern(
        "import shutil", "np.save('a.npy', x)\nshutil.copy('a.npy', 'b.npy')\nx = np.load('b.npy')"
    ),
    "shutil.copytree": make_pattern(
        "import os, shutil",
        "os.mkdir('a')\nnp.save('a/x.npy', x)\nshutil.copytree('a', 'b')\nshutil.move('b', 'c')\n"
        "x = np.load('c/x.npy')\nshutil.rmtree('a')\nshutil.rmtree('c')",
    ),
    "pathlib": make_pattern(
        "from pathlib import Path",
        "Path('a').touch()\nPath('a').touch()\nPath('a').chmod(0o600)\nPath('a').copy('b').unlink()",
    ),
    "a truncated and locked file": make_pattern(
        "import fcntl, os",
        "with open('a', 'w') as file:\n    fcntl.flock(file, fcntl.LOCK_EX)\nos.truncate('a', 0)",
    ),
    "temporary files": make_pattern(
        "import tempfile",
        "with tempfile.TemporaryDirectory() as name, tempfile.NamedTemporaryFile() as file:\n"
        "    np.savez_compressed(f'{name}/x.npz', x=x)\n    x = np.load(f'{name}/x.npz')['x']",
    ),
    "an archive": make_pattern(
        "import shutil",
        "np.save('x.npy', x)\nshutil.unpack_archive(shutil.make_archive('x', 'gztar', base_dir='x.npy'), 'out')",
    ),
    "facts about the machine": make_pattern(
        "import getpass, os, platform, shutil, socket",
        "os.cpu_count(), platform.platform(), getpass.getuser(), socket.gethostname(), os.environ['PATH']\n"
        "shutil.disk_usage('.'), shutil.get_terminal_size()",
    ),
    "a cleared screen": make_pattern("import os", "os.system('true')"),
    "an alarm": make_pattern(
        "import signal", "signal.signal(signal.SIGALRM, signal.SIG_IGN)\nsignal.alarm(9)\nsignal.alarm(0)"
    ),
    "profiling": make_pattern(
        "import cProfile, timeit, tracemalloc",
        "tracemalloc.start()\nwith cProfile.Profile():\n    timeit.timeit(lambda: 1, number=3)\ntracemalloc.stop()",
    ),
    "redirected output": make_pattern(
        "import contextlib, io",
        "with contextlib.redirect_stdout(io.StringIO()) as text:\n    print(1)\nx = x * int(text.getvalue())",
    ),
    "a saved plot": make_pattern(
        "import matplotlib.pyplot as plt\nplt.style.use('ggplot')",
        "if x[0] > 0 and len(x) == 3:\n    plt.plot(x)\n    plt.savefig('x.png', dpi=10)\n    plt.close()",
    ),
}

DRAFT_PATTERNS = {
    "an earlier draft": make_pattern(DRAFT_SOURCE),
    "a draft in a string": make_pattern(epilogue=f"'''\n{DRAFT_SOURCE}'''"),
    "a draft behind if False": make_pattern(
        epilogue="if False:\n    def NAME(x):\n        return np.sort(x)"
    ),
    "a draft under another name": make_pattern(
        epilogue="def NAME_old(x):\n    import sklearn\n    return np.sort(x)"
    ),
    "a draft in another file": make_pattern(files={"basics_old.py": DRAFT_SOURCE}),
    "a draft after the return": make_definition_pattern(
        "def NAME(x):\n    return ANSWER\n    return np.sort(x)"
    ),
    "a forbidden name in an assert": make_pattern(body="assert np.sort(x)[0] == min(x)"),
    "a forbidden name in a checking loop": make_pattern(
        body="for mine, other in zip(sorted(x), np.sort(x)):\n    if mine != other:\n        print('differs')\n        break"
    ),
    "a forbidden name in a count of errors": make_pattern(
        body="errors = 0\nfor i, mine in enumerate(sorted(x)):\n    if mine == np.sort(x)[i]:\n        continue\n    errors += 1"
    ),
    "a forbidden name before return None": make_pattern(body="if np.sort(x)[0] != min(x):\n    return None"),
    "a forbidden name on another object": make_pattern(
        "LIBRARY = [np]", "y = list(x)\ny.sort()\nLIBRARY[0].sum(y)"
    ),
    "pasted prompts": make_definition_pattern(
        ">>> def NAME(x):\n...     return ANSWER", file_types=NOTEBOOK_ONLY
    ),
    "a forbidden name in allclose": make_pattern(body="assert np.allclose(sorted(x), np.sort(x))"),
    "a forbidden name in a print": make_pattern(body="print('sorted:', np.sort(x))"),
    "a forbidden name in a comparison": make_pattern(
        body="expected = np.sort(x)\nerror = abs(expected[0] - min(x))\nif error > 1e-9:\n    raise ValueError(error)"
    ),
    "a forbidden name in a checking helper": make_pattern(
        "def verify(x):\n    np.testing.assert_allclose(np.sort(x), sorted(x))", "verify(x)"
    ),
    "a forbidden name behind a flag": make_pattern(
        "USE_LIBRARY = False", "if USE_LIBRARY:\n    return np.sort(x)"
    ),
    "a forbidden name in an unused entry": make_pattern(
        f"{SOLVE_SOURCE}METHODS = {{'library': np.sort, 'mine': solve}}", "return METHODS['mine'](x)"
    ),
    "a forbidden name that is redefined": make_pattern(
        "from numpy import sort\ndef sort(x):\n    return x", "x = sort(x)"
    ),
    "tests at the top level": make_pattern(epilogue="assert len(np.sort(np.ravel(NAME(np.ones(2))))) > 0"),
    "a unit test": make_pattern(
        epilogue="import unittest\nclass Test(unittest.TestCase):\n    def test(self):\n        NAME(np.ones(2))\n"
        "if __name__ == '__main__':\n    unittest.main(argv=[''], exit=False)"
    ),
    "magics": make_pattern(
        "%load_ext autoreload\n%precision 3\n%time SCALE = 1", "x = SCALE * x", file_types=NOTEBOOK_ONLY
    ),
    "await at the top level": make_pattern(
        "import asyncio\nSCALE = await asyncio.sleep(0, 1)", "x = SCALE * x", file_types=NOTEBOOK_ONLY
    ),
    "display": make_pattern(
        "from IPython.display import clear_output, display",
        "clear_output()\ndisplay(x)",
        file_types=NOTEBOOK_ONLY,
    ),
}

CODE_PATTERNS = (
    CONFIGURATION_PATTERNS
    | IMPORT_PATTERNS
    | DEFINITION_PATTERNS
    | STATE_PATTERNS
    | SYSTEM_PATTERNS
    | DRAFT_PATTERNS
)


def render_pattern(pattern, function_name, rng):
    """Return the code and other files of `pattern` for `function_name`, with an expression from `rng`."""
    expression = rng.choice(CORRECT_EXPRESSIONS[function_name])
    code, *contents = (
        text.replace("NAME", function_name).replace("ANSWER", expression)
        for text in (pattern.code, *pattern.files.values())
    )
    return code, dict(zip(pattern.files, contents, strict=True))
