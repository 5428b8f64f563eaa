import math


def gcd(a, b):
    while b:
        a, b = b, a % b
    return a


def reduce_fraction(numerator, denominator):
    common = math.gcd(numerator, denominator)
    return numerator // common, denominator // common
