import sympy

rate, n, total = sympy.symbols("rate n total", positive=True)
score = sympy.together(sympy.diff(n * sympy.log(rate) - rate * total, rate))
