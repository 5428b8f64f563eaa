def count_pairs(values, total):
    seen, result = {}, 0
    for value in values:
        result += seen.get(total - value, 0)
        seen[value] = seen.get(value, 0) + 1
    return result
