"""No LMS: a directory with one entry per student id, and a plain CSV file as the roster."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import override

from grader.gradebook.roster.groups import GroupIndex
from grader.gradebook.roster.platforms import MatchContext
from grader.gradebook.roster.rosters import Student, find_roster_columns
from grader.gradebook.roster.student_index import StudentIndex
from grader.gradebook.roster.tables import CsvTable
from grader.lms.adapter import LmsAdapter, ParsedEntries
from grader.lms.download_entries import is_directory
from grader.models.submission import Attempt, Submission, Submitter
from grader.models.upload import DownloadEntry

_SUFFIXES = re.compile(r"(\.(py|ipynb|tar))?\.[A-Za-z0-9]{1,5}$", re.IGNORECASE)


class DirectoryAdapter(LmsAdapter):
    """The fallback adapter: it accepts any download and any roster, so it is tried last."""

    priority = -100
    has_download_ids_in_roster = False

    @override
    def parse_entries(self, entries: list[DownloadEntry], known_ids: Collection[str]) -> ParsedEntries:
        uploads_by_id: dict[str, list[DownloadEntry]] = defaultdict(list)
        for entry in entries:
            uploads_by_id[get_student_id(entry)].append(entry)
        submissions = [
            Submission(self.name, id, [Submitter(id)], [Attempt(uploads)], submission_id=id)
            for id, uploads in sorted(uploads_by_id.items())
        ]
        return submissions, []

    @override
    def recognizes_roster(self, table: CsvTable) -> bool:
        return True

    @override
    def read_students(self, table: CsvTable) -> Iterable[Student]:
        return map(find_roster_columns(table, prefer_generic_ids=True).read_student, table.rows)

    @override
    def find_groups(self, submission: Submission, groups: GroupIndex, students: StudentIndex) -> list[str]:
        is_student = students.find_by_id(submission.platform_id)
        return [] if is_student else super().find_groups(submission, groups, students)

    @override
    def find_students(self, submitter: Submitter, context: MatchContext) -> tuple[list[Student], str]:
        # Cloned repositories are named ASSIGNMENT-USERNAME, and both parts may contain hyphens.
        prefix = context.common_id_prefix
        suffixes = (submitter.id[index + 1 :] for index, character in enumerate(prefix) if character == "-")
        students = next(filter(None, map(context.students.find_by_id, (submitter.id, *suffixes))), [])
        return students, "" if students else submitter.id


def get_student_id(entry: DownloadEntry) -> str:
    """Return the name of `entry`, without its suffixes if it is a file."""
    return entry.name if is_directory(entry) else _SUFFIXES.sub("", entry.name)
