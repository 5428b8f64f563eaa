"""The digests in `releases.json`, which decide whether a release number rises.

The input of `compute_content_digest` is a frozen stored format. Any change to its bytes raises the release
number of every course, and flags all work as made from an older release. It is the MessagePack array

    [canonical handout, starter files, shipped files, [version, hints] of each public problem, ...]

The canonical handout is the Markdown handout of version 0.1.0. Nobody reads it, and it does not follow the
templates. Never reword a string in this module, and never replace a formatter here with a shared one.

Course content that this format lacks goes into `compute_supplement_digest`, whose input is frozen too.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from grader.course.authoring.layout import Assignment
from grader.course.authoring.outline import OutlineEntry
from grader.course.release.experiments import load_experiments, read_experiment_files
from grader.models.bundle import ExperimentInfo
from grader.models.suite import BuiltAssignment, Problem, Suite
from grader.submissions.written_answers import find_question_for_image
from grader.text import decode_text

_GIVEN_HEADER = b'"""Functions that this assignment gives you. The staff\'s copy is used in grading."""'
_EXPERIMENTS_HEADER = """
## Experiments

These run your own functions on real data, and draw the figures that the written questions discuss.
`submit` packs the figures for you. Each takes about a minute at most if your code lets NumPy do the large
loops, and longer if not. Their source is in `experiments/`.
"""


def compute_content_digest(
    assignment: Assignment, entries: list[OutlineEntry], suites: BuiltAssignment
) -> str:
    """Return a digest of the texts, files and public cases of `assignment`, whose outline is `entries`."""
    experiments = load_experiments(assignment, entries)
    shown_entries = [entry for entry in entries if entry.number]
    shipped_files = suites.public.provided_files | read_experiment_files(assignment, experiments)
    parts: list[object] = [
        "".join(_format_handout(assignment, shown_entries, suites.public, experiments)),
        _freeze_given_header(suites.starter_files, suites.given_source),
        _freeze_given_header(shipped_files | assignment.read_optional_data(), suites.given_source),
    ]
    parts += [(problem.compute_version(), problem.hints) for problem in suites.public.problems]
    return compute_digest(parts)


def compute_supplement_digest(
    assignment: Assignment, entries: list[OutlineEntry], pictures: Mapping[str, bytes]
) -> str:
    """Return a digest of what the content digest omits: `pictures`, some titles, starter code."""
    readme_paths = [assignment.directory / "README.md", assignment.directory.parent / "README.md"]
    # The canonical handout drops any first heading, but students see one below level 1.
    first_headings = [re.findall(r"\A\s*(##.*)", _read_text(path)) for path in readme_paths]
    question_titles = [entry.question.title for entry in entries if entry.number and entry.question]
    titles = [assignment.course.settings.title, assignment.settings.title]
    # Without starter code, the input has only the first four items.
    starter_code = [
        (entry.id, entry.question.starter_code)
        for entry in entries
        if entry.number and entry.question and entry.question.starter_code
    ]
    return compute_digest([titles, question_titles, first_headings, sorted(pictures.items()), *starter_code])


def compute_digest(parts: list[object]) -> str:
    """Return a digest of the MessagePack array of `parts`."""
    return hashlib.sha256(msgspec.msgpack.encode(parts)).hexdigest()[:16]


def _freeze_given_header(files: dict[str, bytes], given_source: bytes) -> dict[str, bytes]:
    """Replace the first paragraph of the generated `given.py`, which is the engine's wording."""
    if not given_source:
        return files
    return files | {"given.py": _GIVEN_HEADER + b"\n\n" + given_source.partition(b"\n\n")[2]}


def _format_handout(
    assignment: Assignment, entries: list[OutlineEntry], suite: Suite, experiments: list[ExperimentInfo]
) -> Iterator[str]:
    problems = {problem.id: problem for problem in suite.problems}
    question_ids = [entry.id for entry in entries if entry.question]
    experiment_by_question = {
        find_question_for_image(figure_name, question_ids): experiment.name
        for experiment in reversed(experiments)
        for figure_name in experiment.figure_names
    }
    yield f"{_read_body(assignment.directory / 'README.md')}\n\n"
    yield from _format_points_table(entries, problems)
    yield from _format_instructions(assignment.name, suite, has_questions=bool(question_ids))
    yield f"{_read_body(assignment.directory.parent / 'README.md')}\n\n"
    for entry in entries:
        statement = _read_body(assignment.directory / f"{entry.id}.md") if entry.spec else ""
        yield from _format_problem(entry, problems.get(entry.id), statement)
        yield from _format_question(entry, bool(statement), experiment_by_question.get(entry.id))
    if experiments:
        yield _EXPERIMENTS_HEADER
    for experiment in experiments:
        yield from _format_experiment(experiment)


