def count_smaller(scores):
    return (scores[None, :] < scores[:, None]).sum(axis=1)
