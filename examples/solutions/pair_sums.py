"""Counting pairs in linear time."""

from collections import Counter


def count_pairs(values: list[int], total: int) -> int:
    """The number of index pairs i < j for which values[i] + values[j] equals `total`."""
    earlier_counts: Counter[int] = Counter()
    pair_count = 0
    for value in values:
        pair_count += earlier_counts[total - value]
        earlier_counts[value] += 1
    return pair_count
