import numpy as np


class NearestCentroid:
    def fit(self, X, y):
        self.means = np.stack([X[y == label].mean(0) for label in np.unique(y)])

    def predict(self, queries):
        return ((queries[:, None] - self.means) ** 2).sum(-1).argmin(1)


def dense_forward(x, w):
    return np.tanh(x @ w), {"x": x, "w": w}


def dense_backward(dout, cache):
    return dout @ cache["w"].T, cache["x"].T @ dout


def center_batch(batch, state, momentum=0.9):
    state["mean"] = (1 - momentum) * state["mean"] + momentum * batch.mean(0)
    return batch - batch.mean(0)
