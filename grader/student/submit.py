"""`grader submit`: pack the student's work into one zip, and test that zip on the public cases."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from grader.errors import GraderError
from grader.models.bundle import BundleQuestion, get_figure_path
from grader.models.diagnostics import list_messages
from grader.student.bundle import Bundle
from grader.student.selftest import SelfTestRunner
from grader.student.selftest_result import SelfTestResult
from grader.submissions.compiler import MAX_DATA_BYTES
from grader.submissions.files import collect_files
from grader.submissions.reader import ParsedSubmission, parse_submission_files
from grader.submissions.release_stamps import RECEIPT_FILE_NAME, compute_checksum
from grader.submissions.written_answers import (
    IMAGE_SUFFIX_PATTERN,
    PARTNERS_KEY,
    SOURCES_KEY,
    FileLink,
    ParsedAnswer,
    parse_list_items,
    parse_partners,
    read_written_answers,
)
lazy from grader.submissions.alignment.answers import extract_notebook_answers


class SubmissionReceipt(msgspec.Struct):
    """The content of `submission.json`. `scans` has the figures and scanned pages by question id."""

    assignment: str
    release: int
    partners: list[str]
    sources: list[str]
    scans: dict[str, list[FileLink]]


class PackResult(NamedTuple):
    """The submission zip at `path`, and its self-test."""

    path: Path
    receipt: SubmissionReceipt
    file_names: list[str]
    self_test: SelfTestResult
    typed_question_ids: list[str]
    warnings: list[str]  # what is still missing or wrong


def pack_submission(
    bundle: Bundle,
    partners: Sequence[str] = (),
    sources: Sequence[str] = (),
    *,
    fork: bool = True,
    extra_paths: Sequence[str] = (),
) -> PackResult:
    """Write the student's work in `bundle` to a zip, and run a self-test on that zip.

    `partners` and `sources` extend those in the written answers. `fork` is passed to `SelfTestRunner`.
    The files at or under `extra_paths` are packed too.
    """
    manifest, files = bundle.manifest, bundle.collect_student_files()
    submission = parse_submission_files(files, {})
    data_paths = _list_named_files(submission) if bundle.suite.notebooks else _list_data_files(bundle, fork)
    data_paths |= {path for path in files.by_path if any(map(Path(path).is_relative_to, extra_paths))}
    question_ids = [question.id for question in manifest.questions]
    starter_code_by_id = {
        question.id: question.starter_code for question in manifest.questions if question.starter_code
    }
    notebook_answers: dict[str, ParsedAnswer] = {}
    other_work = submission
    if bundle.suite.notebooks:
        notebook_answers, other_work = extract_notebook_answers(submission, bundle.suite)
    answers = read_written_answers(other_work, [*question_ids, PARTNERS_KEY, SOURCES_KEY], starter_code_by_id)
    for question_id in notebook_answers.keys() & answers.keys():
        answers[question_id].prepend(notebook_answers[question_id])
    contents = {}
    for path in files.by_path:
        is_student_work = (
            path in submission.code
            or path in data_paths
            or IMAGE_SUFFIX_PATTERN.search(path)
            or path.lower().endswith((".md", ".md.txt", ".ipynb"))
        )
        if path == RECEIPT_FILE_NAME or not is_student_work:
            continue
        content = files.read(path)
        if content is not None and compute_checksum(content) != manifest.staff_file_digests.get(path):
            contents[path] = content
    receipt = SubmissionReceipt(
        manifest.assignment,
        manifest.release,
        list(dict.fromkeys([*parse_partners(answers.pop(PARTNERS_KEY).text), *partners])),
        list(dict.fromkeys([*parse_list_items(answers.pop(SOURCES_KEY).text, "\n"), *sources])),
        {question_id: answer.files for question_id, answer in answers.items() if answer.files},
    )
    archive_path = bundle.root / f"{manifest.assignment}-submission.zip"
    _write_zip(
        archive_path, contents | {RECEIPT_FILE_NAME: msgspec.json.format(msgspec.json.encode(receipt))}
    )
    with SelfTestRunner(bundle, fork=fork) as runner:
        self_test = runner.run_self_test(files=collect_files([archive_path]))

    figure_paths = {
        get_figure_path(name) for experiment in manifest.experiments for name in experiment.figure_names
    }
    assigned_paths = {link.path for answer in answers.values() for link in answer.files} | figure_paths
    warnings = [f"{problem.id}: {problem.feedback}" for problem in self_test.list_unfinished_problems()]
    for question in manifest.questions:
        # An imported notebook does not show the ids of its questions.
        name = f"“{question.title}”" if bundle.suite.notebooks else question.id
        warnings += _check_written_answer(question, name, answers[question.id], figure_paths)
    warnings += list_messages(files.diagnostics)
    warnings += [
        f"Name the partner “{name}” by student id alone." for name in receipt.partners if " " in name
    ]
    warnings += [
        f"{path} is packed, but belongs to no question. "
        "Link it in your answer, or start its name with the question's id."
        for path in contents
        if IMAGE_SUFFIX_PATTERN.search(path) and path not in assigned_paths and manifest.questions
    ]
    typed_question_ids = [question_id for question_id, answer in answers.items() if answer.text]
    return PackResult(archive_path, receipt, list(contents), self_test, typed_question_ids, warnings)


def _list_data_files(bundle: Bundle, fork: bool) -> set[str]:
    """Return the paths that the graded code may open. Code that is run as whole files may open any."""
    with SelfTestRunner(bundle, fork=fork) as runner:
        _, evaluator = runner.evaluate_files()
    programs = (
        evaluator.sessions[evaluation.loaded_target.run_config].program
        for evaluation in evaluator.evaluations.values()
    )
    return set(evaluator.plan.program.files).union(*(program.files for program in programs))


def _list_named_files(submission: ParsedSubmission) -> set[str]:
    """Return the paths in `submission` whose file or top-level directory its code names."""
    code = "\n".join(block.text for blocks in submission.code.values() for block in blocks)
    return {
        path
        for path, file in submission.files.by_path.items()
        if file.size <= MAX_DATA_BYTES
        and (
            Path(path).name in code or re.search(rf"""["'/]{re.escape(path.partition("/")[0])}["'/]""", code)
        )
    }


