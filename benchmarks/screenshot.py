"""Remake docs/images/page.png. It needs Chromium on the path: python -m benchmarks.screenshot"""

import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.local_server import local_server

IMAGE = Path(__file__).parents[1] / "docs" / "images" / "page.png"
WIDTH = 1280


def main() -> None:
    with local_server() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 900}, device_scale_factor=1.5)
        page.goto(server.url)
        page.click("[data-example=en]")
        page.wait_for_selector("#view article")
        page.locator(".text .entity").last.hover()
        height = page.evaluate("document.body.scrollHeight")
        page.screenshot(path=IMAGE, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    main()
