"""Assembly of the bundle of an imported assignment, and its release number."""

import json
import re
from collections.abc import Collection
from functools import partial

from msgspec.structs import replace

from grader.course.authoring.layout import Assignment
from grader.course.authoring.questions import load_assigned_questions
from grader.course.notebooks.masters import Master
from grader.course.release import numbering
from grader.course.release.bundle_files import encode_manifest, require_no_leaks
from grader.course.release.content_digest import compute_digest
from grader.course.release.context import get_template_environment
from grader.course.release.notebooks.leaks import find_master_leaks
from grader.course.release.notebooks.question_changes import collect_question_points
from grader.course.release.notebooks.selftest_cells import add_self_test_cells
from grader.course.release.wheel import create_installer_files
from grader.course.release.zip_files import encode_lines
from grader.errors import BuildError
from grader.models import bundle
from grader.models.suite import BuiltAssignment
from grader.submissions.release_stamps import format_release_stamp

# By distribution: the code that needs it. A magic or pandas imports Matplotlib, and grading imitates widgets.
_KERNEL_REQUIREMENTS = {
    "matplotlib": r"%\s*(matplotlib|pylab)|\.(plot|hist|boxplot)\b",
    "ipywidgets": r"\bipywidgets\b",
}
_LEAK_ADVICE = (
    "Remove the file from `files` in {path}, or move it to `hidden_files` if tests read it. "
    "To publish the solutions of an earlier assignment, list that in `reveals`."
)


def compute_imported_release(assignment: Assignment, suites: BuiltAssignment) -> numbering.ReleaseRecord:
    """Return the entry in `releases.json` for `assignment` as it is now, whose build is `suites`.

    The input of its digest is a stored format, which holds nothing that the engine adds to a bundle.
    """
    suite = suites.public
    cells_by_path = {
        notebook.path: [
            (cell["cell_type"], "".join(cell["source"]), cell.get("attachments", {}))
            for cell in json.loads(suites.starter_files[notebook.path])["cells"]
        ]
        for notebook in suite.notebooks
    }
    # Not a problem's version, which also depends on how the engine prepares its tests.
    problems = [
        (problem.id, problem.points, problem.extra, problem.hints, problem.packages, problem.limits)
        for problem in suite.problems
    ]
    tests = [[test.source for test in problem.tests] for problem in suite.problems]
    questions = [(item.id, item.points, item.extra) for item in load_assigned_questions(assignment)]
    files = sorted(suite.provided_files.items())
    tests += ([replace(item, tests=[]).compute_version()] for item in suite.problems if item.targets)
    digest = compute_digest([assignment.settings.title, cells_by_path, files, problems, tests, questions])
    record = numbering.make_next_record(assignment, digest, "")
    return replace(record, points_by_id=collect_question_points(assignment, suites))


def create_imported_bundle(
    assignment: Assignment, masters: list[Master], suites: BuiltAssignment
) -> dict[str, bytes]:
    """Return the bundle of `assignment`, by path. Raise BuildError if it leaks a secret of its `masters`."""
    suite = suites.public
    notebooks = {notebook.path: suites.starter_files[notebook.path] for notebook in suite.notebooks}
    settings_path = assignment.directory / "assignment.toml"
    require_no_leaks(
        find_master_leaks(assignment, masters, suites, notebooks), _LEAK_ADVICE.format(path=settings_path)
    )
    for path in suite.provided_files:
        if reason := _explain_unusable_path(path, notebooks):
            raise BuildError(f"{settings_path}: `files` has {path}, {reason}, or remove it from `files`.")
    render_template = partial(
        _render_template,
        assignment_name=assignment.name,
        title=assignment.settings.title,
        release_stamp=format_release_stamp(assignment.name, suite.release),
        problems=suite.problems,
        notebook_paths=list(notebooks),
        provided_paths=list(suite.provided_files),
    )
    for notebook in suite.notebooks:
        set_up_source = render_template("imported_set_up.py.jinja", notebook_path=notebook.path).strip()
        notebooks[notebook.path] = add_self_test_cells(notebooks[notebook.path], notebook, set_up_source)
    support_files = {
        bundle.SUITE_PATH: bundle.serialize_suite(suite),
        **create_installer_files(suite.packages),
    }
    requirements = support_files["requirements.txt"].decode().splitlines()
    support_files["requirements.txt"] = encode_lines(
        dict.fromkeys([*requirements, *_list_kernel_requirements(masters)])
    )
    # The set-up cell installs ours, and the pins of a course's own file could make that fail.
    if course_requirements := suite.provided_files.get("requirements.txt"):
        support_files["requirements_course.txt"] = course_requirements
    for name, template_name in [
        ("README.md", "imported_README.md"),
        (f"test_{assignment.name}.py", "imported_test.py.jinja"),
    ]:
        path = _find_unused_name(name, suite.provided_files)
        support_files[path] = render_template(template_name).encode()
    support_files = suite.provided_files | support_files
    questions = [
        bundle.BundleQuestion(item.id, item.title, item.points, False, item.extra, "", item.starter_code)
        for item in load_assigned_questions(assignment)
    ]
    manifest = encode_manifest(assignment.name, suite.release, questions, [], notebooks, support_files)
    return notebooks | support_files | {bundle.MANIFEST_PATH: manifest}


def _list_kernel_requirements(masters: list[Master]) -> list[str]:
    """Return the distributions that a real kernel needs for `masters`, whether or not grading does."""
    code = "\n".join(cell.source for master in masters for cell in master.cells if cell.cell_type == "code")
    return [name for name, pattern in _KERNEL_REQUIREMENTS.items() if re.search(pattern, code)]


def _explain_unusable_path(path: str, notebook_paths: Collection[str]) -> str | None:
    """Return why a bundle with `notebook_paths` cannot have a provided file at `path`, and a remedy."""
    top_level_name = path.lower().partition("/")[0]
    if top_level_name == "..":
        return "which is outside the bundle. Move it beside the master and correct the path there"
    # A kernel imports from the notebook's directory first.
    if path in notebook_paths or top_level_name in ("grader", "grader.py", bundle.SUPPORT_DIRECTORY):
        return "whose name the self-test or a notebook needs. Rename it"
    return None


def _find_unused_name(name: str, provided_files: dict[str, bytes]) -> str:
    """Return `name`, with a suffix on its stem if the instructor has a file of that name in any case."""
    is_used = name.lower() in map(str.lower, provided_files)
    stem, _, suffix = name.rpartition(".")
    return _find_unused_name(f"{stem}_selftest.{suffix}", provided_files) if is_used else name


def _render_template(template_name: str, **variables: object) -> str:
    return get_template_environment().get_template(template_name).render(**variables)
