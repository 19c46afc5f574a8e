"""report.html in the dark, in high contrast, on a phone, on paper and in each state."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from pytest_fairgate.report.html.page import page
from tests.report import records, states

LONG = "number_of_prior_arrests_and_convictions_on_record_"
A4_LESS_MARGINS = 688  # CSS pixels
BOX_IN_VIEW = "e => (e.scrollIntoView({block: 'center'}), e.getBoundingClientRect().toJSON())"
# Each piece of visible text, with its size in points and the box of each of its lines.
TEXTS = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), found = [];
    while (walker.nextNode()) {
        const node = walker.currentNode, parent = node.parentElement, range = new Range();
        range.selectNode(node);
        const boxes = [...range.getClientRects()].map(b => [b.left, b.top, b.right, b.bottom]);
        const matrix = parent.getScreenCTM?.();
        const scale = matrix ? Math.hypot(matrix.a, matrix.b) : parent.currentCSSZoom;
        const points = parseFloat(getComputedStyle(parent).fontSize) * scale * 0.75;
        if (node.data.trim() && boxes.length) found.push({text: node.data, points, boxes});
    }
    return found;
}"""


def large():
    """Every kind of chart, with 50-character columns and a table long enough to be folded."""
    names = [f"Female, African-American, {n}" for n in range(16)]
    audit = records.audit(records.groups(names), pictures=[records.pictures([LONG, "M"])])
    audit["selection"][0] |= {"attributes": [LONG], "notes": ["3 rows left out: x is missing"]}
    profile = records.profile(columns=[LONG, "age", LONG.upper()])
    failed = records.check("failed", attributes=[LONG], profile_id="p", trial_id="t")
    trial = records.priced_trial()
    del trial["candidates"][1:4], trial["candidates"][2:-1]  # one of each category is left
    return records.report(
        failed,
        records.check("waived"),
        audits={"a1": audit},
        profiles={"p": profile},
        trials={"t": trial},
    )


def contrast(part):
    """WCAG's ratio between a part's lightest and darkest pixels, and its usual luminance."""
    box = part.evaluate(BOX_IN_VIEW)
    picture = part.page.screenshot(clip={key: box[key] for key in ("x", "y", "width", "height")})
    pixels = np.asarray(Image.open(io.BytesIO(picture)).convert("RGB")) / 255
    linear = np.where(pixels <= 0.04045, pixels / 12.92, ((pixels + 0.055) / 1.055) ** 2.4)
    luminance = linear @ [0.2126, 0.7152, 0.0722] + 0.05
    return luminance.max() / luminance.min(), np.median(luminance)


@pytest.mark.parametrize(
    "media",
    [
        {"color_scheme": "light"},
        {"color_scheme": "dark"},
        {"color_scheme": "dark", "contrast": "more"},
        {"color_scheme": "dark", "forced_colors": "active"},
        {"width": 360},
        {"media": "print", "color_scheme": "dark", "width": A4_LESS_MARGINS},
    ],
    ids=["light", "dark", "more contrast", "forced colours", "phone", "print"],
)
def test_each_medium_is_accessible_and_its_charts_can_be_seen(show, serious_faults, media):
    tab = show(large(), **media)
    assert serious_faults(tab) == []
    is_dark = media.get("color_scheme") == "dark" and "media" not in media
    for part in (".frontier .number", ".pictures .s1 polyline", ".dots"):
        ratio, background = contrast(tab.locator(part).first)
        assert ratio >= 3, part
        assert (background < 0.2) == is_dark, part


def test_bars_outlast_a_forced_palette(show):
    tab = show(large(), forced_colors="active")
    tab.evaluate("document.querySelectorAll('.whisker, .line').forEach(one => one.remove())")
    for part in (".groups .track", ".carriers .track", ".verdicts .beyond"):
        assert contrast(tab.locator(part).first)[0] >= 3, part


