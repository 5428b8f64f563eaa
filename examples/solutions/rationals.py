"""Fractions in lowest terms."""


def gcd(a: int, b: int) -> int:
    """The greatest common divisor of the non-negative integers `a` and `b`, by recursion."""
    return gcd(b, a % b) if b else a


def reduce_fraction(numerator: int, denominator: int) -> tuple[int, int]:
    """The fraction in lowest terms, as (numerator, denominator). `denominator` is positive."""
    divisor = gcd(abs(numerator), denominator)
    return numerator // divisor, denominator // divisor
