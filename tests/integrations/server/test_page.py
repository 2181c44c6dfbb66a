"""The page and the view in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from anamnex.formats.writing import write_documents
from tests.formats.annotated import ASTHMA, note

NOTE = "🤒 𠮷 <img src=x onerror=alert(1)></div> &amp;\nNo fever. Severe pain in the left knee."
DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """A page that must stay clear of script errors, blocked content and other machines."""
    page, faults, urls = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.dismiss()))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert not faults
    assert all(url.startswith(("http://127.0.0.1:", "file:", "blob:")) for url in urls)


def downloaded(page):
    with page.expect_download() as started:
        page.click("#download")
    return started.value.path().read_bytes()


def test_a_pasted_note_stays_text_and_downloads_as_the_commands_table(page, server, command_output):
    page.goto(server.url)
    page.fill("#note", NOTE)
    page.click("#extract")
    expect(page.locator(".text .entity.absent")).to_have_text("fever")
    assert page.text_content(".text") == NOTE
    page.fill("#note", "Typed later, and not extracted.")
    assert downloaded(page) == command_output("--text", NOTE, "--to", "csv")


def test_a_dropped_file_downloads_whole(page, server, command_output, tmp_path):
    table = tmp_path / "カルテ.csv"
    table.write_text("番号;病棟;本文\n" + "".join(f"{n:03};東;発熱はない。咳がある。\n" for n in range(60)), "cp932")
    page.goto(server.url)
    page.evaluate(DROP, [table.name, list(table.read_bytes())])
    expect(page.locator("#status")).to_contain_text("60 notes. The first 50 are shown")
    assert downloaded(page) == command_output(table, "--to", "csv")


def test_an_unclear_table_is_explained_and_its_column_can_be_named(page, server):
    page.goto(server.url)
    page.set_input_files("#file", {"name": "a.csv", "mimeType": "text/csv", "buffer": b"am,pm\nNo fever.,Has cough.\n"})
    expect(page.locator("#faults")).to_contain_text("Give “Text column” one of: am, pm")
    page.fill("[name=text_column]", "pm")
    page.keyboard.press("Enter")
    expect(page.locator(".text")).to_have_text("Has cough.")
    page.set_input_files("#file", {"name": "b.txt", "mimeType": "text/plain", "buffer": b"x" * 5_000_000})
    expect(page.locator("#faults")).to_contain_text("over 1,000,000 bytes")
    expect(page.locator("#download")).to_be_hidden()


def test_the_page_asks_for_the_key_and_fits_a_phone(page, locked_server):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(locked_server.url)
    page.click("[data-example=ja]")
    page.fill("#key", "open-sesame")
    page.keyboard.press("Enter")
    expect(page.locator(".text")).to_have_attribute("lang", "ja")
    assert page.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.parametrize("place", ["file", "notebook"])
def test_hover_and_focus_show_cues_codes_and_ties(page, tmp_path, place):
    document = note("asthma", assertion="absent", codes=ASTHMA, attributes=[("negation", "denied"), ("body", "lung")])
    if place == "file":
        write_documents([document, document], tmp_path / "view.html")
        page.goto((tmp_path / "view.html").as_uri())
    else:
        page.set_content(document._repr_html_() * 2)
    for point in (page.locator(".text .entity").last.hover, page.locator(".tag.absent").first.focus):
        point()
        expect(page.locator(".card")).to_have_text(re.compile(r"absent\sJ45\.909.*\snegation: denied"))
        expect(page.locator(".cue.lit")).to_have_text(["denied", "lung"])
        expect(page.locator(".ties path")).to_have_count(2)
        page.keyboard.press("Escape")
        expect(page.locator(".card, .lit")).to_have_count(0)
