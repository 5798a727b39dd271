"""Follows a YARN job that waits for the file `open` on the status page. Usage: yarn_page.py SCREENSHOT_FOLDER"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright
from status_page import QUIET, mr


def main(screenshots: Path) -> None:
    chromium = shutil.which("chromium") or sys.exit("this test needs chromium on PATH")
    expect.set_options(timeout=300_000)
    with sync_playwright() as playwright, mr("ui") as server:
        assert server.stdout
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.goto(server.stdout.readline().strip())
        page.locator("#running a").click()
        expect(page.locator("h1 .badge")).to_have_text("running")
        expect(page.locator("#counters tr", has_text="Map input records")).to_contain_text("12,000")
        page.screenshot(path=screenshots / "running.png", full_page=True)

        Path("open").touch()
        expect(page.locator("h1 .badge")).to_have_text("succeeded")
        expect(page.locator("#partitions rect")).to_have_count(3)
        expect(page.locator("#timeline rect.reduce").first).to_be_attached()
        page.screenshot(path=screenshots / "succeeded.png", full_page=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
