"""Traces as `heeler run` and `heeler view` write them, in a browser and in the terminal."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support import plain
from tests.support.machine import missing
from tests.support.running import run, traces

HOSTILE = "</td><script>document.title='owned'</script><img src=x>"


@pytest.fixture
def browser():
    if not shutil.which("chromium"):
        missing("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def test_a_trace_in_a_browser(machine, browser):
    script = f'echo start; sleep 1.5; touch "<b>.txt"; while :; do echo "{HOSTILE}"; sleep 0.05; done'
    run(machine, "--repeat-limit 5 --label <i>night", script, 125)
    page = browser.new_page(viewport={"width": 375, "height": 700})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(traces(machine, "html")[0].as_uri())
    assert len(requests) == 1 and page.title() == "LOOP · <i>night"
    assert page.locator("script, img, i").count() == 0
    assert HOSTILE in page.locator(".reason").inner_text()
    assert page.locator("li", has_text="<b>.txt").count() == 1
    assert page.locator("svg .gap").count() >= 1 and page.locator("svg .repeat").count() == 1
    assert page.locator("tr.repeated", has_text=HOSTILE).count() >= 1
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light


def test_view_takes_any_of_a_runs_files_on_another_machine(machine):
    run(machine, "", "printf 'one\\033]0;title\\007\\n'", 0)
    run(machine, "", "echo two; exit 3", 1)
    shutil.rmtree(machine.state)
    before = [path.read_bytes() for path in traces(machine, "*")]
    shown = machine.heeler("view", *traces(machine, "*")).stdout
    assert sorted(line.split()[0] for line in shown.splitlines() if line[:1].isalpha()) == ["COMPLETE", "FAILED"]
    assert "stdout     one\n" in shown and "\x1b" not in shown
    assert before == [path.read_bytes() for path in traces(machine, "*")]
    ran = machine.heeler("view", "nowhere.jsonl", traces(machine)[0], code=2)
    assert "nowhere.jsonl" in ran.stderr and "command:" in ran.stdout


def test_view_writes_the_page_of_any_session(machine):
    machine.emit(plain.START, plain.PROMPT, plain.usage(1234), *plain.repeated(6, "echo '<script>'"))
    shown = machine.heeler("view", "--trace-dir", "traces").stdout
    assert shown.startswith("LOOP") and "(×6)" in shown
    page = traces(machine, "html")[0].read_text()
    assert "<h1>LOOP" in page and "1,234" in page and "&lt;script&gt;" in page and "<script" not in page
