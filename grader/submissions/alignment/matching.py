"""Matches the cells of a submitted notebook with those of its release.

Metadata and unique texts identify most cells. The longest run of them that is in the release's order
divides both notebooks into gaps, and the cells within a gap are matched by similarity and position.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from grader.submissions.alignment.release_index import ReleaseIndex
from grader.submissions.alignment.sources import compute_similarity, find_bound_names, find_words
from grader.submissions.alignment.submitted_cells import SubmittedCell

_BAND_WIDTH = 20  # how far from a gap's diagonal similar cells are searched
_CODE_WEIGHT = 1.5
_MIN_SIMILARITY = 0.6
_MIN_SIMILARITY_OF_OTHER_TYPE = 0.9
_POSITION_SCORE = 0.1  # of an answer cell that has no other evidence


class CellMatching(Struct):
    """The `cells` of a submitted notebook. A position counts these, and an index the cells of `release`."""

    release: ReleaseIndex
    cells: list[SubmittedCell]
    indices: dict[int, int]  # by position, one to one
    positions: dict[int, int]  # by index
    copied_indices: dict[int, int]  # by the position of a further copy of a released cell
    moved_positions: set[int]  # of the matched cells that are out of the release's order

    def get_cell(self, index: int) -> SubmittedCell | None:
        """Return the student's version of the released cell `index`, or None if it is missing."""
        return self.cells[self.positions[index]] if index in self.positions else None

    def is_unanswered(self, index: int) -> bool:
        """Return whether `index` is that of a code answer cell that is unchanged or missing."""
        cell = self.get_cell(index)
        return self.release.is_code_answer(index) and (cell is None or self.release.is_stub(index, cell))


def match_cells(cells: list[SubmittedCell], release: ReleaseIndex) -> CellMatching:
    """Match each of `cells` with at most one cell of `release`."""
    candidates = {}
    for position, cell in enumerate(cells):
        index = release.identify_cell(cell)
        if index is None:
            index = release.by_unique_text.get(cell.text)
        if index is not None:
            candidates[position] = index
    anchors = _select_anchors(candidates, cells, release)
    positions = {index: position for position, index in anchors}
    moved_positions = set()
    for position, index in reversed(candidates.items()):
        if index not in positions:
            positions[index] = position
            moved_positions.add(position)
    indices = {position: index for index, position in positions.items()}
    for (start, first_index), (end, last_index) in pairwise(
        [(-1, -1), *anchors, (len(cells), len(release.cells))]
    ):
        if end - start > 1 and last_index - first_index > 1:
            gap_positions = [position for position in range(start + 1, end) if position not in indices]
            gap_indices = [index for index in range(first_index + 1, last_index) if index not in positions]
            pairs = _score_gap([cells[item] for item in gap_positions], gap_indices, release)
            for row, column in _find_max_weight_chain(pairs, len(gap_indices)):
                indices[gap_positions[row]] = gap_indices[column]
                positions[gap_indices[column]] = gap_positions[row]
    for position, index in _find_moved_answers(cells, release, indices.keys(), positions.keys()):
        indices[position], positions[index] = index, position
        moved_positions.add(position)
    copied_indices = {position: index for position, index in candidates.items() if position not in indices}
    return CellMatching(release, cells, indices, positions, copied_indices, moved_positions)


def _find_moved_answers(
    cells: Sequence[SubmittedCell],
    release: ReleaseIndex,
    positions: Collection[int],
    indices: Collection[int],
) -> list[tuple[int, int]]:
    """Pair the `cells` outside `positions` with the answer cells outside `indices`, by their globals.

    A name counts only if one cell of the master binds it.
    """
    index_by_name = {
        name: index
        for index in filter(release.is_code_answer, range(len(release.cells)))
        if index not in indices
        for name in release.answer_names[index]
        if len(release.indices_by_name[name]) == 1
    }
    position_by_index: dict[int, int] = {}
    for position, cell in enumerate(cells if index_by_name else ()):
        if cell.is_code and position not in positions:
            names = find_bound_names(cell.text).intersection(index_by_name)
            if len(owners := {index_by_name[name] for name in names}) == 1:
                position_by_index[owners.pop()] = position
    return [(position, index) for index, position in position_by_index.items()]