def test_axe_does_find_a_fault(show, serious_faults):
    tab = show(records.report(records.check()))
    tab.evaluate("document.documentElement.style.setProperty('--muted', '#ccc')")
    assert [rule for rule, _ in serious_faults(tab)] == ["color-contrast"]


def test_on_a_phone_the_gauges_keep_their_key(show):
    key = show(large(), width=360).locator(".gauge-key")
    assert key.inner_text().split() == "value 95% interval limit past the limit".split()
    assert [part.is_visible() for part in key.locator("i").all()] == [True] * 4


@pytest.mark.parametrize("status", ["passed", "failed", "waived"])
def test_on_a_phone_a_short_value_starts_the_line_under_its_name(show, status):
    tab = show(records.report(records.check(status, metric="smd", value=37.0)), width=360)
    badge, name, value, limit = (
        tab.locator(f".verdicts tbody .{part}").bounding_box()
        for part in ("status", "name", "value", "limit")
    )
    assert name["y"] < badge["y"] + badge["height"]
    assert value["y"] >= name["y"] + name["height"]
    assert value["x"] == badge["x"]
    assert limit["y"] < value["y"] + value["height"]


@pytest.mark.parametrize("width", [360, 1280])
def test_a_long_table_is_folded_until_it_is_asked_for(show, width):
    tab = show(large(), unfolded=False, width=width)
    shown = tab.locator("#audit-a1 .groups bdi:visible")
    assert shown.count() == 10
    tab.get_by_text("Show all 16 groups").click()
    assert shown.count() == 16


def test_print_unfolds_everything_without_overlap_or_small_text(show):
    tab = show(large(), unfolded=False, media="print", width=A4_LESS_MARGINS)
    assert tab.locator("details > :not(summary)").count() == 0  # which no older browser prints
    assert tab.locator(":is(.folded, .middle, svg):not(:visible)").count() == 0
    assert tab.evaluate("document.documentElement.scrollWidth") <= A4_LESS_MARGINS  # not shrunk
    texts = tab.evaluate(TEXTS)
    assert [one["text"] for one in texts if one["points"] < 8] == []
    # A column that is too narrow stands its words on end.
    assert [one["text"] for one in texts if len(one["boxes"]) > 2 + len(one["text"]) / 6] == []
    owners = [one["text"] for one in texts for _ in one["boxes"]]
    boxes = np.array([box for one in texts for box in one["boxes"]])
    starts, ends = boxes[:, :2], boxes[:, 2:]
    shared = np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts)
    # The boxes of neighbouring lines share a little, since they hold more than the letters.
    overlaps = np.argwhere(np.triu((shared > [1, 3]).all(axis=2), 1))
    assert [(owners[first], owners[second]) for first, second in overlaps] == []


@pytest.mark.parametrize("name", states.STATES)
def test_each_state_is_told_on_a_phones_first_screen(show, tmp_path, name):
    state = states.STATES[name]
    tab = show(states.report_in(state, tmp_path), width=360)
    on_screen = [one["text"] for one in tab.evaluate(TEXTS) if one["boxes"][-1][3] <= 640]
    assert state.title in on_screen
    assert state.says in " ".join(on_screen)
    assert tab.locator(".verdicts .badge").inner_text().split()[-1] == state.badge
    is_plain_pass = state.title == "Passed"
    assert tab.locator(".passed").count() == (5 if is_plain_pass else 0)
    assert not re.search(r"-0\.0", tab.inner_text("body"))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_state_is_accessible(show, serious_faults, tmp_path, scheme):
    """In one page, since starting axe-core takes longer than running it."""
    pages = [page(states.report_in(one, tmp_path / name)) for name, one in states.STATES.items()]
    tab = show(records.report(), color_scheme=scheme)
    tops = [re.search(r'<main>(.*?)<h2 class="minor"', one, re.S)[1] for one in pages]
    tab.eval_on_selector("main", "(main, html) => main.innerHTML = html", "".join(tops))
    assert tab.locator(".banner").count() == len(states.STATES)
    assert serious_faults(tab) == []
