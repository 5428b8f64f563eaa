"""pandas objects: faithful arguments, comparison, messages, and forged replies."""

import datetime
import subprocess
import sys
from decimal import Decimal

import msgspec
import numpy as np
import pandas as pd
import pytest
from dateutil import tz

from grader import codec
from grader.execution.calls import create_argument_decoder
from grader.grading.patterns import RejectedAnswer, find_error_pattern
from grader.grading.value_formatting import format_preview
from grader.judges import Between, Call, Table, Value, Wrong

decode_argument = create_argument_decoder(None)
DAYS = pd.date_range("2024-03-30", periods=3)
WEATHER = pd.DataFrame(
    {
        "city": ["Paris", "Oslo", "Paris", "Rome", "Oslo"],
        "year": [2020, 2020, 2021, 2021, 2021],
        "rain": [3.0, 1.5, 3.8, np.nan, 2.5],
    }
)
MEANS = WEATHER.groupby("city").agg(mean=("rain", "mean"), count=("rain", "count"))
ALL_DTYPES = pd.DataFrame(
    {
        "uint8": np.array([1, 2, 3], np.uint8),
        "float32": np.array([1.5, np.nan, np.inf], np.float32),
        "bool": [True, False, True],
        "complex": [1j, 2, 3],
        "Int64": pd.array([2**60, None, 3], "Int64"),
        "Float32": pd.array([0.1, None, 3], "Float32"),
        "boolean": pd.array([True, None, False], "boolean"),
        "str": ["a", None, "é"],
        "string": pd.array(["a", None, ""], "string"),
        "object": pd.Series([[1, 2], {"a": (1, DAYS[0])}, None], dtype=object),
        "object text": pd.Series(["a", np.nan, pd.NA], dtype=object),
        "decimal": [Decimal("1.10"), Decimal(2), None],
        "category": pd.Categorical(["low", None, "high"], ["low", "medium", "high"], ordered=True),
        "bins": pd.cut([1, 5, 9], 2),
        "naive": [DAYS[0], pd.NaT, pd.Timestamp("1950-01-01 00:00:00.000000001")],
        "zoned": pd.to_datetime(["2024-10-27 00:30", "2024-10-27 01:30", None], utc=True).tz_convert(
            "Europe/Paris"
        ),
        "utc": DAYS.tz_localize("UTC"),
        "offset": pd.to_datetime([None, "2024-01-01 10:00+05:30", "2024-01-02 10:00+05:30"]),
        "date": DAYS.date,
        "duration": pd.to_timedelta(["1 day", None, "-3 s"]),
        "period": DAYS.to_period("M"),
        "interval": pd.interval_range(0, 3),
    }
)
OBJECTS = {
    "all dtypes": ALL_DTYPES,
    "no rows": ALL_DTYPES[:0],
    "no columns": WEATHER[[]],
    "empty": pd.DataFrame(),
    "filtered": WEATHER[WEATHER.rain > 2],
    "strided": WEATHER[::-2],
    "grouped": WEATHER.groupby(["city", "year"]).agg(["mean", "max"]),
    "pivoted": WEATHER.pivot_table("rain", "city", "year"),
    "described": WEATHER.describe(include="all"),
    "duplicate labels": pd.DataFrame([[1, "a"], [2, "b"]], ["x", "x"], ["c", "c"]),
    "time series": pd.Series([1.0, 2.0, 3.0], DAYS.tz_localize("Europe/Paris"), name=("a", 1)),
    "daily": pd.Series([1, 2, 3], DAYS),
    "monthly": pd.Series([1, 2, 3], DAYS.to_period("M")),
    "binned": ALL_DTYPES.bins.value_counts(),
    "row": WEATHER.loc[1],
    "dtypes": WEATHER.dtypes.astype(str),
    "index": WEATHER.columns,
    "multi-index": WEATHER.set_index(["city", "year"]).index,
    "categorical": ALL_DTYPES.category.array,
    "unique": WEATHER.city.unique(),
}
SCALARS = [
    pd.Timestamp("2024-10-27 01:30:00.000000005", tz="UTC").tz_convert("Europe/Paris"),
    pd.Timestamp("2024-01-01 10:00+05:30"),
    pd.Timedelta("-1.5 days"),
    pd.Period("2024Q2"),
    pd.Interval(0, 1.5),
    pd.Interval(DAYS[0], DAYS[1]),
    datetime.date(1, 1, 1),
    datetime.datetime(2024, 5, 6, 7, 8, tzinfo=datetime.UTC),
    datetime.time(7, 8),
    datetime.timedelta(days=2, microseconds=1),
    np.datetime64("2024-05"),
    np.datetime64("2024-05-01T00:00:00.000000001"),
    np.timedelta64(3, "h"),
]


