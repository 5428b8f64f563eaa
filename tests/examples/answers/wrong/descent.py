import numpy as np


def _compute_loss(X, y, weights):
    return float(np.mean((X @ weights - y) ** 2))


def fit_with_momentum(X, y, learning_rate, momentum, step_count):
    """Minimize the mean squared error of `X @ weights`. Return the weights, and the loss after each step."""
    weights = np.zeros(X.shape[1])
    velocity = np.zeros(X.shape[1])
    losses = []
    for _ in range(step_count):
        # Set `gradient` to the gradient of the loss at `weights`.
        gradient = X.T @ (X @ weights - y) / len(y)

        # Update `velocity`, and then `weights`.
        velocity = momentum * velocity - learning_rate * gradient
        weights = weights + velocity

        losses.append(_compute_loss(X, y, weights))
    return weights, losses
