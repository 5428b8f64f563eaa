"""The likelihood of an exponential model."""

import sympy

rate, n, total = sympy.symbols("rate n total", positive=True)

# The derivative of the log-likelihood with respect to `rate`.
# BEGIN SOLUTION
score = n / rate - total
# END SOLUTION
