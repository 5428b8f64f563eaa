import csv


def bisect(f, low, high, tolerance=1e-9):
    if (f(low) > 0) == (f(high) > 0):
        raise ValueError("no sign change")
    while high - low > tolerance:
        middle = (low + high) / 2
        if (f(middle) > 0) == (f(low) > 0):
            low = middle
        else:
            high = middle
    return low


def running_means(values):
    seen = []
    for value in values:
        seen.append(value)
        yield sum(seen) / len(seen)


def print_histogram(counts):
    for label, count in sorted(counts.items()):
        print(label + ":", "#" * count)


def total_column(path, column):
    with open(path) as file:
        return sum(float(row[column]) for row in csv.DictReader(file) if row[column])
