import numpy as np


def fit_with_momentum(X, y, learning_rate, momentum, step_count):
    weights = np.zeros(X.shape[1])
    accumulated_gradient = np.zeros_like(weights)
    losses = np.empty(step_count)
    for step in range(step_count):
        accumulated_gradient *= momentum
        for row, target in zip(X, y, strict=True):
            accumulated_gradient += 2 * (row @ weights - target) * row / len(y)
        weights -= learning_rate * accumulated_gradient
        losses[step] = np.linalg.norm(X @ weights - y) ** 2 / len(y)
    return list(weights), losses
