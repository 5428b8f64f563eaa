"""Finds the graded definitions that a target may reach through provided modules."""

from grader.models.diagnostics import SourceLocation
from grader.models.suite import Target
from grader.submissions.planner import LoadPlan, ResolvedTarget
from grader.submissions.source.modules import SourceBlock, SourceModule


def find_indirect_targets(plan: LoadPlan, target: Target) -> set[str]:
    """Return the graded names of `plan` that provided code may use while the cases of `target` run.

    That code is reached from the student's definition, a scenario or a `Provided` argument. If it takes a
    module as a value, as in `getattr(optim, name)`, each graded name of that module counts.
    """
    graph, resolution = plan.dependency_graph, plan.targets[target.function]
    if not (graph.project.linked_modules and isinstance(resolution, ResolvedTarget)):
        return set()
    roots = {statement for statement in resolution.dependencies if statement.module.is_provided}
    for name, scenario in target.scenarios.items():
        block = SourceBlock(SourceLocation(name), scenario.source)
        roots.update(SourceModule(f"<{name}>", [block]).statements)
    inputs = [value for case in target.cases for value in case.inputs]
    for module in graph.project.linked_modules:
        module_name = module.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        for name, bindings in module.bindings.items():
            # The encoding of `Provided("module.name")` contains that text.
            if any(f"{module_name}.{name}".encode() in value for value in inputs):
                roots.update(bindings)
    names = {
        name
        for statement in graph.find_dependencies(roots) - roots
        if not (statement.module.is_provided or statement.is_import)
        for name in statement.names.bound_names
    }
    return names & plan.targets.keys()
