"""Functions that take a function, yield, print, or read a file."""

import csv


def bisect(f, low, high, tolerance=1e-9):
    """Return a root of f in [low, high], within tolerance. Raise ValueError unless f changes sign."""
    if f(low) * f(high) > 0:
        raise ValueError("f must change sign")
    while high - low > tolerance:
        middle = (low + high) / 2
        if f(low) * f(middle) <= 0:
            high = middle
        else:
            low = middle
    return (low + high) / 2


def running_means(values):
    """Yield the mean of the values so far, after each one."""
    total = 0
    for count, value in enumerate(values, 1):
        total += value
        yield total / count


def print_histogram(counts):
    """Print one line for each label of the dict counts, in alphabetical order."""
    for label in sorted(counts):
        print(f"{label}: {'#' * counts[label]}")


def total_column(path, column):
    """Return the sum of the named column of the CSV file at path. Empty cells count as 0."""
    with open(path, newline="") as file:
        return sum(float(row[column] or 0) for row in csv.DictReader(file))
