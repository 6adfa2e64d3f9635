import json
import shlex
import shutil

import pytest

from harness.report.json_file import report_from_fields
from harness.report.page.writing import write_page
from support import SAMPLES, forward, missing, require, tokens

from .made_up import BACKEND, HOSTILE_AS_SHOWN, case, hostile_report, report

QUIET = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
MAP = {"entries": 4, "elements": 8, "rows": 2, "columns": 4, "cells": "00000019"}
RED = report(
    *(case(length) for length in (4, 8, 16)),
    case(8, "failed", "half", l2=0.5, failed_checks=["accuracy"], message="Off by half", error_map=MAP),
    case(16, "failed", "half", l2=None, failed_checks=["output_written"], error_shape="the last entry"),
    case(32, "unsupported", l2=None, suite="prime_1D"),
    backend=BACKEND | {"emulated": True},
    arguments=["--backend", "cufft", "--library", "/my libs/it's.so"],
    limits={"half": {"c": 3.25, "d": 14, "p": 2}},
    warnings=["a pattern matches nothing"],
)


@pytest.fixture(scope="module")
def browser():
    require("playwright")
    if not (program := shutil.which("chromium")):
        missing("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def context(browser):
    return browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def show(context, tmp_path):
    """Opens a page. No page may make a request, log an error or break its policy."""
    page, path = context.new_page(), tmp_path / "page.html"
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))

    def open_page(fields=None):
        if fields:
            write_page(path, report_from_fields(fields))
        page.goto(path.as_uri())
        page.wait_for_selector("#verdict")
        return page

    yield open_page
    page.close()
    assert (set(requests), complaints) == ({path.as_uri()}, [])


def listed(page):
    return page.locator("tr.case .token").all_text_contents()


def copied(page, button):
    page.locator(button).first.click()
    page.wait_for_selector(f"{button}:text-is('Copied')")
    return page.evaluate("navigator.clipboard.readText()")


def test_a_red_run_gives_its_verdict_cause_and_command(show):
    page = show(RED)
    verdict = page.inner_text("#verdict")
    for words in ("FAILED cufft 12.0 on H100", "EMULATED", "sound library fails zero", "a pattern matches nothing"):
        assert words in verdict
    assert page.inner_text("#clusters h3") == "2 of 2 with precision = half"
    command = ["fftcheck", "case", forward(8, "half"), *RED["arguments"]]
    assert shlex.split(copied(page, "#clusters .copy")) == shlex.split(copied(page, "tr.case .copy")) == command


def test_the_map_shows_where_the_errors_lie(show):
    cells = show(RED).locator("#clusters .map i")
    wrong = cells.evaluate_all("all => all.filter(cell => cell.className).map(cell => cell.title)")
    assert wrong == [
        "entries 2 to 3, elements 4 to 5: wrong, level 1 of 9",
        "entries 2 to 3, elements 6 to 7: wrong, level 9 of 9",
    ]
    assert len(set(cells.evaluate_all("all => all.map(cell => getComputedStyle(cell).backgroundColor)"))) == 3


def test_the_table_filters(show):
    page = show(RED)
    halves = [forward(8, "half"), forward(16, "half")]
    assert listed(page)[:3] == [*halves, forward(4)]
    page.fill("#filters input", "len_16_ -single -(")
    assert listed(page) == halves[1:]
    page.fill("#filters input", "by HALF")
    assert listed(page) == halves[:1]
    page.click("#verdict .tile.bad")
    assert listed(page) == halves
    page.click("tr.case button:text-is('output_written')")
    assert listed(page) == halves[1:]
    assert "the last entry" in page.inner_text("tr.detail")
    page.click("#filters button")
    page.get_by_label("status", exact=True).select_option("passed")
    page.click("th.size button")
    page.click("th.size button")
    assert copied(page, "#cases .row .copy").split() == [forward(16), forward(8), forward(4)]


def test_a_plot_draws_a_failure_and_leads_to_it(show):
    page = show(RED)
    assert "c = 3.25" in page.inner_text("#plots figure:has-text('half')")
    assert "c = 8" in page.inner_text("#plots figure:has-text('single')")
    canvas = page.locator("#plots canvas").first
    canvas.hover()  # it has been laid out, and so drawn
    lowest_red = """canvas => {
        const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const at = data.findLastIndex((red, at) => at % 4 == 0 && red > 180 && data[at + 1] < 70 && data[at + 3] > 99);
        return { x: (at / 4) % width, y: Math.floor(at / 4 / width) };
    }"""
    canvas.click(position=canvas.evaluate(lowest_red))
    assert listed(page) == [forward(8, "half")]
    canvas.drag_to(canvas, source_position={"x": 5, "y": 99}, target_position={"x": 500, "y": 99})
    assert listed(page) == [forward(8, "half")]
    assert "N from 1 to" in page.inner_text("#cases")


