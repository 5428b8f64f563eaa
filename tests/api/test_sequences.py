"""Model-based test: seeded random sequences of staff actions must lose no mark or attempt."""

import csv
import os
import random
import shutil
from dataclasses import dataclass, field
from fractions import Fraction

import pytest

import grader
from grader.gradebook.database.connection import open_gradebook
from grader.gradebook.database.merge_conflicts import read_merge_conflicts
from grader.gradebook.database.results import read_written_work
from grader.gradebook.database.submissions import read_scored_submissions
from tests.support.common import CORRECT_SOURCE, DOUBLE_SOURCE
from tests.support.marking import format_answers_file
from tests.support.platforms import UNSIGNED_TOTAL_SOURCE

STUDENTS = ("1", "2", "3")
QUESTIONS = {"total": 1.5, "curve": 2}
CODE_SCORES = {CORRECT_SOURCE: 6, UNSIGNED_TOTAL_SOURCE: 4.5, DOUBLE_SOURCE: 2}
STEP_COUNT = 30


@dataclass(eq=False)
class ModelAttempt:
    """The model's record of one attempt."""

    student: str
    day: int  # of January, and unique in the class
    code: str
    answers: dict
    id: int = 0
    is_withdrawn: bool = False

    def get_files(self):
        prefix = f"{self.student}-77 - Student {self.student} - Jan {self.day}, 2026 900 AM"
        return {
            f"{prefix}/basics.py": f"{self.code}# {self.day}",
            f"{prefix}/answers.md": format_answers_file(**self.answers),
        }


@dataclass
class ModelPacket:
    """The model's record of a packet. `edits` has (identity, old points) by student and question.

    A copy of the packet shares the edits made before it.
    """

    path: object
    attempts: dict
    stale_keys: set
    points: dict
    edits: dict = field(default_factory=dict)


