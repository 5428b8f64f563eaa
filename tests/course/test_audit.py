"""`grader audit`, on checks with injected weaknesses."""

from collections import defaultdict

import pytest

import grader
from grader.api import audit as audit_api
from grader.course.audit.mutants import generate_mutants
from grader.course.audit.stability import UnstablePart, find_unstable_parts, format_unstable_part
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_outline
from grader.course.build.case_generation import generate_problem
from grader.judges.storage import load_call
from tests.support.common import replace_in_file, run_grader, write_files

CHECKS_PATH, SOLUTIONS_PATH = "assignments/basics/checks.py", "solutions/basics.py"
CLIPPED_BODY = "    return np.minimum(2 * x, 100)"


def audit_problem(course, problem_id, **options):
    (audit,) = grader.audit(grader.open_course(course), only=[problem_id], jobs=1, **{"seeds": 0} | options)
    return audit


def list_mutated_lines(body, *excluded_names):
    source = f"def helper(x):\n    return x + 1\ndef f(x, k=3) -> list[0]:\n    'A 1.'\n    {body}"
    return [mutant.change.mutated for mutant in generate_mutants(source, "f", excluded_names)]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return x @ k", ["return x * k"]),
        ("return 2", ["return 3", "return 1"]),
        ("return x < k", ["return x <= k", "return x > k"]),
        ("return x[:k]", ["return x[k:]", "return x[:k + 1]"]),
        ("return x.min(axis=0)", ["return x.max(axis=0)", "return x.min(axis=1)"]),
        ("return abs(x.T)", ["return x.T", "return abs(x)"]),
        ("y = x; y = k; x += y", ["pass", "pass", "x -= y"]),
        ("return helper(x)", ["return x - 1", "return x + 2", "return x + 0"]),
    ],
)
def test_each_mutation_operator_generates_its_mutants(body, expected):
    assert list_mutated_lines(body) == expected


def test_another_problems_function_is_not_mutated():
    assert list_mutated_lines("return helper(x)", "helper") == []


def test_a_survivor_is_reported_until_it_is_killed_or_listed_as_equivalent(course):
    replace_in_file(course / SOLUTIONS_PATH, "    return 2 * x", CLIPPED_BODY)
    process = run_grader("audit", "--only", "double", "--seeds", 0, "--jobs", 1, cwd=course)
    assert process.returncode == 1
    assert "  + return np.minimum(2 * x, 101)\n" in process.stdout
    assert "Killed 4 of 6 mutants: 66.7%" in process.stdout
    equivalent_entry = f"[[mutant]]\nfunction = 'double'\nwas = '{CLIPPED_BODY}'\nreason = 'Too large.'\n"
    write_files(
        course,
        {
            "assignments/basics/equivalent.toml": equivalent_entry
            + f"now = ['{CLIPPED_BODY.replace('100', '99')}']"
        },
    )
    (problem,) = audit_problem(course, "double").problems
    assert len(problem.equivalent_mutants) == 1
    assert len(problem.survivors) == 1
    replace_in_file(
        course / CHECKS_PATH,
        "rng.uniform(1, 9, size))\n        yield",
        "rng.uniform(40, 99, size))\n        yield",
    )
    (audit,) = grader.audit(grader.open_course(course), seeds=0, jobs=1)
    assert audit.passed
    assert [mutated_code for _, _, mutated_code in audit.stale_equivalents] == [
        "return np.minimum(2 * x, 99)"
    ]


def test_a_quick_audit_does_not_count_a_timeout_as_a_kill(course):
    body = "    while len(x) == 0:\n        pass\n    return 2 * x"
    replace_in_file(course / SOLUTIONS_PATH, "    return 2 * x", body)
    replace_in_file(
        course / "assignments/basics/assignment.toml", '.txt"]', '.txt"]\n[limits]\ncpu_seconds = 0.5'
    )
    assert audit_problem(course, "double").count_mutants_by_status()["stopped"] == 1
    assert audit_problem(course, "double", quick=True).count_mutants_by_status()["unfinished"] == 1


def test_an_alternative_that_fails_on_another_seed_is_a_fault(course):
    replace_in_file(course / CHECKS_PATH, "x.mean() * len(x)", "x.mean() * len(x) + (4.0 < x[0] < 4.5)")
    audit = audit_problem(course, "total", seeds=40, mutants=False)
    assert not audit.passed
    assert "is correct, and fails 'positive'" in audit.problems[0].faults[0]


def test_usage_of_the_tolerance_and_the_limits_is_measured(course):
    expensive_body = (
        "import numpy; numpy.ones(2**24).sum(); sum(range(10**6))\n    return x.sum() * (1 + 5e-7)"
    )
    replace_in_file(course / CHECKS_PATH, "return x.mean() * len(x)", expensive_body)
    sweep = audit_problem(course, "total", seeds=2, mutants=False).problems[0].sweep
    assert sweep.tolerance.fraction == pytest.approx(0.5, abs=0.01)
    assert "checks.py" in sweep.tolerance.location
    assert sweep.memory.fraction == pytest.approx(128 / 256, abs=0.05)
    assert sweep.time.fraction > 0


def test_a_passing_trivial_solution_is_a_fault(course):
    replace_in_file(course / SOLUTIONS_PATH, "    return 2 * x", "    return np.minimum(x, 100)")
    (problem,) = audit_problem(course, "double", mutants=False).problems
    assert problem.faults == ["double passes every case if it returns its argument 1, unchanged."]


def test_a_recursive_reference_is_mutated_once(course):
    replace_in_file(
        course / SOLUTIONS_PATH,
        "    return 2 * x",
        "    return 2 * x if x.ndim == 0 else [double(v) for v in x]",
    )
    assert {change.function for change in audit_problem(course, "double").problems[0].mutant_statuses} == {
        "double"
    }