def _check_written_answer(
    question: BundleQuestion, name: str, answer: ParsedAnswer, figure_paths: set[str]
) -> Iterator[str]:
    """Yield warnings on `answer` to `question`, called `name`. `figure_paths` alone are no answer."""
    subject = f"The written question {name}"
    for link in answer.broken_links:
        yield f"{subject} links to {link}, which is not in the assignment's directory."
    if not (answer.text or {file.path for file in answer.files} - figure_paths):
        if not question.extra:
            yield f"{subject} has no answer."
    elif question.needs_figure and not answer.has_image:
        advice = f"Run the experiment {question.experiment}" if question.experiment else ""
        yield f"{subject} needs a figure. {advice or f'Save it as {question.id}.png'}."


def _write_zip(path: Path, contents: dict[str, bytes]) -> None:
    temporary_path = path.with_name(f".{path.name}")  # a failed write leaves the previous zip intact
    try:
        with zipfile.ZipFile(temporary_path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in contents.items():
                archive.writestr(name, content)
        os.replace(temporary_path, path)
    except OSError as error:
        raise GraderError(f"Cannot write {path}: {error.strerror}.") from None


def format_pack_summary(pack_result: PackResult) -> list[str]:
    """Return the lines that describe `pack_result` to the student."""
    receipt, self_test = pack_result.receipt, pack_result.self_test
    lines = [
        f"Packed {', '.join(pack_result.file_names)}.",
        f"Partners: {', '.join(receipt.partners) or 'none'}.",
        f"Sources: {'; '.join(receipt.sources).rstrip('.') or 'none'}.",
    ]
    lines += [f"{question_id}: a typed answer" for question_id in pack_result.typed_question_ids]
    for question_id, links in receipt.scans.items():
        descriptions = (f"{link.path} (pages {link.pages})" if link.pages else link.path for link in links)
        lines.append(f"{question_id}: {', '.join(descriptions)}")
    if pack_result.warnings:
        lines += [f"Note: {note}" for note in self_test.result.notes]
    lines += ["", f"Graded as the staff will, on the public cases: {self_test.format_total_score()}"]
    lines.append("Still missing or wrong:" if pack_result.warnings else "Nothing is missing.")
    lines += ["  - " + warning.replace("\n", "\n    ") for warning in pack_result.warnings]
    lines += [
        "",
        f"Upload {pack_result.path.name} (release {receipt.release}). It has not been sent anywhere.",
    ]
    return lines
