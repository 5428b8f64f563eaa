import math

import numpy as np


class NearestCentroid:
    def __init__(self):
        self.groups = {}

    def fit(self, X, y):
        for row, label in zip(X, y, strict=True):
            self.groups.setdefault(label, []).append(row)
        return self

    def predict(self, queries):
        means = {label: np.mean(rows, axis=0) for label, rows in self.groups.items()}
        return [min(means, key=lambda label: math.dist(means[label], query)) for query in queries]


def dense_forward(x, w):
    def compute_gradients(dout):
        dz = dout / np.cosh(x @ w) ** 2
        return [dz @ w.T, x.T @ dz]

    return np.tanh(x @ w), compute_gradients


def dense_backward(dout, cache):
    return cache(dout)


def center_batch(batch, state, momentum=0.9):
    mean = batch.mean(axis=0)
    state["mean"] *= momentum
    state["mean"] += (1 - momentum) * mean
    batch -= mean
    return batch