def _format_points_table(entries: list[OutlineEntry], problems: Mapping[str, Problem]) -> Iterator[str]:
    yield "| | Problem | File | Code | Written |\n|-:|:--------------------|:----------|----:|----:|\n"
    for entry in entries:
        problem = problems.get(entry.id)
        title = f"{entry.title} *(extra credit)*" if entry.role == "extra" else entry.title
        modules = "given" if entry.role == "provided" else ""
        if problem:
            modules = _format_modules([problem])
        code_points = _format_points(problem.points) if problem else ""
        written_points = _format_points(entry.question.points) if entry.question else ""
        yield f"| {entry.number} | {title} | {modules} | {code_points} | {written_points} |\n"
    for title, is_extra in [("Points", False), ("Extra credit", True)]:
        if group := [entry for entry in entries if (entry.role == "extra") == is_extra]:
            code_points = _format_points(
                sum(problems[entry.id].points for entry in group if entry.id in problems)
            )
            written_points = _format_points(sum(entry.question.points for entry in group if entry.question))
            yield f"| | **{title}** | | **{code_points}** | **{written_points}** |\n"


def _format_instructions(assignment_name: str, suite: Suite, *, has_questions: bool) -> Iterator[str]:
    yield f"\n## How to work\n\nFill in the stubs, either in the modules ({_format_modules(suite.problems)}) "
    yield f"or in the notebook (`{assignment_name}.ipynb`).\n"
    if has_questions:
        yield "Written answers go in `answers.md`, or in the notebook's answer cells.\n"
    yield "`grader check` tests your code, `grader hint PROBLEM` helps, "
    yield "and `grader submit` packs the file to hand in.\n"
    yield "`README.md` says how to install them. Your grade comes from other cases of the same kinds.\n\n"
    packages = [name for name in suite.packages if name not in ("mpl_toolkits", "pylab")]
    yield f"You may import {', '.join(['the standard library', *packages])}.\n\n"


def _format_problem(entry: OutlineEntry, problem: Problem | None, statement: str) -> Iterator[str]:
    yield f"## {entry.number}. {entry.title}\n\n"
    if problem:
        credit = _format_credit(problem.points, entry)
        yield f"{credit} Problem `{entry.id}`, in {_format_modules([problem])}.\n"
        if problem.forbid:
            yield f"Not allowed: {_format_forbidden_names(problem.forbid)}.\n"
        yield "\n"
    elif entry.role == "provided":
        yield f"*This code is given to you:* `given.py` holds {_format_names(entry.function_names)}.\n\n"
    yield f"{statement}\n\n"


def _format_question(entry: OutlineEntry, has_statement: bool, experiment_name: str | None) -> Iterator[str]:
    if not (question := entry.question):
        return
    if has_statement:
        yield f"### Written: {question.title}\n\n"
    yield f"{_format_credit(question.points, entry)} Answer under `[{entry.id}]` in `answers.md`.\n\n"
    yield f"{question.text}\n"
    if question.figure:
        yield f"\n**Required figure.** {question.figure} "
        if experiment_name:
            yield f"The experiment `{experiment_name}` draws it.\n"
        else:
            yield f"Save it as `{entry.id}.png` in the assignment's folder.\n"
    yield "\n"


def _format_experiment(experiment: ExperimentInfo) -> Iterator[str]:
    yield f"\n### {experiment.title}\n\n`grader experiment {experiment.name}`\n\n{experiment.description}\n\n"
    if experiment.required_functions:
        yield f"It uses your {_format_names(experiment.required_functions)}.\n"
    if experiment.figure_names:
        yield f"It draws {_format_names(f'figures/{name}.png' for name in experiment.figure_names)}.\n"


def _format_forbidden_names(names: list[str]) -> str:
    """List up to three `names` in full. Group more by package, after the operators and methods."""
    if len(names) <= 3:
        return _format_names(names)
    operations = [name for name in names if name.startswith(("@", "."))]
    members_by_package: dict[str, dict[str, None]] = {}
    for name in names:
        if name not in operations:
            members_by_package.setdefault(name.partition(".")[0], {})[name.rpartition(".")[2]] = None
    packages_by_members: dict[str, list[str]] = {}
    for package, members in members_by_package.items():
        packages_by_members.setdefault(_format_names(members), []).append(f"`{package}`")
    groups = [f"{members} from {' or '.join(packages)}" for members, packages in packages_by_members.items()]
    return "; ".join(filter(None, [_format_names(operations), *groups]))


def _format_modules(problems: Iterable[Problem]) -> str:
    return _format_names(dict.fromkeys(target.path for problem in problems for target in problem.targets))


def _format_names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _format_credit(points: float, entry: OutlineEntry) -> str:
    unit = "point" if points == 1 else "points"
    suffix = " of extra credit" if entry.role == "extra" else ""
    return f"*{_format_points(points)} {unit}{suffix}.*"


def _format_points(points: float) -> str:
    return f"{points:.2f}".rstrip("0").rstrip(".")


def _read_text(path: Path) -> str:
    return decode_text(path.read_bytes()) if path.is_file() else ""


def _read_body(path: Path) -> str:
    """Return the Markdown at `path` without its first heading, and with later headings at level 4."""
    pieces = re.split(r"(?ms)(^```.*?^```)", re.sub(r"\A\s*#.*", "", _read_text(path)).strip())
    pieces[::2] = [re.sub(r"(?m)^#{1,4} ", "#### ", piece) for piece in pieces[::2]]
    return "".join(pieces)
