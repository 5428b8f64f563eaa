import numpy as np

from grader import case, problem
from solutions import descent

momentum = problem(
    "momentum",
    descent.fit_with_momentum,
    points=4,
    hint="Differentiate the loss for a single row first, and then average over the rows.",
)


@momentum.cases
def _(rng):
    for row_count, column_count, step_count in [(2, 1, 2), (10, 3, 5), (50, 4, 30)]:
        X, y = rng.normal(size=(row_count, column_count)), rng.normal(size=row_count)
        yield case("without momentum", X, y, 0.05, 0.0, step_count)
        yield case("with momentum", X, y, 0.05, 0.9, step_count)


def _descend(X, y, step_count, update):
    weights, velocity, losses = np.zeros(X.shape[1]), 0, []
    for _ in range(step_count):
        velocity = update(velocity, X.T @ (X @ weights - y) / len(y))
        weights = weights + velocity
        losses.append(np.mean((X @ weights - y) ** 2))
    return weights, losses


@momentum.mistake("Your gradient is half of the right one. Differentiating a square gives a factor of 2.")
def _(X, y, learning_rate, momentum, step_count):
    return _descend(X, y, step_count, lambda velocity, half: momentum * velocity - learning_rate * half)


@momentum.mistake("Your update ignores the previous velocity.")
def _(X, y, learning_rate, momentum, step_count):
    return _descend(X, y, step_count, lambda velocity, half: -2 * learning_rate * half)


@momentum.alternative
def _(X, y, learning_rate, momentum, step_count):
    # The heavy-ball form keeps the previous weights instead of a velocity.
    hessian, offset = 2 * X.T @ X / len(y), 2 * X.T @ y / len(y)
    path = [np.zeros(X.shape[1])] * 2
    for _ in range(step_count):
        step = momentum * (path[-1] - path[-2]) - learning_rate * (hessian @ path[-1] - offset)
        path.append(path[-1] + step)
    return path[-1], [np.mean((X @ weights - y) ** 2) for weights in path[2:]]
