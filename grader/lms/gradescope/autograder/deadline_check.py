"""Whether a submission came after its due date. That adds a message, and never changes a score."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

_AwareDateTime = Annotated[datetime, Meta(tz=True)]


class _AssignmentDates(Struct):
    due_date: _AwareDateTime | None = None


class _UserRecord(Struct):
    assignment: _AssignmentDates | None = None  # this user's own dates, which include any extension


class _SubmissionMetadata(Struct):
    created_at: _AwareDateTime
    assignment: _AssignmentDates
    users: list[_UserRecord] = []


def is_late(metadata_path: Path) -> bool | None:
    """Return whether the submission is late for any member, or None if `metadata_path` is invalid."""
    try:
        metadata = msgspec.json.decode(metadata_path.read_bytes(), type=_SubmissionMetadata)
    except OSError, ValueError, RecursionError, msgspec.DecodeError:
        return None
    user_due_dates = [user.assignment.due_date if user.assignment else None for user in metadata.users] or [
        None
    ]
    due_dates = (date or metadata.assignment.due_date for date in user_due_dates)
    return any(date is not None and metadata.created_at > date for date in due_dates)
