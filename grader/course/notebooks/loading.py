"""Read the masters of an imported assignment, whichever tool they were written for."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from grader.course.authoring.layout import Assignment
from grader.course.notebooks.documents import read_document
from grader.course.notebooks.masters import Master
from grader.course.notebooks.nbgrader import reader as nbgrader_reader
from grader.course.notebooks.otter import reader as otter_reader
from grader.errors import BuildError
from grader.models.notebooks import make_problem_id


def find_master(path: Path) -> Master | None:
    """Return the notebook at `path` as a master, or None if it is neither nbgrader's nor Otter's."""
    document = read_document(path)
    for reader in (otter_reader, nbgrader_reader):
        if reader.is_master(document):
            return reader.read_master(path, document)
    return None


def read_master(path: Path) -> Master:
    """Return the master at `path`, or raise BuildError."""
    if master := find_master(path):
        return master
    raise BuildError(
        f"{path} is not a master notebook: no cell has nbgrader's metadata or Otter's `BEGIN QUESTION`."
    )


def load_masters(assignment: Assignment) -> list[Master]:
    """Return the masters of `assignment`, in which no two have a question of the same id."""
    masters = [read_master(assignment.directory / name) for name in assignment.settings.notebooks]
    return [qualify_titles(master, len(masters) > 1) for master in qualify_repeated_ids(masters)]


def qualify_titles(master: Master, includes_notebook_name: bool) -> Master:
    """Return `master` with the id after each repeated title, and its name if `includes_notebook_name`."""
    titles = {(item.id, item.title) for item in master.problems}
    titles |= {(item.id, item.title) for item in master.questions}
    title_counts = Counter(title for _, title in titles)
    prefix = f"{master.path.stem}: " if includes_notebook_name else ""

    def qualify_title(id: str, title: str) -> str:
        return f"{prefix}{title} ({id})" if title_counts[title] > 1 else f"{prefix}{title}"

    return replace(
        master,
        problems=[replace(item, title=qualify_title(item.id, item.title)) for item in master.problems],
        questions=[item._replace(title=qualify_title(item.id, item.title)) for item in master.questions],
    )


def list_question_ids(master: Master) -> list[str]:
    """Return the ids of the problems and written questions of `master`, in the order of their cells."""
    cell_ids = (id for cell in master.cells for id in (cell.question_id, cell.problem_id))
    ids = dict.fromkeys([item.id for item in master.problems] + [item.id for item in master.questions])
    return list(dict.fromkeys(id for id in (*cell_ids, *ids) if id in ids))


def qualify_repeated_ids(masters: Iterable[Master]) -> list[Master]:
    """Return `masters`, with the notebook's name before each id that several of them use."""
    masters = list(masters)
    id_counts = Counter(id for master in masters for id in list_question_ids(master))
    return [_qualify_ids(master, id_counts) for master in masters]


def _qualify_ids(master: Master, id_counts: Counter[str]) -> Master:
    def qualify_id(id: str) -> str:
        return make_problem_id(f"{master.path.stem}_{id}") if id_counts[id] > 1 else id

    return replace(
        master,
        cells=[
            replace(cell, problem_id=qualify_id(cell.problem_id), question_id=qualify_id(cell.question_id))
            for cell in master.cells
        ],
        problems=[replace(problem, id=qualify_id(problem.id)) for problem in master.problems],
        questions=[question._replace(id=qualify_id(question.id)) for question in master.questions],
    )
