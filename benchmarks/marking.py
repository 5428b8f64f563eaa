"""Time marking an answer and opening the next, in a small and a large class. See docs/speed.md."""

import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

import click

import grader
from benchmarks.batch import ASSIGNMENT
from grader.course.authoring.questions import load_assigned_questions


class MarkingClient:
    """An HTTP client that sends the marking page's requests to the server at `address`."""

    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self.connection, self.path = http.client.HTTPConnection(parts.netloc), f"{parts.path}step"
        self.view: dict[str, Any] = {}
        self.send_step()

    def send_step(self, **step: Any) -> None:
        """Post `step` for the current answer, and store the response in `view`."""
        location = {
            name: self.view[name]
            for name in ("question_id", "anonymous_id", "member_ids", "answer_digest")
            if self.view
        }
        self.connection.request(
            "POST", self.path, json.dumps(location | step), {"Content-Type": "application/json"}
        )
        self.view = json.load(self.connection.getresponse())

    def mark_answer(self) -> float:
        """Return the seconds to apply a rubric item and open the next unmarked answer."""
        start, item = time.perf_counter(), re.findall(r'data-item="(\w+)"', self.view["html"]["rubric"])[0]
        self.send_step(action={"type": "ToggleRubricItem", "item_id": item, "is_selected": True})
        if not self.view["score"]:
            raise click.ClickException("No mark was saved, so the time means nothing.")
        self.send_step(navigation="next_pending")
        return time.perf_counter() - start


@contextmanager
def start_marking_server(size: int) -> Iterator[tuple[MarkingClient, float]]:
    """Start a marking server for `size` students. Yield a client, and the server's startup seconds."""
    course = grader.open_course()
    questions = load_assigned_questions(course.assignment(ASSIGNMENT))
    with tempfile.TemporaryDirectory() as directory:
        for number in range(size):
            answers = (
                f"### [{question.id}]\n\n{question.model_answer}\n\nNumber {number}."
                for question in questions
            )
            Path(directory, f"class/s{number}").mkdir(parents=True)
            Path(directory, f"class/s{number}/answers.md").write_text("\n\n".join(answers), "utf-8")
        grader.grade(course, ASSIGNMENT, Path(directory, "class"), out := Path(directory, "out"))
        start, command = time.perf_counter(), [sys.executable, "-m", "grader", "mark", str(out)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                yield MarkingClient(server.stdout.readline().split()[1]), time.perf_counter() - start
            finally:
                server.terminate()


@click.command()
@click.option("--sizes", default=(50, 5000), type=(int, int), help="The two class sizes.")
@click.option("--rounds", default=300, help="How many answers are marked in each.")
def main(sizes: tuple[int, int], rounds: int) -> None:
    """Time marking an answer in two classes."""
    with ExitStack() as stack:
        clients = [stack.enter_context(start_marking_server(size)) for size in sizes]
        round_times = [[client.mark_answer() for client, _ in clients] for _ in range(rounds)]
    small_seconds, large_seconds = (median(times) for times in zip(*round_times, strict=True))
    for size, (_, startup_seconds), seconds in zip(
        sizes, clients, (small_seconds, large_seconds), strict=True
    ):
        click.echo(
            f"{size:6} students: {1000 * seconds:5.1f} ms an answer, "
            f"after a start-up of {startup_seconds:.1f} s"
        )
    click.echo(f"The large class takes {large_seconds / small_seconds:.2f} times as long.")


if __name__ == "__main__":
    main()
