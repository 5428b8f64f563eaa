def gcd(a, b):
    if b == 0:
        return a
    return gcd(b, a % b)


def reduce_fraction(numerator, denominator):
    common = gcd(abs(numerator), denominator)
    return numerator // common, denominator // common
