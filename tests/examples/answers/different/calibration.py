import matplotlib.pyplot as plt
import numpy as np


def plot_calibration(mass, extension):
    line = np.polynomial.Polynomial.fit(mass, extension, 1)
    fig, ax = plt.subplots(figsize=(8, 3))
    grid = np.linspace(0, 1.1 * mass.max(), 200)
    ax.plot(grid, line(grid), "--", label="fit")
    for m, x in zip(mass, extension, strict=True):
        ax.plot(m, x, "ks")
    ax.set(xlabel="m / g", ylabel="x / mm", title="Hooke's law")
    fig.savefig("calibration.png")
    plt.close(fig)
    return fig, ax
