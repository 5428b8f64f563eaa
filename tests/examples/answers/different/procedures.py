import sys

import numpy as np


class NoRootError(ValueError):
    pass


def bisect(f, low, high, tolerance=1e-9):
    if f(low) * f(high) > 0:
        raise NoRootError
    middle = (low + high) / 2
    if high - low < tolerance:
        return middle
    return bisect(f, *((low, middle) if f(low) * f(middle) <= 0 else (middle, high)), tolerance)


def running_means(values):
    mean = 0.0
    return (mean := mean + (value - mean) / count for count, value in enumerate(values, 1))


def print_histogram(counts):
    sys.stdout.write("".join(sorted(f"{label}: {'#' * count} \n" for label, count in counts.items())))


def total_column(path, column):
    return np.nansum(np.genfromtxt(path, delimiter=",", names=True)[column])
