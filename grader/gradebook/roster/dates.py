"""Parsing of dates and times in the formats that staff and platforms write."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

lazy import dateparser

from grader.errors import GraderError
from grader.models.settings import DateOrder
from grader.text import truncate_text

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
_TIME_OF_DAY = re.compile(r"(?<![\d:+-])(\d{1,2}):([0-5]\d)(?::([0-5]\d)(?:[.,]\d+)?)?")
_YEAR_FIRST_DATE = re.compile(r"\d{4}\W{1,2}(\d{1,2})\W")
_DOTTED_DATE = re.compile(r"\b\d{1,2}\. ?\d{1,2}\. ?\d{2,4}\b")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = re.compile(rf"({'|'.join(WEEKDAYS)})([a-z]*day)?\b", re.IGNORECASE)
_VALID_YEARS = range(2000, 2100)


class ParsedDateTime(NamedTuple):
    """A parsed `value`, which has a time zone only if the text gave one, and whether the text had a time."""

    value: datetime
    has_time: bool


def parse_datetime(text: str, location: str, order: DateOrder | None = None) -> ParsedDateTime:
    """Parse `text`, or raise GraderError with a message that starts with `location`.

    `order` resolves a date that is valid with either the day or the month first.
    """
    candidates = set(_list_interpretations(" ".join(text.split()), order))
    if len(candidates) > 1:
        raise GraderError(
            f"{location}: '{text}' may have the day or the month first. Write it like 2027-03-04, "
            'or set dates = "day first" or "month first" in policy.toml.'
        )
    if not candidates or (result := candidates.pop()).value.year not in _VALID_YEARS:
        raise GraderError(
            f"{location}: '{truncate_text(text, 60)}' is not a date "
            "with a year. Write it like 2027-03-04 23:59."
        )
    weekday = _WEEKDAY.match(text)
    if weekday and WEEKDAYS.index(weekday[1].lower()) != result.value.weekday():
        raise GraderError(f"{location}: '{text}' gives a weekday that does not fit the date.")
    return result


def _list_interpretations(text: str, order: DateOrder | None) -> list[ParsedDateTime]:
    """Return every valid interpretation of `text` that `order` allows."""
    if iso_match := _ISO_DATE.fullmatch(text):
        with suppress(ValueError):
            return [ParsedDateTime(datetime.fromisoformat(text), bool(iso_match[1]))]
    if not text or len(text) > 100:
        return []
    # dateparser is slow. A class has few distinct days and hours, so omitting the minutes gives cache hits.
    time_match = _TIME_OF_DAY.search(text)
    text_without_minutes = _TIME_OF_DAY.sub(r"\1:00", text, count=1)
    offset = (
        timedelta(minutes=int(time_match[2]), seconds=int(time_match[3] or 0)) if time_match else timedelta()
    )
    if year_first := _YEAR_FIRST_DATE.match(text):
        orders = ["YMD"]
    elif order or _DOTTED_DATE.search(text):
        orders = ["MDY" if order == "month first" and not _DOTTED_DATE.search(text) else "DMY"]
    else:
        orders = ["DMY", "MDY"]
    values = filter(None, (_call_dateparser(text_without_minutes, field_order) for field_order in orders))
    return [
        ParsedDateTime(value + offset, bool(time_match or value.hour or value.minute))
        for value in values
        if not year_first or value.month == int(year_first[1])
    ]


@lru_cache(4096)
def _call_dateparser(text: str, order: str) -> datetime | None:
    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": order}
    return dateparser.parse(text, settings=settings)
