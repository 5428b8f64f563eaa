"""Loading of one term's graded submissions, with their authors, partners and groups."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.results import read_grading_details
from grader.gradebook.grades.assignment_grades import AssignmentGrades
from grader.gradebook.roster.names import are_names_compatible, normalize_id, normalize_person_name
from grader.gradebook.roster.rosters import Student
from grader.models.results import GradingDetails
from grader.models.submission import Attempt
from grader.text import format_list


class ComparedSubmission(Struct, eq=False):
    """The latest attempt of a submission. Its code is loaded from `gradebook` on demand.

    `earlier_directory` is the output directory of an earlier term, or empty for the current term.
    """

    gradebook: Gradebook
    attempt: Attempt
    earlier_directory: str
    authors: list[Student]
    partners: set[Student]
    groups: set[str]

    @property
    def label(self) -> str:
        return format_list(student.id for student in self.authors) + (
            f" ({self.earlier_directory})" if self.earlier_directory else ""
        )

    def load_answers(self) -> dict[str, GradingDetails]:
        """Return the graded definitions and their helpers, by problem id."""
        return read_grading_details(self.gradebook, self.attempt)

    def is_partner_of(self, other: ComparedSubmission) -> bool:
        """Return whether `other` is from a declared partner or a group member in the same term."""
        is_declared_partner = self.partners.intersection(other.authors) or other.partners.intersection(
            self.authors
        )
        return self.earlier_directory == other.earlier_directory and bool(
            is_declared_partner or self.groups & other.groups
        )

    def is_resubmission_of(self, other: ComparedSubmission) -> bool:
        """Return whether `other` is from a different term and has an author in common."""
        matches = (
            _is_same_student(author, other_author)
            for author in self.authors
            for other_author in other.authors
        )
        return self.earlier_directory != other.earlier_directory and any(matches)


def _is_same_student(first: Student, second: Student) -> bool:
    """Compare names as well as ids, since an id such as s01 may be reassigned each term."""
    shares_id = not set(map(normalize_id, first.ids)).isdisjoint(map(normalize_id, second.ids))
    return shares_id and (not (first.name and second.name) or are_names_compatible(first.name, second.name))


def load_compared_submissions(
    grades: AssignmentGrades, gradebook: Gradebook, earlier_directory: str = ""
) -> Iterator[ComparedSubmission]:
    """Yield the submissions in `gradebook`, with their authors and groups from `grades`.

    `earlier_directory` labels the submissions of an earlier term.
    """
    groups = _get_groups_by_student(grades)
    for members in grades.by_submission.values():
        if attempts := [member.attempt for member in members if member.attempt]:
            attempt = max(attempts, key=lambda attempt: (attempt.download_id, attempt.sort_key))
            authors = [member.student for member in members]
            partner_matches = map(grades.roster_match.students.find_by_id_or_name, attempt.partners)
            partners = {matches[0] for matches in partner_matches if len(matches) == 1}
            author_groups = {group for student in authors for group in groups[student]}
            yield ComparedSubmission(gradebook, attempt, earlier_directory, authors, partners, author_groups)


def _get_groups_by_student(grades: AssignmentGrades) -> dict[Student, set[str]]:
    groups = defaultdict(set)
    for row in grades.staff_files.tables.groups:
        for student in grades.roster_match.students.find_by_id_or_name(row.student):
            groups[student].add(normalize_person_name(row.value))
    for student in grades.roster_match.students.students.values():
        if student.group:
            groups[student].add(normalize_person_name(student.group))
    return groups
