"""The records that markers edit: rubric items, marks and page assignments."""

from msgspec import Struct, field


class RubricItem(Struct, omit_defaults=True):
    """A rubric item. Its keys are a stored format.

    A removed item still counts in the marks that reference it.
    """

    points: float
    text: str
    position: int
    is_removed: bool = field(default=False, name="removed")
    # Its points and text in the course's rubric, or None if it is not there.
    course_definition: tuple[float, str] | None = field(default=None, name="source")


class Mark(Struct):
    """The mark of one answer. `points` add to those of its rubric items. Its keys are a stored format."""

    points: float
    comment: str
    marker: str
    upload_digest: str = field(name="digest")  # of the attempt that was marked
    rubric_item_ids: list[str] = field(default=[], name="items")
    has_score: bool = field(default=True, name="is_given")  # False if it is only a comment
    previous_max_points: float | None = None  # the question's points at marking, if they have changed

    def needs_review(self, attempt_digest: str) -> bool:
        """Return whether this score is for another attempt than `attempt_digest`, or another maximum."""
        return self.has_score and (
            self.upload_digest != attempt_digest or self.previous_max_points is not None
        )


class DocumentPage(Struct, frozen=True, order=True):
    """A page of the document `digest`, which a marker can assign to a question.

    Its keys are a stored format.
    """

    digest: str
    page: int
    page_count: int
