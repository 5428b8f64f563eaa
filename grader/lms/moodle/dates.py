"""Parsing of Moodle's dates in any language: numbers by their format, names from dateparser's CLDR data.

`dateparser.parse` rejects many of these formats, and cannot skip the text around a date.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time
from functools import cache, lru_cache
from typing import NamedTuple

lazy from dateparser.languages.loader import default_loader

from grader.errors import GraderError
from grader.gradebook.roster.dates import parse_datetime
from grader.models.settings import DateOrder
from grader.text import truncate_text

# fmt: off
_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)
# fmt: on
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_TIME_PATTERNS = (
    re.compile(r"(?<!\d)(\d{1,2}) ?[:：h时時시] ?(\d\d)(?::(\d\d))?(?!\d)"),
    re.compile(r"(?<![\d.])(\d{1,2})\.(\d\d)()(?!\.?\d)"),
)
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_NUMERIC_DATE = re.compile(r"(?<!\d)(\d{1,2})([/.-]) ?(\d{1,2})\2 ?\d{2,4}(?!\d)")
_VALID_YEARS = range(2000, 2100)
_BUDDHIST_ERA_OFFSET = 543
_MAX_DATE_LENGTH = 200
# Moodle and dateparser differ in two Persian letters, and in apostrophes that are letters.
_LETTER_VARIANTS = str.maketrans("\u06cc\u06a9\u02bb\u02bc", "\u064a\u0643''")
_MIN_STEM_LENGTH = 4  # a shorter name must match a whole word


class _NameMatch(NamedTuple):
    length: int
    is_whole_word: bool
    name: str


class _CandidateDate(NamedTuple):
    value: date
    languages: frozenset[str]  # those whose names match best


def has_date_format(text: str) -> bool:
    """Return whether `text` has a time of day, and a year or a numeric date."""
    return (
        len(text) <= _MAX_DATE_LENGTH
        and bool(_YEAR.search(text) or _NUMERIC_DATE.search(text))
        and any(pattern.search(text) for pattern in _TIME_PATTERNS)
    )


def infer_date_order(texts: Iterable[str]) -> DateOrder | None:
    """Return the order that a date such as 15/12/2026 in `texts` implies: a worksheet has one format."""
    orders: set[DateOrder] = set()
    for match in filter(None, map(_NUMERIC_DATE.search, texts)):
        if int(match[1]) > 12 or match[2] == ".":
            orders.add("day first")
        elif int(match[3]) > 12:
            orders.add("month first")
    return orders.pop() if len(orders) == 1 else None


def parse_date(text: str, location: str, order: DateOrder | None) -> datetime:
    """Return the naive date and time in `text`, which may contain other words, or raise GraderError.

    `order` resolves an ambiguous numeric date. Error messages start with `location`.
    """
    time_match = next(filter(None, (pattern.search(text) for pattern in _TIME_PATTERNS)), None)
    if time_match and not _YEAR.search(text) and (short_date := _NUMERIC_DATE.search(text)):
        return parse_datetime(text[short_date.start() :], location, order).value
    days: list[_CandidateDate] = []
    if time_match and len(text) <= _MAX_DATE_LENGTH:
        words_before, words_after = (
            _split_words(text[: time_match.start()]),
            _split_words(text[time_match.end() :]),
        )
        days = _find_candidate_dates(" ".join([*words_before, *words_after]))
        if len(days) == 1 or (days and order and _NUMERIC_DATE.search(text)):
            day = days[-1 if order == "month first" else 0]
            is_german_preposition = text[: time_match.start()].endswith(" am ")
            hour = _convert_hour(
                int(time_match[1]),
                [] if is_german_preposition else words_before[-1:],
                words_after[:2],
                day.languages,
            )
            with suppress(ValueError):
                return datetime.combine(day.value, time(hour, int(time_match[2]), int(time_match[3] or 0)))
    if len(days) > 1 and _NUMERIC_DATE.search(text):
        raise GraderError(
            f"{location}: '{text}' may have the day or the month first. "
            'Set dates = "day first" or "month first" in policy.toml.'
        )
    raise GraderError(
        f"{location}: '{truncate_text(text, 80)}' is not a Gregorian date with a time. "
        "Switch Moodle to another language or calendar, and download the worksheet again."
    )


def _split_words(text: str) -> list[str]:
    """Split `text` at punctuation and spaces, but not at combining marks. Digits become ASCII."""
    normalized_text = unicodedata.normalize("NFKC", text.casefold()).translate(_LETTER_VARIANTS)
    return "".join(map(_normalize_character, normalized_text)).split()


@cache
def _normalize_character(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    category = unicodedata.category(character)
    if category == "Cf":  # joiners and direction marks
        return ""
    return character if category[0] in "LM" else " "


@cache
def _load_calendar_names() -> dict[str, list[tuple[str, str]]]:
    """Map each name of a month, a weekday or a half of the day to its languages and English meanings."""
    names = defaultdict(list)
    for locale in default_loader.get_locales():
        for meaning in (*_MONTHS, *_WEEKDAYS, "am", "pm"):
            for name in locale.info.get(meaning, ()):
                names[" ".join(_split_words(name))].append((locale.shortname, meaning))
    return dict(names)


def _match_names(words: str) -> dict[str, dict[str, _NameMatch]]:
    """Return the longest match in `words` by language and meaning. A long name may have affixes."""
    matches: dict[str, dict[str, _NameMatch]] = defaultdict(dict)
    for name, meanings in _load_calendar_names().items():
        if name not in words or name.isdigit():
            continue
        match = _NameMatch(len(name), f" {name} " in f" {words} ", name)
        if match.is_whole_word or (len(name) >= _MIN_STEM_LENGTH and not any(map(str.isdigit, name))):
            for language, meaning in meanings:
                matches[language][meaning] = max(match, matches[language].get(meaning, match))
    return matches


def _has_name(matches: dict[str, _NameMatch], meanings: Iterable[str]) -> bool:
    """Return whether one of `meanings` matches a whole word, too long to be a coincidence."""
    return any(match.is_whole_word and match.length > 2 for match in filter(None, map(matches.get, meanings)))


def _list_possible_days(numbers: list[str]) -> list[date]:
    """Return the dates that `numbers` allow, day first before month first."""
    years = [number for number in numbers if len(number) == 4]
    short_numbers = [int(number) for number in numbers if len(number) <= 2]
    if len(years) != 1 or len(short_numbers) != len(numbers) - 1 or len(short_numbers) not in (1, 2):
        return []
    year = int(years[0])
    if year - _BUDDHIST_ERA_OFFSET in _VALID_YEARS:
        year -= _BUDDHIST_ERA_OFFSET
    if len(short_numbers) == 1:
        pairs = [[month, short_numbers[0]] for month in range(1, 13)]
    else:
        pairs = [short_numbers] if numbers[0] == years[0] else [short_numbers[::-1], short_numbers]
    days = []
    for month, day in pairs:
        with suppress(ValueError):
            days.append(date(year, month, day))
    return list(dict.fromkeys(days)) if year in _VALID_YEARS else []


@lru_cache(4096)
def _find_candidate_dates(words: str) -> list[_CandidateDate]:
    """Return the possible days that the names in `words` support best.

    The weekday decides between languages: listopad is October in Croatian, and November in Polish.
    """
    numbers = re.findall(r"\d+", words)
    days = _list_possible_days(numbers)
    has_month_number = len(numbers) == 3
    scores: dict[tuple[date, str], tuple[bool, int]] = {}
    matches_by_language = _match_names(words)
    has_weekday = any(
        _has_name(matches, _MONTHS) and _has_name(matches, _WEEKDAYS)
        for matches in matches_by_language.values()
    )
    for language, matches in matches_by_language.items():
        for day in days:
            month, weekday = matches.get(_MONTHS[day.month - 1]), matches.get(_WEEKDAYS[day.weekday()])
            if month and weekday and month.name not in words.replace(weekday.name, "", 1):
                month = None  # one word may be both, like the Breton Meurzh
            if weekday and (month or has_month_number):
                scores[day, language] = bool(month), weekday.length + (month.length if month else 0)
            elif month and not has_weekday and _has_name(matches, [_MONTHS[day.month - 1]]):
                scores[day, language] = False, month.length
    if not scores:
        return [_CandidateDate(day, frozenset()) for day in days] if has_month_number else []
    best_score = max(scores.values())
    best_keys = [key for key, score in scores.items() if score == best_score]
    return [
        _CandidateDate(day, languages)
        for day in days
        if (languages := frozenset(language for best_day, language in best_keys if best_day == day))
    ]


def _convert_hour(
    hour: int, words_before: list[str], words_after: list[str], languages: frozenset[str]
) -> int:
    """Return `hour` on the 24-hour clock, given the `words_before` and `words_after` the time."""
    names = _load_calendar_names()
    for word in (" ".join(words_after), *words_after[:1], *words_before):
        meanings = {word} | {meaning for language, meaning in names.get(word, ()) if language in languages}
        if hour <= 12 and len(meridiems := meanings & {"am", "pm"}) == 1:
            return hour % 12 + (12 if "pm" in meridiems else 0)
    return hour
