"""Fixtures that grade and mark the test course in a temporary directory."""

import csv
import re
import shutil
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

import grader
from grader.gradebook.database.connection import open_gradebook
from grader.lms.registry import load_adapters
from grader.marking.documents import DocumentRenderer
from grader.marking.server import create_app
from grader.marking.session import MarkingSession
from grader.marking.submissions import compute_anonymous_id
from grader.models.diagnostics import list_messages
from tests.support.common import ROOT, make_zip, replace_in_file, run_grader, write_files


def list_codes(diagnostics):
    """Return the code of each of `diagnostics`."""
    return [diagnostic.code for diagnostic in diagnostics]


@dataclass
class TermDirectory:
    """A temporary directory with a copy of the test course, and one academic term's policy and results."""

    root: Path

    @property
    def output_directory(self):
        return self.root / "term/basics"

    @property
    def course(self):
        return grader.open_course(self.root / "course")

    def write_staff_files(self, files):
        """Write `files` into the output directory, except policy.toml, which goes in its parent."""
        return write_files(
            self.output_directory,
            {"../policy.toml" if name == "policy.toml" else name: text for name, text in files.items()},
        )

    def write_download(self, files, packed=False):
        """Replace the download with `files`, zipped if `packed`, and return its path."""
        shutil.rmtree(self.root / "download", ignore_errors=True)
        if packed:
            return write_files(self.root, {"download.zip": make_zip(files)}) / "download.zip"
        return write_files(self.root / "download", files)

    def write_roster(self, text):
        """Write `text` to roster.csv and return its path, or return `text` if it is empty or None."""
        return text and write_files(self.root, {"roster.csv": text}) / "roster.csv"

    def grade_download(self, files=None, roster=None, packed=False, assignment="basics", **options):
        """Grade `assignment` from `files`, or from the previous download directory if that is None.

        `roster` is CSV text, `packed` zips the download, and `options` are passed to `grader.grade`.
        """
        download = self.root / "download" if files is None else self.write_download(files, packed)
        options |= {"roster": self.write_roster(roster), "jobs": 1}
        return grader.grade(
            self.course, assignment, download, self.output_directory.with_name(assignment), **options
        )

    def write_reports(self, files=None, roster=None):
        """Write the staff `files` and the CSV text `roster`, and run `grader.report`."""
        self.write_staff_files(files or {})
        return grader.report(self.output_directory, roster=self.write_roster(roster))

    def enter_marks(self, text):
        """Import the mark sheet with the content `text`, as the marker tam."""
        return grader.enter_marks(
            self.output_directory, write_files(self.root, {"marks.csv": text}) / "marks.csv", marker="tam"
        )

    def read_column(self, name, assignment="basics"):
        """Return the column `name` of the grades.csv of `assignment`, by student id."""
        text = (self.output_directory.with_name(assignment) / "grades.csv").read_text("utf-8-sig")
        return {row["student"]: row[name] for row in csv.DictReader(text.splitlines())}

    def get_attention_codes(self):
        """Write the reports, and return the diagnostic codes of each student who needs attention."""
        return {
            id: list_codes(reasons)
            for id, reasons in self.write_reports().overview.get_attention_reasons().items()
        }

    def get_attention_text(self, student):
        """Write the reports, and return the joined messages of the diagnostics about `student`."""
        return " ".join(list_messages(self.write_reports().overview.get_attention_reasons()[student]))

    def remove_written_questions(self):
        """Delete the assignment's written questions, and return `self`."""
        shutil.rmtree(self.root / "course/assignments/basics/written")
        return self

    def run_command(self, *arguments, **options):
        """Run the command line with `arguments` in the course directory. `options` go to `run_grader`."""
        return run_grader(*arguments, cwd=self.root / "course", **options)


@pytest.fixture(scope="session")
def light_course(tmp_path_factory):
    """A built copy of the test course that preloads only NumPy, so that workers start faster."""
    directory = shutil.copytree(ROOT / "tests/data/course", tmp_path_factory.mktemp("light") / "course")
    replace_in_file(directory / "course.toml", "[limits]", 'packages = ["numpy"]\n[limits]')
    grader.build(grader.open_course(directory), jobs=1)
    return directory


@pytest.fixture
def term(light_course, tmp_path):
    """A `TermDirectory` with an empty output directory."""
    shutil.copytree(light_course, tmp_path / "course")
    (tmp_path / "term/basics").mkdir(parents=True)
    return TermDirectory(tmp_path)


class SimulatedTab:
    """Simulates a browser tab: sends the requests of marking.js through the Flask test `client`."""

    def __init__(self, client):
        self.client, self.view = client, {}
        self.send_step()

    def send_step(self, **step):
        """Post the current position and the fields in `step`, store the returned view, and return `self`."""
        position = {
            name: self.view[name]
            for name in ("question_id", "anonymous_id", "member_ids", "answer_digest")
            if self.view
        }
        response = self.client.post("/token/step", json=position | {"show_names": True} | step)
        assert response.status_code == 200, response.text
        self.view = response.json
        self.html = "".join(self.view["html"].values())
        return self

    def open_answer(self, student, question, **options):
        """Navigate to the answer of `student` to `question`. `options` are added to the request."""
        return self.send_step(question_id=question, anonymous_id=compute_anonymous_id(student), **options)

    def send_action(self, action_name, **fields):
        """Send the action `action_name` with `fields`."""
        return self.send_step(action={"type": action_name, **fields})

    def get_item_id(self, number):
        """Return the id of the rubric item at the one-based position `number`."""
        return re.findall(r'data-item="(\w+)"', self.html)[number - 1]

    def set_rubric_item(self, number, is_selected=True):
        """Apply the rubric item at position `number`, or remove it unless `is_selected`."""
        return self.send_action("ToggleRubricItem", item_id=self.get_item_id(number), is_selected=is_selected)


@pytest.fixture
def open_tab(term):
    """A function that opens a `SimulatedTab` on a new marking application."""
    with ExitStack() as stack:

        def create_tab(path=None, marker="tam"):
            gradebook = stack.enter_context(open_gradebook(path or term.output_directory))
            session = MarkingSession(path or term.output_directory, gradebook, load_adapters(), marker)
            return SimulatedTab(
                create_app(
                    session, DocumentRenderer(gradebook.file_store.read), "token", lambda: None
                ).test_client()
            )

        yield create_tab
