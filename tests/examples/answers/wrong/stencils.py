from scipy import sparse


def laplacian(n, h):
    return (sparse.eye_array(n, k=1) + sparse.eye_array(n, k=-1) - 2 * sparse.eye_array(n)) / h
