"""Uploads that supplement the previous one, on platforms that list each upload as an attempt."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import pairwise

from grader.lms.download_entries import copy_with_name
from grader.models.submission import Attempt
from grader.submissions.definition_lookup import EARLIER_UPLOAD_PREFIX
from grader.submissions.written_answers import DOCUMENT_SUFFIX_PATTERN, IMAGE_SUFFIX_PATTERN


def has_only_documents(names: Iterable[str]) -> bool:
    """Return whether every file in `names` is an image or a document."""
    return all(IMAGE_SUFFIX_PATTERN.search(name) or DOCUMENT_SUFFIX_PATTERN.search(name) for name in names)


def inherit_previous_files(attempts: list[Attempt], max_delay: timedelta) -> list[Attempt]:
    """Return `attempts` after adding to each supplement the files of the previous attempt.

    An attempt is a supplement if it follows within `max_delay`, or has only images and documents.
    """
    for previous, current in pairwise(attempts):
        names = {upload.name for upload in current.uploads}
        delay = datetime.fromisoformat(current.submitted_at) - datetime.fromisoformat(previous.submitted_at)
        if delay <= max_delay or has_only_documents(names):
            inherited_uploads = (
                upload
                for upload in previous.uploads
                if upload.name.replace(EARLIER_UPLOAD_PREFIX, "") not in names
            )
            current.uploads += [
                copy_with_name(upload, EARLIER_UPLOAD_PREFIX + upload.name) for upload in inherited_uploads
            ]
    return attempts
