"""A course whose answers are variables, and right answers to it."""

import re

from tests.support.scratch_courses import write_course

SETUP = "import numpy as np\nheights = np.loadtxt('data/heights.txt')\n"
ANSWERS = {
    "mean": "mean = heights.mean()",
    "doubled": "doubled = 2 * mean",
    "tall": "tall = [height for height in heights if height > 170]",
    "best": "best = 'b'\nvalid = ['a', 'd']",
    "spread": "def spread(x):\n    return x.max() - x.min()",
    "extent": "extent = spread(heights)",
    "draws": "np.random.seed(0)\ndraws = np.random.rand()",
}
_SOLUTION = SETUP + "".join(
    f"\n{code}\n"
    if name == "spread"
    else f"\n# The answer {name}.\n# BEGIN SOLUTION\n{code}\n# END SOLUTION\n"
    for name, code in ANSWERS.items()
)
_CHECK = """
mean = variable("mean", work, points=1, hint="h", forbid=["numpy.average"])

@mean.mistake("You do not divide.")
def _():
    return work.heights.sum()

@mean.alternative
def _():
    return sum(work.heights) / 4

doubled = variable("doubled", "work", points=1, hint="h", judge=Between(343.61, 343.64))
tall = variable("tall", work, points=1, hint="h")
best = variable("best", work, points=2, hint="h", judge=Choice("abcd"))
best.also("valid", judge=Choice("abcd"))
spread = problem("spread", work.spread, points=1, hint="h")

@spread.cases
def _(rng):
    for size in (3, 5):
        yield case("all", rng.normal(size=size))

extent = variable("extent", work, points=1, hint="h")
draws = variable("draws", work, points=1, hint="h", sealed=False)
"""


def write_variable_course(
    directory, solution=_SOLUTION, check=_CHECK, heights=(162.5, 181.25, 167.125, 176.375)
):
    """Write and open a course with `solution`, the `check` file and `heights` as its data."""
    problem_ids = re.findall(r'(?:variable|problem)\(\s*"(\w+)"', check)
    settings = (
        f'title = "Homework"\ndata = ["heights.txt"]\norder = {problem_ids}\n[limits]\ncpu_seconds = 0.5\n'
    )
    files = {
        "assignments/hw/assignment.toml": settings,
        "data/heights.txt": "".join(f"{height}\n" for height in heights),
        **{f"assignments/hw/{name}.md": f"# {name}\n" for name in problem_ids},
    }
    header = "from grader import variable\nfrom grader.judges import Between, Choice\n"
    return write_course(directory, solution, header + check, files)
