"""The judge of tables whose order of rows or columns differs from the default."""

from contextlib import suppress
from typing import Any

from msgspec import structs

from grader.judges.base import Call, Wrong
from grader.judges.value import SAME_OUTPUT_JUDGE, Value
lazy from grader.adapters.table_comparison import TableOptions


class Table(Value, frozen=True, kw_only=True):
    """A `Value` with options for each DataFrame, Series or Index in the expected value.

    `row_order=False` accepts any order of rows. `sorted_by`, a label or a list of them, accepts any order in
    which those columns agree with the reference's, so that ties are free. `column_order=True` requires the
    order of the columns. `index` says whether the row labels are compared: by default, unless they only
    number the rows.
    """

    row_order: bool = True
    sorted_by: Any = None
    column_order: bool = False
    index: bool | None = None

    @property
    def table_options(self) -> TableOptions:
        """The options, as the adapters of tables read them."""
        labels = [] if self.sorted_by is None else self.sorted_by
        sorted_by = labels if isinstance(labels, list) else [labels]
        return TableOptions(self.row_order, sorted_by, self.column_order, self.index)

    def resembles(self, answer: Any, mistake: Any, call: Call) -> bool:
        """Return whether `answer` is `mistake` in an order that this judge accepts. `call` is not used."""
        judge = structs.replace(self, rtol=SAME_OUTPUT_JUDGE.rtol, floor=SAME_OUTPUT_JUDGE.floor)
        with suppress(Wrong):
            judge.compare(answer, mistake, "")
            return True
        return False
