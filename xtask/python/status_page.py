"""Follows a live job on the status page in headless Chromium. Usage: status_page.py SCREENSHOT_FOLDER"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

NAME = "</title><img src=x onerror=alert(1)> \"job\" & 'co' " + "W" * 120
GROUP = '"><script>alert(2)</script>'
COUNTER = '" onmouseover="alert(3)"><svg onload=alert(3)>'
STATUS = "<b>waiting</b> &amp; <iframe src=x>"
ERROR = "</pre></main><script>alert(4)</script>"
SECRET = "correct-horse-battery"

# The first attempt of all fails; the others wait for the test.
MAPPER = f"""
if mkdir "$1/failed" 2>/dev/null; then echo '{ERROR}' "$TOKEN" >&2; exit 3; fi
echo 'reporter:counter:{GROUP},{COUNTER},7' >&2
echo 'reporter:status:{STATUS}' >&2
while [ -d "$1" ] && [ ! -e "$1/go" ]; do sleep 0.05; done
exec cat
"""

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@contextmanager
def mr(*args: str) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(["mr", *args], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as child:
        try:
            yield child
        finally:
            child.terminate()


def job_arguments(folder: Path) -> list[str]:
    """Two maps and four reducers, of which one gets nine records in ten."""
    (folder / "in").mkdir()
    lines = "".join(f"{'common' if n % 10 else n}\tvalue\n" for n in range(60_000))
    for name in "ab":
        (folder / "in" / name).write_text(lines)
    (folder / "mapper.sh").write_text(MAPPER)
    return [
        *("streaming", "-D", f"mapreduce.job.name={NAME}", "-D", "mr.slots=2"),
        *("-D", "mapreduce.task.io.sort.mb=1", "-D", f"note={ERROR}", "-cmdenv", f"TOKEN={SECRET}"),
        *("-input", f"{folder}/in", "-output", f"{folder}/out", "-numReduceTasks", "4"),
        *("-mapper", f"sh {folder}/mapper.sh {folder}", "-reducer", "uniq"),
    ]


def look(page: Page, screenshot: Path) -> None:
    """Checks what must hold of every page, wide and light and then narrow and dark."""
    expect(page.locator("main :is(script, img, iframe, b, [onload], [onmouseover])")).to_have_count(0)
    assert SECRET not in page.content()
    backgrounds = set()
    for width, dark in [(1200, False), (380, True)]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme="dark" if dark else "light")
        page.screenshot(path=f"{screenshot}-{width}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, "the page scrolls sideways"
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2, "dark looks like light"


def follow_job(page: Page, folder: Path, screenshots: Path) -> None:
    """Nothing here reloads the page, so every change is one that it fetched itself."""
    expect(page.locator("#running")).to_contain_text("None now")
    with mr(*job_arguments(folder)) as job:
        expect(page.locator("#running a")).to_have_text(NAME)
        expect(page.locator("#cluster")).to_contain_text("2 of 2 slots busy")
        expect(page.locator(".metrics dd")).to_have_count(13)
        look(page, screenshots / "jobs")

        page.locator("#running a").click()
        expect(page).to_have_title(f"{NAME} · mr")
        expect(page.locator("h1 .badge")).to_have_text("running")
        expect(page.locator("#failures pre")).to_contain_text(f"{ERROR} <redacted>")
        expect(page.locator("#attempts")).to_contain_text(STATUS)
        expect(page.locator("#settings")).to_contain_text(ERROR)
        expect(page.locator("#counters tr", has_text="Failed map tasks")).to_contain_text("1")
        look(page, screenshots / "running")

        (folder / "go").touch()
        expect(page.locator("h1 .badge")).to_have_text("succeeded")
        assert job.wait() == 0
    expect(page.locator("#counters table", has_text=GROUP).locator("td")).to_have_text([COUNTER, "14"])
    flow = ["120,000 read", "120,000 emitted", "120,000 delivered", "6,001 written"]
    expect(page.locator("#flow .figure")).to_have_text(flow)
    expect(page.locator("#findings h3")).to_contain_text(["Failures", "Skew", "Spills", "No combiner"])
    expect(page.locator("#partitions rect")).to_have_count(4)
    expect(page.locator("#partitions rect.hot")).to_have_count(1)
    for kind in ["map", "sort", "spill", "reduce", "wasted"]:
        expect(page.locator(f"#timeline rect.{kind}").first).to_be_attached()
    look(page, screenshots / "succeeded")

    page.get_by_text("All jobs").click()
    expect(page.locator("#past .badge")).to_have_text("succeeded")


def main(screenshots: Path) -> None:
    chromium = shutil.which("chromium") or sys.exit("this test needs chromium on PATH")
    expect.set_options(timeout=15_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ["XDG_STATE_HOME"] = f"{folder}/state"
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        problems: list[str] = []
        requests: list[str] = []
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        with mr("ui") as server:
            assert server.stdout
            address = server.stdout.readline().strip()
            page.goto(address)
            follow_job(page, Path(folder), screenshots)
            assert not problems, problems
            assert all(url.startswith(address) for url in requests), requests
            expect(page.locator("#offline")).to_be_hidden()
        expect(page.locator("#offline")).to_be_visible()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
