"""Groups, and the lookup of one by the name that a download gives it."""

from collections import defaultdict

from grader.gradebook.roster.names import normalize_group_name, normalize_person_name
from grader.gradebook.roster.rosters import Student
lazy from grader.gradebook.roster.platforms import Platforms


class GroupIndex:
    """`members` is keyed by a group's name as it was first written. The lookups return such names."""

    def __init__(self, platforms: Platforms) -> None:
        self.members: dict[str, list[Student]] = {}
        self._platforms = platforms
        self._by_spelling: dict[str, list[str]] = defaultdict(list)
        self._by_normalized_name: dict[str, list[str]] = defaultdict(list)
        self._by_letters: dict[str, list[str]] = defaultdict(list)
        self._first_spellings: dict[str, str] = {}

    def add_members(self, name: str, students: list[Student], *, is_exact: bool = False) -> None:
        """Add `students` to the group `name`. Unless `is_exact`, its case and separators are ignored."""
        if not is_exact:
            name = self._first_spellings.setdefault(normalize_group_name(name), name)
        if name not in self.members:
            self.members[name] = []
            platforms = self._platforms.values()
            spellings = {text for platform in platforms for text in platform.list_group_spellings(name)}
            for spelling in spellings:
                self._by_spelling[spelling].append(name)
            for normalized_name in set(map(normalize_group_name, [name, *spellings])):
                self._by_normalized_name[normalized_name].append(name)
            self._by_letters[normalize_person_name(name)].append(name)
        self.members[name] += students

    def find_by_spelling(self, name: str) -> list[str]:
        """Return the groups for which `Platform.list_group_spellings` gives exactly `name`."""
        if not normalize_group_name(name):
            return []
        return _look_up_groups(self._by_spelling, " ".join(name.split()))

    def find_by_name(self, name: str) -> list[str]:
        """Return the groups called `name`, apart from case, accents and separators."""
        return _look_up_groups(self._by_normalized_name, normalize_group_name(name))

    def find_by_letters(self, name: str) -> list[str]:
        """Return the groups called `name` once their symbols are removed: "team11" finds "Team 1.1"."""
        return _look_up_groups(self._by_letters, normalize_group_name(name))


def _look_up_groups(index: dict[str, list[str]], key: str) -> list[str]:
    return index.get(key, []) if key else []
