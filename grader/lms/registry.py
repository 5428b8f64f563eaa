"""The list of platforms. The command line reads it without importing an adapter."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple
lazy from pkgutil import resolve_name

lazy from grader.lms.adapter import LmsAdapter
lazy from grader.lms.directory import DirectoryAdapter
lazy from grader.lms.nbgrader import NbgraderAdapter
lazy from grader.models.submission import DIRECTORY_PLATFORM


class LmsRegistration(NamedTuple):
    """`adapter_class` is "module:class" in `grader.lms`. It is instantiated with `name` and `title`."""

    name: str
    title: str
    adapter_class: str
    can_export: bool = True


# In the order in which the command line lists them.
LMS_REGISTRATIONS = (
    LmsRegistration("canvas", "Canvas", "canvas:CanvasAdapter"),
    LmsRegistration("moodle", "Moodle", "moodle.adapter:MoodleAdapter"),
    LmsRegistration("blackboard", "Blackboard", "blackboard:BlackboardAdapter"),
    LmsRegistration("brightspace", "Brightspace", "brightspace:BrightspaceAdapter"),
    LmsRegistration("gradescope", "Gradescope", "gradescope.adapter:GradescopeAdapter", can_export=False),
)
EXPORT_TARGETS = tuple(registration.name for registration in LMS_REGISTRATIONS if registration.can_export)


@cache
def load_adapters() -> Mapping[str, LmsAdapter]:
    """Return the adapters of every LMS and directory layout by name, in descending order of `priority`."""
    adapters: list[LmsAdapter] = [
        resolve_name(f"grader.lms.{adapter_class}")(name, title)
        for name, title, adapter_class, _ in LMS_REGISTRATIONS
    ]
    adapters += NbgraderAdapter("nbgrader", "nbgrader"), DirectoryAdapter(DIRECTORY_PLATFORM, "The directory")
    return {adapter.name: adapter for adapter in sorted(adapters, key=lambda adapter: -adapter.priority)}
