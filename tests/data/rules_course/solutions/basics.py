import numpy as np
import tools


def largest(x):
    """Return the largest element of `x`."""
    return np.max(x)


def smallest(x):
    """Return the smallest element of `x`."""
    return np.min(x)


class Table:
    """The multiplication table of `x`."""

    def __init__(self, x):
        self.x = x

    def two_loops(self):
        return [[a * b for b in self.x] for a in self.x]

    def one_loop(self):
        return [a * self.x for a in self.x]

    def no_loops(self):
        return self.x[:, None] * self.x


def squares(n):
    """Return the squares of 1 to `n`."""
    return [index**2 for index in range(1, n + 1)]


def sum_of_squares(n):
    """Return the sum of the squares of 1 to `n`."""
    return sum(squares(n))


def factorial(n):
    """Return the factorial of `n`."""
    return n * factorial(n - 1) if n else 1


def solve(matrix, vector):
    """Return the largest element of the solution."""
    return tools.find_maximum(np.linalg.solve(matrix, vector))


def count_distinct(x):
    """Return the number of distinct elements of `x`."""
    return len(set(x.tolist()))
