"""Running a scenario: a staff function that drives the student's definitions and returns what it observed."""

import linecache
from collections.abc import Callable, Mapping
from traceback import walk_tb
from typing import Any, NoReturn

SCENARIO_FILE_NAME = "<scenario>"


def bind_scenario(
    name: str, source: str, namespace: Mapping[str, Any], target_namespaces: Mapping[str, Mapping[str, Any]]
) -> Callable[..., Any]:
    """Return the scenario `name` that `source` defines, with its first parameter bound to the student's code.

    A graded name comes from its entry of `target_namespaces`, and any other from the globals `namespace`.
    """

    class StudentCode:
        def __getattr__(self, attribute: str) -> Any:
            definitions = target_namespaces.get(attribute, namespace)
            if attribute not in definitions:
                raise AttributeError(f"your code does not define '{attribute}'")
            return definitions[attribute]

        def __setattr__(self, attribute: str, value: Any) -> NoReturn:
            raise AttributeError(f"a scenario cannot assign code.{attribute}: pass the value as an argument")

    def run_scenario(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True  # for pytest
        linecache.cache[SCENARIO_FILE_NAME] = (
            len(source),
            None,
            source.splitlines(keepends=True),
            SCENARIO_FILE_NAME,
        )
        # The source runs again for each case, so that its helpers keep no state.
        scenario_globals: dict[str, Any] = {"__name__": __name__}
        exec(compile(source, SCENARIO_FILE_NAME, "exec", dont_inherit=True, optimize=0), scenario_globals)
        return scenario_globals[name](StudentCode(), *args, **kwargs)

    return run_scenario


def find_scenario_line(error: BaseException) -> int:
    """Return the line of the innermost frame of `error` that is in a scenario, or 0."""
    lines = [
        line for frame, line in walk_tb(error.__traceback__) if frame.f_code.co_filename == SCENARIO_FILE_NAME
    ]
    return (lines[-1] or 0) if lines else 0
