"""An autograder for numerical coursework. These names are the public API."""

# The imports are lazy, so that `--help` is fast and the fork server imports only `grader.execution`.
lazy from grader.api.attempts import choose_attempt, extract_attempt, list_attempts, list_downloads, withdraw
lazy from grader.api.audit import audit
lazy from grader.api.build import build
lazy from grader.api.demo import demo
lazy from grader.api.experiments import run_experiments
lazy from grader.api.explain import explain, history
lazy from grader.api.export import export
lazy from grader.api.grade import grade
lazy from grader.api.importing import import_assignments
lazy from grader.api.init import init
lazy from grader.api.list_problems import list_problems
lazy from grader.api.marking import enter_marks, merge_packets, write_mark_sheet, write_packets
lazy from grader.api.marking_server import mark
lazy from grader.api.release import release
lazy from grader.api.report import report
lazy from grader.api.similarity import similar
lazy from grader.codec import File, Provided, Seed
lazy from grader.course.authoring.extensions import extend
lazy from grader.course.authoring.layout import Course, open_course
lazy from grader.course.authoring.specs import Cases, case, problem, variable
lazy from grader.errors import GraderError
lazy from grader.student.lab import Lab
lazy from grader.student.notebook_api import arguments, check, experiment, hint, submit, update

__all__ = [
    "Cases",
    "Course",
    "File",
    "GraderError",
    "Lab",
    "Provided",
    "Seed",
    "arguments",
    "audit",
    "build",
    "case",
    "check",
    "choose_attempt",
    "demo",
    "enter_marks",
    "experiment",
    "explain",
    "export",
    "extend",
    "extract_attempt",
    "grade",
    "hint",
    "history",
    "import_assignments",
    "init",
    "list_attempts",
    "list_downloads",
    "list_problems",
    "mark",
    "merge_packets",
    "open_course",
    "problem",
    "release",
    "report",
    "run_experiments",
    "similar",
    "submit",
    "update",
    "variable",
    "withdraw",
    "write_mark_sheet",
    "write_packets",
]
