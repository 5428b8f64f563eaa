"""The template context of a release, and the rendering of its templates."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import msgspec

from grader.course.authoring.layout import Assignment
from grader.course.authoring.loading import enable_course_imports
from grader.course.authoring.outline import OutlineEntry, load_outline
from grader.course.authoring.source_code import CourseSource
from grader.course.authoring.stubs import generate_starter
from grader.course.release.experiments import load_experiments
from grader.course.release.markup.normalization import normalize_texts
from grader.course.release.markup.sources import SourceText, locate_excerpt, read_body
from grader.course.release.stated_limits import format_limits
from grader.course.release.stated_rules import list_rules
from grader.course.release.target_descriptions import describe_targets
from grader.models.bundle import EXPERIMENTS_DIRECTORY, ExperimentInfo, get_figure_path
from grader.models.questions import WrittenQuestion
from grader.models.suite import BuiltAssignment, Problem, get_module_path
from grader.submissions.answer_cells import format_code_block
from grader.submissions.release_stamps import format_release_stamp
from grader.submissions.restrictions import format_allowed_packages
from grader.submissions.written_answers import find_question_for_image, format_answer_heading
from grader.text import format_points

type _Converter = Callable[[SourceText], str]


class HandoutSection(NamedTuple):
    """One numbered part of the handout: a problem, a written question, or both.

    `given_names` are the function names of a provided problem.
    """

    number: int
    title: str
    problem: Problem | None
    statement: str
    question: WrittenQuestion | None
    is_extra: bool
    given_names: list[str]


@dataclass
class ReleaseContext:
    """An assignment's suites, outline, normalized texts and experiments, for the release number `release`.

    `texts` has the model answers and rubrics only if `includes_solutions` is true.
    """

    assignment: Assignment
    suites: BuiltAssignment
    release: int
    includes_solutions: bool = False

    def __post_init__(self) -> None:
        with enable_course_imports(self.assignment):
            self.entries = load_outline(self.assignment)
            self.starter = generate_starter(CourseSource(self.assignment), self.entries)
        experiments = load_experiments(self.assignment, self.entries)
        # The first pass collects the texts, since one may refer to an equation in a later one.
        sources: list[SourceText] = []

        def collect_source(source: SourceText) -> str:
            sources.append(source)
            return source.markdown

        self._convert_texts(experiments, collect_source)
        # Students' texts come first, so that their equation numbers do not depend on model answers.
        texts = normalize_texts(sorted(dict.fromkeys(sources), key=lambda source: source.is_staff_only))
        markdown_by_source = {text.source: text.markdown.strip() for text in texts}
        self.texts = [text for text in texts if self.includes_solutions or not text.source.is_staff_only]
        self._convert_texts(experiments, markdown_by_source.__getitem__)
        question_ids = [section.question.id for section in self.sections if section.question]
        # By question: the name of the first experiment that creates its figure.
        self.experiment_by_question = {
            find_question_for_image(name, question_ids): experiment.name
            for experiment in reversed(self.experiments)
            for name in experiment.figure_names
        }

    def _convert_texts(self, experiments: list[ExperimentInfo], convert: _Converter) -> None:
        """Set each attribute that holds the instructor's Markdown, passing that through `convert`."""
        directory = self.assignment.directory
        self.course_rules = convert(
            read_body(self.assignment.course.root / "assignments" / "README.md", "#(?!#)")
        )
        self.introduction = convert(read_body(directory / "README.md", "#(?!#)"))
        self.sections = [self._make_section(entry, convert) for entry in self.entries if entry.number]
        self.experiments = []
        for experiment in experiments:
            path = directory / EXPERIMENTS_DIRECTORY / f"{experiment.name}.py"
            title, text = (
                convert(locate_excerpt(path, part)) for part in (experiment.title, experiment.description)
            )
            self.experiments.append(msgspec.structs.replace(experiment, title=title, description=text))

    def _make_section(self, entry: OutlineEntry, convert: _Converter) -> HandoutSection:
        statement_path = self.assignment.directory / f"{entry.id}.md"
        question_path = self.assignment.directory / "written" / f"{entry.id}.md"
        return HandoutSection(
            entry.number,
            _escape_cell(
                convert(locate_excerpt(statement_path if entry.spec else question_path, entry.title))
            ),
            self.suites.public.get_problem(entry.id) if entry.is_graded else None,
            convert(read_body(statement_path)) if entry.spec else "",
            _convert_question(entry.question, question_path, convert) if entry.question else None,
            entry.role == "extra",
            entry.function_names if entry.role == "provided" else [],
        )

    @property
    def starter_modules(self) -> dict[str, str]:
        """The starter modules, by file name."""
        names = dict.fromkeys(
            target.path for problem in self.suites.public.problems for target in problem.targets
        )
        return {name: self.suites.starter_files[name].decode() for name in names}

    def render_template(self, template_name: str, **variables: Any) -> str:
        """Render the template `template_name` with this context and the additional `variables`."""
        return (
            get_template_environment()
            .get_template(template_name)
            .render(
                assignment_name=self.assignment.name,
                title=self.assignment.settings.title,
                course_title=self.assignment.course.settings.title,
                release_stamp=format_release_stamp(self.assignment.name, self.release),
                introduction=self.introduction,
                course_rules=self.course_rules,
                limits=format_limits(self.suites.public.problems),
                packages=format_allowed_packages(self.suites.public.packages),
                sections=self.sections,
                describe_targets=partial(describe_targets, stubs=self.starter.stubs),
                problems=self.suites.public.problems,
                questions=[section.question for section in self.sections if section.question],
                experiments=self.experiments,
                experiment_by_question=self.experiment_by_question,
                module_files=list(self.starter_modules),
                provided_paths=list(self.suites.public.provided_files),
                **variables,
            )
        )


