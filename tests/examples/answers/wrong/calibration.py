import matplotlib.pyplot as plt
import numpy as np


def plot_calibration(mass, extension):
    slope = np.linalg.lstsq(mass[:, None], extension)[0][0]
    plt.scatter(mass, extension)
    plt.plot(mass, slope * mass)
    plt.xlabel("Mass")
    plt.ylabel("Extension")
    plt.show()
