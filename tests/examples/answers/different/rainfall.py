import csv

wet_day_mean = 0
wet_day_count = 0
with open("data/rainfall.csv") as file:
    for row in csv.DictReader(file):
        wet_day_mean += float(row["rain_mm"])
        wet_day_count += float(row["rain_mm"]) > 0
wet_day_mean /= wet_day_count
