import contextlib
import io

from grader import case, problem
from solutions import procedures

histogram = problem("print_histogram", procedures.print_histogram, points=1, hint="Loop over sorted(counts).")


@histogram.scenario
def capture_lines(code, counts):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        code.print_histogram(counts)
    return [line.rstrip() for line in output.getvalue().splitlines()]


@histogram.cases
def _(rng):
    for labels in (["pear", "fig"], ["oak", "elm", "yew", "ash"]):
        yield case("lines", {label: int(rng.integers(1, 9)) for label in labels}, scenario=capture_lines)


@histogram.mistake("Your lines are in the dict's order. Sort the labels.")
def _(counts):
    for label, count in counts.items():
        print(f"{label}: {'#' * count}")
