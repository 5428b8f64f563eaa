"""The command line that setup.sh and run_autograder call."""

import sys

import click

from grader.errors import GraderError
from grader.lms.gradescope.autograder import runner, smoke_test


@click.group()
def main() -> None:
    """Run the Gradescope autograder."""


@main.command()
def check() -> None:
    """Grade a synthetic submission, and fail if the autograder does not work."""
    try:
        smoke_test.check_autograder()
    except GraderError as error:
        sys.exit(str(error))


@main.command()
@click.option("--seconds", type=click.FloatRange(min=0), required=True)
@click.option("--needs-seccomp", type=bool, required=True)
def run(seconds: float, needs_seccomp: bool) -> None:
    """Grade the submission within about --seconds, and write results.json."""
    runner.run_autograder(seconds, needs_seccomp=needs_seccomp)


if __name__ == "__main__":
    main()
