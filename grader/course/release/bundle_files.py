"""Assembly of a bundle's files and its manifest."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from grader.course.authoring.layout import Assignment
from grader.course.release import numbering
from grader.course.release.context import ReleaseContext
from grader.course.release.experiments import read_experiment_files
from grader.course.release.handouts import typeset_handouts
from grader.course.release.leaks import find_leaks
from grader.course.release.markup.validation import validate_texts
from grader.course.release.notebook import create_starter_notebook
from grader.course.release.wheel import create_installer_files
from grader.errors import BuildError
from grader.models import bundle
from grader.models.suite import BuiltAssignment
from grader.submissions.release_stamps import compute_checksum, format_release_stamp
from grader.submissions.written_answers import PARTNERS_KEY, SOURCES_KEY, iter_sections

_MAX_REPORTED_LEAKS = 20


class PreparedRelease(NamedTuple):
    """A release with validated texts and a number. `pictures` are those of the students' texts, by path."""

    context: ReleaseContext
    release_record: numbering.ReleaseRecord
    pictures: dict[str, bytes]


def prepare_release(
    assignment: Assignment, suites: BuiltAssignment, *, includes_solutions: bool
) -> PreparedRelease:
    """Validate the texts of `assignment`, and store its next release number in the public one of `suites`.

    Model answers and rubrics are validated only if `includes_solutions` is true.
    """
    context = ReleaseContext(assignment, suites, 0, includes_solutions)
    pictures = validate_texts(context.texts, assignment.directory)
    release_record = numbering.compute_next_release(assignment, context.entries, suites, pictures)
    context.release = suites.public.release = release_record.release
    return PreparedRelease(context, release_record, pictures)


def create_bundle_files(context: ReleaseContext, pictures: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the bundle of `context` with `pictures`, by path. Raise BuildError if it leaks a secret."""
    _validate_starter_code(context)
    editable_files = _create_editable_files(context)
    support_files = {**_create_support_files(context), **pictures}
    if conflicts := editable_files.keys() & support_files.keys():
        raise BuildError(f"{min(conflicts)} is both a starter file and a provided one. Rename one of them.")
    handout = context.render_template("handout.md", solutions=None)
    _scan_for_leaks(context, editable_files | support_files, handout)
    packages = list(context.suites.public.packages)
    if context.experiments:
        packages.append("matplotlib")
    support_files |= typeset_handouts(context, handout, "handout") | create_installer_files(packages)
    name, questions = context.assignment.name, _list_questions(context)
    manifest = encode_manifest(
        name, context.release, questions, context.experiments, editable_files, support_files
    )
    return editable_files | support_files | {bundle.MANIFEST_PATH: manifest}


def _validate_starter_code(context: ReleaseContext) -> None:
    """Raise BuildError if a question's starter code would shadow a graded name or start another answer."""
    questions = [section.question for section in context.sections if section.question]
    keys = [*(question.id for question in questions), PARTNERS_KEY, SOURCES_KEY]
    graded_names = {
        target.function for problem in context.suites.public.problems for target in problem.targets
    }
    for question in questions:
        subject = f"The starter code of written/{question.id}.md"
        bound_names = re.findall(r"(?m)^(?:def +|class +|(?=\w+ *=(?!=)))(\w+)", question.starter_code)
        if names := graded_names.intersection(bound_names):
            raise BuildError(f"{subject} redefines `{min(names)}`, which is graded. Use another name.")
        for key, _, _ in iter_sections(question.starter_code, keys):
            raise BuildError(
                f"{subject} has [{key}] in a comment, which is parsed as an answer heading. "
                "Remove the brackets."
            )


def _create_editable_files(context: ReleaseContext) -> dict[str, bytes]:
    """Return the files in which students write their answers."""
    name = context.assignment.name
    release_stamp = format_release_stamp(name, context.release)
    modules = {
        path: f"{release_stamp}\n{source}".encode() for path, source in context.starter_modules.items()
    }
    return modules | {
        f"{name}.ipynb": create_starter_notebook(context),
        bundle.ANSWERS_FILE_NAME: context.render_template("answers.md").encode(),
    }


def _create_support_files(context: ReleaseContext) -> dict[str, bytes]:
    """Return the files that students do not edit, apart from the handouts, pictures and installer."""
    return {
        "README.md": context.render_template("README.md").encode(),
        f"test_{context.assignment.name}.py": context.render_template("test.py.jinja").encode(),
        bundle.SUITE_PATH: bundle.serialize_suite(context.suites.public),
        **context.suites.public.provided_files,
        **read_experiment_files(context.assignment, context.experiments),
        **context.assignment.read_optional_data(),
    }


def _scan_for_leaks(context: ReleaseContext, files: dict[str, bytes], handout: str) -> None:
    # A model answer is recognised by its source, in which macros are not expanded.
    sources = [text.source.markdown for text in context.texts if not text.source.is_staff_only]
    scanned_files = files | {"the handout": "\n".join([handout, *sources]).encode()}
    require_no_leaks(find_leaks(context.assignment.course, context.suites, scanned_files))


def require_no_leaks(leaks: list[str], *advice: str) -> None:
    """Raise BuildError with the messages `leaks` and then `advice`, unless `leaks` is empty."""
    if leaks:
        summary = "The release was stopped, because the bundle would leak secret content."
        raise BuildError("\n".join([summary, *leaks[:_MAX_REPORTED_LEAKS], *advice]))


def _list_questions(context: ReleaseContext) -> list[bundle.BundleQuestion]:
    return [
        bundle.BundleQuestion(
            question.id,
            question.title,
            question.points,
            bool(question.figure),
            section.is_extra,
            context.experiment_by_question.get(question.id, ""),
            question.starter_code,
        )
        for section in context.sections
        if (question := section.question)
    ]


def encode_manifest(
    assignment_name: str,
    release: int,
    questions: list[bundle.BundleQuestion],
    experiments: list[bundle.ExperimentInfo],
    editable_files: dict[str, bytes],
    support_files: dict[str, bytes],
) -> bytes:
    """Return the manifest of a bundle, with the checksums of its `editable_files` and `support_files`."""
    manifest = bundle.BundleManifest(
        assignment_name,
        release,
        questions,
        experiments,
        {name: compute_checksum(content) for name, content in editable_files.items()},
        {name: compute_checksum(content) for name, content in support_files.items()},
    )
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
