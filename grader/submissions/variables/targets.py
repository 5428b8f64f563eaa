"""Adds a submission's variables to its load plan, with their violations and diagnostics."""

import re
from collections.abc import Iterator

from grader.models.diagnostics import Diagnostic
from grader.submissions.compiler import is_import_unavailable
from grader.submissions.definition_lookup import MissingReason, describe_similar_name
from grader.submissions.plan_diagnostics import (
    check_analysis_limit,
    describe_skipped_import,
    describe_syntax_error,
)
from grader.submissions.planner import LoadPlan, ResolvedTarget, UnresolvedTarget
from grader.submissions.restrictions import find_violations
from grader.submissions.variables.planning import VariablePlanner, VariableScript


def add_variables(plan: LoadPlan, planner: VariablePlanner) -> None:
    """Add the variables that `planner` has resolved to `plan`."""
    plan.variable_planner = planner
    plan.diagnostics += check_analysis_limit([*planner.project.unparsed_paths, *planner.unsearched_paths])
    for script in dict.fromkeys(variable.script for variable in planner.variables.values()):
        planner.get_compiled_script(script.module.path)  # only the compiler detects some syntax errors
        plan.source_by_label |= script.source_by_label
        plan.diagnostics += _check_script(script)
        labels = script.source_by_label
        plan.unneeded_statements = [
            item for item in plan.unneeded_statements if item.block.label not in labels
        ]
    plan.targets |= {name: _resolve_target(planner, name) for name in planner.lookups}


def _check_script(script: VariableScript) -> Iterator[Diagnostic]:
    project = script.planner.project
    for statement in script.statements:
        if statement.syntax_error:
            yield describe_syntax_error(statement)
        elif statement.is_import:
            imported_name = statement.names.imports[0]
            if (
                is_import_unavailable(project, statement.module, imported_name)
                and imported_name.module[0] != "grader"
            ):
                yield describe_skipped_import(statement, imported_name.module[0], project.packages)


def _resolve_target(planner: VariablePlanner, name: str) -> ResolvedTarget | UnresolvedTarget:
    if not (variable := planner.variables.get(name)):
        return UnresolvedTarget("missing", *_describe_missing_variable(planner, name))
    script, (dependencies, definite_dependencies) = variable.script, variable.slice
    for statement in script.statements:
        if statement.syntax_error and statement in definite_dependencies:
            return UnresolvedTarget("error", describe_syntax_error(statement).message)
    # Any statement that runs could pass on a value, so all are guarded. Only an effect on the value counts.
    preceding_statements = set(
        script.statements[: script.statements.index(variable.answer.last_statement) + 1]
    )
    violations = sorted(
        find_violations(
            script.graph,
            preceding_statements.intersection(script.runnable_statements),
            planner.problems[name].forbid,
        ),
        key=lambda violation: (violation.is_optional, violation.statement not in definite_dependencies),
    )
    return ResolvedTarget(
        variable.answer.definition,
        dependencies,
        definite_dependencies,
        violations,
        script.modules.index(script.module),
        variable=variable,
    )


def _describe_missing_variable(planner: VariablePlanner, name: str) -> tuple[str, MissingReason | None]:
    """Return a message on why `planner` found no answer to the variable `name`, and its reason code."""
    stubs, history, name = (
        planner.lookups[name].stubs,
        planner.targets[name].history,
        planner.targets[name].global_name,
    )
    assignment_pattern = re.compile(rf"^[ \t]*{name} *=(?! *\.\.\.)", re.MULTILINE)
    if stubs:
        suffix = f" ({stubs[0].location})" if len(stubs) == 1 else ""
        return f"Not started: `{name}` has no value yet{suffix}.", "not_started"
    for block in planner.submission.text_cells:
        if assignment_pattern.search(block.text):
            return (
                f"`{name}` is in {block.location}, a Markdown or raw cell. Only code cells are graded.",
                None,
            )
    if history and name in planner.bound_names:
        return f"Not started: only given code or other answers assign `{name}`.", "not_started"
    other_names: list[str] = []
    for path, blocks in planner.submission.code.items():
        for block in blocks if path not in planner.submission.provided_paths else ():
            if match := assignment_pattern.search(block.text):
                location = block.location.with_line(block.text.count("\n", 0, match.start()) + 1)
                return (
                    f"`{name}` appears in {location}, but inside a function or a string. "
                    "Assign it at the top level.",
                    None,
                )
            other_names += re.findall(r"^(\w{1,100}) *=", block.text, re.MULTILINE)
    suggestion = describe_similar_name(
        name, (item for item in other_names if item not in planner.graded_names)
    )
    return f"No variable named `{name}` was found.{suggestion}", None if suggestion else "not_found"
