from itertools import combinations


def count_pairs(values, total):
    return sum(a + b == total for a, b in combinations(values, 2))
