"""The instructor's commands, which work on a course."""

from pathlib import Path

import click
lazy import msgspec

import grader
from grader.cli.options import PATH, course_option, jobs_option, open_selected_course
from grader.errors import GraderError
from grader.student import commands
from grader.text import escape_control_characters, format_points, pluralize
lazy from grader.cli.audit_output import print_audit
lazy from grader.cli.terminal import print_table, print_text, show_progress_bar
lazy from grader.course.release.notebooks.question_changes import describe_question_changes
lazy from grader.student.bundle import find_bundle_root


@click.command()
@click.argument("directory", metavar="DIR", type=PATH)
def init(directory: Path) -> None:
    """Start a course in DIR, from a small sample."""
    grader.init(directory)
    click.echo(
        escape_control_characters(f"Wrote a sample course in {directory}. Go there and run `grader demo`.")
    )


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
@course_option
def list_problems(as_json: bool) -> None:
    """List the course's problems."""
    summaries = grader.list_problems(open_selected_course())
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(summaries)))
    else:
        rows = [
            [
                summary.assignment,
                summary.id,
                format_points(summary.points or None),
                format_points(summary.written_points or None),
                summary.role,
            ]
            for summary in summaries
        ]
        print_table(["Assignment", "Problem", "Code", "Written", "Role"], rows, numeric=(2, 3))


@click.command()
@click.argument("assignment", required=False)
@click.option("--check", is_flag=True, help="Fail if starter/ is out of date, and leave it as it is.")
@jobs_option
@course_option
def build(assignment: str | None, check: bool, jobs: int | None) -> None:
    """Validate each problem, and generate the suites and starter/."""
    with show_progress_bar() as progress:
        built_assignments = grader.build(
            open_selected_course(), assignment, check=check, jobs=jobs, progress=progress
        )
    for suite in (suites.hidden for suites in built_assignments):
        case_count = sum(len(target.cases) for problem in suite.problems for target in problem.targets)
        counts = [f"{pluralize(len(suite.problems), 'problem')} validated"]
        if suite.notebooks:
            counts.append(pluralize(sum(len(problem.tests) for problem in suite.problems), "test"))
        if case_count:
            counts.append(pluralize(case_count, "hidden case"))
        print_text(f"{suite.assignment}: {', '.join(counts)}.")
    for suites in built_assignments:
        if suites.hidden.notebooks:
            imported_assignment = open_selected_course().assignment(suites.hidden.assignment)
            if changes := describe_question_changes(imported_assignment, suites):
                print_text(changes, "yellow")


@click.command()
@click.argument("assignment", required=False)
@click.option("--only", multiple=True, metavar="PROBLEM", help="Audit this problem alone. May be repeated.")
@click.option(
    "--seeds", type=click.IntRange(0, 10**4), default=20, show_default=True, help="How many seeds to try."
)
@click.option(
    "--mutant-seeds",
    type=click.IntRange(0, 10**4),
    default=3,
    show_default=True,
    help="On how many of those seeds to run the mutants.",
)
@click.option("--no-mutants", is_flag=True, help="Try only the seeds and the trivial solutions.")
@click.option("--quick", is_flag=True, help="Leave slow mutants uncounted, without waiting for the limit.")
@jobs_option
@course_option
def audit(
    assignment: str | None,
    only: tuple[str, ...],
    seeds: int,
    mutant_seeds: int,
    no_mutants: bool,
    quick: bool,
    jobs: int | None,
) -> None:
    """Find wrong answers that pass, right ones that fail, and unstable parts."""
    with show_progress_bar() as progress:
        audits = grader.audit(
            open_selected_course(),
            assignment,
            only=only,
            seeds=seeds,
            mutants=not no_mutants,
            mutant_seeds=mutant_seeds,
            quick=quick,
            jobs=jobs,
            progress=progress,
        )
    for result in audits:
        print_audit(result)
    click.get_current_context().exit(0 if all(result.passed for result in audits) else 1)


@click.command()
@click.argument("names", metavar="[ASSIGNMENT] [NAME]...", nargs=-1)
@click.option(
    "--out", default="figures", show_default=True, type=PATH, metavar="DIR", help="For the figures."
)
@course_option
def experiment(names: tuple[str, ...], out: Path) -> None:
    """Run experiments: in a course on the references, and in a bundle on its answers."""
    context = click.get_current_context()
    if "course" not in context.meta and find_bundle_root():
        context.invoke(commands.experiment, names=names)
    course = open_selected_course()
    assignment_names = [
        assignment.name
        for assignment in course.assignments()
        if (assignment.directory / "experiments").is_dir()
    ]
    if not (names or assignment_names):
        raise GraderError("This course has no experiments.")
    for name in names[:1] or assignment_names:
        grader.run_experiments(course, name, names[1:], out)


@click.command()
@click.argument("assignment")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="Where the bundle and its zip go.")
@click.option("--solutions", is_flag=True, help="Also write the staff's handout, beside the bundle.")
@click.option(
    "--gradescope", is_flag=True, help="Also write an autograder for Gradescope, beside the bundle."
)
@jobs_option
@course_option
def release(assignment: str, out: Path, solutions: bool, gradescope: bool, jobs: int | None) -> None:
    """Write the bundle that students get."""
    with show_progress_bar() as progress:
        result = grader.release(
            open_selected_course(),
            assignment,
            out,
            solutions=solutions,
            gradescope=gradescope,
            jobs=jobs,
            progress=progress,
        )
    is_imported = open_selected_course().assignment(assignment).is_imported
    smoke_test = "Its masters pass." if is_imported else "Its stubs fail, and its references pass."
    print_text(f"Release {result.release} of {assignment} holds no leak. {smoke_test}")
    if result.question_changes:
        print_text(result.question_changes, "yellow")
    print_text(f"Give students {result.archive}, and commit releases.json.", "bold")
    staff_paths = list(result.staff_handouts)
    if result.autograder:
        staff_paths.append(result.autograder)
    if staff_paths:
        print_text(f"For staff only: {', '.join(map(str, staff_paths))}")
