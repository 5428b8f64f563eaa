"""Gradescope. Export Submissions has a directory for each submission, and submission_metadata.yml."""

import re
from base64 import b64decode
from collections.abc import Collection
from datetime import datetime
from operator import attrgetter
from typing import Any, override

lazy import yaml

from grader.errors import GraderError
from grader.gradebook.roster.dates import parse_datetime
from grader.lms.adapter import LmsAdapter, ParsedEntries
from grader.lms.download_entries import read_entry_text
from grader.models.submission import Attempt, Submission, Submitter
from grader.models.upload import DownloadEntry
from grader.text import decode_text, escape_control_characters

_METADATA_FILE_NAME = "submission_metadata.yml"
_MAX_METADATA_MEGABYTES = 1024  # it repeats the results of every earlier upload
_MAX_NESTING_DEPTH = 100


class GradescopeAdapter(LmsAdapter):
    """Reads a programming assignment's export. Grades go back through the autograder, or another LMS."""

    priority = 2  # its metadata file is unambiguous
    lists_group_members = True
    can_reactivate_uploads = True

    @override
    def parse_entries(self, entries: list[DownloadEntry], known_ids: Collection[str]) -> ParsedEntries:
        remaining = {entry.name: entry for entry in entries}
        if _METADATA_FILE_NAME not in remaining:
            if "submission_metadata.csv" in remaining:
                raise GraderError(
                    f"This export has no {_METADATA_FILE_NAME}. Export a programming assignment."
                )
            return [], entries
        records = _parse_metadata(
            read_entry_text(remaining.pop(_METADATA_FILE_NAME), _MAX_METADATA_MEGABYTES) or ""
        )
        submissions: dict[str, Submission] = {}
        try:
            for name, record in records.items():
                submitters = sorted(map(_read_submitter, record[":submitters"]), key=attrgetter("id"))
                id = "+".join(submitter.id for submitter in submitters) or name
                if name not in remaining:
                    raise GraderError(
                        f"{_METADATA_FILE_NAME} lists {name}, which the export lacks. Download it again."
                    )
                submission = Submission(self.name, id, submitters or [Submitter(id)])
                submissions.setdefault(id, submission).attempts.append(
                    _read_attempt(record, remaining.pop(name))
                )
        except AttributeError, KeyError, TypeError:
            raise GraderError(
                f"{_METADATA_FILE_NAME} does not list submitters and times. Download it again."
            ) from None
        return list(submissions.values()), list(remaining.values())


def _read_attempt(record: dict[str, Any], entry: DownloadEntry) -> Attempt:
    time = _read_time(record, entry.name)
    history = (_read_time(upload, entry.name) for upload in record.get(":history") or ())
    return Attempt(
        [entry],
        _format_sort_key(time),
        time.isoformat(),
        entry_names=[entry.name],
        newest_sort_key=max(map(_format_sort_key, history), default=""),
    )


def _read_time(record: dict[str, Any], name: str) -> datetime:
    return parse_datetime(_format_iso_time(record[":created_at"]), f"{_METADATA_FILE_NAME}, {name}").value


def _format_sort_key(time: datetime) -> str:
    return f"{time.timestamp():020.6f}"


def _read_submitter(record: dict[str, str]) -> Submitter:
    sid, name, email = (
        escape_control_characters(record.get(key) or "") for key in (":sid", ":name", ":email")
    )
    return Submitter(email or sid or name, name, other_id=sid if email else "")


def _format_iso_time(time: Any) -> str:
    """Return `time` in ISO format. Ruby serializes it as a string, or as a mapping that contains one."""
    day, _, time_of_day = (time["utc"] if isinstance(time, dict) else time).partition(" ")
    return f"{day}T{time_of_day.replace(' ', '')}".rstrip("T")


def _parse_metadata(text: str) -> Any:
    """Parse the YAML `text`. Scalars stay strings, so an id keeps its zeros, and `:results` are discarded."""
    documents: list[Any] = []
    stack: list[tuple[list[Any], Any]] = [(documents, None)]
    anchors: dict[str | None, Any] = {}
    text = re.sub(r"(?m)^(---|\.\.\.)$", "", text)  # some exports have these between the records
    try:
        for event in yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.CollectionStartEvent):
                if len(stack) > _MAX_NESTING_DEPTH:
                    raise GraderError(f"{_METADATA_FILE_NAME} is nested more than {_MAX_NESTING_DEPTH} deep.")
                stack.append(([], event))
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                items, event = stack.pop()
                pairs = zip(map(str, items[::2]), items[1::2], strict=False)
                is_mapping = isinstance(event, yaml.MappingStartEvent)
                value: Any = {key: item for key, item in pairs if key != ":results"} if is_mapping else items
            elif isinstance(event, yaml.ScalarEvent):
                value = decode_text(b64decode(event.value)) if event.tag == "!binary" else event.value
            elif isinstance(event, yaml.AliasEvent):
                value = anchors.get(event.anchor)
            else:
                continue
            anchors[event.anchor] = value
            stack[-1][0].append(value)
    except (yaml.YAMLError, ValueError) as error:
        raise GraderError(f"{_METADATA_FILE_NAME} is damaged: {' '.join(str(error).split())}.") from None
    return documents[0] if documents else None