def _select_anchors(
    candidates: dict[int, int], cells: Sequence[SubmittedCell], release: ReleaseIndex
) -> list[tuple[int, int]]:
    """Return the (position, index) `candidates` that keep the most cells in the release's order.

    Code has more weight than text, and a cell with metadata excludes those that have only its text.
    """
    if all(first < second for first, second in pairwise(candidates.values())):
        return list(candidates.items())
    identities = {position: release.identify_cell(cells[position]) for position in candidates}
    identified_indices = set(identities.values())
    pairs = (
        (position, index, _CODE_WEIGHT if cells[position].is_code else 1.0)
        for position, index in candidates.items()
        if index not in identified_indices or identities[position] is not None
    )
    return _find_max_weight_chain(pairs, len(release.cells))


def _find_max_weight_chain(
    pairs: Iterable[tuple[int, int, float]], column_count: int
) -> list[tuple[int, int]]:
    """Return the (row, column) items of `pairs`, increasing in both, whose weights have the largest sum.

    `pairs` are (row, column, weight), by ascending row and then by descending column. Earlier ones win ties.
    """
    # A Fenwick tree of the best chain, as (weight, node), that ends before each column.
    tree = [(0.0, 0)] * (column_count + 1)
    nodes = [(-1, -1, 0)]  # row, column and the previous node

    def find_best_chain(column: int) -> tuple[float, int]:
        best = tree[0]
        while column:
            best = tree[column] if tree[column][0] > best[0] else best
            column &= column - 1
        return best

    for row, column, weight in pairs:
        total, previous_node = find_best_chain(column)
        nodes.append((row, column, previous_node))
        offset = column + 1
        while offset < len(tree) and tree[offset][0] < total + weight:
            tree[offset] = total + weight, len(nodes) - 1
            offset += offset & -offset
    chain, node = [], find_best_chain(column_count)[1]
    while node:
        row, column, node = nodes[node]
        chain.append((row, column))
    return chain[::-1]


def _score_gap(
    cells: Sequence[SubmittedCell], indices: Sequence[int], release: ReleaseIndex
) -> Iterator[tuple[int, int, float]]:
    """Yield the offsets in `cells` and in `indices` of each plausible pair, and its score."""
    released_words = [find_words(release.texts[index]) for index in indices]
    for row, cell in enumerate(cells if indices else ()):
        words, names = find_words(cell.text), find_bound_names(cell.text)
        first, last = (offset * len(indices) // len(cells) for offset in (row, row + 1))
        for column in reversed(range(max(first - _BAND_WIDTH, 0), min(last + _BAND_WIDTH, len(indices)))):
            similarity = compute_similarity(words, released_words[column])
            if score := _score_pair(cell, names, similarity, indices[column], release):
                yield row, column, score


def _score_pair(
    cell: SubmittedCell, bound_names: set[str], similarity: float, index: int, release: ReleaseIndex
) -> float:
    """Return the evidence that `cell`, which binds `bound_names`, is the released cell `index`, or 0."""
    released = release.cells[index]
    if cell.problem_id or release.is_check_cell(index):
        return 0.0
    is_same_type = cell.is_code == (released.cell_type == "code")
    if cell.text == release.texts[index]:
        return 3.0 if cell.text else _POSITION_SCORE * is_same_type
    if released.role == "answer":
        if release.is_code_answer(index) and not release.answer_names[index].isdisjoint(bound_names):
            return 1.5 + similarity if is_same_type else 1.0
        return (_POSITION_SCORE + similarity) * (is_same_type and bool(cell.text))
    # A test or a locked cell is replaced, so a new definition must not be mistaken for one.
    if released.role != "given" and cell.is_code and not bound_names.issubset(released.defined_names):
        return similarity * (similarity >= _MIN_SIMILARITY_OF_OTHER_TYPE and is_same_type)
    return similarity * (similarity >= (_MIN_SIMILARITY if is_same_type else _MIN_SIMILARITY_OF_OTHER_TYPE))
