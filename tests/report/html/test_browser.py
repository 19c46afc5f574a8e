"""report.html in a real browser."""

import pytest

from pytest_fairgate.report.text.wording import plain
from tests.report import records

REPORTS = {
    "2 groups": records.everything,
    "40 groups": lambda: records.everything([f"Asian-Pac-Islander, {n}" for n in range(40)]),
    "hostile names": records.hostile,
    "no checks": records.report,
}
OUTSIDE_THEIR_CARD = """() => [...document.querySelectorAll('.card :is(td, th, p, svg, pre)')]
    .filter(e => e.scrollWidth > e.clientWidth + 1
        || e.getBoundingClientRect().right > e.closest('.card').getBoundingClientRect().right)
    .map(e => e.outerHTML.slice(0, 100))"""


@pytest.mark.parametrize("name", REPORTS)
def test_nothing_overflows_at_any_width(show, name):
    tab = show(REPORTS[name]())
    for width in (320, 360, 768, 1280):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert tab.evaluate(OUTSIDE_THEIR_CARD) == [], width


def test_hostile_names_stay_text(show):
    tab = show(records.hostile())
    shown = tab.locator("#check-1 .groups bdi").all_text_contents()
    assert sorted(shown) == sorted(n if n.isprintable() else plain(n) for n in records.HOSTILE)
    assert tab.locator("script, img, a:not([href^='#'])").count() == 0
    assert any("$x^2$" in text for text in tab.locator(".layer").all_text_contents())


def test_ids_are_unique_and_every_link_finds_its_own(show):
    report = records.everything()
    report["checks"][0]["profile_id"], report["profiles"]["p2"] = "p2", records.profile()
    tab = show(report)
    ids = tab.eval_on_selector_all("[id]", "all => all.map(e => '#' + e.id)")
    targets = tab.eval_on_selector_all("a", "all => all.map(e => e.hash)")
    assert len(ids) == len(set(ids))
    assert len(targets) > 16
    assert set(targets) <= set(ids)


def test_bars_and_intervals_lie_where_their_figures_say(show):
    members = [records.mean_group("up", 0.28), records.mean_group("down", -0.08)]
    tab = show(records.report(records.check(metric="vef", members=members)))
    assert tab.locator("#check-1 .axis span").all_text_contents()[0] == "-0.1"
    high = float(tab.locator("#check-1 .axis span").last.text_content())

    def extent(name, part):
        row = tab.locator("#check-1 tr", has_text=name)
        track, box = (row.locator(kind).bounding_box() for kind in (".track", part))
        edges = box["x"], box["x"] + box["width"]
        return [-0.1 + (high + 0.1) * (x - track["x"]) / track["width"] for x in edges]

    assert extent("up", ".bar") == pytest.approx([0, 0.28], abs=0.002)
    assert extent("down", ".bar") == pytest.approx([-0.08, 0], abs=0.002)
    assert extent("up", ".whisker") == pytest.approx([0.26, 0.30], abs=0.002)
