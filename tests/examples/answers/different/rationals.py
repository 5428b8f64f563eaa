from functools import cache, reduce


@cache
def gcd(a, b):
    low, high = sorted([a, b])
    return gcd(high % low, low) if low else high


def reduce_fraction(numerator, denominator):
    common = reduce(gcd, [abs(numerator), denominator])
    return [numerator // common, denominator // common]