def transfer(value):
    return codec.decode_answer(codec.encode_answer(value))


def get_message(answer, expected, judge=None):
    """Return why `judge` rejects `answer`, or None."""
    try:
        (judge or Value()).check(transfer(answer), Call((), transfer(expected)))
    except Wrong as error:
        return str(error)
    return None


@pytest.mark.parametrize("name", OBJECTS)
def test_argument_keeps_dtypes_and_labels(name):
    original = OBJECTS[name]
    data = codec.encode(original)
    restored = decode_argument(data)
    if isinstance(original, pd.DataFrame):
        pd.testing.assert_frame_equal(restored, original, check_exact=True, check_index_type=True)
    elif isinstance(original, pd.Series):
        pd.testing.assert_series_equal(restored, original, check_exact=True, check_index_type=True)
    elif isinstance(original, pd.Index):
        pd.testing.assert_index_equal(restored, original, exact=True)
    else:
        pd.testing.assert_extension_array_equal(restored, original)
    assert codec.encode(restored) == data


@pytest.mark.parametrize("name", OBJECTS)
def test_object_equals_only_itself(name):
    for other_name, other in OBJECTS.items():
        is_accepted = get_message(other, OBJECTS[name]) is None
        assert is_accepted == (other_name == name), other_name
    assert get_message(OBJECTS[name][::-1], OBJECTS[name], Table(row_order=False)) is None
    assert 0 < len(format_preview(transfer(OBJECTS[name]), omit_images=True)) < 1600


@pytest.mark.parametrize("value", SCALARS, ids=repr)
def test_scalar_is_restored_and_equals_only_itself(value):
    restored = decode_argument(codec.encode(value))
    assert repr(restored) == repr(value)
    assert [other is value for other in SCALARS] == [get_message(other, value) is None for other in SCALARS]
    assert get_message({value: 1}, {restored: 1}) is None


@pytest.mark.parametrize(
    "array",
    [
        np.array([["a", "bc"]]),
        np.array([b"a"]),
        np.array(["a"], "T"),
        np.array(["2024-01-01", "NaT"], "M8[D]"),
    ],
    ids=repr,
)
def test_non_numeric_array_is_restored(array):
    np.testing.assert_array_equal(decode_argument(codec.encode(array)), array, strict=True)
    assert get_message(array, array) is None


def test_argument_is_writable():
    table = decode_argument(codec.encode(WEATHER))
    table.loc[0, "rain"] = 9.0
    assert table.rain[0] == 9


WET = WEATHER[WEATHER.rain > 2]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (MEANS.astype(float), MEANS),
        (MEANS.convert_dtypes(), MEANS),
        (MEANS.astype(object), MEANS),
        (MEANS[["count", "mean"]], MEANS),
        (MEANS.rename_axis(None), MEANS),
        (MEANS * (1 + 1e-9), MEANS),
        (MEANS["mean"].rename(None), MEANS["mean"]),
        (WET.reset_index(drop=True), WET),
        (WET, WET.reset_index(drop=True)),
        ((WET.rain * WET.year), (WET.rain * WET.year).reset_index(drop=True)),
        (WET.city.tolist(), WET.city),
        (WET.rain.to_numpy(), WET.rain),
        (WEATHER.astype({"city": "category"}), WEATHER),
        (pd.Series(DAYS.date), pd.Series(DAYS.as_unit("ns"))),
        (DAYS.to_numpy(), DAYS),
        (list(WEATHER), WEATHER.columns),
        (WEATHER.columns, list(WEATHER)),
        (WEATHER.city.unique(), {"Oslo", "Paris", "Rome"}),
        (WET.rain, WET.rain.to_numpy()),
        (WET[["year", "rain"]], WET[["year", "rain"]].to_numpy()),
        (pd.NA, np.nan),
        (np.nan, pd.NaT),
        ({"a": (MEANS, WET)}, {"a": [MEANS, WET]}),
    ],
)
def test_differently_right_answer_passes(answer, expected):
    assert get_message(answer, expected) is None


