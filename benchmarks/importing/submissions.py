"""A master with its students' answers, and the submissions that are made from its release."""

import json
import random
from dataclasses import dataclass, field
from textwrap import dedent

from benchmarks.batch import MISTAKE_PROBABILITY
from benchmarks.peers.assignment import FileContents
from benchmarks.peers.notebooks import CellJson, create_code_cell

_SEED = 14
_SCRATCH_CELL_PROBABILITY = 0.1  # after each answer

type ProblemScores = dict[str, float]  # by problem id


@dataclass(frozen=True)
class AnswerVariant:
    """The `source` of an answer cell, or None for the stub. It lowers problems to `reduced_scores`."""

    source: str | None
    reduced_scores: ProblemScores = field(default_factory=dict)


@dataclass(frozen=True)
class BenchmarkMaster:
    """The assignment `name`. `files` are the master notebook and its data."""

    name: str
    files: FileContents
    max_scores: ProblemScores  # of the autograded problems
    answers_by_cell_id: dict[str, list[AnswerVariant]]

    @property
    def notebook_name(self) -> str:
        """The file name of the master, of its release and of a submitted notebook."""
        return f"{self.name}.ipynb"


@dataclass(frozen=True)
class NotebookSubmission:
    """A student's `notebook`, and its `expected_scores`."""

    notebook: bytes
    expected_scores: ProblemScores


type NotebookSubmissions = dict[str, NotebookSubmission]  # by student


def normalize_source(source: str) -> str:
    """Return the indented literal `source` as the source of a cell."""
    return dedent(source).strip("\n")


def create_text_cell(source: str, cell_type: str = "markdown") -> CellJson:
    """Return a cell of `cell_type`, which is "markdown" or "raw", with `source`."""
    return {"cell_type": cell_type, "metadata": {}, "source": normalize_source(source)}


def generate_submissions(master: BenchmarkMaster, release: bytes, count: int) -> NotebookSubmissions:
    """Return `count` submissions of the `release` of `master`, with random answers."""
    rng = random.Random(_SEED)
    submissions = {}
    for student in (f"student{number:03}" for number in range(count)):
        answers = {}
        for cell_id, choices in master.answers_by_cell_id.items():
            is_wrong = rng.random() < MISTAKE_PROBABILITY
            answers[cell_id] = rng.choice([item for item in choices if bool(item.reduced_scores) == is_wrong])
        submissions[student] = _fill_release(master, release, student, answers)
    return submissions


def generate_covering_submissions(master: BenchmarkMaster, release: bytes) -> NotebookSubmissions:
    """Return the fewest submissions of the `release` of `master` that together have every answer."""
    submissions = {}
    for index in range(max(map(len, master.answers_by_cell_id.values()))):
        answers = {id: choices[index % len(choices)] for id, choices in master.answers_by_cell_id.items()}
        student = f"sample{index}"
        submissions[student] = _fill_release(master, release, student, answers)
    return submissions


def _fill_release(
    master: BenchmarkMaster, release: bytes, student: str, answers: dict[str, AnswerVariant]
) -> NotebookSubmission:
    """Put `answers`, by cell id, into `release`. Each names `student`, so no cache of sources has a hit."""
    notebook, rng = json.loads(release), random.Random(student)
    if missing_ids := answers.keys() - {cell["id"] for cell in notebook["cells"]}:
        raise ValueError(f"The release of {master.name} lacks the answer cells {sorted(missing_ids)}.")
    cells = []
    for cell in notebook["cells"]:
        cells.append(cell)
        if (answer := answers.get(cell["id"])) and answer.source is not None:
            cell["source"] = f"# Answer of {student}\n{normalize_source(answer.source)}"
            if rng.random() < _SCRATCH_CELL_PROBABILITY:
                scratch_source = f"print(np.linspace(0, 1, {rng.randrange(2, 20)}))"
                cells.append(create_code_cell(scratch_source, id=f"scratch-{len(cells)}"))
    scores = {
        id: min(answer.reduced_scores.get(id, max_score) for answer in answers.values())
        for id, max_score in master.max_scores.items()
    }
    return NotebookSubmission(json.dumps(notebook | {"cells": cells}, indent=1).encode(), scores)
