"""Plain Python, `check`, the notebook's `check` and `grade` give correct code the same score.

A kernel starts slowly, so by default it runs a seeded sample. DIFFERENTIAL_ROUNDS=N runs every pattern
under every runner N times, with other functions and expressions, and combined with other patterns.
"""

import os
import random

import pytest

from tests.support.code_patterns import (
    CODE_PATTERNS,
    CONFIGURATION_PATTERNS,
    CORRECT_EXPRESSIONS,
    DRAFT_PATTERNS,
    SYSTEM_PATTERNS,
    render_pattern,
)
from tests.support.common import MAX_SCORE, make_notebook

ROUND_COUNT = int(os.environ.get("DIFFERENTIAL_ROUNDS", "0"))
KERNEL_SAMPLE = {
    *random.Random(0).sample(sorted(CODE_PATTERNS), 12),
    "a ThreadPool",
    "asyncio.run",
    "warnings as errors",
}
# These define no global that another pattern could need.
INDEPENDENT_PATTERNS = [
    pattern
    for pattern in (SYSTEM_PATTERNS | DRAFT_PATTERNS).values()
    if len(pattern.file_types) == 2 and "solve" not in pattern.code and not pattern.files
]


def build_submission(pattern_name, round_index):
    """Return the cells and other files of a correct submission in which one function uses `pattern_name`."""
    rng = random.Random(f"{pattern_name} {round_index}")
    function_name = "extremes" if "forbidden" in pattern_name else rng.choice(sorted(CORRECT_EXPRESSIONS))
    code, files = render_pattern(CODE_PATTERNS[pattern_name], function_name, rng)
    cells = [code]
    for other_function_name in sorted(CORRECT_EXPRESSIONS.keys() - {function_name}):
        if round_index and pattern_name not in CONFIGURATION_PATTERNS:
            cells.append(render_pattern(rng.choice(INDEPENDENT_PATTERNS), other_function_name, rng)[0])
        else:
            expression = rng.choice(CORRECT_EXPRESSIONS[other_function_name])
            cells.append(f"def {other_function_name}(x):\n    return {expression}\n")
    rng.shuffle(cells)
    return ["import numpy as np\n", *cells], files


def list_failures(problems):
    return [problem["feedback"] for problem in problems if problem["status"] != "passed"]


@pytest.mark.parametrize("round_index", range(ROUND_COUNT or 1))
@pytest.mark.parametrize("name", CODE_PATTERNS)
def test_every_runner_gives_max_score(grade, run_python, run_check, run_notebook_check, name, round_index):
    cells, files = build_submission(name, round_index)
    submissions, results = [], []
    if "module" in CODE_PATTERNS[name].file_types:
        submissions.append(files | {"basics.py": "".join(cells)})
        assert run_python(submissions[0]) == MAX_SCORE
        results.append(run_check(submissions[0]))
    if "notebook" in CODE_PATTERNS[name].file_types:
        submissions.append(files | {"basics.ipynb": make_notebook(*cells)})
        if ROUND_COUNT or name in KERNEL_SAMPLE or not results:
            results.append(run_notebook_check(cells, files))
    for result in results:
        assert result["score"] == MAX_SCORE, list_failures(result["problems"])
    for submission in submissions:
        result = grade(submission).result
        assert result.score == MAX_SCORE, [problem.feedback for problem in result.problems]
