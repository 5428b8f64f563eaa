"""Fields for the judges `TieAware` and `Between` that accept every tie-breaking rule."""

import numpy as np

from grader.judges import Between


def compute_label_costs(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return, by `[query, label]`, the distance to the label's nearest sample, or infinity if it has none."""
    label_masks = labels == np.arange(labels.max() + 1)[:, None]
    return np.where(label_masks, distances[:, None, :], np.inf).min(axis=2)


def make_accuracy_judge(costs: np.ndarray, true_labels: np.ndarray) -> Between:
    """Return a judge for accuracies between those of the worst and the best tie-breaking rule.

    `costs` is indexed by `[..., query, label]`, and `true_labels` holds the true label of each query.
    """
    is_tied = costs <= costs.min(axis=-1, keepdims=True) * (1 + 1e-6) + 1e-12
    is_true = np.arange(costs.shape[-1]) == true_labels[:, None]
    can_be_correct = (is_tied & is_true).any(axis=-1)
    return Between((can_be_correct & (is_tied.sum(axis=-1) == 1)).mean(axis=-1), can_be_correct.mean(axis=-1))
