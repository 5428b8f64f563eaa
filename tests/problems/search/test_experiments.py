"""The results of the experiments support the claims of the model answers."""

import numpy as np
import pytest

import grader
from tests.support.common import ROOT


def run_experiment(experiment_name, figure_name, output_directory):
    results = grader.run_experiments(grader.open_course(ROOT), "search", [experiment_name], output_directory)[
        experiment_name
    ]
    assert (output_directory / f"{figure_name}.png").exists()
    return results


def test_best_first_kmeans_search_has_higher_recall_with_less_work(tmp_path):
    single_point_leaves, bucket_leaves, kmeans_descent, kmeans_best_first = run_experiment(
        "recall", "search_tradeoff", tmp_path
    ).values()
    assert bucket_leaves["recall %"] == pytest.approx([43, 63, 73, 80, 89], abs=2)
    assert single_point_leaves["work"][1] <= 5
    assert single_point_leaves["recall %"][1] > 50
    assert (kmeans_best_first["work"][0], kmeans_best_first["recall %"][0]) == pytest.approx(
        (kmeans_descent["work"][-1], kmeans_descent["recall %"][-1]), abs=0.2
    )
    assert kmeans_best_first["recall %"][-1] > bucket_leaves["recall %"][-1]
    assert kmeans_best_first["work"][-1] < bucket_leaves["work"][-1] / 2


def test_miss_rate_increases_with_depth_and_dimension(tmp_path):
    miss_percentages = np.array(
        list(run_experiment("misses", "kmeans_tree_misses", tmp_path)["Queries that miss (%)"].values())
    )
    assert np.all(np.diff(miss_percentages, axis=0) > 0)
    assert np.all(np.diff(miss_percentages, axis=1) > 0)
    assert miss_percentages[0, 0] < 6
    assert miss_percentages[-1, -1] > 65


def test_retrieval_accuracy_increases_with_vocabulary_size(tmp_path):
    tables = run_experiment("retrieval", "bow_retrieval", tmp_path)
    assert len(tables) == 3
    assert all(table["right %"][-1] > table["right %"][0] + 25 for table in tables.values())


def test_voting_in_adjacent_cells_is_more_robust_to_noise(tmp_path):
    own_cell_rates, adjacent_cell_rates = run_experiment("recognition", "geometric_hash", tmp_path)[
        "Recognised (%), by noise"
    ].values()
    assert own_cell_rates[0] > 95
    assert adjacent_cell_rates[3] > own_cell_rates[3] + 20
    assert adjacent_cell_rates[0] < own_cell_rates[0]
