import matplotlib.pyplot as plt
import numpy as np


def plot_calibration(mass, extension):
    a, b = np.polyfit(mass, extension, 1)
    plt.scatter(mass, extension)
    plt.plot(mass, a * mass + b, "r")
    plt.xlabel("Mass")
    plt.ylabel("Extension")
    plt.show()
