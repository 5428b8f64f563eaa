"""The paths in Gradescope's container."""

from pathlib import Path

import msgspec

from grader.models.suite import BuiltAssignment

ROOT_DIRECTORY = Path("/autograder")
SOURCE_DIRECTORY = ROOT_DIRECTORY / "source"
SUBMISSION_DIRECTORY = ROOT_DIRECTORY / "submission"
RESULTS_PATH = ROOT_DIRECTORY / "results/results.json"
METADATA_PATH = ROOT_DIRECTORY / "submission_metadata.json"
SUITES_FILE_NAME = "cases.suites"


def read_suites() -> BuiltAssignment:
    """Return the public and hidden suites from the autograder's zip."""
    suites = msgspec.msgpack.decode((SOURCE_DIRECTORY / SUITES_FILE_NAME).read_bytes(), type=BuiltAssignment)
    suites.hidden.provided_files = suites.public.provided_files | suites.hidden.provided_files
    return suites
