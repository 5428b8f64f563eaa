def summarize_rain(readings):
    summary = readings.groupby("city")["rain"].agg(["mean", "count"])
    return summary.rename(columns={"count": "days"}).reset_index()