@pytest.mark.parametrize(
    ("answer", "expected", "message"),
    [
        (MEANS.replace(3.4, 3.1), MEANS, "is wrong in row 'Paris', column 'mean': 3.1 should be 3.4."),
        (MEANS.fillna(0), MEANS, "row 'Rome', column 'mean': 0 should be NaN."),
        (MEANS[::-1].replace(3.4, 3.1), MEANS, "row 'Paris', column 'mean': 3.1 should be 3.4."),
        (WET.replace(3.8, 4), WET, "row 2, column 'rain': 4 should be 3.8."),
        (WEATHER.replace(3.8, 4), WEATHER, "row 2 ('Paris'), column 'rain': 4 should be 3.8."),
        (WET.astype({"year": str}), WET, "column 'year': '2020' should be 2020."),
        (MEANS[["mean"]], MEANS, "lacks the column 'count'."),
        (MEANS.rename(columns={"mean": "avg"}), MEANS, "lacks the column 'mean', and has the column 'avg'."),
        (WET.reset_index(), WET, "should not have the column 'index'."),
        (MEANS.reset_index(), MEANS, "has the label 'city' in a column, instead of in its index."),
        (MEANS, MEANS.reset_index(), "has the label 'city' in its index, instead of in a column."),
        (MEANS[::-1], MEANS, "the right rows in another order: at position 0 it should have the row 'Oslo'."),
        (MEANS.dropna(), MEANS, "has 2 rows, but should have 3. It lacks the row 'Rome'."),
        (WEATHER, WET, "has 5 rows, but should have 3. It has the extra row ('Oslo', 2020, 1.5)."),
        (MEANS.rename(str.lower), MEANS, "lacks the row 'Oslo', and has the extra row 'oslo'."),
        (MEANS["mean"], MEANS[["mean"]], "is a Series with 3 rows, but should be a DataFrame with 3 rows"),
        (MEANS["mean"].tolist(), MEANS["mean"], "is a sequence of length 3, but should be a Series"),
        (pd.Series({5: 1.0, 8: 2.0}), pd.Series({5: 1.0, 7: 2.0}), "lacks the row 7"),
        (pd.Series({5: 2, 7: 1}), pd.Series([4, 4, 7]).value_counts(), "lacks the row 4"),
        (pd.Series([10**8 + 1, None], dtype="Int64"), pd.Series([10**8, None], dtype="Int64"), "row 0"),
        (pd.Series([2**60 + 1]), pd.Series([2**60]), "row 0"),
        (ALL_DTYPES.zoned.dt.tz_convert("UTC"), ALL_DTYPES.zoned, "should be 2024-10-27 02:30:00+02:00."),
        (pd.Series(DAYS).astype(str), pd.Series(DAYS), "'2024-03-30' should be 2024-03-30."),
        (None, MEANS, "Is a `return` missing?"),
        (None, pd.NA, "is None, but should be NA."),
        (WEATHER.groupby("city"), MEANS, "is an object of type DataFrameGroupBy, but should be a DataFrame"),
    ],
)
def test_message_names_the_difference(answer, expected, message):
    assert message in get_message(answer, expected)


def test_table_options():
    ranked = WEATHER.sort_values("year")
    assert get_message(ranked.sort_values(["year", "city"]), ranked, Table(sorted_by="year")) is None
    assert "not in the right order of 'year'" in get_message(ranked[::-1], ranked, Table(sorted_by="year"))
    counts = WEATHER.city.value_counts()
    assert get_message(counts.iloc[[1, 0, 2]], counts, Table(sorted_by="count")) is None
    assert "in this order" in get_message(MEANS[["count", "mean"]], MEANS, Table(column_order=True))
    assert "lacks the row 1" in get_message(WET, WET.reset_index(drop=True), Table(index=True))
    assert get_message(MEANS.reset_index(drop=True), MEANS, Table(index=False)) is None
    with pytest.raises(ValueError, match="sorted_by names 'month'"):
        get_message(ranked, ranked, Table(sorted_by="month"))


def test_free_row_order_keeps_rows_whole_and_counts_duplicates():
    judge = Table(row_order=False)
    assert get_message(WET.assign(rain=WET.rain.to_numpy()[::-1]), WET, judge)
    assert get_message(WET.iloc[[0, 1, 1]], WET.iloc[[0, 0, 1]], judge)


