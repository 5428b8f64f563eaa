"""The judge of SymPy formulas that must have a certain form, or may differ by a constant."""

from functools import partial
from typing import Any

from grader.judges.value import Value
lazy from grader.adapters.formulas import Expression
lazy from grader.adapters.formulas_comparison import AnswerComparison
lazy from grader.adapters.formulas_equivalence import FormulaComparer
lazy from grader.adapters.formulas_forms import require_form

_FORMS = ("expanded", "factored", "simplified", "solved", "exact")


class Formula(Value, frozen=True):
    """Accepts what `Value` accepts, with these options for each formula in the result.

    `form` is how it must be written. `up_to_constant` is the name of a symbol: the answer may differ by
    a term that does not depend on that symbol.
    """

    form: str | None = None
    up_to_constant: str | None = None

    def __post_init__(self) -> None:
        if self.form is not None and self.form not in _FORMS:
            raise ValueError(f"form must be one of {', '.join(map(repr, _FORMS))}, got {self.form!r}")
        if not isinstance(self.up_to_constant, str | None):
            raise TypeError(
                f"up_to_constant must be the name of a symbol, such as 'x', got {self.up_to_constant!r}"
            )
        if self.up_to_constant and self.form in ("expanded", "factored"):
            raise ValueError(f"up_to_constant cannot be combined with form={self.form!r}")

    def compare(self, answer: Any, expected: Any, name: str, args: tuple[Any, ...] = ()) -> None:
        """Raise `Wrong` unless `answer`, referred to as `name`, agrees with `expected` for `args`."""
        if not isinstance(expected, Expression):
            super().compare(answer, expected, name, args)
            return
        comparer = FormulaComparer(self)
        check_form = partial(require_form, self.form, comparer) if self.form else None
        AnswerComparison(comparer, self.up_to_constant, check_form).require_equal(answer, expected.tree, name)