class GradebookModel:
    """Applies each action both to the gradebook and to its own expected state."""

    def __init__(self, term, open_tab, rng):
        self.term, self.open_tab, self.rng = term, open_tab, rng
        self.attempts = []
        self.downloads = []
        self.withdrawn_downloads = set()  # of indices in `downloads`
        self.selected_attempts = {}  # by student
        self.marks = {}  # by student, question and answer
        self.displayed_marks = {}  # by student and question: the answer of the mark that markers see
        self.marked_attempts = {}  # by student, question and answer
        self.packets = []
        self.merged_edits = []
        self.conflicts = {}  # by edit
        self.file_count = 0
        self.edit_policy()
        self.submit_attempts(STUDENTS)

    def list_active_attempts(self, student):
        """Return the attempts of `student` that are not withdrawn, in the order of their last downloads."""

        def get_last_download(attempt):
            active_indices = (
                index for index in range(len(self.downloads)) if index not in self.withdrawn_downloads
            )
            return max((index for index in active_indices if attempt in self.downloads[index]), default=None)

        student_attempts = [
            attempt for attempt in self.attempts if attempt.student == student and not attempt.is_withdrawn
        ]
        return sorted(
            (attempt for attempt in student_attempts if get_last_download(attempt) is not None),
            key=get_last_download,
        )

    def uses_best_attempt(self, student):
        """Return whether the attempts of `student` are compared to find the best."""
        active_attempts = self.list_active_attempts(student)
        return (
            self.rule == "best"
            and len(active_attempts) > 1
            and self.selected_attempts.get(student) not in active_attempts
        )

    def get_points(self, attempt, question):
        """Return the points of `attempt` for `question`.

        A changed answer inherits the displayed mark, unless attempts are being compared.
        """
        key = attempt.student, question
        answer_points = self.marks.get((*key, attempt.answers[question]))
        return (
            self.get_displayed_points(key)
            if answer_points is None and not self.uses_best_attempt(attempt.student)
            else answer_points
        )

    def is_marked(self, attempt):
        return all(self.get_points(attempt, id) is not None for id in QUESTIONS)

    def count_late_days(self, attempt):
        return max(0, attempt.day - self.due_day)

    def compute_total(self, attempt, is_upper_bound=False):
        """Return the final score of `attempt`. If `is_upper_bound`, unmarked answers get full points."""
        points = {id: self.get_points(attempt, id) for id in QUESTIONS}
        written = sum(
            QUESTIONS[id] * is_upper_bound if value is None else value for id, value in points.items()
        )
        return Fraction(CODE_SCORES[attempt.code] + written) * (100 - 2 * self.count_late_days(attempt)) / 100

    def get_counted_attempt(self, student):
        """Return the attempt of `student` that counts, or None."""
        active_attempts = self.list_active_attempts(student)
        if self.selected_attempts.get(student) in active_attempts:
            return self.selected_attempts[student]
        if not self.uses_best_attempt(student):
            return active_attempts[-1] if active_attempts else None
        best = max(
            reversed(active_attempts),
            key=lambda candidate: (self.compute_total(candidate), -self.count_late_days(candidate)),
        )
        unmarked = [attempt for attempt in reversed(active_attempts) if not self.is_marked(attempt)]
        best_unmarked = max(unmarked, key=lambda candidate: self.compute_total(candidate, True), default=best)
        return (
            best_unmarked
            if self.is_marked(best) and self.compute_total(best_unmarked, True) > self.compute_total(best)
            else best
        )

    def map_counted_attempts(self):
        """Return the attempts whose answers count, by student and question."""
        counted_attempts = filter(None, map(self.get_counted_attempt, STUDENTS))
        return {(attempt.student, id): attempt for attempt in counted_attempts for id in QUESTIONS}

    def get_displayed_points(self, key):
        return self.marks.get((*key, self.displayed_marks.get(key)))

    def set_mark(self, key, attempt, points):
        answer = self.displayed_marks[key] = attempt.answers[key[1]]
        self.marks[*key, answer], self.marked_attempts[*key, answer] = points, attempt

    def make_path(self):
        self.file_count += 1
        return self.term.root / f"{self.file_count}.packet"

    def submit_attempts(self, students=None):
        for student in students or self.rng.sample(STUDENTS, self.rng.randint(1, 2)):
            if len(self.attempts) < 31:
                texts = {id: f"Version {self.rng.randrange(3)} by {student}." for id in QUESTIONS}
                self.attempts.append(
                    ModelAttempt(student, len(self.attempts) + 1, self.rng.choice([*CODE_SCORES]), texts)
                )
        new_attempts = [attempt for attempt in self.attempts if not attempt.id]
        if new_attempts:
            files = {name: text for attempt in new_attempts for name, text in attempt.get_files().items()}
            self.term.grade_download(
                files, roster="id,name\n" + "".join(f"s{id},Student {id}\n" for id in STUDENTS)
            )
            known_count = len(self.attempts) - len(new_attempts)
            for id, attempt in enumerate(
                sorted(new_attempts, key=lambda attempt: attempt.student), known_count + 1
            ):
                attempt.id = id
            self.downloads.append(new_attempts)

    def regrade_class(self):
        grader.grade(self.term.course, "basics", None, self.term.output_directory, jobs=1, force=True)

    def edit_policy(self):
        self.rule, self.due_day = self.rng.choice(["latest", "best"]), self.rng.randint(1, 12)
        policy = f'time_zone = "UTC"\nattempts = "{self.rule}"\nlate.percent = 2\n'
        self.term.write_staff_files(
            {"policy.toml": f"{policy}assignments.basics.due = 2026-01-{self.due_day:02}"}
        )
        if self.attempts:
            self.term.write_reports()

    def mark_on_sheet(self):
        grader.write_mark_sheet(self.term.output_directory, path := self.make_path())
        rows, attempts = list(csv.DictReader(path.read_text().splitlines())), self.map_counted_attempts()
        lines = ["student,question,points,work"]
        for row in rows:
            for question in self.rng.sample(list(QUESTIONS), self.rng.randint(0, 2)):
                key, points = (row["student"][1:], question), self.rng.choice([0, 0.5, 1, 1.5])
                lines.append(f"{row['student']},{question},{points},{row['work']}")
                self.set_mark(key, attempts[key], points)
        self.term.enter_marks("\n".join(lines))

    def withdraw_attempt(self):
        attempt = self.rng.choice(self.attempts)
        if not any(attempt in self.downloads[index] for index in self.withdrawn_downloads):
            grader.withdraw(self.term.output_directory, attempt=attempt.id, undo=attempt.is_withdrawn)
            attempt.is_withdrawn ^= True

    def withdraw_download(self):
        index = self.rng.randrange(len(self.downloads))
        grader.withdraw(
            self.term.output_directory, download=index + 1, undo=index in self.withdrawn_downloads
        )
        self.withdrawn_downloads ^= {index}

    def choose_attempt(self):
        student = self.rng.choice(STUDENTS)
        if active_attempts := self.list_active_attempts(student):
            attempt = self.rng.choice(active_attempts)
            undo = self.selected_attempts.get(student) is attempt
            grader.choose_attempt(self.term.output_directory, attempt.id, undo=undo)
            self.selected_attempts[student] = None if undo else attempt

    def write_packet(self):
        if attempts := self.map_counted_attempts():
            (path,) = grader.write_packets(self.term.output_directory, self.make_path())
            stale_keys = {
                key for key in attempts if self.displayed_marks.get(key) != attempts[key].answers[key[1]]
            }
            points = {key: self.get_displayed_points(key) for key in attempts}
            self.packets.append(ModelPacket(path, attempts, stale_keys, points))

    def copy_packet(self):
        if self.packets:
            original = self.rng.choice(self.packets)
            path = shutil.copy(original.path, self.make_path())
            self.packets.append(
                ModelPacket(
                    path, original.attempts, original.stale_keys, dict(original.points), dict(original.edits)
                )
            )

    def mark_in_packet(self):
        if not self.packets:
            self.write_packet()
        for packet in self.packets[-2:]:
            tab = self.open_tab(packet.path, packet.path.stem)
            for key in self.rng.sample(list(packet.attempts), 2):
                old_points = packet.points[key]
                new_points = packet.points[key] = self.rng.choice(
                    [value for value in (0, 0.5, 1, 1.5) if value != old_points]
                )
                tab.open_answer(f"brightspace:{key[0]}", key[1]).send_action(
                    "SetAdjustment", points=str(new_points), expected_points=old_points or 0
                )
                assert not tab.view["is_rejected"]
                packet.edits[key] = [*packet.edits.get(key, []), (object(), old_points)]

    def merge_packet(self):
        if not self.packets:
            return
        packet = self.rng.choice(self.packets[-3:])
        grader.merge_packets(self.term.output_directory, [packet.path])
        for key, edits in packet.edits.items():
            new_edits = [edit for edit in edits if edit not in self.merged_edits]
            self.merged_edits += new_edits
            if not new_edits:
                continue
            incoming_points, base_points = packet.points[key], new_edits[0][1]
            # The same points are a new mark if the packet came with them for another answer.
            if incoming_points != base_points or (key in packet.stale_keys and new_edits == edits):
                for edit in edits:
                    self.conflicts.pop(edit, None)
                if self.get_displayed_points(key) == base_points:
                    self.set_mark(key, packet.attempts[key], incoming_points)
                elif self.get_displayed_points(key) != incoming_points:
                    self.conflicts[edits[-1]] = (*key, incoming_points)

    def update_displayed_marks(self, actual_displayed_marks):
        """Update the displayed marks. Where several are valid, accept `actual_displayed_marks`."""
        for key, attempt in self.map_counted_attempts().items():
            active_attempts = self.list_active_attempts(attempt.student)
            if (points := self.marks.get((*key, attempt.answers[key[1]]))) is not None:
                self.set_mark(key, attempt, points)
            elif (
                self.displayed_marks.get(key)
                and self.marked_attempts[*key, self.displayed_marks[key]] not in active_attempts
            ):
                # Any mark of an attempt that is not withdrawn may replace that of a withdrawn one.
                allowed_answers = {
                    full_key[2]
                    for full_key, marked_attempt in self.marked_attempts.items()
                    if full_key[:2] == key and marked_attempt in active_attempts
                }
                self.displayed_marks[key] = actual_displayed_marks.get(key)
                assert self.displayed_marks[key] in (allowed_answers or {None})

    def verify_gradebook(self):
        """Assert that the gradebook's attempts, marks, conflicts and final scores match the model."""
        stored_marks, displayed_marks, stored_attempts = {}, {}, set()
        with open_gradebook(self.term.output_directory) as gradebook:
            for submission in read_scored_submissions(gradebook).values():
                written_work_by_digest = {
                    attempt.upload_digest: read_written_work(gradebook, attempt)
                    for attempt in submission.all_attempts
                }
                stored_attempts |= {attempt.id for attempt in submission.all_attempts if attempt.has_files}
                for id in QUESTIONS:
                    for mark in filter(
                        None, [*submission.archived_marks.get(id, []), submission.marks.get(id)]
                    ):
                        answer = written_work_by_digest[mark.upload_digest].answers[id].text
                        stored_marks[submission.platform_id, id, answer] = mark.points
                    displayed_marks[submission.platform_id, id] = answer if id in submission.marks else None
            conflicts = [
                (conflict.key.subject_id[-1], conflict.key.question_id, conflict.value.points)
                for conflict in read_merge_conflicts(gradebook)
            ]
        assert stored_attempts == {attempt.id for attempt in self.attempts}
        assert stored_marks == self.marks
        assert sorted(conflicts) == sorted(self.conflicts.values())
        self.update_displayed_marks(displayed_marks)
        actual_totals = self.term.read_column("final_score")
        for student in STUDENTS:
            attempt, actual = self.get_counted_attempt(student), actual_totals[f"s{student}"]
            expected = self.compute_total(attempt) if attempt and self.is_marked(attempt) else None
            assert (Fraction(actual) if actual else None) == expected


ACTION_WEIGHTS = {
    GradebookModel.submit_attempts: 3,
    GradebookModel.regrade_class: 0.3,
    GradebookModel.edit_policy: 1,
    GradebookModel.mark_on_sheet: 2,
    GradebookModel.withdraw_attempt: 1,
    GradebookModel.withdraw_download: 1,
    GradebookModel.choose_attempt: 1,
    GradebookModel.write_packet: 1,
    GradebookModel.copy_packet: 1,
    GradebookModel.mark_in_packet: 2,
    GradebookModel.merge_packet: 3,
}


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEQUENCE_COUNT", 4))))
def test_no_mark_or_attempt_is_lost_and_every_total_agrees(term, open_tab, seed):
    rng = random.Random(seed)
    model = GradebookModel(term, open_tab, rng)
    for action in rng.choices(list(ACTION_WEIGHTS), list(ACTION_WEIGHTS.values()), k=STEP_COUNT):
        print(action.__name__)
        action(model)
        model.verify_gradebook()
