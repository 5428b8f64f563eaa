import sympy

rate, n, total = sympy.symbols("rate n total", positive=True)
score = n / rate - total
