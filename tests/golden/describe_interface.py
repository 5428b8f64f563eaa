"""Print the commands or the Python API of the importable engine as JSON.

Usage: python describe_interface.py commands|api
"""

import inspect
import json
import re
import runpy
import sys
from annotationlib import Format

import click


def describe_parameter(parameter):
    """Return one line with all of a click parameter that a user's command line depends on."""
    fields, type_fields = parameter.to_info_dict(), parameter.type.to_info_dict()
    is_option = isinstance(parameter, click.Option)
    words = ["/".join(sorted(fields["opts"] + fields["secondary_opts"])) if is_option else "argument"]
    words += [] if is_option else [parameter.human_readable_name]
    words.append("flag" if fields.get("is_flag") else type_fields["name"])
    words += [f"{key}={type_fields[key]}" for key in ("min", "max") if type_fields.get(key) is not None]
    words += [f"choices={','.join(type_fields['choices'])}"] if "choices" in type_fields else []
    words += [key for key in ("required", "multiple") if fields[key]]
    words += [f"nargs={fields['nargs']}"] if fields["nargs"] != 1 else []
    words += [f"default={fields['default']}"] if fields["default"] not in (None, False, "", ()) else []
    return " ".join(words)


def describe_command(command, parent_context):
    """List the arguments in their order, and then the options by name."""
    parameters = command.get_params(click.Context(command, parent_context))
    lines = [describe_parameter(parameter) for parameter in parameters]
    return sorted(lines, key=lambda line: "" if line.startswith("argument") else line)


def print_commands(group, *_, **__):
    context = click.Context(group, **group.context_settings)
    commands = {name: group.get_command(context, name) for name in group.list_commands(context)}
    commands = {"grader": group} | commands
    print(json.dumps({name: describe_command(command, context) for name, command in commands.items()}))


def describe_signature(function):
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for name, parameter in signature.parameters.items()
        if name != "self"
    ]
    return str(inspect.Signature(parameters))


def describe_api():
    import grader
    import grader.judges

    descriptions = {}
    for module in (grader, grader.judges):
        for name in module.__all__:
            value = getattr(module, name)
            has_signature = inspect.isfunction(value) or hasattr(value, "__struct_fields__") or name == "Call"
            descriptions[f"{module.__name__}.{name}"] = describe_signature(value) if has_signature else ""
    # The docs call this parameter `description`, so only its position is pinned.
    key = "grader.judges.as_items"
    descriptions[key] = re.sub(r"length, \w+", "length, description", descriptions[key])
    methods = {
        grader.Course: "assignment assignments",
        grader.Lab: "data figure optional progress report say table",
        grader.Seed: "drawn_from",
        grader.judges.Judge: "check check_together resembles",
        grader.judges.Certificate: "objective",
    }
    for owner, names in methods.items():
        for name in names.split():
            descriptions[f"{owner.__name__}.{name}"] = describe_signature(getattr(owner, name))

    def reference():
        pass

    reference.__module__ = "solutions.example"
    target = grader.problem("example", reference, points=1, hint="A hint.")
    for name in ("also", "alternative", "cases", "mistake"):
        descriptions[f"problem().{name}"] = describe_signature(getattr(target, name))
    return descriptions


if __name__ == "__main__":
    if sys.argv.pop() == "api":
        print(json.dumps(describe_api()))
    else:
        click.Command.main = print_commands
        runpy.run_module("grader", run_name="__main__")