@pytest.mark.parametrize(("row_count", "atol"), [(10_000, 0), (400, 0.05)])
def test_free_row_order_tolerates_rounding(row_count, atol):
    rng = np.random.default_rng(0)
    expected = pd.DataFrame({"x": rng.random(row_count), "y": rng.integers(3, size=row_count) / 10})
    expected["z"] = rng.random(row_count)
    noise = rng.uniform(-0.9, 0.9, expected.shape) * (atol or 1e-6 * expected)
    answer = (expected + noise).sample(frac=1, random_state=0)
    judge = Table(row_order=False, atol=atol)
    assert get_message(answer, expected, judge) is None
    answer.iloc[5, 0] = 7
    assert get_message(answer, expected, judge)


def test_known_mistake_matches_in_any_allowed_order():
    judge, mistake = Table(row_order=False), transfer(MEANS + 1)
    assert judge.resembles(transfer(MEANS[::-1] + 1), mistake, None)
    assert not judge.resembles(transfer(MEANS + 2), mistake, None)


def test_other_judges_read_the_numbers_of_a_series():
    assert get_message(WET.rain, None, Between(np.full(3, 2.0), 4.0)) is None


def test_patterns_hold_only_if_they_explain_the_failure():
    def find_pattern(answer, expected):
        return find_error_pattern([RejectedAnswer(transfer(answer), Call((), transfer(expected)), Value())])

    expected = pd.Series([1.0, 4.0, 2.0])
    assert "wrong sign" in find_pattern(-expected, expected)
    assert find_pattern(expected.to_frame().set_axis([1, 2, 3]), expected.to_frame() + 1) is None
    assert find_pattern(MEANS.T, MEANS) is None


def test_objects_that_equal_everything_fail():
    class EqualsEverything:
        def __eq__(self, other):
            return True

        def __hash__(self):
            return hash("Paris")

    class EqualTable(pd.DataFrame):
        def equals(self, other):
            return True

        __eq__ = equals

    assert get_message(EqualsEverything(), MEANS)
    assert get_message(EqualTable(MEANS + 1), MEANS)
    assert get_message(MEANS.map(lambda _: EqualsEverything()), MEANS, Table(row_order=False))


FORGED_FIELDS = [None, -1, 2**70, 1e308, "x", [], [[]], {}, {(1,): 2}, (), True, b"x", 1j, Decimal("1e999")]
FORGED_FIELDS += [
    np.zeros(3),
    np.zeros((3, 0)),
    np.array(1),
    np.full(3, 2**62),
    [{1}, [2], {3: 4}],
    [10**400] * 3,
]


def forge_values(value):
    """Yield copies of the decoded `value` in which one nested field is replaced."""
    yield from FORGED_FIELDS
    if isinstance(value, dict):
        for key, item in value.items():
            yield from (value | {key: forged} for forged in forge_values(item))
    elif isinstance(value, list) and value:
        yield from ([forged, *value[1:]] for forged in forge_values(value[0]))


