"""The code that all students were given, which is no evidence of copying."""

import re
from collections.abc import Iterable
from contextlib import suppress

from grader.course.authoring.stub_source import PLACEHOLDER_COMMENT
from grader.models.notebooks import ReleasedNotebook
from grader.models.results import GradingDetails, SourceDefinition
from grader.similarity.data_flow import UnanalyzableCodeError, compute_fingerprints
from grader.similarity.fingerprints import Fingerprints

_PLACEHOLDER = re.compile(r"^(\s*)raise NotImplementedError(?:\(.*\))?$", re.MULTILINE)
_IGNORED_CHARACTERS = re.compile(r"""#.*|[\s'"]""")


def extract_starter_sources(notebook: ReleasedNotebook) -> dict[str, str]:
    """Return each code cell of `notebook` as a starter file, by a unique name.

    An answer cell gets the placeholder comment, which marks the lines that an answer continues.
    """
    return {notebook.path: ""} | {
        f"{notebook.path}#{cell.id}": cell.source + f"\n{PLACEHOLDER_COMMENT}" * (cell.role == "answer")
        for cell in notebook.cells
        if cell.cell_type == "code" and cell.role != "test"
    }


class StarterCode:
    """The fingerprints and the lines of the starter files whose texts are `sources`."""

    def __init__(self, sources: Iterable[str]) -> None:
        self._fingerprints: set[int] = set()
        self._lines: set[str] = set()
        for source in sources:
            # The analysis stops at a `raise`, and would miss the given lines after a placeholder.
            definition = SourceDefinition("", "", _PLACEHOLDER.sub(r"\1pass", source))
            with suppress(UnanalyzableCodeError):
                self._fingerprints.update(*compute_fingerprints([definition]).values())
            if PLACEHOLDER_COMMENT in source:  # other files have no lines that an answer continues
                self._lines.update(map(_normalize_line, source.split("\n")))

    def compute_own_fingerprints(self, answer: GradingDetails) -> dict[int, Fingerprints]:
        """Return the fingerprints of `answer` by depth, without those of the starter code.

        The operations of a given line are excluded even if their operands come from the student's lines.
        """
        given_locations = {
            (definition_index, line)
            for definition_index, definition in enumerate([*answer.definitions, *answer.helpers])
            for line, text in enumerate(definition.source.split("\n") if self._lines else (), 1)
            if _normalize_line(text) in self._lines
        }
        return {
            depth: {
                fingerprint: own_locations
                for fingerprint, locations in fingerprints.items()
                if fingerprint not in self._fingerprints and (own_locations := locations - given_locations)
            }
            for depth, fingerprints in compute_fingerprints(answer.definitions, answer.helpers).items()
        }


def _normalize_line(text: str) -> str:
    return _IGNORED_CHARACTERS.sub("", text)
