"""A classifier, two layers of a network, and their state."""

import numpy as np


class NearestCentroid:
    """Assigns each query the label whose training examples have the nearest mean."""

    def fit(self, X, y):
        """Learn from the rows of X and their integer labels y."""
        self.labels = np.unique(y)
        self.centroids = np.array([X[y == label].mean(axis=0) for label in self.labels])

    def predict(self, queries):
        """Return one label for each row of queries."""
        distances = np.linalg.norm(queries[:, None] - self.centroids, axis=2)
        return self.labels[distances.argmin(axis=1)]


def dense_forward(x, w):
    """Return (tanh(x @ w), cache). The cache is whatever your dense_backward needs."""
    out = np.tanh(x @ w)
    return out, (x, w, out)


def dense_backward(dout, cache):
    """Return the gradients (dx, dw), given the gradient dout of the output."""
    x, w, out = cache
    dz = dout * (1 - out**2)
    return dz @ w.T, x.T @ dz


def center_batch(batch, state, momentum=0.9):
    """Return batch without its column means, and update state["mean"] in place."""
    mean = batch.mean(axis=0)
    state["mean"] = momentum * state["mean"] + (1 - momentum) * mean
    return batch - mean
