"""Factories for submissions with written answers, and a marking server in a subprocess."""

import io
import re
import subprocess
import sys
from contextlib import contextmanager

from PIL import Image

from tests.support.common import CORRECT_SOURCE


def format_answers_file(total="", curve=""):
    """Return the text of answers.md, with answers to the questions `total` and `curve`."""
    return f"# Answers\n\n### The order of a sum [total]\n\n{total}\n\n### A curve [curve]\n\n{curve}\n"


def make_submission_files(student, total="", curve="", code=CORRECT_SOURCE, **extra_files):
    """Return the files of `student` by path: `code`, the answers `total` and `curve`, and `extra_files`.

    In a keyword of `extra_files`, "_" stands for ".".
    """
    files = {"basics.py": code, "answers.md": format_answers_file(total, curve)}
    files |= {name.replace("_", "."): content for name, content in extra_files.items()}
    return {f"{student}/{name}": content for name, content in files.items()}


def make_image(colour, image_format="PNG", extra_page_colours=()):
    """Return a 60x40 image of `colour` in `image_format`, with a page for each of `extra_page_colours`."""
    extra_pages = [Image.new("RGB", (60, 40), page_colour) for page_colour in extra_page_colours]
    options = {"save_all": True, "append_images": extra_pages} if extra_pages else {}
    stream = io.BytesIO()
    Image.new("RGB", (60, 40), colour).save(stream, image_format, **options)
    return stream.getvalue()


def get_single_page_location(html):
    """Return the `page` of an AssignPage action for the first document in `html`, which has one page."""
    return {"digest": re.search(r'data-digest="(\w+)"', html)[1], "page": 1, "page_count": 1}


@contextmanager
def start_marking_server(output_directory, marker="tam"):
    """Run `grader mark` on `output_directory` as `marker`. Yield the URL that it prints, and the process."""
    command = [sys.executable, "-m", "grader", "mark", str(output_directory), "--marker", marker]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0], process
        finally:
            process.terminate()
