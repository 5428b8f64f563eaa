"""The images and pages that are displayed for an answer, and the detection of blank answers."""

import base64
import io
import re

import pillow_heif
import pytest
from PIL import Image

import grader
from tests.support.common import CORRECT_SOURCE, make_cell, make_notebook
from tests.support.marking import (
    format_answers_file,
    get_single_page_location,
    make_image,
    make_submission_files,
)


def list_dominant_channels(tab):
    """Return "r", "g" or "b" for each image that `tab` displays as part of the answer."""
    answer_html = tab.view["html"]["answer"].partition("<details")[0]
    channels = []
    for url in re.findall(r'<img src="([^"]+)"', answer_html):
        content = tab.client.get(f"/token/{url}").data
        pixel = Image.open(io.BytesIO(content)).convert("RGB").getpixel((5, 5))
        channels.append("rgb"[pixel.index(max(pixel))])
    return channels


def test_attached_embedded_and_linked_images_are_displayed(term, open_tab):
    pillow_heif.register_heif_opener()
    red_base64, blue_base64 = (base64.b64encode(make_image(colour)).decode() for colour in ("red", "blue"))
    cells = [
        make_cell(
            "### A curve [curve]\n![](attachment:image.png)",
            "markdown",
            attachments={"image.png": {"image/png": red_base64}},
        ),
        make_cell(
            "![](attachment:image.png)", "markdown", attachments={"image.png": {"image/png": [blue_base64]}}
        ),
        make_cell(f"![](data:image/png;base64,{red_base64}) ![](C:/Users/photo%201.JPG)", "markdown"),
    ]
    term.grade_download(
        {
            "ada/hw.ipynb": make_notebook(CORRECT_SOURCE, *cells),
            "ada/photo 1.jpg": make_image("green", "JPEG"),
        }
        | make_submission_files(
            "ben", curve="[proof](scan.pdf#pages=2-3)", scan_pdf=make_image("red", "PDF", ["green", "blue"])
        )
        | make_submission_files(
            "cy", curve=f"![](data:image/png;base64,{blue_base64})", curve_HEIC=make_image("green", "HEIF")
        )
    )
    tab = open_tab()
    assert list_dominant_channels(tab.open_answer("ada", "curve")) == ["r", "b", "g"]
    assert list_dominant_channels(tab.open_answer("ben", "curve")) == ["g", "b"]
    assert "1 page not assigned" in tab.html
    assert list_dominant_channels(tab.open_answer("cy", "curve")) == ["b", "g"]


PLOT_OUTPUT = {
    "output_type": "display_data",
    "data": {"image/png": base64.b64encode(make_image("red")).decode()},
}
# Files with content that belongs to no question. Each key is used as a student id.
UNASSIGNED_CONTENT_FILES = {
    "photo": {"IMG_1.jpg": make_image("red", "JPEG")},
    "word": {"hw.docx": "PK"},
    "corrupt pdf": {"scan.pdf": "%PDF-1.4 cut"},
    "online text": {"onlinetext.html": "<p>My proof</p>"},
    "before first question": {"answers.md": "# Mine\nMy proof\n" + format_answers_file()},
    "notebook": {"hw.ipynb": make_notebook(make_cell("My proof", "markdown"))},
    "plot": {"hw.ipynb": make_notebook(make_cell("plot()", outputs=[PLOT_OUTPUT]))},
    "misspelled id": {
        "answers.md": format_answers_file("Mine.", "Yes.")
        .replace("[total]", "[totl]")
        .replace("# Answers", "### [sources]")
    },
    "html comment": {"answers.md": format_answers_file("<!-- My proof -->")},
    "after last question": {"answers.md": format_answers_file() + "### Sources [sources]\nMy proof"},
    "custom heading": {
        "hw.ipynb": make_notebook(
            make_cell("### [total]", "markdown"), make_cell("## Mine\nA proof", "markdown")
        )
    },
    "code cell": {"hw.ipynb": make_notebook("# My proof")},
    "exported notebook": {"hw.py": "x = 1\n# ### Your answer [total]\n# My proof"},
    "report": {"report.html": "<p>A proof</p>"},
    "readme": {"README.md": "Run grader submit. My proof"},
    "in heading line": {"answers.md": "### The sum [Total]: my proof"},
    "rar": {"proofs.rar": "Rar!"},
    "unlinked page": {
        "answers.md": format_answers_file(curve="[](s.pdf#pages=1)"),
        "s.pdf": make_image("red", "PDF", ["blue"]),
    },
}


def test_answer_is_not_blank_if_the_submission_has_unassigned_content(term, open_tab):
    files = make_submission_files("ada") | {"ben.py": CORRECT_SOURCE}
    for student, extra_files in UNASSIGNED_CONTENT_FILES.items():
        files |= make_submission_files(student)
        files |= {f"{student}/{name}": content for name, content in extra_files.items()}
    term.grade_download(files)
    tab = open_tab()
    assert "2 blank answers" in tab.open_answer("ada", "total").html
    for student in UNASSIGNED_CONTENT_FILES:
        tab.open_answer(student, "total")
        assert len(tab.view["member_ids"]) == 1, student
        assert 'class="blank"' not in tab.html, student


@pytest.mark.parametrize("is_packet", [False, True])
def test_answer_is_not_blank_or_grouped_if_another_question_has_pages(term, open_tab, is_packet):
    page_counts = {"assigned": 1, "linked": 2, "named": 1, "referring": 1, "referring too": 1}
    term.grade_download(
        make_submission_files("ada")
        | make_submission_files("ben")
        | make_submission_files("assigned", scan_pdf=make_image("red", "PDF"))
        | make_submission_files("linked", "[all](scan.pdf)", scan_pdf=make_image("green", "PDF", ["blue"]))
        | make_submission_files("named", total_png=make_image("blue"))
        | make_submission_files("referring", curve="See my scan.", total_png=make_image("red"))
        | make_submission_files("referring too", curve="See my scan.", total_png=make_image("green"))
    )
    tab = open_tab().open_answer("assigned", "total")
    tab.send_action(
        "AssignPage", page=get_single_page_location(tab.html), question_id="total", is_assigned=True
    )
    assert not tab.view["is_rejected"]
    if is_packet:
        tab = open_tab(
            *grader.write_packets(term.output_directory, term.root / "uma.packet", questions=["curve"])
        )
    assert "2 blank answers" in tab.open_answer("ada", "curve").html
    tab.send_action("SetZeroScore", expected_score=None)
    for student, page_count in page_counts.items():
        tab.open_answer(student, "curve")
        assert len(tab.view["member_ids"]) == 1, student
        assert tab.view["score"] is None, student
        assert 'class="blank"' not in tab.html, student
        image_urls = re.findall(r'<img src="([^"]+)"', tab.html)
        status_codes = [tab.client.get(f"/token/{url}").status_code for url in image_urls]
        assert status_codes == [200] * page_count


def test_unmodified_bundle_has_blank_answers(term, open_tab, released):
    extracted_files = {
        f"ben/{name}": (released.bundle_directory / name).read_bytes()
        for name in ("answers.md", "basics.ipynb")
    }
    term.grade_download({"ada.zip": released.archive.read_bytes()} | extracted_files)
    assert "2 blank answers" in open_tab().html
