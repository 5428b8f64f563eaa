import sympy as sp


def taylor_polynomial(f, x, center, degree):
    return sum(
        sp.diff(f, x, k).subs(x, center) * (x - center) ** k / sp.factorial(k) for k in range(degree + 1)
    )
