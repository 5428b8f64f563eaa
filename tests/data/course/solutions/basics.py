import numpy as np


def double(x):
    """Twice each entry."""
    return 2 * x


def total(x):
    """The sum of the entries."""
    return float(np.sum(x))


def extremes(x):
    """The smallest and the largest entry."""
    return x.min(), x.max()
