import pandas as pd


def summarize_rain(readings):
    wide = readings.pivot(index="date", columns="city", values="rain")
    days = wide.notna().sum().astype(float)
    summary = pd.DataFrame({"days": days, "mean": wide.sum() / days}).reset_index()
    return summary.sort_values("mean", ascending=False)
