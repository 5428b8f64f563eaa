import numpy as np

from grader import case, problem
from solutions import models

centroid = problem("centroid", models.NearestCentroid, points=4, hint="Store one mean for each label in fit.")


@centroid.scenario
def fit_and_predict(code, X, y, queries):
    model = code.NearestCentroid()
    model.fit(X, y)
    return model.predict(queries)


@centroid.cases
def _(rng):
    for part, labels in (("labels from 0", [0, 1, 2]), ("any labels", [3, 7, 9])):
        for size in (6, 60):
            y = np.resize(labels, size)
            X = rng.normal(size=(size, 2)) + y[:, None]
            yield case(part, X, y, X + rng.normal(size=X.shape), scenario=fit_and_predict)


@centroid.mistake("You return the index of the nearest mean. Return its label.")
class _(models.NearestCentroid):
    def predict(self, queries):
        return np.linalg.norm(queries[:, None] - self.centroids, axis=2).argmin(axis=1)


@centroid.alternative
class _:
    def fit(self, X, y):
        self.means = {label: X[y == label].mean(axis=0) for label in set(y)}

    def predict(self, queries):
        return [min(self.means, key=lambda label: sum((self.means[label] - q) ** 2)) for q in queries]
