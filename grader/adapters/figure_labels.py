"""Comparing the labels of two subplots that show the same data."""

from collections.abc import Collection

from msgspec.structs import replace

from grader.adapters.figure_comparison import compare_subplots
from grader.adapters.figure_context import ComparisonOptions
from grader.adapters.figure_data import NO_COLOR, LabelName, PlotMismatchError, Subplot, normalize_label

_NOUNS = {
    "title": "title",
    "suptitle": "title for the whole figure",
    "xlabel": "x axis label",
    "ylabel": "y axis label",
    "zlabel": "z axis label",
    "legend": "legend",
    "colorbar": "color bar",
    "text": "annotation",
}


def compare_labels(
    actual: Subplot,
    expected: Subplot,
    present: Collection[LabelName],
    matching: Collection[LabelName],
    options: ComparisonOptions,
) -> None:
    """Raise `PlotMismatchError` unless `actual` has the labels that `expected` has.

    Those in `present` may have any text, and those in `matching` need that of `expected`.
    """
    for name in (*present, *matching):
        texts, expected_texts = actual.labels.get(name, []), expected.labels.get(name, [])
        if expected_texts and not texts:
            raise PlotMismatchError(f"has no {_NOUNS[name]}")
        normalized_texts = set(map(normalize_label, texts))
        for text in expected_texts if name in matching else ():
            if text and normalize_label(text) not in normalized_texts:
                if name in ("legend", "text"):
                    raise PlotMismatchError(f"has no {_NOUNS[name]} with the text “{text}”")
                raise PlotMismatchError(f"has the {_NOUNS[name]} “{texts[0]}”, which should be “{text}”")
    if "legend" in matching:
        _compare_legend_entries(actual, expected, options)


def _compare_legend_entries(actual: Subplot, expected: Subplot, options: ComparisonOptions) -> None:
    """Raise `PlotMismatchError` if the color of an entry of `actual` marks the data of another entry."""
    colors = {normalize_label(text): color for text, color in actual.legend_colors.items()}

    def select_color(subplot: Subplot, color: int) -> Subplot:
        return replace(
            subplot, series=[series for series in subplot.series if series.color == color != NO_COLOR]
        )

    def is_same_data(subplot: Subplot, expected_color: int) -> bool:
        try:
            compare_subplots(subplot, select_color(expected, expected_color), options)
        except PlotMismatchError:
            return False
        return True

    for text, expected_color in expected.legend_colors.items():
        labelled = select_color(actual, colors.get(normalize_label(text), NO_COLOR))
        if labelled.series and not is_same_data(labelled, expected_color):
            for other_text, other_color in expected.legend_colors.items():
                if is_same_data(labelled, other_color):
                    raise PlotMismatchError(f"has the legend entry “{text}” on the data of “{other_text}”")
