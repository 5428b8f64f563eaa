import numpy as np

from grader import case, problem
from solutions import models

forward = problem("dense", models.dense_forward, points=4, hint="The derivative of tanh is 1 - tanh².")
backward = forward.also(models.dense_backward)


@forward.scenario
def compute_output(code, x, w):
    out, _cache = code.dense_forward(x, w)
    return out


@backward.scenario
def compute_gradients(code, x, w, dout):
    _out, cache = code.dense_forward(x, w)
    return code.dense_backward(dout, cache)


@forward.cases
def _(rng):
    for n, d, m in ((1, 2, 1), (4, 3, 3)):
        yield case("forward", rng.normal(size=(n, d)), rng.normal(size=(d, m)), scenario=compute_output)


@backward.cases
def _(rng):
    for n, d, m in ((1, 2, 1), (4, 3, 3)):
        x, w, dout = (rng.normal(size=shape) for shape in ((n, d), (d, m), (n, m)))
        yield case("backward", x, w, dout, scenario=compute_gradients)


@forward.mistake("You return x @ w. Apply tanh to it.")
def _(x, w):
    return x @ w, (x, w, x @ w)


@backward.mistake("Your gradients skip the tanh. Multiply dout by its derivative first.")
def _(dout, cache):
    x, w, _out = cache
    return dout @ w.T, x.T @ dout


@backward.alternative
def _(dout, cache):
    x, w, _out = cache
    dz = dout / np.cosh(x @ w) ** 2
    return np.einsum("nm,dm->nd", dz, w), np.einsum("nd,nm->dm", x, dz)
