from scipy import sparse


def laplacian(n: int, h: float) -> sparse.sparray:
    """The sparse n-by-n matrix of second differences on a grid with spacing `h`."""
    return sparse.diags_array([1.0, -2.0, 1.0], offsets=[-1, 0, 1], shape=(n, n)) / h**2