def test_hostile_text_stays_text(show):
    page = show(hostile_report())
    page.click("tr.case .token:has-text('onerror')")
    assert HOSTILE_AS_SHOWN in page.title()
    for part in ("h1", ".notice.bad", "#clusters pre", "#order pre", "#properties h3", "tr.detail code"):
        assert HOSTILE_AS_SHOWN in page.inner_text(part)
    assert page.locator("img").count() == 0
    assert shlex.split(copied(page, "tr.detail .copy")) == ["fftcheck", "case", HOSTILE_AS_SHOWN, HOSTILE_AS_SHOWN]
    assert page.get_attribute("meta[http-equiv]", "content").startswith("default-src 'none'; script-src 'sha256-")


def test_a_live_run_renders_its_order_finding(show, cli):
    backend = ("--backend", "plugins.caching:SharedTable", "--backend-option", "symptom=crash")
    cli("run", *backend, *tokens(forward(5), forward(7)), "--html", "page.html")
    page = show()
    assert page.inner_text("h1") == "FAILED sound 1.0 on cpu"
    assert "The polluter's plan must be alive." in page.inner_text("#order")
    assert copied(page, "#order .copy") == shlex.join(["fftcheck", "case", f"{forward(5)}+{forward(7)}", *backend])
    assert page.inner_text("#clusters .command code") == page.inner_text("#order .command code")
    assert page.inner_text("tr.case .tag") == "crashed"


def test_the_released_report_renders(show):
    page = show(json.loads((SAMPLES / "format-1/report.json").read_text()))
    assert page.inner_text("#clusters .command code").endswith("--backend sound --repro-db=bits.db --repro-require")


def test_shrunk_failures_say_what_makes_them_pass(show):
    fuzz = {"examples": {"passed": 90, "failed": 10}, "passes_if": {forward(8): ["batch is 2", "in place"]}}
    shrunk = case(2, "failed", passes_if=["the length is 1"])
    page = show(report(case(8, "failed"), counts={"passed": 90, "failed": 1}, fuzz=fuzz, shrunk=shrunk))
    assert "It passes if batch is 2, or if in place." in page.inner_text("#clusters")
    assert "It passes if the length is 1." in page.inner_text("#shrunk")


def test_a_foreign_suite_gets_pytest_commands(show):
    node = "tests/test_a.py::test_b[it's 1]"
    cases = [{"suite": None, "token": node, "status": "failed", "worker": "gw0"}]
    page = show({"format": 1, "backend": None, "counts": {"failed": 1}, "cases": cases})
    assert page.inner_text("h1") == "FAILED a pytest suite"
    assert shlex.split(copied(page, "tr.case .copy")) == ["pytest", node]
    assert page.locator("#plots").count() == 0


def test_a_comparison_lists_each_kind_of_change(show, command):
    old = report(case(2), case(4, "failed"), case(4096), case(16))
    assert command(report(case(2, "failed"), case(4), case(4096, c=4)), "--against", old, "--html", "page.html").code
    page = show()
    for kind, length in {"new failure": 2, "fixed": 4, "no longer tested": 16, "lost accuracy": 4096}.items():
        page.click(f"#changes .tile:has-text('{kind}')")
        assert listed(page) == [forward(length)]
    assert "c rose from 0.5 to 4" in page.inner_text("tr.detail")


def test_200_000_cases_stay_usable(show, tmp_path):
    pattern = forward(7).replace("_7_", "_{0}_")
    cases = [{"token": pattern.format(n), "status": "passed", "l2": 1e-7 + n * 1e-12} for n in range(1, 200_001)]
    cases[150_000]["status"] = "failed"
    page = show(report(counts={"passed": 199_999, "failed": 1}) | {"cases": cases})
    assert (tmp_path / "page.html").stat().st_size < 5e6
    assert page.locator("*").count() < 2000
    assert listed(page)[0] == forward(150_001)
    page.click("button:text-is('Next')")
    assert page.inner_text("#tally") == "200,000 of 200,000 cases; showing 51 to 100"
    page.fill("#filters input", "len_199999_")
    assert listed(page) == [forward(199_999)]
