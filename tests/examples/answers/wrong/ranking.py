def count_smaller(scores):
    return [sorted(scores).index(score) for score in scores]
