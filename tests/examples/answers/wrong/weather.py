def summarize_rain(readings):
    return readings.groupby("city", as_index=False).agg(mean=("rain", "sum"), days=("rain", "count"))