def add_random_sign_case(course, problem_name):
    """Add a part whose only input has a negative entry on about half of the seeds."""
    generator = (
        f"\n\n@{problem_name}.cases\ndef _(rng):\n"
        "    yield case('random sign', rng.uniform(1, 9, 2) * [1, rng.choice([-1, 1])])\n"
    )
    write_files(course, {CHECKS_PATH: (course / CHECKS_PATH).read_text() + generator})


def get_negative_input_seeds(course, problem_id, seed_count):
    assignment = grader.open_course(course).assignment("basics")
    with enable_course_imports(assignment):
        (entry,) = (entry for entry in load_outline(assignment) if entry.id == problem_id)
        problems = [generate_problem(assignment, entry, seed) for seed in range(seed_count)]
    return [
        seed
        for seed, problem in enumerate(problems)
        if load_call(problem.targets[0].cases[-1]).args[0][1] < 0
    ]


def get_numbered_seeds(suite_ids):
    return [suite_id for suite_id in suite_ids if isinstance(suite_id, int)]


def test_an_unstable_part_of_a_known_mistake_is_a_fault(course):
    add_random_sign_case(course, "total")
    (problem,) = audit_problem(course, "total", seeds=30, mutants=False).problems
    (results,) = problem.sweep.mistake_results.values()
    (part,) = find_unstable_parts(results)
    assert part.title == "random sign"
    assert get_numbered_seeds(part.failing_suites) == get_negative_input_seeds(course, "total", 30)
    assert {*part.failing_suites, *part.passing_suites} == {"public", "hidden", *range(30)}
    (fault,) = problem.faults
    assert fault.startswith("The known mistake of total at assignments/basics/checks.py, line ")
    assert fault.endswith(f"{format_unstable_part(part)}.")

    process = run_grader("audit", "--only", "total", "--seeds", 8, "--no-mutants", "--jobs", 1, cwd=course)
    output = " ".join(process.stdout.split())
    assert process.returncode == 1
    assert "fails 'random sign' on" in output
    assert "a case that exposes the error on every seed" in output


def test_an_unstable_part_of_a_mutant_is_reported(course):
    replace_in_file(course / SOLUTIONS_PATH, "    return 2 * x", "    return 2 * np.abs(x)")
    add_random_sign_case(course, "double")
    (problem,) = audit_problem(course, "double", seeds=8, mutant_seeds=8).problems
    (mutant,) = problem.unstable_mutants
    (part,) = mutant.parts
    assert mutant.change.mutated == "return 2 * x"
    assert part.title == "random sign"
    assert get_numbered_seeds(part.failing_suites) == get_negative_input_seeds(course, "double", 8)
    assert {*part.failing_suites, *part.passing_suites} == {"public", "hidden", *range(8)}

    options = "--only", "double", "--seeds", 8, "--mutant-seeds", 8, "--jobs", 1
    process = run_grader("audit", *options, cwd=course)
    output = " ".join(process.stdout.split())
    assert process.returncode == 0
    assert "double: a mutant of double is unstable - return 2 * np.abs(x) + return 2 * x" in output
    assert f"It {format_unstable_part(part)}." in output


def test_the_public_cases_of_a_sealed_answer_are_not_compared(course):
    replace_in_file(course / CHECKS_PATH, '"Mind the signs."]', '"Mind the signs."], sealed=True')
    (problem,) = audit_problem(course, "total", seeds=2).problems
    (results,) = problem.sweep.mistake_results.values()
    assert results["public"] == {}
    assert results["hidden"] == {"positive": True, "negative": False}
    assert problem.faults == []
    assert problem.unstable_mutants == []


def test_a_mutant_that_hits_a_limit_is_not_rerun(course, monkeypatch):
    replace_in_file(
        course / SOLUTIONS_PATH, "    return 2 * x", "    while len(x) == 0:\n        pass\n    return 2 * x"
    )
    results = []
    monkeypatch.setattr(
        audit_api,
        "_combine_mutant_statuses",
        lambda batch_results: results.extend(batch_results) or defaultdict(dict),
    )
    audit_problem(course, "double", seeds=2)
    suites_by_status = {result.status: list(result.suite_results) for result in results}
    assert suites_by_status["stopped"] == ["hidden"]
    assert suites_by_status["wrong"] == ["hidden", "public", 0, 1]


@pytest.mark.parametrize(
    ("failing", "passing", "expected"),
    [
        (["public"], [4], "fails 'ties' on the public cases, but passes it on seed 4"),
        (
            [0, 1],
            ["public", "hidden", 2, 3, 4, 5],
            "fails 'ties' on seeds 0, 1, but passes it on the public cases, the course's hidden_seed and "
            "seeds 2, 3, 4 and 1 more",
        ),
    ],
)
def test_an_unstable_part_lists_its_failing_and_passing_seeds(failing, passing, expected):
    assert format_unstable_part(UnstablePart("ties", failing, passing)) == expected


def test_given_lines_of_a_scaffold_are_not_mutated():
    template = "def f(x):\n    total = x * 2\n    for i in range(3):\n        {}\n    return total - 1"
    source, starter = template.format("total += i"), template.format("raise NotImplementedError")
    assert {mutant.change.original for mutant in generate_mutants(source, "f", (), starter)} == {"total += i"}


def test_presentation_of_a_plot_is_not_mutated():
    body = "plt.figure(figsize=(4, 3)); plt.plot(-x, lw=2); plt.grid(True); plt.xlabel('x'); plt.show()"
    assert list_mutated_lines(body) == ["pass", "plt.plot(x, lw=2)"]
