"""One run of the autograder: every public case runs before any hidden case."""

import time
import traceback

from msgspec.structs import replace

from grader.execution.time_budget import TimeBudget
from grader.lms.gradescope.autograder import paths
from grader.lms.gradescope.autograder.container import open_confined_launcher
from grader.lms.gradescope.autograder.deadline_check import is_late
from grader.lms.gradescope.autograder.results import AutograderReport
from grader.lms.gradescope.autograder.scheduler import SuiteProgress
from grader.models.diagnostics import Diagnostic, list_messages
from grader.models.suite import Suite
from grader.submissions.files import FileTree, SubmissionRefusedError, collect_files
from grader.submissions.planner import LoadPlan, plan_submission
from grader.submissions.reader import ParsedSubmission, parse_submission_files

# A constant, so that the progress on the public cases does not depend on the hidden ones.
_PUBLIC_TIME_FRACTION = 0.2
_METADATA_UNREADABLE = Diagnostic(
    "metadata_unreadable",
    "The submission's metadata could not be read, so it may be late.",
    "staff",
    "warning",
)
_SECCOMP_UNAVAILABLE = Diagnostic(
    "seccomp_unavailable", "There is no seccomp here. See NEEDS_SECCOMP in run_autograder.", "staff", "error"
)
_HIDDEN_CASES_SKIPPED = Diagnostic(
    "hidden_cases_skipped",
    "This machine cannot keep code off the network, so only the public cases were run. "
    "The staff will grade your work elsewhere.",
    "student",
)
_AUTOGRADER_FAILED = Diagnostic(
    "autograder_failed", "The autograder failed. That is not your fault: please tell the staff.", "student"
)


def run_autograder(seconds: float, *, needs_seccomp: bool) -> None:
    """Grade the submission within about `seconds`, and write the results after each step.

    With `needs_seccomp`, the hidden cases are skipped on a machine without seccomp.
    """
    start_time = time.monotonic()
    suites = paths.read_suites()
    lateness = is_late(paths.METADATA_PATH)
    report = AutograderReport(
        SuiteProgress(suites, "self_test"), SuiteProgress(suites, "hidden_test"), bool(lateness)
    )
    if lateness is None:
        report.diagnostics.append(_METADATA_UNREADABLE)
    report.write(paths.RESULTS_PATH)
    has_run_hidden_cases = False
    try:
        submission = _parse_submission(suites.public)
        plan = submission if suites.public.notebooks else plan_submission(submission, suites.public)
        diagnostics = plan.diagnostics if isinstance(plan, LoadPlan) else submission.files.diagnostics
        # The student sees these among the notes of the public cases.
        report.diagnostics += (
            replace(diagnostic, audience="staff")
            for diagnostic in diagnostics
            if diagnostic.severity != "info"
        )
        with open_confined_launcher(suites.public.packages) as launcher:
            budget, report.confinement = TimeBudget(), launcher.sandbox_status
            for _ in report.public.grade_in_steps(
                launcher, budget, plan, start_time + seconds * _PUBLIC_TIME_FRACTION
            ):
                report.write(paths.RESULTS_PATH)
            if needs_seccomp and launcher.sandbox_status.system_calls == "none":
                report.diagnostics += [_HIDDEN_CASES_SKIPPED, _SECCOMP_UNAVAILABLE]
            else:
                has_run_hidden_cases = True
                # A problem that timed out on the public cases gets only the time that remains.
                first_ids = report.public.find_ids_by_status("passed")
                last_ids = report.public.find_ids_by_status("timeout")
                for _ in report.hidden.grade_in_steps(
                    launcher, budget, plan, start_time + seconds, first_ids, last_ids
                ):
                    report.write(paths.RESULTS_PATH)
    except Exception as error:
        traceback.print_exc()
        message = f"The autograder failed: {error}"
        report.diagnostics.append(Diagnostic("autograder_failed", message, "staff", "error"))
        if not has_run_hidden_cases:
            report.diagnostics.append(_AUTOGRADER_FAILED)
    report.write(paths.RESULTS_PATH)
    _print_staff_log(report)


def _parse_submission(suite: Suite) -> ParsedSubmission:
    try:
        return parse_submission_files(collect_files([paths.SUBMISSION_DIRECTORY]), suite.provided_files)
    except SubmissionRefusedError as error:
        empty_tree = FileTree(diagnostics=[error.to_diagnostic()])
        return parse_submission_files(empty_tree, suite.provided_files)


def _print_staff_log(report: AutograderReport) -> None:
    print(f"Confinement: {report.confinement}", *list_messages(report.diagnostics, "staff"), sep="\n")
    for problem_id, detail in report.hidden.details.items():
        if problem_id in report.hidden.interrupted_ids:
            print(f"{problem_id}: the autograder's time ran out.")
        elif detail:
            print(f"{problem_id}: {detail}")
    for problem_id in report.public.problems:
        if report.public.problems[problem_id].status == "grader_fault" and report.public.details.get(
            problem_id
        ):
            print(f"{problem_id}, on the public cases: {report.public.details[problem_id]}")
