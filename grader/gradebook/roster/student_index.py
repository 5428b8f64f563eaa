"""Lookup of students by any of their ids, or by name."""

from collections import defaultdict
from collections.abc import Iterable
lazy from difflib import get_close_matches

from grader.gradebook.roster.names import compute_name_rotations, normalize_id, normalize_person_name
from grader.gradebook.roster.rosters import Student
from grader.text import format_list

_MAX_SUGGESTIONS = 10  # each one compares the text with every id


class StudentIndex:
    """An index of students. Lookups normalize their argument, and return every student who matches."""

    def __init__(self, students: Iterable[Student]) -> None:
        self.students: dict[str, Student] = {}
        self._by_id: dict[str, list[Student]] = defaultdict(list)
        self._by_download_id: dict[str, list[Student]] = defaultdict(list)
        self._by_name: dict[str, list[Student]] = defaultdict(list)
        self._suggestion_count = 0
        for student in students:
            self.add(student)

    def add(self, student: Student) -> Student:
        """Index `student` by ids, download id and name, and return `student`."""
        self.students[student.id] = student
        for id in set(map(normalize_id, student.ids)):
            self._by_id[id].append(student)
        self.add_download_id(student, student.download_id)
        for rotation in compute_name_rotations(student.name):
            self._by_name[rotation].append(student)
        return student

    def add_download_id(self, student: Student, download_id: str) -> None:
        """Index `student` by `download_id`, unless it is empty."""
        if download_id and student not in self._by_download_id[normalize_id(download_id)]:
            self._by_download_id[normalize_id(download_id)].append(student)

    def find_by_id(self, text: str) -> list[Student]:
        """Return the students with the id `text`: the exact matches if any, or else the normalized ones."""
        matches = self._by_id.get(normalize_id(text), [])
        return [student for student in matches if text in student.ids] or matches

    def find_by_download_id(self, text: str) -> list[Student]:
        """Return the students whom the platform's downloads identify by `text`."""
        return self._by_download_id.get(normalize_id(text), [])

    def find_by_name(self, text: str) -> list[Student]:
        """Return the students with the name `text`, whether the family name is first or last."""
        return self._by_name.get(normalize_person_name(text), [])

    def find_by_id_or_name(self, text: str) -> list[Student]:
        """Return the students that `text` may identify in a staff file: by id, download id or name."""
        if exact_match := self.students.get(text) or self.students.get(text.removeprefix("'")):
            return [exact_match]
        return self.find_by_id(text) or self.find_by_download_id(text) or self.find_by_name(text)

    def describe_lookup_failure(self, text: str) -> str:
        """Return the error message for `text`, which identifies no student or several."""
        if matches := self.find_by_id_or_name(text):
            return f"'{text}' may be {format_list(student.id for student in matches)}. Use the id."
        self._suggestion_count += 1
        message = f"Nobody is called '{text}'."
        if self._suggestion_count <= _MAX_SUGGESTIONS and (
            ids := get_close_matches(text, self.students, n=1)
        ):
            message += f" Did you mean '{ids[0]}'?"
        return message
