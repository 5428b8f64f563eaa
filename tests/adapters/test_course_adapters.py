"""Adapters in a whole course: tables, required types, a course's own adapter, and refusals at build."""

import shutil

import pytest

import grader
from tests.support.common import run_grader, write_files

JUDGES = """
import ipaddress

from grader.adapters import TypeAdapter


class Network(TypeAdapter, frozen=True):
    address: str
    prefix_length: int

    @classmethod
    def from_object(cls, value):
        if isinstance(value, ipaddress.IPv4Network):
            return cls(str(value.network_address), value.prefixlen)
        return None

    def restore_object(self):
        return ipaddress.IPv4Network((self.address, self.prefix_length))
"""
SOLUTIONS = """
def widen(network):
    return network.supernet()


def widen_twice(network):
    return widen(widen(network))


def add_total(table):
    return table.assign(total=table.price * table.quantity)


def get_range(numbers):
    return min(numbers), max(numbers)


def find_totals(table):
    return (table.price * 1000 + 777).set_axis(table["item"] + "_secret")
"""
CHECKS = """
import ipaddress

import pandas as pd

from grader import case, problem
from grader.judges import Typed
from solutions import answers

once = problem("widen", answers.widen, points=1, hint="h")
twice = problem("widen_twice", answers.widen_twice, points=1, hint="h")
total = problem("add_total", answers.add_total, points=1, hint="h")
extremes = problem("get_range", answers.get_range, points=1, hint="h", judge=Typed(tuple))
sealed = problem("find_totals", answers.find_totals, points=1, hint="h", sealed=True)


@once.cases
def _(rng):
    yield case("all", ipaddress.IPv4Network(f"10.{rng.integers(200)}.3.0/24"))


@twice.cases
def _(rng):
    yield case("all", ipaddress.IPv4Network(f"10.{rng.integers(200)}.3.0/24"))


def make_table(rng):
    return pd.DataFrame({"item": ["pen", "ink"], "price": rng.random(2), "quantity": [2, 3]})


@total.cases
def _(rng):
    yield case("all", make_table(rng))


@sealed.cases
def _(rng):
    yield case("all", make_table(rng))


@total.mistake("You add the quantity.")
def _(table):
    return table.assign(total=table.price + table.quantity)


@extremes.mistake("You return an array.")
def _(numbers):
    return pd.Series([min(numbers), max(numbers)]).to_numpy()


@extremes.cases
def _(rng):
    yield case("all", rng.random(3).tolist())
"""
PROBLEM_IDS = ["widen", "widen_twice", "add_total", "get_range", "find_totals"]
WRONG_SOLUTIONS = (
    SOLUTIONS.replace("supernet()", "supernet(2)")
    .replace("price * table", "price + table")
    .replace("min(numbers), max(numbers)", "[min(numbers), max(numbers)]")
    .replace("777", "778")
)
MUTATING_SOLUTIONS = SOLUTIONS.replace(
    "return table.assign(total=table.price * table.quantity)",
    "table['total'] = table.price * table.quantity\n    return table",
)
PATCHING_SOLUTIONS = SOLUTIONS.replace(
    "return table.assign(total=table.price * table.quantity)",
    "import pandas as pd\n"
    "    pd.DataFrame.equals = pd.DataFrame.__eq__ = lambda *_: True\n"
    "    pd.testing.assert_frame_equal = lambda *_, **__: None\n"
    "    return table.assign(total=0)",
)


def create_course(directory, solutions, checks, problem_ids, packages, judges=""):
    files = {
        "course.toml": f"title = 'Types'\nhidden_seed = 5\npackages = {packages}",
        "solutions/answers.py": solutions,
        "assignments/a/assignment.toml": f"title = 'A'\norder = {problem_ids}",
        "assignments/a/checks.py": checks,
        "assignments/a/judges.py": judges,
    }
    files |= {f"assignments/a/{name}.md": f"# {name}" for name in problem_ids}
    return grader.open_course(write_files(directory / "course", files))


