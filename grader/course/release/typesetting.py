"""Markdown with LaTeX to offline HTML and to PDF, through pandoc and Typst."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from grader.errors import GraderError
from grader.text import truncate_text

_TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
_FILTER_DIRECTORY = Path(__file__).with_name("filters")
_INSTALL_ADVICE = (
    "Handouts need pandoc 3.12 and Typst 0.15, or later. Install them from their makers, or with "
    "`micromamba create -p {} -c conda-forge pandoc typst`."
)
_BYLINE = re.compile(r"^(##.*\n\n+)((?:\*[\d.]+ point|`grader ).*\n(?:.+\n)*)", re.MULTILINE)
_INPUT_FORMAT = (
    "markdown+lists_without_preceding_blankline-blank_before_header-citations-implicit_figures"
    # Metadata is not part of the body, and native divs would turn indented HTML into code blocks.
    "-yaml_metadata_block-pandoc_title_block-latex_macros-native_divs-native_spans"
)


class TypesettingError(GraderError):
    """pandoc or Typst failed. `reason` is its first message, without positions in generated text."""

    def __init__(self, stderr: str) -> None:
        advice = (
            "" if "[WARNING]" in stderr else f" {_INSTALL_ADVICE.format(Path(sys.prefix, 'typesetting'))}"
        )
        super().__init__(
            f"The handout could not be typeset: {truncate_text(' '.join(stderr.split()), 600)}{advice}"
        )
        first_line = stderr.strip().partition("\n")[0]
        self.reason = re.sub(r"^(\[WARNING\]|error:) | at line \d+ column \d+", "", first_line)


def _find_executable(name: str) -> str:
    prefix = Path(sys.prefix, "typesetting")
    directories = [str(prefix / "bin"), str(prefix / "Library" / "bin"), os.environ.get("PATH", "")]
    if path := shutil.which(name, path=os.pathsep.join(directories)):
        return path
    raise GraderError(f"{name} was not found. {_INSTALL_ADVICE.format(prefix)}")


def require_programs() -> None:
    """Raise GraderError unless pandoc and Typst are installed."""
    _find_executable("pandoc")
    _find_executable("typst")


def inspect_texts(texts: Sequence[str]) -> bytes:
    """Parse each of the Markdown `texts` separately, and return the JSON of `filters/inspection.lua`."""
    command = [_find_executable("pandoc"), "lua", str(_FILTER_DIRECTORY / "inspection.lua"), _INPUT_FORMAT]
    return _run_command(command, json.dumps(texts).encode(), str(_FILTER_DIRECTORY))


def typeset_markdown(
    markdown: str, metadata: Mapping[str, str], resource_directory: Path
) -> tuple[bytes, bytes]:
    """Return `markdown` as HTML and as PDF, with pandoc `metadata` and pictures from `resource_directory`."""
    pandoc_command = [
        f"--from={_INPUT_FORMAT}",
        "--standalone",
        "--fail-if-warnings",
        "--metadata=lang:en",
        "--columns=150",
        f"--lua-filter={_FILTER_DIRECTORY / 'html.lua'}",
    ]
    pandoc_command += [f"--metadata={key}:{value}" for key, value in metadata.items()]
    html_options = [
        "--to=html5",
        "--math-method=mathml",
        "--embed-resources",
        f"--css={_TEMPLATE_DIRECTORY / 'handout.css'}",
    ]
    typst_options = [
        "--to=typst",
        f"--template={_TEMPLATE_DIRECTORY / 'handout.typ'}",
        "--extract-media=pictures",
    ]
    pandoc_command = [_find_executable("pandoc"), *pandoc_command, f"--resource-path={resource_directory}"]
    # Typst reads pictures only below its working directory, and the course may be read-only.
    with tempfile.TemporaryDirectory() as working_directory:
        page = _run_command([*pandoc_command, *html_options], markdown.encode(), working_directory)
        source = _run_command(
            [*pandoc_command, *typst_options], _adapt_for_typst(markdown).encode(), working_directory
        )
        return page, _run_command(
            [_find_executable("typst"), "compile", "--format=pdf", "-", "-"], source, working_directory
        )


def _adapt_for_typst(markdown: str) -> str:
    """Work around Typst, which does not space the columns of `cases` and does not stretch `\\lVert`."""
    # The line below a heading gives the points or the command, and must not end a page either.
    markdown = _BYLINE.sub(r"\1::: {typst:sticky=true}\n\2:::\n", markdown)
    cases_pattern = re.compile(r"\\begin\{cases\}.*?\\end\{cases\}", re.DOTALL)
    spaced_markdown = cases_pattern.sub(lambda match: match[0].replace("&", r"& \quad "), markdown)
    return re.sub(r"\\(left|right)\\[lr]Vert", r"\\\1\\|", spaced_markdown)


def _run_command(command: list[str], stdin: bytes, working_directory: str) -> bytes:
    process = subprocess.run(command, input=stdin, capture_output=True, cwd=working_directory)
    if process.returncode:
        raise TypesettingError(process.stderr.decode(errors="replace"))
    return process.stdout
