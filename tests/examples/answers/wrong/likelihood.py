import sympy

rate, n, total = sympy.symbols("rate n total", positive=True)
score = 1 / rate - total
