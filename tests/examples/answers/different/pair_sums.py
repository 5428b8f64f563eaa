from collections import Counter


def count_pairs(values, total):
    counts = Counter(values)
    return sum(counts[total - value] - (2 * value == total) for value in values) // 2
