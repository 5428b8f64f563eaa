import itertools

from grader import case, problem
from solutions import procedures

means = problem("running_means", procedures.running_means, points=2, hint="Keep a total and a count.")


@means.scenario
def take_all(code, values):
    return list(code.running_means(values))


@means.scenario
def take_from_stream(code, values):
    stream = iter(values)
    first_means = list(itertools.islice(code.running_means(stream), 3))
    return {"first means": first_means, "values not read": list(stream)}


@means.cases
def _(rng):
    yield case("a list", rng.integers(1, 20, 5).tolist(), scenario=take_all)
    yield case("one value at a time", rng.integers(1, 20, 6).tolist(), scenario=take_from_stream)


@means.mistake("You read all the values before the first mean. Use `yield` inside the loop.")
def _(values):
    return [total / count for count, total in enumerate(itertools.accumulate(values), 1)]


@means.alternative
def _(values):
    return (total / count for count, total in enumerate(itertools.accumulate(values), 1))
