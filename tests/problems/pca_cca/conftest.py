import shutil

import pytest

import grader
from tests.support.common import ROOT


@pytest.fixture(scope="session")
def copy_course(tmp_path_factory):
    """Return a function that copies the course without the optional directory `data/yalefaces`."""

    def create_copy():
        root = tmp_path_factory.mktemp("pca_cca")
        for directory in ("assignments", "solutions", "data"):
            shutil.copytree(ROOT / directory, root / directory, ignore=shutil.ignore_patterns("yalefaces"))
        shutil.copy(ROOT / "course.toml", root)
        return grader.open_course(root)

    return create_copy
