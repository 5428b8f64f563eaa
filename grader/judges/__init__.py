"""The built-in judges, and the helpers with which a course writes its own."""

from grader.judges.base import Array, Call, Judge, Wrong, require, require_within
from grader.judges.certificate import Certificate
from grader.judges.choice import AnyChoice, Choice
from grader.judges.compound import Items
from grader.judges.forms import Form, as_array, as_indices, as_items, as_number, as_permutation
from grader.judges.formula import Formula
from grader.judges.kind import Kind
from grader.judges.plot import Plot
from grader.judges.statistical import Sample, Statistical, quantile_table, require_distribution, require_mean
from grader.judges.subspace import Subspace, require_leading_eigenvectors, same_up_to_sign
from grader.judges.table import Table
from grader.judges.ties import Ranking, TieAware, require_best
from grader.judges.typed import Typed
from grader.judges.value import Between, Proportional, Value

__all__ = [
    "AnyChoice",
    "Array",
    "Between",
    "Call",
    "Certificate",
    "Choice",
    "Form",
    "Formula",
    "Items",
    "Judge",
    "Kind",
    "Plot",
    "Proportional",
    "Ranking",
    "Sample",
    "Statistical",
    "Subspace",
    "Table",
    "TieAware",
    "Typed",
    "Value",
    "Wrong",
    "as_array",
    "as_indices",
    "as_items",
    "as_number",
    "as_permutation",
    "quantile_table",
    "require",
    "require_best",
    "require_distribution",
    "require_leading_eigenvectors",
    "require_mean",
    "require_within",
    "same_up_to_sign",
]
