import matplotlib.pyplot as plt
import numpy as np


def plot_calibration(mass: np.ndarray, extension: np.ndarray) -> None:
    """Plot `extension` (mm) against `mass` (g) as points, with the least-squares line and axis labels."""
    slope, intercept = np.polyfit(mass, extension, 1)
    ends = np.array([mass.min(), mass.max()])
    plt.scatter(mass, extension, label="measurements")
    plt.plot(ends, slope * ends + intercept, color="tab:red", label="least squares")
    plt.xlabel("mass (g)")
    plt.ylabel("extension (mm)")
    plt.legend()
    plt.show()
