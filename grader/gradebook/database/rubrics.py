"""Stored rubrics: the course's items, with the markers' edits and additions."""

import hashlib
from collections.abc import Iterator

from msgspec import structs

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.marks import MarkingKey, read_marking_values, write_marking_value
from grader.models.marks import RubricItem
from grader.models.questions import WrittenQuestion


def read_rubrics(gradebook: Gradebook) -> dict[str, dict[str, RubricItem]]:
    """Return the rubric items of `gradebook` by question id and item id, in display order."""
    rubrics: dict[str, dict[str, RubricItem]] = {}
    items = read_marking_values(gradebook, "item")
    for key in sorted(items, key=lambda key: (items[key].position, key)):
        rubrics.setdefault(key.question_id, {})[key.subject_id] = items[key]
    return rubrics


def delete_rubrics(gradebook: Gradebook) -> None:
    """Delete every rubric item of `gradebook`."""
    gradebook._connection.execute("DELETE FROM marking_values WHERE kind = 'item'")


def synchronize_rubrics(gradebook: Gradebook, questions: list[WrittenQuestion]) -> None:
    """Apply the course's changes to the rubrics of `questions`. Preserve markers' edits to other values."""
    rubrics = read_rubrics(gradebook)
    for question in questions:
        stored_items = rubrics.get(question.id, {})
        for id, item in _merge_rubric(question.rubric, stored_items):
            if item != stored_items.get(id):
                write_marking_value(gradebook, MarkingKey("item", question.id, id), item)


def _merge_rubric(
    rubric: list[tuple[float, str]], items: dict[str, RubricItem]
) -> Iterator[tuple[str, RubricItem]]:
    """Yield the id and the new value of each item that is in the course's `rubric`, or was removed."""
    texts = [text for _, text in rubric]
    ids = {item.course_definition[1]: id for id, item in items.items() if item.course_definition}
    removed_texts = [text for text in ids if text not in texts]
    added_texts = [text for text in texts if text not in ids]
    if len(removed_texts) == len(added_texts):  # reworded
        ids |= {
            new_text: ids[old_text] for old_text, new_text in zip(removed_texts, added_texts, strict=True)
        }
    else:
        for text in removed_texts:
            yield ids[text], structs.replace(items[ids[text]], is_removed=True, course_definition=None)
    for position, (points, text) in enumerate(rubric):
        id = ids.pop(text, None) or hashlib.sha256(f"{position} {text}".encode()).hexdigest()[:8]
        item = items.get(id) or RubricItem(points=points, text=text, position=position)
        old_points, old_text = item.course_definition or (None, None)
        merged_item = RubricItem(
            points=item.points if points == old_points else points,
            text=item.text if text == old_text else text,
            position=position,
            is_removed=item.is_removed and item.course_definition is not None,
            course_definition=(points, text),
        )
        yield id, merged_item
