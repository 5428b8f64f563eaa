"""The file names and the manifest of a released bundle. Released bundles store these keys."""

import msgspec
from msgspec import Struct, field

from grader.errors import GraderError
from grader.models.suite import Suite

SUPPORT_DIRECTORY = "selftest"
NEW_STARTER_DIRECTORY = "new-starter"
EXPERIMENTS_DIRECTORY = "experiments"
FIGURES_DIRECTORY = "figures"
MANIFEST_FILE_NAME = "release.json"
ANSWERS_FILE_NAME = "answers.md"
REPORT_FILE_NAME = "report.html"
MANIFEST_PATH = f"{SUPPORT_DIRECTORY}/{MANIFEST_FILE_NAME}"
SUITE_PATH = f"{SUPPORT_DIRECTORY}/public.suite"
_MAX_EMBEDDED_BYTES = 2 * 2**20  # of a provided file of an imported assignment


class BundleQuestion(Struct, omit_defaults=True):
    """A written question, which is marked manually."""

    id: str
    title: str
    points: float
    needs_figure: bool
    extra: bool
    experiment: str  # the name of the experiment that plots its figure, or empty
    starter_code: str = ""


class ExperimentInfo(Struct):
    """An experiment, with the graded functions that it requires and the figures that it plots."""

    name: str
    title: str
    description: str = field(name="text")
    required_functions: list[str] = field(name="needs")
    figure_names: list[str] = field(name="figures")


def get_figure_path(name: str) -> str:
    """Return the path of the figure `name`, relative to the bundle."""
    return f"{FIGURES_DIRECTORY}/{name}.png"


class BundleManifest(Struct):
    """The contents of a bundle. Student files are those that students edit; digests are by path."""

    assignment: str
    release: int
    questions: list[BundleQuestion]
    experiments: list[ExperimentInfo]
    student_file_digests: dict[str, str] = field(name="yours")
    staff_file_digests: dict[str, str] = field(name="ours")


def parse_manifest(content: bytes, display_name: object) -> BundleManifest:
    """Decode the JSON `content`. If it is invalid, raise a GraderError that names `display_name`."""
    try:
        return msgspec.json.decode(content, type=BundleManifest)
    except msgspec.DecodeError:
        raise GraderError(f"{display_name} is damaged. Take it again from the assignment's zip.") from None


def is_data_file(name: str) -> bool:
    """Return whether the provided file `name` is in the data directory."""
    return name.startswith("data/")


def serialize_suite(suite: Suite) -> bytes:
    """Encode `suite` without the content of its data files, which are large and stored separately."""
    files = dict(suite.provided_files)
    for name, content in suite.provided_files.items():
        # A notebook may overwrite its data on the student's disk, so the suite keeps what is small.
        if len(content) > _MAX_EMBEDDED_BYTES if suite.notebooks else is_data_file(name):
            files[name] = b""
    return msgspec.msgpack.encode(msgspec.structs.replace(suite, provided_files=files))
