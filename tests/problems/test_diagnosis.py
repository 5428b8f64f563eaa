"""Apply each applicable perturbation to each reference. The diagnosis must name it or be empty."""

import re
from functools import cache, partial
from inspect import signature

import numpy as np
import pytest

import grader
from grader import codec
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import load_graded_specs
from grader.execution.in_process import InProcessBackend, decode_argument
from grader.grading.diagnosis import PublicRun, diagnose_failure
from grader.grading.evaluation import LoadedTarget
from grader.grading.patterns import RejectedAnswer, find_error_pattern
from grader.grading.verdicts import judge_run
from grader.judges import Call, Value
from grader.judges.forms import convert_to_array
from tests.support.common import ROOT, build_real_assignment

pytestmark = pytest.mark.xdist_group("course")
COURSE = grader.open_course(ROOT)
ASSIGNMENT_NAMES = [assignment.name for assignment in COURSE.assignments()]


class InapplicablePerturbation(BaseException):
    """The perturbation does not apply to this result.

    It derives from BaseException so that the handler of student exceptions does not catch it.
    """


def require_applicable(condition):
    if not condition:
        raise InapplicablePerturbation


def corrupt_border(array):
    corrupted_array = array + np.abs(array).max() + 1.0
    interior = (slice(1, -1),) * min(array.ndim, 2)
    corrupted_array[interior] = array[interior]
    return corrupted_array


def shuffle_elements(rng, array):
    # Shuffling a permutation of indices gives another permutation, which is an ordinary wrong answer.
    require_applicable(np.any(np.sort(array) != np.arange(array.shape[-1])))
    return rng.permutation(array.ravel()).reshape(array.shape)


def make_perturbations(rng):
    """Return, by name: the minimum `ndim`, the perturbation, and a regex of the expected diagnosis."""
    factor, offset = rng.choice([2, 3, 0.5, 255, 1.7]), rng.choice([0.25, -0.5, 3])
    factor_pattern = {0.5: "1/2"}.get(factor, r"(1\.7|17/10)" if factor == 1.7 else f"{factor:g}")
    return {
        "factor": (0, lambda a: a * factor, f"is {factor_pattern} times"),
        "sign": (0, lambda a: -a, "wrong sign"),
        "offset": (0, lambda a: a + offset, f"offset of {abs(offset):g}"),
        "plus one": (0, lambda a: a + 1, "off by one"),
        "transpose": (2, lambda a: a.T, "transpose"),
        "reversed": (1, lambda a: a[::-1], "order"),
        "shuffled": (1, lambda a: shuffle_elements(rng, a), "order"),
        "one short": (1, lambda a: a[:-1], "off by one"),
        "shifted": (1, lambda a: np.roll(a, 1, axis=0), "off by one|order"),
        "border": (1, corrupt_border, "border"),
    }


def perturb_result(result, item_index, min_ndim, perturb):
    if item_index is not None:
        return [
            perturb_result(element, None, min_ndim, perturb) if index == item_index else element
            for index, element in enumerate(result)
        ]
    if isinstance(result, list | tuple) and result and isinstance(result[0], np.ndarray):
        return [perturb_result(element, None, min_ndim, perturb) for element in result]
    numbers = convert_to_array(codec.decode_answer(codec.encode_answer(result)))
    require_applicable(
        numbers is not None and numbers.size and numbers.ndim >= min_ndim and numbers.dtype != bool
    )
    return perturb(numbers)


def generate_perturbed_functions(task, reference, rng):
    sample_result = reference(*map(decode_argument, task.cases[0].args))
    for name, (min_ndim, perturb, expected_pattern) in make_perturbations(rng).items():
        for item_index in range(len(sample_result)) if isinstance(sample_result, tuple) else [None]:
            yield (
                name,
                expected_pattern,
                lambda *args, perturbation=(item_index, min_ndim, perturb): perturb_result(
                    reference(*args), *perturbation
                ),
            )
    yield "no return", "`return` is missing", lambda *args: None
    yield "signature", "signature has changed", lambda *args, extra: None


def generate_diagnoses(assignment, rng):
    suites = build_real_assignment(assignment.name)
    with enable_course_imports(assignment):
        target_specs = (
            spec for problem_spec in load_graded_specs(assignment) for spec in problem_spec.targets
        )
        references = {task.reference.__name__: task.reference for task in target_specs}
        for problem in suites.public.problems:
            for task in (target for target in problem.targets if not target.sealed):
                for name, expected_pattern, function in generate_perturbed_functions(
                    task, references[task.function], rng
                ):
                    backend = InProcessBackend(
                        [{task.function: function}],
                        assignment.directory,
                        suites.public.packages,
                        lambda frame: None,
                    )
                    run = partial(LoadedTarget(backend, 0, "", {}, None).run_cases, problem)
                    try:
                        verdict = judge_run(problem, task, run(task))
                    except InapplicablePerturbation:
                        continue
                    attempt = PublicRun(problem, task, verdict, list(signature(function).parameters), run)
                    if attempt.verdict.failures:  # a judge that accepts any sign or order reports no failure
                        yield task.function, name, expected_pattern, diagnose_failure(attempt)


@cache
def collect_diagnoses(name):
    return list(generate_diagnoses(COURSE.assignment(name), np.random.default_rng(0)))


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_no_perturbation_is_misdiagnosed(name):
    assert not [row for row in collect_diagnoses(name) if row[3] and not re.search(row[2], row[3])]


def test_at_least_90_percent_of_perturbations_are_diagnosed():
    diagnoses = [row for name in ASSIGNMENT_NAMES for row in collect_diagnoses(name)]
    undiagnosed_rows = [row[:2] for row in diagnoses if not row[3]]
    assert len(undiagnosed_rows) <= 0.1 * len(diagnoses)
    assert len(diagnoses) > 100


def test_entirely_wrong_short_item_is_not_diagnosed_as_border_error():
    rng = np.random.default_rng(0)
    results = [[rng.random((30, 30)), rng.random(3)] for _ in range(3)]
    misses = [
        RejectedAnswer([large_array, rng.random(3)], Call((), [large_array, short_array]), Value())
        for large_array, short_array in results
    ]
    assert find_error_pattern(misses) is None
