"""`grader init`: create a course from the sample."""

import re
import secrets
from os import PathLike
from pathlib import Path

import grader
from grader.course.authoring.layout import Course, list_files_recursively, open_course
from grader.errors import GraderError


def init(folder: str | PathLike[str]) -> Course:
    """Copy the sample course, with a random hidden seed, to the new or empty directory `folder`."""
    directory, sample_directory = Path(folder), Path(grader.__file__).with_name("sample")
    files = {
        directory / path.relative_to(sample_directory): path.read_bytes()
        for path in list_files_recursively(sample_directory)
    }
    seed_line = b"hidden_seed = %d" % secrets.randbits(60)
    files[directory / "course.toml"] = re.sub(
        rb"hidden_seed = \d+", seed_line, files[directory / "course.toml"]
    )
    try:
        if directory.exists() and any(not path.name.startswith(".") for path in directory.iterdir()):
            raise GraderError(f"{directory} is not empty. Name a new directory for the course.")
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise GraderError(f"Cannot write a course in {directory}: {error.strerror}.") from None
    return open_course(directory)
