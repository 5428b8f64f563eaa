import numpy as np


class NearestCentroid:
    def fit(self, X, y):
        self.classes = sorted(set(y))
        self.means = np.stack([X[y == label].mean(0) for label in self.classes])

    def predict(self, queries):
        squares = ((queries[:, None, :] - self.means[None]) ** 2).sum(-1)
        return np.array(self.classes)[np.argmin(squares, 1)]


def dense_forward(x, w):
    out = np.tanh(x.dot(w))
    return out, (x, w, out)


def dense_backward(dout, cache):
    x, w, out = cache
    dz = (1 - out * out) * dout
    return dz.dot(w.T), x.T.dot(dz)


def center_batch(batch, state, momentum=0.9):
    state["mean"] = state["mean"] * momentum + batch.mean(0) * (1 - momentum)
    return batch - batch.mean(0)
