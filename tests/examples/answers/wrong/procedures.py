import csv


def bisect(f, low, high, tolerance=1e-9):
    while high - low > tolerance:
        middle = (low + high) / 2
        low, high = (low, middle) if f(low) * f(middle) <= 0 else (middle, high)
    return low


def running_means(values):
    values = list(values)
    for count in range(1, len(values) + 1):
        yield sum(values[:count]) / count


def print_histogram(counts):
    for label in counts:
        print(f"{label}: {'#' * counts[label]}")


def total_column(path, column):
    with open(path) as file:
        return sum(float(row[column]) for row in csv.DictReader(file))
