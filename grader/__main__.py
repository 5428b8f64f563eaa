"""The entry point of `grader` and of `python -m grader`."""

import os
import sys

lazy from grader.cli import create_staff_command_group
lazy from grader.student.command_line import create_command_group, run_command_group

_FORKING_COMMANDS = ("check", "run", "submit")


def main() -> None:
    """Run the command that `sys.argv` names, and exit."""
    # A self-test forks this process, whose hash seed decides the order of a set of strings. Grading uses 0.
    will_fork = sys.platform == "linux" and len(sys.argv) > 1 and sys.argv[1] in _FORKING_COMMANDS
    if will_fork and os.environ.get("PYTHONHASHSEED") != "0":
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONHASHSEED": "0"})
    # The students' wheel has no `cli` package.
    is_staff_installation = os.path.isdir(os.path.join(os.path.dirname(__file__), "cli"))
    run_command_group(create_staff_command_group() if is_staff_installation else create_command_group({}))


if __name__ == "__main__":
    # `python -m` prepends the working directory, where a student's random.py would shadow the standard one.
    sys.path[:] = [entry for entry in sys.path if entry != os.getcwd()]
    main()
