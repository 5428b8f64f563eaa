from collections.abc import Callable
from typing import Any

import numpy as np
import pixel_pickers

from assignments.neighbors.knn_voting import classify_query, compute_vote_costs, sample_labeled_digits
from assignments.ties import make_accuracy_judge
from grader import Cases, Provided, case, problem
from grader.judges import Items, Value
from solutions import reduction

ReductionCurves = tuple[Any, Any]
FitFunction = Callable[[np.ndarray, float], pixel_pickers.Reduce]

curves = problem(
    "reduction_curves",
    reduction.reduction_curves,
    points=3,
    hint=[
        "Call `fit` once for each setting, with the training images. Apply what it returns to both sets.",
        "Read the dimension from the shape of the reduced images. A setting need not be a dimension.",
        "If the accuracies alone are wrong, check your `knn_classify` first.",
    ],
    weights={"the accuracies": 5},
)


@curves.cases
def _(rng: np.random.Generator) -> Cases:
    fractions = [round(rng.uniform(low, low + 0.25), 2) for low in (0.1, 0.4, 0.7)]
    for n, w, method_name, settings, Ks in (
        (8, 4, "liveliest_pixels", fractions[1:2], [1]),
        (60, 30, "liveliest_pixels", fractions, [1, 7]),
        (50, 25, "pooled_pixels", [int(rng.integers(2, 4)), int(rng.integers(4, 9))], [9, 1]),
        (40, 40, "pooled_pixels", [int(rng.integers(1, 4))], [1, 3, 15]),
    ):
        while True:
            rows, labels = sample_labeled_digits(rng, n + w)
            train, test = rows[:n], rows[n:]
            reducers = [getattr(pixel_pickers, method_name)(train, setting) for setting in settings]
            costs = [
                [compute_vote_costs(reduce_rows(train), labels[:n], reduce_rows(test), K) for K in Ks]
                for reduce_rows in reducers
            ]
            accuracy_judge = make_accuracy_judge(np.array(costs), labels[n:])
            # If Ks is unsorted, sorting it must move some accuracy out of its range.
            if Ks == sorted(Ks) or np.any(
                np.take(accuracy_judge.low, np.argsort(Ks), axis=1) > accuracy_judge.high
            ):
                break
        fit = Provided(f"pixel_pickers.{method_name}")
        arguments = train, labels[:n], test, labels[n:], fit, settings, Ks
        yield case("the dimensions", *arguments, judge=Items({"dimensions": Value(), "accuracies": None}))
        yield case(
            "the accuracies", *arguments, judge=Items({"dimensions": None, "accuracies": accuracy_judge})
        )


def compute_curves_with_fit(
    arguments: tuple[Any, ...], replacement_fit: Callable[[FitFunction, np.ndarray, np.ndarray, float], Any]
) -> ReductionCurves:
    """Return the curves when `replacement_fit(fit, train, test, setting)` replaces `fit(train, setting)`."""
    train, train_labels, test, test_labels, fit, settings, Ks = arguments
    return reduction.reduction_curves(
        train,
        train_labels,
        test,
        test_labels,
        lambda _, s: replacement_fit(fit, train, test, s),
        settings,
        Ks,
    )


@curves.mistake("You fit the method again to the test images, so the two sets get different coordinates.")
def fit_each_set_separately(*arguments: Any) -> ReductionCurves:
    return compute_curves_with_fit(
        arguments, lambda fit, train, test, setting: lambda rows: fit(rows, setting)(rows)
    )


@curves.mistake("You fit the method to the test images. It may learn from the training images alone.")
def fit_to_test_set(*arguments: Any) -> ReductionCurves:
    return compute_curves_with_fit(arguments, lambda fit, train, test, setting: fit(test, setting))


@curves.mistake("You fit the method to both sets together. It may learn from the training images alone.")
def fit_to_both_sets(*arguments: Any) -> ReductionCurves:
    return compute_curves_with_fit(
        arguments, lambda fit, train, test, setting: fit(np.vstack([train, test]), setting)
    )


@curves.mistake("You reduce the training images only. The test images need the same reduction.")
def reduce_only_training_set(*arguments: Any) -> ReductionCurves:
    return compute_curves_with_fit(
        arguments,
        lambda fit, train, test, setting: lambda rows: rows if rows is test else fit(train, setting)(rows),
    )


@curves.mistake("You classify the original images, so the setting has no effect. Pass on the reduced ones.")
def omit_reduction(*arguments: Any) -> ReductionCurves:
    _, accuracies = compute_curves_with_fit(arguments, lambda *_: np.asarray)
    return reduction.reduction_curves(*arguments)[0], accuracies


@curves.mistake("You return the settings as the dimensions. Count the columns of the reduced images.")
def return_settings_as_dimensions(*arguments: Any) -> ReductionCurves:
    return arguments[5], reduction.reduction_curves(*arguments)[1]


@curves.mistake("Your accuracies are percentages. Return shares, from 0 to 1.")
def return_percentages(*arguments: Any) -> ReductionCurves:
    dimensions, accuracies = reduction.reduction_curves(*arguments)
    return dimensions, 100 * accuracies


@curves.mistake("You return the share of wrong labels. The accuracy is the share of right ones.")
def return_error_rates(*arguments: Any) -> ReductionCurves:
    dimensions, accuracies = reduction.reduction_curves(*arguments)
    return dimensions, 1 - accuracies


@curves.mistake("You classify the training images themselves. The accuracy is that on the test images.")
def evaluate_on_training_set(*arguments: Any) -> ReductionCurves:
    return reduction.reduction_curves(*(arguments[:2] * 2 + arguments[4:]))


@curves.mistake("You sort `Ks`. Column j of the accuracies belongs to `Ks[j]`, in the order given.")
def sort_ks(*arguments: Any) -> ReductionCurves:
    modified_arguments: tuple[Any, ...] = (*arguments[:6], sorted(arguments[6]))
    return reduction.reduction_curves(*modified_arguments)


@curves.alternative
def break_ties_by_last_index(*arguments: Any) -> ReductionCurves:
    train, train_labels, test, test_labels, fit, settings, Ks = arguments
    dimensions, accuracies = [], []
    for setting in settings:
        reduced_train, reduced_test = np.split(fit(train, setting)(np.vstack([train, test])), [len(train)])
        predictions = [
            [classify_query(reduced_train, train_labels, query, K) for query in reduced_test] for K in Ks
        ]
        dimensions.append(float(len(reduced_train[0])))
        accuracies.append([sum(row == test_labels) / len(test) for row in predictions])
    return dimensions, accuracies


@curves.alternative
def evaluate_each_k_separately(*arguments: Any) -> ReductionCurves:
    argument_tuples: list[tuple[Any, ...]] = [(*arguments[:6], [K]) for K in arguments[6]]
    results = [reduction.reduction_curves(*call_arguments) for call_arguments in argument_tuples]
    return results[0][0], np.hstack([accuracies for _, accuracies in results])
