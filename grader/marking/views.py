"""Rendering the selected answer as the HTML fragments and the state that marking.js receives."""

from collections import Counter
from functools import cache
from typing import Any

import jinja2

from grader.gradebook.database.results import read_grading_details
from grader.marking.document_pages import group_pages, list_earlier_pages
from grader.marking.documents import DocumentRenderer, get_document_kind
from grader.marking.markdown import render_markdown
from grader.marking.question_queue import QuestionQueue, list_comment_lines
from grader.marking.selection import AnswerSelection
from grader.marking.session import MarkingSession
from grader.marking.submissions import SubmissionAnswers
from grader.models.marks import Mark
from grader.models.questions import get_marker_note, remove_marker_notes
from grader.models.results import GradingDetails
from grader.templating.pages import get_environment
from grader.text import format_list

_MAX_SUGGESTED_COMMENTS = 30
_MAX_PREFETCHED_IMAGES = 3
# The element of index.html with the id NAME is filled by the macro `render_NAME` of fragments.html.
_FRAGMENT_IDS = ("header", "answer", "reference", "rubric", "comments")


@cache
def get_marking_environment() -> jinja2.Environment:
    """Return the Jinja environment for this package's templates."""
    environment = get_environment().overlay(loader=jinja2.PackageLoader("grader.marking"))
    environment.filters |= {
        "render_markdown": render_markdown,
        "remove_marker_notes": remove_marker_notes,
        "get_marker_note": get_marker_note,
    }
    return environment


def render_view(selection: AnswerSelection, renderer: DocumentRenderer, show_names: bool) -> dict[str, Any]:
    """Return the HTML fragments for `selection`, and the state that marking.js needs.

    `renderer` counts and reads the documents. Names of students and files appear only if `show_names`.
    """
    session, queue, submission = selection.session, selection.queue, selection.submission
    question = queue.question
    mark = queue.marks.get(submission)
    score = session.assignment_info.compute_mark_score(question, mark)
    details_by_problem = read_grading_details(session.gradebook, submission.attempt, question.id)
    details = details_by_problem.get(question.id, GradingDetails())
    student_names = ""
    if show_names:
        student_names = format_list((member.student_names for member in selection.members), 500)
    earlier_answer, earlier_pages = None, []
    if mark and mark.has_score and (earlier_version := submission.get_earlier_version(mark.upload_digest)):
        earlier_answer = earlier_version.get_answer(question.id)
        earlier_pages = list_earlier_pages(submission, earlier_version, question.id, renderer, show_names)
    context = {
        "session": session,
        "selection": selection,
        "queue": queue,
        "question": question,
        "answer": submission.get_answer(question.id),
        "student_names": student_names,
        "mark": mark,
        "score": score,
        "rubric": {
            item_id: item
            for item_id, item in selection.rubric.items()
            if not item.is_removed or queue.item_counts[item_id]
        },
        "conflict_counts": _count_conflicts(session),
        "comment_options": _get_comment_options(queue, mark),
        "automatic_score": submission.attempt.scores.get(question.id),
        "definitions": [*details.definitions, *details.helpers],
        "page_groups": group_pages(submission, question.id, renderer, show_names),
        "earlier_answer": earlier_answer,
        "earlier_pages": earlier_pages,
    }
    macros = get_marking_environment().get_template("fragments.html").make_module(context)
    next_submission = queue.find_next_pending(submission)
    next_image_urls = _list_image_urls(next_submission, question.id) if next_submission else []
    return {
        "question_id": question.id,
        "anonymous_id": submission.anonymous_id,
        "member_ids": [member.anonymous_id for member in selection.members],
        "answer_digest": queue.answer_hashes[submission].digest,
        "score": score,
        "adjustment": mark.points if mark else 0,
        "html": {fragment_id: getattr(macros, f"render_{fragment_id}")() for fragment_id in _FRAGMENT_IDS},
        "prefetch_urls": next_image_urls[:_MAX_PREFETCHED_IMAGES],
    }


def _get_comment_options(queue: QuestionQueue, mark: Mark | None) -> dict[str, bool]:
    """Map the most frequent comment lines of `queue`, and those of `mark`, to whether `mark` has them."""
    selected_lines = list_comment_lines(mark)
    frequent_lines = {
        line for line, count in queue.comment_counts.most_common(_MAX_SUGGESTED_COMMENTS) if count > 0
    }
    # In the order of first use, so that their keyboard shortcuts are stable.
    suggested_lines = [line for line in queue.comment_counts if line in frequent_lines]
    return {line: line in selected_lines for line in (*suggested_lines, *selected_lines)}


def _count_conflicts(session: MarkingSession) -> Counter[str]:
    """Return the number of merge conflicts by the id of the question under which the page shows them."""
    counts: Counter[str] = Counter()
    first_question_id = next(iter(session.queues))
    for key, conflicts in session.conflicts.items():
        question_id = key.question_id if key.question_id in session.queues else first_question_id
        counts[question_id] += len(conflicts)
    return counts


def _list_image_urls(submission: SubmissionAnswers, question_id: str) -> list[str]:
    """Return the URL of the first image of each excerpt in the answer of `submission` to `question_id`."""
    urls = []
    for excerpt in submission.list_excerpts(question_id):
        document = submission.documents.get(excerpt.digest)
        if document and get_document_kind(document) in ("image", "paged"):
            page_number = next(iter(excerpt.pages), 1)
            urls.append(f"page/{submission.anonymous_id}/{excerpt.digest}/{page_number}")
    return urls
