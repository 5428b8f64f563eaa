"""Thirty days of rainfall."""

import numpy as np

daily_mm = np.loadtxt("data/rainfall.csv", delimiter=",", skiprows=1, usecols=1)

# The mean rainfall of the days on which it rained, in millimetres.
# BEGIN SOLUTION
wet_day_mean = daily_mm[daily_mm > 0].mean()
# END SOLUTION
