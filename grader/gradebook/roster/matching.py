"""Matching submissions to students. An uncertain match is reported, and credited to nobody."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from grader.gradebook.diagnostics import create_conflict_error, create_error, create_row_error, create_warning
from grader.gradebook.policy.staff_files import StaffFiles
from grader.gradebook.policy.staff_tables import StaffRow
from grader.gradebook.roster.groups import GroupIndex
from grader.gradebook.roster.names import are_names_compatible, normalize_group_name, normalize_id
from grader.gradebook.roster.platforms import MatchContext, UnmatchedSubmissionError
from grader.gradebook.roster.rosters import Student
from grader.gradebook.roster.student_index import StudentIndex
from grader.gradebook.roster.tables import normalize_header
from grader.models.diagnostic_codes import GradeCode
from grader.models.diagnostics import Diagnostic
from grader.models.submission import Submission, Submitter
from grader.text import format_list

_NO_STUDENT_VALUES = ("none", "nobody")


@dataclass
class RosterMatch:
    """The result of matching `submissions` to `students`."""

    students: StudentIndex  # from the roster, or else from the submissions
    submissions: Mapping[str, Submission]  # by id, also those whose attempts are all withdrawn
    by_student: dict[Student, list[Submission]] = field(default_factory=lambda: defaultdict(list))
    unmatched: dict[Submission, Diagnostic] = field(default_factory=dict)
    ignored_ids: set[str] = field(default_factory=set)  # of submissions that matches.csv assigns to nobody
    student_warnings: dict[Student, list[Diagnostic]] = field(default_factory=lambda: defaultdict(list))
    errors: list[Diagnostic] = field(default_factory=list)  # for rows of matches.csv and groups.csv

    def find_row_student[Value](self, row: StaffRow[Value], errors: list[Diagnostic]) -> list[Student]:
        """Return the one student whom `row` names, in a list. Otherwise return none, and add to `errors`.

        A row about an ignored submission is no error.
        """
        students = self.students.find_by_id_or_name(row.student)
        if len(students) == 1:
            return students
        if students or row.student not in self.ignored_ids:
            code: GradeCode = "ambiguous_student" if students else "unknown_student"
            errors.append(
                create_row_error(code, row.location, self.students.describe_lookup_failure(row.student))
            )
        return []


def match_roster(staff_files: StaffFiles, submissions: Mapping[str, Submission]) -> RosterMatch:
    """Match `submissions`, by id, to students, with the roster and the tables of `staff_files`."""
    return _RosterMatcher(staff_files, submissions).match_submissions()


class _RosterMatcher:
    """Builds one `RosterMatch` from the roster, the staff tables and the submitters' ids and names."""

    def __init__(self, staff_files: StaffFiles, submissions: Mapping[str, Submission]) -> None:
        self._staff_files, self._platforms = staff_files, staff_files.platforms
        self._roster = roster = staff_files.roster
        self._students = StudentIndex(roster.students if roster else ())
        self._match = RosterMatch(self._students, submissions)
        self._active_submissions = {
            id: submission for id, submission in submissions.items() if submission.attempts
        }
        self._groups = GroupIndex(self._platforms)
        self._listed_group_members: set[Student] = set()
        self._matched_by_name: dict[Student, list[Submission]] = defaultdict(list)
        self._contexts = {
            name: MatchContext(
                self._students,
                [
                    submission
                    for submission in self._active_submissions.values()
                    if submission.platform == name
                ],
                is_platform_roster=bool(
                    roster and roster.platform is platform and platform.has_download_ids_in_roster
                ),
                listed_group_members=self._listed_group_members,
            )
            for name, platform in self._platforms.items()
        }

    def match_submissions(self) -> RosterMatch:
        match_rows = self._group_match_rows()
        remaining_submissions = [
            submission for submission in self._active_submissions.values() if submission not in match_rows
        ]
        for row in self._staff_files.tables.groups:
            self._groups.add_members(row.value, [])
        if not self._roster:
            self._add_submitters(
                submission for submission in remaining_submissions if not self._find_groups(submission)
            )
        listed_groups = self._add_listed_groups()
        self._add_roster_groups(listed_groups)
        for submission, rows in match_rows.items():
            self._apply_match_rows(submission, rows)
        for submission in remaining_submissions:
            try:
                self._credit_students(submission, self._identify_students(submission))
            except UnmatchedSubmissionError as error:
                self._set_unmatched(submission, error.code, str(error))
        self._reject_shared_names()
        for name in listed_groups:
            self._share_submissions(self._groups.members[name])
        self._credit_partners()
        return self._match

    def _group_match_rows(self) -> dict[Submission, list[StaffRow[str]]]:
        rows = self._staff_files.tables.matches
        if not rows:
            return {}
        by_platform_id = defaultdict(list)
        for submission in self._active_submissions.values():
            by_platform_id[normalize_id(submission.platform_id)].append(submission)
        rows_by_submission = defaultdict(list)
        for row in rows:
            exact_match = self._active_submissions.get(row.value)
            candidates = [exact_match] if exact_match else by_platform_id[normalize_id(row.value)]
            if len(candidates) == 1:
                rows_by_submission[candidates[0]].append(row)
            else:
                reason = f"'{row.value}' does not identify exactly one submission."
                self._match.errors.append(create_row_error("unknown_submission", row.location, reason))
        return rows_by_submission

    def _add_submitters(self, submissions: Iterable[Submission]) -> None:
        for submission in submissions:
            for submitter in submission.submitters:
                is_stable = self._platforms[submission.platform].has_stable_ids and not submitter.is_anonymous
                stable_ids = list(filter(None, [submitter.id, submitter.other_id])) if is_stable else []
                if submitter.id not in self._students.students:
                    self._students.add(Student(submitter.id, submitter.name, stable_ids, submitter.id))

    def _find_or_add_student(self, row: StaffRow[str]) -> list[Student]:
        """Return the student of `row` in a list. Without a roster, add one who has no submission."""
        if not (self._roster or self._students.find_by_id_or_name(row.student)):
            return [self._students.add(Student(row.student, ids=[row.student]))]
        return self._match.find_row_student(row, self._match.errors)

    def _add_listed_groups(self) -> list[str]:
        """Add the members in groups.csv, and return the names of its groups."""
        first_rows: dict[Student, StaffRow[str]] = {}
        for row in self._staff_files.tables.groups:
            self._groups.add_members(row.value, members := self._find_or_add_student(row))
            for first_row in (first_rows.setdefault(member, row) for member in members):
                if normalize_group_name(first_row.value) != normalize_group_name(row.value):
                    self._match.errors.append(create_conflict_error(row.location, first_row.location))
        self._listed_group_members.update(first_rows)
        return list(self._groups.members)

    def _add_roster_groups(self, listed_groups: list[str]) -> None:
        replaced_names = {"", *map(normalize_group_name, listed_groups)}
        is_exact = bool(self._roster and self._roster.platform.has_exact_group_names)
        for student in self._students.students.values():
            if normalize_group_name(student.group) not in replaced_names:
                self._groups.add_members(student.group, [student], is_exact=is_exact)

    def _apply_match_rows(self, submission: Submission, rows: list[StaffRow[str]]) -> None:
        if len({normalize_header(row.student) in _NO_STUDENT_VALUES for row in rows}) > 1:
            reason = f"'{submission.submission_id}' is assigned both to a student and to nobody."
            self._match.errors.append(create_row_error("conflicting_rows", rows[-1].location, reason))
        for row in rows:
            if normalize_header(row.student) in _NO_STUDENT_VALUES:
                self._match.ignored_ids |= {submission.submission_id, submission.platform_id}
            else:
                self._credit_students(submission, self._find_or_add_student(row))

    def _credit_students(self, submission: Submission, students: list[Student]) -> None:
        for student in students:
            if submission not in self._match.by_student[student]:
                self._match.by_student[student].append(submission)
        if len(students) == 1 == len(submission.submitters):
            for download_id in (
                submission.platform_id,
                submission.submission_id,
                submission.previous_id,
                submission.previous_id.partition(":")[2],
            ):
                self._students.add_download_id(students[0], download_id)

    def _set_unmatched(self, submission: Submission, code: GradeCode, reason: str) -> None:
        message = f"Cannot match this submission to a student. {reason} Assign it in matches.csv."
        self._match.unmatched[submission] = create_error(code, message)

    def _find_groups(self, submission: Submission) -> list[str]:
        return self._platforms[submission.platform].find_groups(submission, self._groups, self._students)

    def _identify_students(self, submission: Submission) -> list[Student]:
        """Return the members of the group that `submission` is named after, or else its submitters."""
        names = self._find_groups(submission)
        if len(names) > 1:
            raise UnmatchedSubmissionError(
                "ambiguous_group",
                f"Its name fits several groups: {format_list(f"'{name}'" for name in names)}.",
            )
        if names and self._groups.members[names[0]]:
            return self._groups.members[names[0]]
        return [self._identify_submitter(submission, submitter) for submitter in submission.submitters]

    def _identify_submitter(self, submission: Submission, submitter: Submitter) -> Student:
        if not self._roster:
            if submitter.id not in self._students.students:
                raise UnmatchedSubmissionError("empty_group", "Its group in groups.csv has no known member.")
            return self._students.students[submitter.id]
        platform, context = self._platforms[submission.platform], self._contexts[submission.platform]
        id_matches, name = platform.find_students(submitter, context)
        if len(id_matches) > 1:
            raise UnmatchedSubmissionError("ambiguous_id", f"Its id fits {_format_ids(id_matches)}.")
        name_matches = self._students.find_by_name(name)
        if id_matches:
            student = id_matches[0]
            if (
                platform.confirm_student(student, submitter, context)
                or student in name_matches
                or (
                    are_names_compatible(name, student.name)
                    and (context.is_platform_roster or not name_matches)
                )
            ):
                return student
            raise UnmatchedSubmissionError(
                "name_mismatch", f"Its id is that of {student.name} ({student.id}), but its name is {name}."
            )
        if context.is_platform_roster or not name_matches:
            hint = f" It has that name under another id: {_format_ids(name_matches)}." if name_matches else ""
            raise UnmatchedSubmissionError(
                "not_on_roster", f"The roster lacks {submitter.name or submitter.id}.{hint}"
            )
        if len(name_matches) > 1:
            raise UnmatchedSubmissionError(
                "ambiguous_name", f"The roster has that name more than once: {_format_ids(name_matches)}."
            )
        self._matched_by_name[name_matches[0]].append(submission)
        return name_matches[0]

    def _reject_shared_names(self) -> None:
        """Undo a match by name alone if another submission on that platform has the same student."""
        for student, submissions in self._matched_by_name.items():
            platform, credited_submissions = submissions[0].platform, self._match.by_student[student]
            platform_ids = {other.platform_id for other in credited_submissions if other.platform == platform}
            if len(platform_ids) < 2 or self._platforms[platform].lists_group_members:
                continue
            for submission in submissions:
                reason = f"Another submission has the same name, and the roster has only {student.id}."
                self._set_unmatched(submission, "duplicate_submitter_name", reason)
                credited_submissions.remove(submission)

    def _share_submissions(self, members: list[Student]) -> None:
        """Credit a group's submissions to those of its `members` who have no submission."""
        by_student = self._match.by_student
        group_submissions = list(
            dict.fromkeys(submission for member in members for submission in by_student[member])
        )
        for member in members:
            by_student[member] = by_student[member] or group_submissions

    def _credit_partners(self) -> None:
        """Credit a student who has no submission with the only one that names them as a partner."""
        authors: dict[Submission, list[Student]] = defaultdict(list)
        for student, submissions in self._match.by_student.items():
            for submission in submissions:
                authors[submission].append(student)
        claims, group_size = self._collect_partner_claims(authors), self._staff_files.group_size
        claim_counts = Counter(submission for submissions in claims.values() for submission in submissions)
        for partner, submissions in claims.items():
            first_submission = submissions[0]
            if (
                len(submissions) == 1
                and len(authors[first_submission]) + claim_counts[first_submission] <= group_size
            ):
                self._match.by_student[partner] = submissions
            else:
                author_ids = _format_ids(authors[submission][0] for submission in submissions)
                message = (
                    f"Named as a partner by {author_ids}, but not credited: "
                    f"a student can share only one submission, and group_size is {group_size}."
                )
                self._match.student_warnings[partner].append(create_warning("partner_not_credited", message))

    def _collect_partner_claims(
        self, authors: Mapping[Submission, list[Student]]
    ) -> dict[Student, list[Submission]]:
        claims: dict[Student, list[Submission]] = defaultdict(list)
        reason = "who is not on the roster" if self._roster else "who can be credited only with a roster"
        for submission, students in authors.items():
            for name in submission.attempts[-1].partners:
                partners = self._students.find_by_id_or_name(name)
                if len(partners) != 1:
                    warning = create_warning("unknown_partner", f"Names the partner '{name}', {reason}.")
                    self._match.student_warnings[students[0]].append(warning)
                elif not self._match.by_student.get(partners[0]) and submission not in claims[partners[0]]:
                    claims[partners[0]].append(submission)
        return claims


def _format_ids(students: Iterable[Student]) -> str:
    return format_list(student.id for student in students)
