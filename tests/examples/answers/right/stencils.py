import scipy.sparse as sp


def laplacian(n, h):
    return sp.diags([1 / h**2, -2 / h**2, 1 / h**2], [-1, 0, 1], shape=(n, n), format="csr")