def _convert_question(question: WrittenQuestion, path: Path, convert: _Converter) -> WrittenQuestion:
    return question._replace(
        title=convert(locate_excerpt(path, question.title)),
        text=convert(locate_excerpt(path, question.text)),
        figure=convert(locate_excerpt(path, question.figure)),
        model_answer=convert(locate_excerpt(path, question.model_answer, is_staff_only=True)),
        rubric=[
            (item_points, _escape_cell(convert(locate_excerpt(path, item, is_staff_only=True))))
            for item_points, item in question.rubric
        ],
    )


def _escape_cell(markdown: str) -> str:
    """Escape each pipe outside code and maths, which would end a table cell."""
    pattern = r"(`[^`]*`|\$\$.*?\$\$|\$[^$]*\$|\\.)|\|"
    return re.sub(pattern, lambda match: match[1] or r"\|", markdown)


def _escape_markdown(message: str) -> str:
    """Escape Markdown syntax in the feedback `message`, which is plain text with code in backticks."""
    pieces = message.split("`")
    pieces[::2] = [re.sub(r"[\\*_$<>\[\]^~@']", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def _format_code_list(items: Iterable[str]) -> str:
    return ", ".join(f"`{item}`" for item in items)


def _format_credit(point_count: float, is_extra: bool = False) -> str:
    unit = "point" if point_count == 1 else "points"
    suffix = " of extra credit" if is_extra else ""
    return f"{format_points(point_count)} {unit}{suffix}"


@cache
def get_template_environment() -> jinja2.Environment:
    """Return the environment of a release's templates."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("grader.course.release"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "escape_markdown": _escape_markdown,
        "format_code_block": format_code_block,
        "format_code_list": _format_code_list,
        "format_credit": _format_credit,
        "format_module_file": get_module_path,
        "format_points": format_points,
        "get_figure_path": get_figure_path,
        "list_rules": list_rules,
        "repr": repr,
    }
    environment.globals["format_heading"] = format_answer_heading
    return environment
