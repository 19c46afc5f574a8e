"""One browser and one tab for all the tests of this folder."""

import shutil

import pytest

from pytest_fairgate.report.html.page import page

FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
).split()
EVENTS = ("request", "console", "pageerror", "dialog")
MEDIA = ("media", "color_scheme", "contrast", "forced_colors")


@pytest.fixture(scope="package")
def tab():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser.new_page()
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report, and afterwards checks that it fetched nothing and logged nothing."""
    events, file = [], tmp_path / "report.html"

    def note(event):
        events.append(getattr(event, "url", event))

    for kind in EVENTS:
        tab.on(kind, note)

    def show(report, *, unfolded=True, width=1280, **media):
        file.write_text(page(report), encoding="utf-8")
        tab.set_viewport_size({"width": width, "height": 640})
        tab.emulate_media(**dict.fromkeys(MEDIA, "null") | media)
        tab.goto(file.as_uri())
        if unfolded:
            tab.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        return tab

    yield show
    for kind in EVENTS:
        tab.remove_listener(kind, note)
    assert events == [file.as_uri()]


@pytest.fixture(scope="package")
def serious_faults():
    """What axe-core finds in a tab."""
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()

    def find(tab):
        options = {"resultTypes": ["violations"], "preload": False}
        found = axe.run(tab, options=options).response["violations"]
        serious = (one for one in found if one["impact"] in ("serious", "critical"))
        return [(one["id"], one["nodes"][0]["html"]) for one in serious]

    return find
