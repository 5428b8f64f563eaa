import csv

from grader import File, case, problem
from solutions import procedures

total = problem("total_column", procedures.total_column, points=2, hint="csv.DictReader names the columns.")


@total.cases
def _(rng):
    for row_count in (2, 30):
        rows = "".join(f"{rain},{sun}\n" for rain, sun in rng.integers(0, 50, (row_count, 2)))
        yield case("full table", File("weather.csv", f"rain,sun\n{rows}"), kwargs={"column": "sun"})
        yield case("empty cells", File("weather.csv", f"rain,sun\n,3\n{rows}"), kwargs={"column": "rain"})


@total.mistake("An empty cell is not a number. Count it as 0.")
def _(path, column):
    with open(path) as file:
        return sum(float(row[column]) for row in csv.DictReader(file))
