import numpy as np

from grader import case, problem
from solutions import models

center = problem("center_batch", models.center_batch, points=2, hint='Assign to state["mean"].')


@center.scenario
def center_batches(code, batches, momentum):
    state = {"mean": np.zeros(batches.shape[2])}
    outputs = [code.center_batch(batch, state, momentum) for batch in batches]
    return {"last output": outputs[-1], "running mean": state["mean"]}


@center.cases
def _(rng):
    yield case("one batch", rng.normal(3, 1, (1, 2, 2)), 0.9, scenario=center_batches)
    yield case("several batches", rng.normal(3, 1, (5, 8, 3)), 0.6, scenario=center_batches)


@center.mistake('You compute the new running mean, but never store it in state["mean"].')
def _(batch, state, momentum=0.9):
    return batch - batch.mean(axis=0)


@center.alternative
def _(batch, state, momentum=0.9):
    state["mean"] += (1 - momentum) * (batch.mean(axis=0) - state["mean"])
    return batch - batch.mean(axis=0)
