"""`nbgrader autograde` in shards, each a copy of the course, so that none waits for another's database."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from textwrap import indent
from typing import override

from benchmarks.peers.assignment import (
    ASSIGNMENT_NAME,
    IMPORTS,
    NOTEBOOK_FILE_NAME,
    SubmissionsByStudent,
    write_files,
)
from benchmarks.peers.graders.assertions import build_assertions
from benchmarks.peers.graders.base import PeerRun, Scores, run_setup_command
from benchmarks.peers.notebooks import CellJson, convert_to_notebook, create_code_cell, create_notebook
from benchmarks.peers.processes import GraderCommand

# Without IgnorePattern, a warning would fail a test cell.
_CONFIG_TEMPLATE = """\
c.CourseDirectory.course_id = "peers"
c.Execute.timeout = {seconds}
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "."
"""
_SCORES_QUERY = """
SELECT student_id, sum(auto_score) FROM grade
JOIN submitted_notebook ON submitted_notebook.id = grade.notebook_id
JOIN submitted_assignment ON submitted_assignment.id = submitted_notebook.assignment_id
WHERE auto_score IS NOT NULL GROUP BY student_id
"""


def _create_test_cell(name: str, bodies: list[str]) -> CellJson:
    """Return one cell with partial credit: each cell costs a round trip to the kernel and the database."""
    checks = (
        f"try:\n{indent(body, '    ')}    points += 1\nexcept Exception:\n    pass\n" for body in bodies
    )
    flags = {"grade": True, "solution": False, "locked": True, "schema_version": 3}
    metadata = {"nbgrader": flags | {"grade_id": name, "points": len(bodies)}}
    return create_code_cell(f"{IMPORTS}\npoints = 0\n{''.join(checks)}points", id=name, metadata=metadata)


class Nbgrader(PeerRun):
    """nbgrader, which grades notebooks."""

    name = "nbgrader"

    @override
    def prepare_commands(self, submissions: SubmissionsByStudent) -> list[GraderCommand]:
        course = self.directory / "course"
        cells = (
            _create_test_cell(name, bodies)
            for name, bodies in build_assertions(self.assignment.suites.hidden).items()
        )
        settings = _CONFIG_TEMPLATE.format(seconds=self.assignment.seconds_per_function).encode()
        write_files(
            course,
            {
                f"source/{ASSIGNMENT_NAME}/{NOTEBOOK_FILE_NAME}": create_notebook(*cells),
                "nbgrader_config.py": settings,
            },
        )
        run_setup_command([self.get_executable("nbgrader"), "generate_assignment", ASSIGNMENT_NAME], course)
        released_cells = json.loads((course / "release" / ASSIGNMENT_NAME / NOTEBOOK_FILE_NAME).read_bytes())[
            "cells"
        ]
        commands = []
        for directory, shard in self.split_into_shards(submissions):
            shutil.copytree(course, directory)
            for student, submission in shard.items():
                files = convert_to_notebook(submission)
                with suppress(json.JSONDecodeError):  # a broken notebook is submitted unchanged
                    notebook = json.loads(files[NOTEBOOK_FILE_NAME])
                    notebook["cells"] += released_cells
                    files[NOTEBOOK_FILE_NAME] = json.dumps(notebook).encode()
                write_files(directory / "submitted" / student / ASSIGNMENT_NAME, files)
            commands.append(
                GraderCommand(
                    [self.get_executable("nbgrader"), "autograde", ASSIGNMENT_NAME], directory, len(shard)
                )
            )
        return commands

    @override
    def read_scores(self) -> Scores:
        scores: Scores = {}
        for path in self.directory.glob("shard*/gradebook.db"):
            with closing(sqlite3.connect(path)) as gradebook:
                scores.update(gradebook.execute(_SCORES_QUERY))
        return scores
