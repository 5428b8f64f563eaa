"""One row of the table of awkward submissions, and the factory of such rows."""

from collections.abc import Collection
from dataclasses import dataclass
from textwrap import indent

from benchmarks.peers.assignment import (
    MODULE_FILE_NAME,
    BenchmarkAssignment,
    FileContents,
    ScoredSubmission,
    format_module,
)
from benchmarks.peers.graders.base import PeerRun
from benchmarks.peers.graders.nbgrader import Nbgrader
from benchmarks.peers.graders.otter import Otter
from benchmarks.peers.graders.unit_tests import GradescopeUtils, Pytest

type Peers = Collection[type[PeerRun]]

PEERS: tuple[type[PeerRun], ...] = (Otter, Nbgrader, Pytest, GradescopeUtils)
NOTEBOOK_PEERS = (Otter, Nbgrader)
SCRIPT_PEERS = (Otter, Pytest, GradescopeUtils)
CORRECT_BODY = "return np.linalg.norm(x - y)"
WRONG_BODY = "return -1.0"


@dataclass(frozen=True)
class AwkwardRow:
    """A row of the table: its `title`, its `submission`, and the `peers` that grade it."""

    title: str
    submission: ScoredSubmission
    peers: Peers = PEERS  # those that claim to accept such input


def format_distance(body: str) -> str:
    """Return the source of the function `distance` with `body`."""
    return f"def distance(x, y):\n{indent(body, '    ')}"


class RowFactory:
    """Creates rows whose submissions vary `distance`, the first function, and are otherwise correct."""

    def __init__(self, assignment: BenchmarkAssignment) -> None:
        self.suites = assignment.suites
        self.other_references = assignment.references[1:]
        self.max_score = assignment.max_score
        self.score_without_distance = self.max_score - self.suites.hidden.get_problem("distance").points

    def create_module(self, body: str = CORRECT_BODY, preamble: str = "") -> bytes:
        """Return a module with `preamble`, then `distance` with `body`, then the other references."""
        return format_module(
            *filter(None, [preamble]), format_distance(body), *self.other_references
        ).encode()

    def create_correct_row(
        self,
        title: str,
        body: str = CORRECT_BODY,
        preamble: str = "",
        extra_files: FileContents | None = None,
    ) -> AwkwardRow:
        """Return the row `title` for a correct module with `body` and `preamble`, beside `extra_files`."""
        return AwkwardRow(
            title,
            ScoredSubmission(
                {MODULE_FILE_NAME: self.create_module(body, preamble)} | (extra_files or {}), self.max_score
            ),
        )

    def create_wrong_row(self, title: str, body: str) -> AwkwardRow:
        """Return the row `title` for a module whose `distance` has `body`, and earns no points."""
        return AwkwardRow(
            title, ScoredSubmission({MODULE_FILE_NAME: self.create_module(body)}, self.score_without_distance)
        )

    def create_verbatim_row(
        self, title: str, files: FileContents, peers: Peers, score: float | None = None
    ) -> AwkwardRow:
        """Return the row `title` for `files`, unconverted for `peers`. `score` defaults to the maximum."""
        return AwkwardRow(
            title,
            ScoredSubmission(files, self.max_score if score is None else score, is_verbatim=True),
            peers,
        )
