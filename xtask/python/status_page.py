"""Follows a live job on the status page in headless Chromium. Usage: status_page.py SCREENSHOT_FOLDER"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

NAME = "</title><img src=x onerror=alert(1)> \"job\" & 'co' " + "W" * 120
GROUP = '"><script>alert(2)</script>'
COUNTER = '" onmouseover="alert(3)"><svg onload=alert(3)>'
STATUS = "<b>waiting</b> &amp; <iframe src=x>"
ERROR = "</pre></main><script>alert(4)</script>"
SECRET = "correct-horse-battery"

LONG_COUNTER = "Rows_with_a_name_that_has_no_place_to_break_" * 3
RED, PLAIN = "\x1b[1;31m", "\x1b[0m"
PHONE = 375

# The first attempt of all fails; the others wait for the test.
MAPPER = f"""
if mkdir "$1/failed" 2>/dev/null; then echo '{RED}{ERROR}{PLAIN}' "$TOKEN" >&2; exit 3; fi
echo 'reporter:counter:{GROUP},{COUNTER},7' >&2
echo 'reporter:counter:Long,{LONG_COUNTER},4000000000000000000' >&2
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
        *("-D", "mapreduce.task.io.sort.mb=1", "-D", f"stream.note={ERROR}", "-cmdenv", f"TOKEN={SECRET}"),
        *("-D", "blank.tab=\t", "-D", "blank.space= ", "-D", "mapreduce.input.fileinputformat.split.minsize=1000000"),
        *("-input", f"{folder}/in", "-output", f"{folder}/out", "-numReduceTasks", "4"),
        *("-mapper", f"sh {folder}/mapper.sh {folder}", "-reducer", "uniq"),
    ]


def look(page: Page, screenshot: Path) -> None:
    """Checks what must hold of every page, wide and light and then narrow and dark."""
    expect(page.locator("main :is(script, img, iframe, b, [onload], [onmouseover])")).to_have_count(0)
    assert SECRET not in page.content()
    backgrounds = set()
    for width, dark in [(1200, False), (PHONE, True)]:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme="dark" if dark else "light")
        page.screenshot(path=f"{screenshot}-{width}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, "the page scrolls sideways"
        excess = page.locator(".scroll:visible").evaluate_all("all => all.map(t => t.scrollWidth - t.clientWidth)")
        assert not any(excess), "a table's last columns are out of sight"
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2, "dark looks like light"


def wait_for_update(page: Page) -> None:
    running_time = page.locator("#job strong")
    expect(running_time).not_to_have_text(running_time.inner_text())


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
        expect(page.locator("#failures")).not_to_contain_text(re.compile(r"\x1b|31m"))
        expect(page.locator("#settings tr", has_text="blank.").locator("kbd")).to_have_text(["space", "tab"])
        expect(page.locator("#attempts")).to_contain_text(STATUS)
        expect(page.locator("#settings")).to_contain_text(ERROR)
        expect(page.locator("#counters tr", has_text="Failed map tasks")).to_contain_text("1")
        look(page, screenshots / "running")

        figures = page.locator("#timeline summary")
        figures.press("Enter")
        expect(page.locator("#timeline tbody tr", has_text="thrown away").first).to_be_visible()
        page.locator("#attempts .scroll").evaluate("table => window.attempts = table")
        wait_for_update(page)
        assert page.evaluate("attempts.isConnected"), "the table was replaced, which takes its focus and scrolling"
        expect(figures).to_be_focused()
        expect(page.locator("#timeline table")).to_be_visible()

        (folder / "go").touch()
        expect(page.locator("h1 .badge")).to_have_text("succeeded")
        assert job.wait() == 0
    expect(page.locator("#counters table", has_text=GROUP).locator("td")).to_have_text([COUNTER, "14"])
    flow = ["120,000 read", "120,000 emitted", "120,000 delivered", "6,001 written"]
    expect(page.locator("#flow .figure")).to_have_text(flow)
    expect(page.locator("#findings h3")).to_contain_text(["Failures", "Skew", "Spills", "No combiner"])
    expect(page.locator("#Skew")).to_contain_text('Its hottest key, "common", has 108,000 values.')
    expect(page.locator("#timeline .legend")).to_contain_text("Set up")
    expect(page.locator("#partitions rect")).to_have_count(4)
    expect(page.locator("#partitions rect.hot")).to_have_count(1)
    page.locator("#partitions summary").press("Enter")
    expect(page.locator("#partitions tbody tr:visible")).to_have_count(4)
    for kind in ["map", "sort", "spill", "reduce", "wasted"]:
        expect(page.locator(f"#timeline rect.{kind}").first).to_be_attached()
    look(page, screenshots / "succeeded")

    page.get_by_text("All jobs").click()
    expect(page.locator("#past .badge")).to_have_text("succeeded")


def endless_job(folder: Path, name: str) -> list[str]:
    return [
        *("streaming", "-D", f"mapreduce.job.name={name}", "-input", f"{folder}/mapper.sh"),
        *("-output", f"{folder}/{name}", "-mapper", "sleep 600"),
    ]


def select(page: Page, selector: str) -> str:
    """Selects a job's id with the mouse."""
    page.locator(selector).dblclick(position={"x": 20, "y": 8})
    selected = str(page.evaluate("getSelection().toString()"))
    assert selected.startswith("job_"), selected
    return selected


def kill(job_id: str) -> None:
    subprocess.run(["mr", "job", "-kill", job_id], check=True, stdout=subprocess.DEVNULL)


def keep_focus_and_selection(page: Page, folder: Path) -> None:
    """Rows move up, and to the other table, as jobs end."""
    running = page.locator("#running a")
    with ExitStack() as jobs:
        for name in ["first", "second", "third"]:
            jobs.enter_context(mr(*endless_job(folder, name)))
            expect(running.first).to_have_text(name)
        third = select(page, "#running tbody tr:first-child .id")
        kill(third)
        expect(page.locator("#past a").first).to_have_text("third")
        assert page.evaluate("getSelection().toString()") == third

        running.first.focus()
        kill(page.locator("#running .id").first.inner_text())
        expect(running).to_have_text(["first"])
        expect(page.get_by_role("link", name="second")).to_be_focused()

        running.first.press("Enter")
        expect(page).to_have_title("first · mr")
        first = select(page, "#job .id")
        wait_for_update(page)
        kill(first)
        expect(page.locator("h1 .badge")).to_have_text("killed")
        assert page.evaluate("getSelection().toString()") == first
    page.get_by_text("All jobs").click()


def notice_a_silent_server(page: Page, server: subprocess.Popen[str]) -> None:
    page.set_viewport_size({"width": PHONE, "height": 400})
    page.locator("#past a").last.scroll_into_view_if_needed()
    assert page.evaluate("scrollY") > 400
    offline = page.locator("#offline")
    expect(offline).to_be_hidden()
    server.send_signal(signal.SIGSTOP)
    try:
        expect(offline).to_be_in_viewport()
    finally:
        server.send_signal(signal.SIGCONT)
    expect(offline).to_be_hidden()
    server.terminate()
    expect(offline).to_be_in_viewport()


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
            keep_focus_and_selection(page, Path(folder))
            assert not problems, problems
            assert all(url.startswith(address) for url in requests), requests
            notice_a_silent_server(page, server)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
