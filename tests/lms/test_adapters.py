"""Each platform is one adapter and one line of the registry, and is named nowhere else."""

import re
import subprocess
import sys

import pytest

import grader
from grader.csv_output import encode_csv
from grader.gradebook.roster.rosters import read_roster
from grader.lms import registry
from grader.lms.adapter import LmsAdapter
from grader.lms.export.columns import GradeColumn
from grader.lms.registry import EXPORT_TARGETS, LMS_REGISTRATIONS, LmsRegistration, load_adapters
from grader.models.submission import Attempt, Submission, Submitter
from tests.support.common import CORRECT_SOURCE, ROOT
from tests.support.platforms import ROSTERS, make_worksheet

PACKAGE_DIRECTORY = ROOT / "grader"
# They implement the `gradescope` option of `release`.
RELEASE_MODULES = ("api/release.py", "cli/course_commands.py")


def find_source_files(pattern):
    """Return the paths, relative to the package, of the files that match `pattern` in any case."""
    paths = (
        path for path in PACKAGE_DIRECTORY.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    )
    return [
        path.relative_to(PACKAGE_DIRECTORY).as_posix()
        for path in paths
        if re.search(pattern, path.read_text("utf-8", errors="replace"), re.IGNORECASE)
    ]


@pytest.mark.parametrize("name", [registration.name for registration in LMS_REGISTRATIONS])
def test_a_platform_is_named_only_by_its_adapter_and_the_registry(name):
    allowed_prefixes = ("lms/registry.py", f"lms/{name}.py", f"lms/{name}/")
    allowed_prefixes += RELEASE_MODULES if name == "gradescope" else ()
    allowed_prefixes += ("adapters/figure_capture.py",) if name == "canvas" else ()  # that of Matplotlib
    assert [path for path in find_source_files(name) if not path.startswith(allowed_prefixes)] == []


def test_no_module_compares_a_platform_with_a_literal():
    assert find_source_files(r"""(?<!sys\.)\bplatform(\.name)? (==|!=|in|not in) \(?["']\w""") == []


def test_the_command_line_imports_no_adapter():
    code = "import sys, grader.cli.grading_commands; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert [module for module in modules if module.startswith("grader.lms.")] == ["grader.lms.registry"]


def test_exactly_the_export_targets_render_an_import_file():
    exporting_names = {
        name
        for name, adapter in load_adapters().items()
        if type(adapter).render_import_file is not LmsAdapter.render_import_file
    }
    assert exporting_names == set(EXPORT_TARGETS)


@pytest.mark.parametrize("name", EXPORT_TARGETS)
def test_each_roster_is_recognized_by_its_own_adapter(name):
    assert read_roster(ROSTERS[name].encode(), "roster.csv", load_adapters()).platform.name == name


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Last Name,Username,Student ID,Section,Quiz | 1", "blackboard"),
        ("OrgDefinedId,Username,Last Name,First Name,Quiz | 1", "brightspace"),
        ("Username,Last Name,First Name,Quiz | 1,End-of-Line Indicator", "brightspace"),
        ("Student,ID,Username,Section,Quiz | 1", "canvas"),
        ("LastName,FirstName,ID,Username,Section,Quiz | 1", "canvas"),
        ("Student,ID,OrgDefinedId,Username,Section,Quiz | 1", "brightspace"),
    ],
)
def test_only_one_adapter_recognizes_a_roster_with_mixed_headers(header, expected):
    row = ",".join("7" for _ in header.split(","))
    roster = read_roster(f"{header}\n{row}\n".encode(), "roster.csv", load_adapters())
    assert roster.platform.name == expected
    names = [name for name in EXPORT_TARGETS if load_adapters()[name].recognizes_roster(roster.table)]
    assert names == [expected]


def test_a_worksheet_may_have_another_platforms_headers():
    worksheet = make_worksheet([{}], ["id_number"]).replace("Tunnistenumero", "OrgDefinedId")
    assert read_roster(worksheet.encode(), "roster.csv", load_adapters()).platform.name == "moodle"


class MinimalAdapter(LmsAdapter):
    """Entries are USERNAME~FILE, and the roster has the columns Username, Name and Minimal points."""

    def parse_entries(self, entries, known_ids):
        uploads = {entry.name.partition("~")[0]: entry for entry in entries if "~" in entry.name}
        submissions = [
            Submission(self.name, id, [Submitter(id)], [Attempt([entry])]) for id, entry in uploads.items()
        ]
        return submissions, [entry for entry in entries if "~" not in entry.name]

    def recognizes_roster(self, table):
        return "minimal points" in table.normalized_headers

    def list_grade_columns(self, table):
        return [GradeColumn(2, "Basics", None)]

    def render_import_file(self, sheet):
        return encode_csv([entry.row.get_cell(0), entry.grade] for entry in sheet.entries)


@pytest.fixture
def minimal_platform(monkeypatch):
    monkeypatch.setitem(sys.modules, "grader.lms.minimal", sys.modules[__name__])
    registration = LmsRegistration("minimal", "Minimal", "minimal:MinimalAdapter")
    monkeypatch.setattr(registry, "LMS_REGISTRATIONS", (*LMS_REGISTRATIONS, registration))
    monkeypatch.setattr("grader.api.export.EXPORT_TARGETS", (*EXPORT_TARGETS, "minimal"))
    load_adapters.cache_clear()
    yield
    load_adapters.cache_clear()


@pytest.mark.usefixtures("minimal_platform")
def test_an_adapter_with_four_methods_grades_and_exports(term):
    term.grade_download(
        {"ada~basics.py": CORRECT_SOURCE},
        "Username,Name,Minimal points\nada,Ada Example,\nben,Ben Example,\n",
    )
    result = grader.export(term.output_directory, "minimal", automatic_only=True)
    assert result.grades.read_text() == "ada,6\n"
    assert result.feedback is None
    assert [diagnostic.code for diagnostic in result.diagnostics] == ["nothing_submitted"]
