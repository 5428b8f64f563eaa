"""The judge of tuples, with a separate judge for each item."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from grader.judges.base import Call, Judge, Wrong
from grader.judges.forms import RESULT_NAME, MissingReturnError, as_items
from grader.judges.value import SAME_OUTPUT_JUDGE


class Items(Judge, frozen=True):
    """Accepts a tuple with one item for each name in `judges`. An item whose judge is None is not checked."""

    judges: dict[str, Judge | None]

    def _list_item_judges(self) -> list[tuple[int, str, Judge]]:
        return [(index, name, judge) for index, (name, judge) in enumerate(self.judges.items()) if judge]

    def _unpack_items(self, answer: Any) -> list[Any]:
        return as_items(answer, len(self.judges), f"the tuple ({', '.join(self.judges)})")

    def check(self, answer: Any, call: Call) -> None:
        """Check each item of `answer` against the same item of `call.expected`."""
        items = self._unpack_items(answer)
        for index, name, judge in self._list_item_judges():
            with _name_item_in_errors(name):
                judge.check(items[index], _get_item_call(call, index))

    def check_together(self, answers: Sequence[Any], calls: Sequence[Call]) -> None:
        """Pass each item of all `answers` and `calls` to the `check_together` of its judge."""
        for index, name, judge in self._list_item_judges():
            with _name_item_in_errors(name):
                judge.check_together(
                    [answer[index] for answer in answers], [_get_item_call(call, index) for call in calls]
                )

    def resembles(self, answer: Any, mistake: Any, call: Call) -> bool:
        """Return whether each item of `answer` and `mistake` is equal, similar, or right for `call`."""
        answer_items, mistake_items = self._unpack_items(answer), self._unpack_items(mistake)
        return all(
            _accepts_all(SAME_OUTPUT_JUDGE, [answer_items[index]], Call((), mistake_items[index]))
            or _accepts_all(judge, [answer_items[index], mistake_items[index]], _get_item_call(call, index))
            or judge.resembles(answer_items[index], mistake_items[index], _get_item_call(call, index))
            for index, _, judge in self._list_item_judges()
        )


def _get_item_call(call: Call, index: int) -> Call:
    return Call(call.args, None if call.expected is None else call.expected[index])


def _accepts_all(judge: Judge, answers: list[Any], call: Call) -> bool:
    with suppress(Wrong):
        for answer in answers:
            judge.check(answer, call)
        return True
    return False


@contextmanager
def _name_item_in_errors(name: str) -> Iterator[None]:
    try:
        yield
    except Wrong as error:
        text = error.mismatch if isinstance(error, MissingReturnError) else str(error)
        message = (
            text.replace(RESULT_NAME, f"`{name}`", 1) if text.startswith(RESULT_NAME) else f"`{name}`: {text}"
        )
        raise Wrong(message) from None
