def find_maximum(values):
    return max(value for value in values)
