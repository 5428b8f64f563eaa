import numpy as np
import pandas as pd

from grader import case, problem
from grader.judges import Table
from solutions import weather

rain = problem(
    "summarize_rain",
    weather.summarize_rain,
    points=3,
    hint="Group by city. Which of `count` and `size` skips NaN?",
    judge=Table(row_order=False),
)


def make_readings(rng, city_count, day_count):
    cities = rng.choice(["Paris", "Oslo", "Rome", "Lima", "Accra"], city_count, replace=False)
    return pd.DataFrame(
        {
            "date": pd.date_range("2026-03-01", periods=day_count).repeat(city_count),
            "city": np.tile(cities, day_count),
            "rain": rng.gamma(2, 3, city_count * day_count).round(1),
        }
    )


@rain.cases
def _(rng):
    for city_count, day_count in ((2, 3), (5, 30)):
        yield case("complete readings", make_readings(rng, city_count, day_count))
        readings = make_readings(rng, city_count, day_count)
        readings.loc[rng.choice(len(readings), day_count - 1, replace=False), "rain"] = np.nan
        yield case("failed gauges", readings)


@rain.mistake("You count the days on which the gauge failed.")
def _(readings):
    return readings.groupby("city", as_index=False).agg(mean=("rain", "mean"), days=("rain", "size"))


@rain.mistake("A failed gauge is not a dry day. Do not replace NaN by 0.")
def _(readings):
    groups = readings.fillna({"rain": 0}).groupby("city", as_index=False)
    return groups.agg(mean=("rain", "mean"), days=("rain", "count"))


@rain.alternative
def _(readings):
    rows = []
    for city in readings["city"].unique():
        values = readings.loc[readings["city"] == city, "rain"].dropna()
        rows.append({"days": len(values), "city": city, "mean": sum(values) / len(values)})
    return pd.DataFrame(rows)
