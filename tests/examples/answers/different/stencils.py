from scipy.sparse import coo_array


def laplacian(n, h):
    # Assembled edge by edge, so each diagonal entry is listed twice.
    rows, columns, entries = [], [], []
    for left in range(-1, n):
        for row, column, sign in (
            (left, left, -1),
            (left + 1, left + 1, -1),
            (left, left + 1, 1),
            (left + 1, left, 1),
        ):
            if 0 <= row < n and 0 <= column < n:
                rows.append(row)
                columns.append(column)
                entries.append(sign / h / h)
    return coo_array((entries, (rows, columns)), shape=(n, n))
