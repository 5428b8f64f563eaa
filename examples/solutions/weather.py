import pandas as pd


def summarize_rain(readings: pd.DataFrame) -> pd.DataFrame:
    """One row for each city, with the columns `city`, `mean` and `days`."""
    return readings.groupby("city", as_index=False).agg(mean=("rain", "mean"), days=("rain", "count"))