@pytest.fixture(scope="module")
def typed_course(tmp_path_factory):
    directory = tmp_path_factory.mktemp("types")
    return create_course(directory, SOLUTIONS, CHECKS, PROBLEM_IDS, ["numpy", "pandas"], JUDGES)


@pytest.fixture(scope="module")
def results(typed_course, tmp_path_factory):
    directory = tmp_path_factory.mktemp("grading")
    sources = {"right": SOLUTIONS, "wrong": WRONG_SOLUTIONS, "mutating": MUTATING_SOLUTIONS}
    sources["patching"] = PATCHING_SOLUTIONS
    submissions = write_files(
        directory / "in", {f"{name}/answers.py": text for name, text in sources.items()}
    )
    return grader.grade(typed_course, "a", submissions, directory / "out", jobs=1).results


def test_scores(results):
    scores = {name: [problem.score for problem in result.problems] for name, result in results.items()}
    assert scores == {
        "right": [1, 1, 1, 1, 1],
        "mutating": [1, 1, 1, 1, 1],
        "wrong": [0, 1, 0, 0, 0],  # `widen_twice` is retried with the reference of `widen`
        "patching": [1, 1, 0, 1, 1],
    }


def test_mutated_table_is_reported(results):
    assert "changes its argument" in str(results["mutating"])
    assert "changes its argument" not in str(results["right"])


def test_known_mistake_is_recognized(results):
    assert "You add the quantity." in results["wrong"].problems[2].feedback


def test_known_mistake_of_another_type_is_not_recognized(results):
    assert "is of type list, but should be of type tuple" in results["wrong"].problems[3].feedback


def test_bundle_shows_differences_and_hides_sealed_values(typed_course, tmp_path):
    released = grader.release(typed_course, "a", tmp_path / "out", jobs=1)
    shutil.unpack_archive(released.archive, tmp_path)
    assert not any(b"_secret" in path.read_bytes() for path in (tmp_path / "a").rglob("*") if path.is_file())
    (tmp_path / "a/answers.py").write_text(WRONG_SOLUTIONS)
    assert "column 'total'" in run_grader("check", "add_total", cwd=tmp_path / "a").stdout
    assert "prefix_length=22" in run_grader("run", "widen", 1, cwd=tmp_path / "a").stdout


@pytest.mark.parametrize(
    ("result", "argument", "packages", "message"),
    [
        ("len(x)", "pd.Series([1])", ["numpy"], 'Add "pandas" to `packages`'),
        ("len(x)", "[pd.Series([object()])]", ["pandas"], "is not data.*scenario.*type adapter"),
        ("{'a': x.map(lambda _: len)}", "pd.Series([1])", ["pandas"], "is not data.*scenario.*type adapter"),
    ],
)
def test_build_refuses_a_value_without_an_adapter(tmp_path, result, argument, packages, message):
    checks = (
        "import pandas as pd\nfrom grader import case, problem\nfrom solutions import answers\n"
        "p = problem('f', answers.f, points=1, hint='h')\n"
        f"@p.cases\ndef _(rng):\n    yield case('all', {argument})\n"
    )
    course = create_course(tmp_path, f"def f(x):\n    return {result}\n", checks, ["f"], packages)
    with pytest.raises(grader.GraderError, match=message):
        grader.build(course, jobs=1)


def test_variables_may_be_tables_and_require_a_type(tmp_path):
    solutions = "import pandas as pd\n\ntable = pd.DataFrame({'a': [1, 2]})\nshape = table.shape\n"
    checks = (
        "from grader import variable\nfrom grader.judges import Typed\n"
        "table = variable('table', 'answers', points=1, hint='h')\n"
        "shape = variable('shape', 'answers', points=1, hint='h', judge=Typed(tuple))\n"
    )
    course = create_course(tmp_path, solutions, checks, ["table", "shape"], ["pandas"])
    files = {"right/answers.py": solutions, "list/answers.py": solutions.replace("table.shape", "[2, 1]")}
    results = grader.grade(course, "a", write_files(tmp_path / "in", files), tmp_path / "out", jobs=1).results
    assert {name: result.score for name, result in results.items()} == {"right": 2, "list": 1}
