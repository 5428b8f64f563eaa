"""Stored grading results of attempts: a score and a result for each problem, and the written answers."""

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

from grader.gradebook.database.gradebook import Gradebook
from grader.gradebook.database.serialization import decode_json, encode_json, get_timestamp
from grader.models.diagnostics import list_flags
from grader.models.results import FailureSignature, GradingDetails, GradingRecord, ProblemResult
from grader.models.submission import Attempt, RawScore
from grader.models.written_work import WrittenWork

_SCORE_COLUMNS = """
    problem_id, status, score, max_score, feedback, detail, upload_digest, problem_version, cache_key,
    failure_signature, graded_at, result, grading_details
"""
_REPLACE_SCORE_QUERY = (
    f"REPLACE INTO scores (attempt_id, {_SCORE_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)


def save_grading_record(
    gradebook: Gradebook, attempt: Attempt, record: GradingRecord, cache_keys: Mapping[str, str]
) -> None:
    """Replace the results of `attempt` in `gradebook` by `record`. `cache_keys` are by problem id."""
    connection = gradebook._connection
    connection.execute(
        "UPDATE attempts SET notes = ?, flags = ?, partners = ?, sandbox_status = ? WHERE id = ?",
        (
            encode_json(record.result.notes),
            encode_json(list_flags(record.diagnostics)),
            encode_json(record.partners),
            encode_json(record.result.confinement),
            attempt.id,
        ),
    )
    versions, graded_at = dict(connection.execute("SELECT id, version FROM problems")), get_timestamp()
    rows = (
        (
            attempt.id,
            result.id,
            result.status,
            result.score,
            result.max_score,
            result.feedback,
            record.staff_messages.get(result.id, ""),
            attempt.upload_digest,
            versions[result.id],
            cache_keys[result.id],
            encode_json(record.failure_signatures[result.id])
            if result.id in record.failure_signatures
            else None,
            graded_at,
            encode_json(result),
            encode_json(record.grading_details.get(result.id, GradingDetails())),
        )
        for result in record.result.problems
    )
    connection.executemany(_REPLACE_SCORE_QUERY, rows)
    if record.written_work:
        save_written_work(gradebook, attempt.id, record.written_work)
        for content in record.documents.values():
            gradebook.file_store.add(content)
    gradebook.increment_revision()


def copy_scores(
    source: Gradebook, source_id: int, target: Gradebook, target_id: int, problem_ids: Collection[str]
) -> None:
    """Copy the results for `problem_ids` from the attempt `source_id` to the attempt `target_id`."""
    query = f"SELECT {_SCORE_COLUMNS} FROM scores WHERE attempt_id = ?"
    for problem_id, *values in source._connection.execute(query, [source_id]):
        if problem_id in problem_ids:
            target._connection.execute(_REPLACE_SCORE_QUERY, (target_id, problem_id, *values))


def read_scores(gradebook: Gradebook) -> Iterator[tuple[int, str, RawScore]]:
    """Yield `(attempt_id, problem_id, score)` for every raw score in `gradebook`."""
    intern_value: Any = cache(lambda value: value)  # most values recur for every student
    rows = gradebook._connection.execute("""
        SELECT attempt_id, failure_signature, problem_id, status, score, max_score, feedback, detail,
            upload_digest, problem_version, cache_key
        FROM scores
    """)
    for attempt_id, signature, *values in rows:
        problem_id, status, score, max_score, feedback, detail, digest, version, key = map(
            intern_value, values
        )
        raw_score = RawScore(
            status=status,
            score=score,
            max_score=max_score,
            feedback=feedback,
            staff_message=detail,
            upload_digest=digest,
            problem_version=version,
            cache_key=key,
            failure_signature=decode_json(signature, FailureSignature) if signature else None,
        )
        yield attempt_id, problem_id, raw_score


def read_problem_results(gradebook: Gradebook, attempt: Attempt) -> dict[str, ProblemResult]:
    """Return the results of `attempt` in `gradebook`, by problem id."""
    query = "SELECT problem_id, result FROM scores WHERE attempt_id = ?"
    rows = gradebook._connection.execute(query, [attempt.id]).fetchall()
    return {id: decode_json(text, ProblemResult) for id, text in rows}


def read_grading_details(
    gradebook: Gradebook, attempt: Attempt, problem_id: str | None = None
) -> dict[str, GradingDetails]:
    """Return the graded code and failing cases of `attempt` in `gradebook`, for `problem_id` or all."""
    query = "SELECT problem_id, grading_details FROM scores WHERE attempt_id = ?"
    rows = gradebook._connection.execute(query, [attempt.id]).fetchall()
    return {id: decode_json(text, GradingDetails) for id, text in rows if problem_id in (None, id)}


def read_written_work(gradebook: Gradebook, attempt: Attempt) -> WrittenWork | None:
    """Return the written answers of `attempt` in `gradebook`, or None if it has not been graded."""
    query = "SELECT content FROM written_answers WHERE attempt_id = ?"
    row = gradebook._connection.execute(query, [attempt.id]).fetchone()
    return decode_json(row[0], WrittenWork) if row else None


def save_written_work(gradebook: Gradebook, attempt_id: int, written_work: WrittenWork) -> None:
    """Store `written_work` for `attempt_id` in `gradebook`. The caller stores its documents."""
    query = "REPLACE INTO written_answers (attempt_id, content) VALUES (?, ?)"
    gradebook._connection.execute(query, (attempt_id, encode_json(written_work)))