@pytest.mark.parametrize(
    "original",
    [
        MEANS,
        WET,
        ALL_DTYPES.zoned,
        ALL_DTYPES.category,
        OBJECTS["multi-index"],
        *SCALARS[:5],
        np.array(["a"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_forged_fields_never_crash_the_judge(original):
    extension = msgspec.msgpack.decode(codec.encode(original))
    adapter_name, fields = codec.decode(bytes(extension.data))
    call = Call((), transfer(original))
    rejected_count = 0
    for forged_fields in forge_values(fields):
        forged = msgspec.msgpack.Ext(extension.code, codec.encode([adapter_name, forged_fields]))
        answer = codec.decode_answer(msgspec.msgpack.encode(forged))
        assert len(format_preview(answer, omit_images=True)) < 1600
        try:
            with np.errstate(all="ignore"):
                Table(row_order=False).check(answer, call)
        except Wrong:
            rejected_count += 1
    assert rejected_count > len(FORGED_FIELDS)


@pytest.mark.parametrize("name", ["os.system", "tables.pd", "tables.Column", "base.TypeAdapter", "", 3])
def test_forged_adapter_name_is_unreadable(name):
    forged = msgspec.msgpack.Ext(codec.values.ADAPTER, codec.encode([name, {}]))
    assert isinstance(codec.decode_answer(msgspec.msgpack.encode(forged)), codec.UnserializableValue)


def test_judging_does_not_import_pandas():
    script = """
import sys
from grader import codec
from grader.judges import Call, Table
table = codec.decode_answer(sys.stdin.buffer.read())
Table(row_order=False).check(table, Call((), table))
print(table.format_text().splitlines()[0], "pandas" in sys.modules)
"""
    result = subprocess.run(
        [sys.executable, "-c", script], input=codec.encode_answer(ALL_DTYPES), capture_output=True
    )
    assert result.stdout.decode().strip() == "DataFrame with 3 rows and 22 columns False"


def is_accepted_for_arguments(answer, expected, *args):
    try:
        Value().check(transfer(answer), Call(tuple(map(transfer, args)), transfer(expected)))
    except Wrong:
        return False
    return True


YEARS = [2018, 2019, 2020]
BY_YEAR = pd.DataFrame({"rain": [1.0, 2.5, 2.0]}, YEARS)
LONG_TABLE = pd.DataFrame({"year": YEARS * 1000, "rain": np.arange(3000.0)})


@pytest.mark.parametrize(
    "args",
    [(YEARS, [1.0, 2.5, 2.0]), (BY_YEAR,), (LONG_TABLE,), (2018, np.ones(3)), (dict.fromkeys(YEARS, 1.0),)],
)
def test_unnamed_index_that_holds_data_is_compared(args):
    assert is_accepted_for_arguments(BY_YEAR.rename_axis("year"), BY_YEAR, *args)
    assert not is_accepted_for_arguments(BY_YEAR.reset_index(drop=True), BY_YEAR, *args)
    assert not is_accepted_for_arguments(BY_YEAR.set_axis([2019, 2020, 2021]), BY_YEAR, *args)


def test_without_arguments_labels_are_kept_or_reset():
    assert get_message(BY_YEAR.reset_index(drop=True), BY_YEAR) is None
    assert "lacks the row 2018" in get_message(BY_YEAR.set_axis([2019, 2020, 2021]), BY_YEAR)
    assert get_message(BY_YEAR.set_axis([1991, 1996, 2004]), BY_YEAR.set_axis([1990, 1995, 2003]))


@pytest.mark.parametrize(
    "select_rows",
    [
        lambda table: table[table.rain > 2],
        lambda table: table.tail(3),
        lambda table: table.sort_values("rain"),
        lambda table: table.melt("city").dropna().tail(4),
        lambda table: table.merge(table, how="cross").query("rain_x < rain_y"),
    ],
)
@pytest.mark.parametrize("table", [WEATHER, WEATHER.set_axis([907, 31, 4410, 58, 230])])
def test_leftover_row_numbers_may_be_reset(select_rows, table):
    kept = select_rows(table)
    assert is_accepted_for_arguments(kept.reset_index(drop=True), kept, table)
    assert is_accepted_for_arguments(kept, kept.reset_index(drop=True), table)


def test_row_numbers_may_be_reset_between_steps():
    assert is_accepted_for_arguments(
        WET.reset_index(drop=True).nlargest(2, "rain"), WET.nlargest(2, "rain"), WEATHER
    )


def test_unnamed_series_may_be_reset_only_after_a_filter():
    product = WET.rain * WET.year
    assert is_accepted_for_arguments(product.reset_index(drop=True), product, WEATHER)
    assert is_accepted_for_arguments(product.nlargest(2).reset_index(drop=True), product.nlargest(2), WEATHER)
    assert not is_accepted_for_arguments(product.set_axis([1, 2, 3]), product, WEATHER)
    scores, counts = pd.DataFrame({"score": [1, 1, 2, 4, 4, 4]}), pd.Series({1: 2, 2: 1, 4: 3})
    assert not is_accepted_for_arguments(counts.reset_index(drop=True), counts, scores)


@pytest.mark.parametrize("zone", [tz.gettz("Europe/Paris"), tz.tzutc(), tz.tzoffset(None, 3600)])
def test_dateutil_time_zone_is_supported(zone):
    times = pd.Series(DAYS.tz_localize(zone))
    restored = decode_argument(codec.encode(times))
    assert get_message(restored + pd.Timedelta(days=300), times + pd.Timedelta(days=300)) is None
    assert get_message(pd.Series(DAYS.tz_localize("Asia/Tokyo")), times)
