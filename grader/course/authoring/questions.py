"""Parsing of the written questions, which are the files `written/ID.md` in an assignment's directory."""

import re
from pathlib import Path

from grader.course.authoring.layout import Assignment
from grader.errors import BuildError
from grader.models.questions import WrittenQuestion
from grader.text import decode_text
lazy from grader.course.notebooks.building import find_cached_recordings
lazy from grader.course.notebooks.loading import load_masters

_SECTION_HEADING = re.compile(
    r"^## *(Figure|Starter code|Model answer|Rubric) *$", re.MULTILINE | re.IGNORECASE
)
_CODE_BLOCK = re.compile(r"(`{3,}|~{3,})[^`\n]*\n((?:(?!\1).*\n)+)\1")
_RUBRIC_ITEM = re.compile(r"[-*] +(\d+(?:\.\d+)?) *: *(.+)", re.DOTALL)


def load_questions(assignment: Assignment) -> list[WrittenQuestion]:
    """Return every written question of `assignment`, sorted by file name or in its masters' order."""
    if assignment.is_imported:
        sources = find_cached_recordings(assignment) or load_masters(assignment)
        return [question for source in sources for question in source.questions]
    return [_read_question(path) for path in sorted(assignment.directory.glob("written/[!.]*.md"))]


def load_assigned_questions(assignment: Assignment) -> list[WrittenQuestion]:
    """Return the questions of `assignment` with its order and roles applied, without running course code."""
    questions = {question.id: question for question in load_questions(assignment)}
    names = dict.fromkeys(name for name in (*assignment.settings.order, *questions) if name in questions)
    roles = ((questions[name], assignment.get_problem_settings(name).role) for name in names)
    return [question._replace(extra=role == "extra") for question, role in roles if role != "omitted"]


def _read_question(path: Path) -> WrittenQuestion:
    preamble, *headings_and_bodies = _SECTION_HEADING.split(
        decode_text(path.read_bytes()).replace("\xa0", " ")
    )
    headings, bodies = headings_and_bodies[::2], headings_and_bodies[1::2]
    sections = {heading.lower(): body.strip() for heading, body in zip(headings, bodies, strict=True)}
    if len(sections) < len(headings):
        raise BuildError(
            f"{path} repeats '## Figure', '## Starter code', '## Model answer' or '## Rubric'. "
            "Keep one of each."
        )
    title, _, text = preamble.strip().partition("\n")
    if not re.fullmatch(r"\w+", path.stem, re.ASCII) or path.stem in ("partners", "sources"):
        raise BuildError(
            f"{path}: name it with letters, digits and underscores, and not 'partners' or 'sources'."
        )
    if not (title.startswith("#") and sections.get("model answer") and sections.get("rubric")):
        raise BuildError(f"{path} needs a '# Title' line, the question, '## Model answer' and '## Rubric'.")
    rubric = []
    for item in re.split(r"\n(?=\s*[-*] )", sections["rubric"]):
        if not (match := _RUBRIC_ITEM.fullmatch(item.strip())):
            raise BuildError(
                f"{path}: write each item of the rubric as '- POINTS: text', not {item.strip()[:40]!r}."
            )
        rubric.append((float(match[1]), " ".join(match[2].split())))
    return WrittenQuestion(
        path.stem,
        title.strip("# \t"),
        text.strip(),
        sections.get("figure", ""),
        sections["model answer"],
        rubric,
        starter_code=_parse_starter_code(path, sections.get("starter code")),
    )


def _parse_starter_code(path: Path, section: str | None) -> str:
    """Return the code in `section`, the body of '## Starter code' in `path`, or "" if it is None."""
    if section is None:
        return ""
    if not ((match := _CODE_BLOCK.fullmatch(section)) and match[2].strip()):
        raise BuildError(
            f"{path}: '## Starter code' must contain only one fenced code block, with at least a comment."
        )
    return match[2].rstrip().lstrip("\n")
