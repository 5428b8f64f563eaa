"""Grade one submission's files in a worker. Any exception is reported in the returned record."""

import traceback
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import msgspec

from grader.execution.process import Launcher
from grader.grading.records import grade_load_plan, make_fault_record
from grader.grading.target_results import make_problem_result, withhold_score
from grader.models.results import GradingRecord, make_student_result
from grader.models.suite import BuiltAssignment
from grader.submissions.files import FileTree, SubmissionRefusedError
from grader.submissions.planner import plan_submission
from grader.submissions.reader import ParsedSubmission, parse_submission_files
from grader.submissions.release_stamps import RECEIPT_FILE_NAME
from grader.submissions.written_answers import PARTNERS_KEY, SOURCES_KEY, parse_partners, read_written_answers
from grader.submissions.written_work import collect_written_work
from grader.text import escape_control_characters
lazy from grader.grading.notebooks.scoring import grade_notebooks

_MAX_PARTNERS = 20


class _ReceiptPartners(msgspec.Struct):
    """The only field of a submission's receipt that grading reads."""

    partners: list[str]


def grade_files(
    assignment: BuiltAssignment,
    problem_ids: Collection[str],
    launcher: Launcher,
    student: str,
    files: FileTree,
    question_ids: Sequence[str] = (),
    starter_code_by_id: Mapping[str, str] = frozendict(),
) -> GradingRecord:
    """Grade the `files` of `student` on `problem_ids` of `assignment`, in processes from `launcher`.

    The record also has the written answers to `question_ids`, with code for those in `starter_code_by_id`.
    """
    problems = [problem for problem in assignment.hidden.problems if problem.id in problem_ids]
    try:
        submission = parse_submission_files(files, assignment.hidden.provided_files)
        if assignment.hidden.notebooks:
            record = grade_notebooks(assignment, "hidden_test", problems, launcher, submission, student)
        else:
            # Plan all problems, so that the loaded code does not depend on `problem_ids`.
            plan = plan_submission(submission, assignment.hidden)
            record = grade_load_plan(assignment, problems, launcher, plan, student)
        record.partners = _read_partners(submission)
        if question_ids:
            record.written_work, record.documents = collect_written_work(
                submission, list(question_ids), starter_code_by_id, assignment.hidden
            )
        return record
    except SubmissionRefusedError as error:
        diagnostic = error.to_diagnostic()
        notes = [diagnostic.message]
        results = [withhold_score(make_problem_result(problem, []), notes) for problem in problems]
        return GradingRecord(
            make_student_result(student, results, notes, launcher.sandbox_status), [diagnostic], {}
        )
    except Exception:
        return make_fault_record(problems, student, traceback.format_exc())


def _read_partners(submission: ParsedSubmission) -> list[str]:
    """Return the partners in the receipt of `submission`, or else those in its written answers."""
    partners = None
    for path, file in submission.files.by_path.items():
        if path.rpartition("/")[2] == RECEIPT_FILE_NAME and file.size < 2**20:
            with suppress(msgspec.MsgspecError, UnicodeError, RecursionError):
                partners = msgspec.json.decode(
                    submission.files.read(path) or b"", type=_ReceiptPartners
                ).partners
    if partners is None:
        partners = parse_partners(
            read_written_answers(submission, [PARTNERS_KEY, SOURCES_KEY])[PARTNERS_KEY].text
        )
    return [escape_control_characters(name[:100]) for name in dict.fromkeys(partners)][:_MAX_PARTNERS]
