import numpy as np


def count_smaller(scores):
    _, inverse, counts = np.unique(scores, return_inverse=True, return_counts=True)
    result = (np.cumsum(counts) - counts)[inverse]
    for score, count in zip(scores, result, strict=True):
        print(score, count)
    return result
