import sympy as sp


def taylor_polynomial(f: sp.Expr, x: sp.Symbol, center: int, degree: int) -> sp.Expr:
    """The Taylor polynomial of `f` in `x` about `center`, up to and including the power `degree`."""
    polynomial = sp.Integer(0)
    for order in range(degree + 1):
        coefficient = f.diff(x, order).subs(x, center) / sp.factorial(order)
        polynomial += coefficient * (x - center) ** order
    return polynomial
