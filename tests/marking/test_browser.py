"""End-to-end tests of the marking page in Chromium."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

import grader
from tests.support.marking import make_image, make_submission_files, start_marking_server
from tests.support.platforms import ROSTERS, UNSIGNED_TOTAL_SOURCE

SUBMISSION_FILES = (
    make_submission_files(
        "aokafor", "It does not, as $a + b = b + a$.", "It rises.", curve_png=make_image("red")
    )
    | make_submission_files("blindq", "Rounding differs.", code=UNSIGNED_TOTAL_SOURCE)
    | make_submission_files("iquispe", "Rounding differs.  \n\n")
)


@pytest.fixture(scope="module")
def browser():
    offline_flags = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline_flags)


@pytest.fixture
def open_page(browser):
    """Yield a function that opens a URL. At teardown, assert no script errors and no external requests."""
    context = browser.new_context()
    script_errors = []
    external_urls = []

    def block_request(route):
        external_urls.append(route.request.url)
        route.abort()

    def open_url(url):
        page = context.new_page()
        page.on("pageerror", script_errors.append)
        page.route(lambda request_url: not request_url.startswith(url), block_request)
        page.goto(url)
        return page if url.startswith("file:") else wait_until_idle(page)

    yield open_url
    context.close()
    assert script_errors == []
    assert external_urls == []


def wait_until_idle(page):
    """Wait until the step queue of `page` is empty, and return `page`."""
    page.wait_for_selector('body[aria-busy="false"]')
    return page


def type_keys(page, keys):
    """Type `keys` into `page`, wait for the resulting requests, and return `page`."""
    page.keyboard.type(keys)
    return wait_until_idle(page)


def navigate_to_answer(page, text):
    """Advance `page` to the answer that contains `text`, and return `page`."""
    for _ in SUBMISSION_FILES:
        if text in page.inner_text("#answer"):
            return page
        page.keyboard.press("ArrowRight")
        wait_until_idle(page)
    raise AssertionError(f"no answer contains {text!r}")


def test_all_answers_can_be_marked_with_the_keyboard(term, open_page):
    term.grade_download(SUBMISSION_FILES, ROSTERS["canvas"])
    with start_marking_server(term.output_directory) as (url, _):
        page = navigate_to_answer(open_page(url), "It does not")
        assert page.locator("#answer math").count() == 1
        assert "Okafor" not in page.content()
        assert "commutative" in page.inner_text("#reference")
        assert "def total" in page.inner_text("#reference")
        type_keys(page, "1n")  # two keystrokes per answer
        assert "2 identical answers" in page.inner_text("#answer")
        type_keys(page, "2cSay why.\n1un")
        assert page.input_value("#question") == "curve"
        navigate_to_answer(page, "2 blank answers")
        type_keys(page, "0n")
        page.wait_for_function("() => document.querySelector('#answer img').naturalWidth === 60")
        type_keys(page, "1p-0,25\nn")
        expect(page.locator("#message")).to_have_text("Every answer is marked.")
        type_keys(page, "[")
        navigate_to_answer(page, "It does not")
        type_keys(page, "ae0.75\n")
        page.reload()
        expect(page.locator("#score")).to_have_text("0.75 / 1.5")
        assert "Okafor, Amara" in type_keys(page, "i").inner_text("#answer")
    assert term.read_column("final_score") == {"aokafor": "8.5", "blindq": "5", "iquispe": "6.5"}
    report = open_page((term.output_directory / "reports/aokafor.html").as_uri()).inner_text("body")
    assert "8.5 / 9.5" in report
    assert "+0.75: Exact arithmetic." in report
    assert "Say why." in report
    assert "Rounding." not in report
    export_text = grader.export(term.output_directory, "canvas").grades.read_text("utf-8-sig")
    assert [line.rpartition(",")[2] for line in export_text.splitlines()[1:]] == ["8.5", "5", "6.5"]


def test_several_rubric_items_are_saved_in_one_edit(term, open_page):
    term.grade_download(make_submission_files("ada", "2*3*4"))
    with start_marking_server(term.output_directory) as (url, _):
        page = type_keys(open_page(url), "12re")
        for text in ("0.7", "", "0.2", "", "x0.1", "New."):
            page.keyboard.type(text, delay=30)
            page.keyboard.press("Enter" if text == "New." else "Tab")
        page.keyboard.press("Control+a")  # validation has focused the field with the invalid points
        type_keys(page, "0.1\n")
        type_keys(page, "3")
        assert page.inner_text("#score") == "1 / 1.5"
        assert page.inner_text("#answer .source") == "2*3*4"


def test_marks_survive_concurrent_tabs_a_regrade_and_a_killed_server(term, open_page):
    term.grade_download(SUBMISSION_FILES)
    with start_marking_server(term.output_directory) as (url, server):
        first_page = navigate_to_answer(open_page(url), "It does not")
        second_page = navigate_to_answer(open_page(url), "It does not")
        type_keys(first_page, "1cOne.\n")
        type_keys(second_page, "2cTwo.\n")
        with ThreadPoolExecutor() as executor:
            arguments = ["grade", "basics", term.root / "download", "--out", term.output_directory, "--force"]
            regrade_future = executor.submit(term.run_command, *arguments)
            navigate_to_answer(first_page, "Rounding differs")
            type_keys(first_page, "2")
            while not regrade_future.done():
                type_keys(first_page, "11")
            assert regrade_future.result().returncode == 0
            assert not first_page.is_visible("#message")
        server.kill()
        server.wait()
        expect(type_keys(first_page, "1n1").locator("#message")).to_contain_text("Not saved.")
    term.write_reports()
    assert term.read_column("total (written)") == {"aokafor": "1.5", "blindq": "0.5", "iquispe": "0.5"}
    assert "One.\nTwo." in (term.output_directory / "reports/aokafor.html").read_text()


def test_scripts_in_a_submission_are_not_executed(term, open_page):
    script = "window.executed = top.executed = 1"
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="{script}">'
    svg += f"<script>{script}</script></svg>"
    markup = f'<img src=x onerror="{script}"><script>{script}</script>{{{{7*7}}}}'
    answer = f"{markup} {svg} [a](javascript:{script}) ![](http://127.0.0.1:1/a.png) "
    answer += f"$\\text{{{markup}}}$ $\\href{{javascript:x}}{{y}}$"
    code = f"def total(x):\n    raise ValueError({markup!r})\n"
    term.grade_download(
        make_submission_files(
            "<b onclick=x>", answer, code=code, total_svg=svg, notes_html=markup, more_md=markup
        )
    )
    with start_marking_server(term.output_directory) as (url, _):
        page = type_keys(open_page(url), f"ic{markup}\n")
        page.wait_for_function("() => document.querySelector('#answer img').naturalWidth === 9")
        active_content_selector = (
            "main script, main svg, .prose img, .prose a, [onerror], [onload], [onclick]"
        )
        assert page.locator(active_content_selector).count() == 0
        assert page.evaluate("window.executed") is None
        for selector in ("#answer", "#reference", "#comments"):
            assert "<script>window.executed" in page.text_content(selector)
            assert "{{7*7}}" in page.text_content(selector)
        svg_page = page.context.new_page()
        svg_page.goto(url + page.get_attribute("#answer img", "src"))
        assert svg_page.evaluate("document.documentElement.tagName") == "svg"
        assert svg_page.evaluate("window.executed") is None


def test_scanned_pages_can_be_assigned_manually(term, open_page):
    term.grade_download(make_submission_files("ada", scan_pdf=make_image("red", "PDF", ["blue"])))
    with start_marking_server(term.output_directory) as (url, _):
        page = open_page(url)
        assert "Blank" not in page.inner_text("#answer")
        assert "2 pages not assigned" in page.inner_text("#answer")
        page.get_by_role("button", name="Assign here").last.click()
        wait_until_idle(page).get_by_label("Assign this page").select_option("")
        expect(page.locator("#answer > figure")).to_contain_text("page 2 of 2")
        page.wait_for_function("() => document.querySelector('#answer > figure img').naturalWidth > 0")
        assert "Blank" not in type_keys(page, "]").inner_text("#answer")
        expect(page.locator("#other-pages img:visible")).to_have_count(2)


def test_escape_cancels_an_edit(term, open_page):
    term.grade_download(make_submission_files("ada", "Yes."))
    with start_marking_server(term.output_directory) as (url, _):
        page = type_keys(open_page(url), "1p-0.25\n")
        for keys in ("e0.1", "cNever mind.", "p0.5"):
            type_keys(page, keys).keyboard.press("Escape")
            assert wait_until_idle(page).inner_text("#score") == "0.75 / 1.5", keys
            assert page.locator(".unsaved, .editing, [data-comment]").count() == 0, keys
        assert page.input_value("#new-comment") == ""
        assert page.input_value("#adjustment") == "-0.25"
        assert type_keys(page, "e").locator("[data-edit] input").first.input_value() == "1"
        assert type_keys(page, "\nu").inner_text("#score") == "1 / 1.5"
    assert "Never mind." not in (term.output_directory / "reports/ada.html").read_text()


def test_input_is_restored_after_a_rejected_action(term, open_page):
    term.grade_download(make_submission_files("ada", "Yes."))
    with start_marking_server(term.output_directory) as (url, server):
        page, other_page = open_page(url), open_page(url)
        type_keys(page, "1")
        type_keys(other_page, "e0.9\n")
        page.keyboard.press("e")
        fields = page.locator("[data-edit] > *")
        fields.nth(1).fill("First text.")
        fields.nth(3).fill("Second text.")
        expect(type_keys(page, "\n").locator("#message")).to_contain_text("changed elsewhere")
        assert [fields.nth(index).input_value() for index in (1, 3)] == ["First text.", "Second text."]
        assert "+0.9" in page.inner_text("#rubric")
        assert "Second text." in type_keys(page, "e\n").locator("[data-item]").last.inner_text()
        assert "First text." in page.locator("[data-item]").first.inner_text()

        term.grade_download(make_submission_files("ada", "No."))
        expect(type_keys(page, "cSay why.\n").locator("#message")).to_contain_text("Not saved")
        assert page.input_value("#new-comment") == "Say why."
        assert "Say why." in type_keys(page, "c\n").inner_text("#comments")

        assert type_keys(page, "p0.2x\n").is_visible("#message")
        assert type_keys(page, "2").input_value("#adjustment") == "0.2x"

        server.kill()
        server.wait()
        type_keys(page, "cOne.\ne0.3\n")
        assert page.input_value("#new-comment") == "One."
        assert fields.first.input_value() == "0.3"
