def taylor_polynomial(f, x, center, degree):
    # Horner's scheme, with float coefficients.
    polynomial = 0
    for k in range(degree, -1, -1):
        polynomial = f.diff(x, k).subs(x, center).evalf() + polynomial * (x - center) / (k + 1)
    return polynomial
