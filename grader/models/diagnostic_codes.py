"""The codes of diagnostics, by the step that reports them."""

from typing import Literal

SubmissionCode = Literal[
    # Reading the files
    "submission_refused",
    "file_skipped",
    "file_unreadable",
    "file_empty",
    "notebook_partly_read",
    "provided_file_edited",
    "merge_conflict",
    # Planning what to load
    "analysis_limit_exceeded",
    "duplicate_definitions",
    "import_skipped",
    "syntax_error",
    "outdated_release",
    "notebook_repaired",
    "duplicate_notebooks",
    # Why no function can be graded
    "only_syntax_errors",
    "only_stubs",
    "other_assignment",
    "no_functions",
    "empty_submission",
    # Why a score is withheld
    "answer_possibly_unread",
    "answer_in_conflict",
    # Scoring
    "argument_mutated",
    "statement_failed",
    "statements_not_run",
    "whole_files_run",
    "reference_substituted",
    "diagnostics_omitted",
    # Collecting the written work
    "images_unreadable",
    "document_limit_exceeded",
]

# The self-test that a hosted autograder runs at upload
SelfTestCode = Literal[
    "metadata_unreadable", "seccomp_unavailable", "hidden_cases_skipped", "autograder_failed"
]

GradeCode = Literal[
    # Staff files: warnings
    "no_due_date",
    "policy_missing",
    "policy_of_another_term",
    "staff_file_not_read",
    "worksheet_statuses_skipped",
    # Rows of staff tables: errors
    "ambiguous_student",
    "conflicting_rows",
    "unknown_attempt",
    "unknown_student",
    "unknown_submission",
    # Why a submission is unmatched: errors
    "ambiguous_group",
    "ambiguous_id",
    "ambiguous_name",
    "anonymous_submission",
    "duplicate_submitter_name",
    "empty_group",
    "name_mismatch",
    "not_on_roster",
    "unknown_group",
    "unlisted_group",
    # Why a late penalty is unknown: errors
    "earlier_penalty_unknown",
    "earlier_results_unavailable",
    "earlier_student_unidentified",
    "late_without_time",
    "no_submission_time",
    "not_in_worksheet",
    "time_changed_without_work",
    "work_changed_without_time",
    "worksheet_outdated",
    # One grade: other errors
    "attempt_out_of_order",
    "best_attempt_unknown",
    "grader_fault",
    "mark_above_maximum",
    "multiple_submissions",
    "not_graded",
    "override_without_submission",
    "score_outdated",
    "score_withheld",
    "submission_not_downloaded",
    # One grade: warnings
    "attempt_after_choice",
    "attempt_reopened",
    "draft_submission",
    "extension_before_deadline",
    "grading_flag",  # stored with an attempt, without its SubmissionCode
    "late_on_platform",
    "latest_attempt_lower",
    "marked_answer_changed",
    "no_late_rule",
    "override_below_score",
    "partner_not_credited",
    "question_points_changed",
    "submission_removed",
    "time_without_submission",
    "undated_replacement",
    "unknown_partner",
    # One grade: information
    "excused",
    "extension",
    "grading_note",  # stored with an attempt, without its SubmissionCode
    # One grade: warnings that only the class overview gives
    "no_submission",
    "stopped_at_limit",
    "too_late",
    "zero_score",
    # The class and its output files
    "common_failure",
    "foreign_workbook",
    "markers_disagree",
    "partial_download",
    "ran_unconfined",
    "workbook_not_writable",
]

SimilarityCode = Literal[
    "answers_not_compared", "flagged_pairs_omitted", "partner_pairs_omitted", "starter_code_not_stored"
]

ExportCode = Literal[
    # Refusals
    "ambiguous_grade_column",
    "grades_not_final",
    "maximum_mismatch",
    "multiple_markers",
    "no_grade_column",
    "no_id_column",
    "penalty_setting_missing",
    "unknown_grade_column",
    "unknown_maximum",
    "wrong_roster",
    # Warnings
    "earlier_attempt_penalized_by_lms",
    "excused_not_importable",
    "exempt_in_lms",
    "extension_unknown_to_lms",
    "feedback_undeliverable",
    "flagged_grade_exported",
    "grade_locked",
    "grade_possibly_locked",
    "grade_replaced",
    "late_work_exported_as_zero",
    "no_comment_columns",
    "nothing_submitted",
    "override_penalized_by_lms",
    "penalty_applied_by_grader",
    "score_above_maximum",
    "score_capped",
    "work_not_downloaded",
]

DiagnosticCode = Literal[SubmissionCode, SelfTestCode, GradeCode, SimilarityCode, ExportCode]
