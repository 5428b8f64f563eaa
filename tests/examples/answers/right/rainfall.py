import numpy as np

daily_mm = np.loadtxt("data/rainfall.csv", delimiter=",", skiprows=1, usecols=1)
wet_day_mean = np.mean(daily_mm[daily_mm != 0])
