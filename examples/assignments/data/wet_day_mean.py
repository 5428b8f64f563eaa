"""A number that top-level code computes from the assignment's data."""

import numpy as np

from grader import variable
from solutions import rainfall

wet_day_mean = variable("wet_day_mean", rainfall, points=2, hint="Select the wet days with a boolean mask.")


@wet_day_mean.mistake("You include the dry days.")
def _():
    return rainfall.daily_mm.mean()


@wet_day_mean.mistake("That is the fraction of days that are wet. Use the mask as an index.")
def _():
    return (rainfall.daily_mm > 0).mean()


@wet_day_mean.alternative
def _():
    return rainfall.daily_mm.sum() / np.count_nonzero(rainfall.daily_mm)
