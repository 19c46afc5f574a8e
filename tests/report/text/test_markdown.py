import re

from hypothesis import given
from hypothesis import strategies as st

from pytest_fairgate.report.text import markdown_text
from pytest_fairgate.report.text.markdown import markdown
from pytest_fairgate.report.text.wording import plain
from tests.report import records
from tests.report.reading import rendered

OWN_TAGS = set("h2 h4 p ul li hr table thead tbody tr th td details summary pre code".split())
PIECES = [*"\\`*_{}[]()<>#+-.!|~$&:@=; a1\n", "1.", "    ", "&lt;", "<b>", "---", "](x)"]


def test_hostile_names_stay_text():
    shown = rendered(markdown(records.hostile()))
    assert shown.tags <= OWN_TAGS
    assert {plain(name) for name in records.HOSTILE} <= set(shown.cells)


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).filter(str.strip))
def test_any_text_reads_back_from_a_cell_and_from_a_paragraph(text):
    expected = plain(text).strip()
    assert rendered(markdown_text.table(["a", "b"], [[text, "end"]])).cells == [expected, "end"]
    paragraph = rendered(markdown_text.paragraph(text))
    assert (paragraph.tags, paragraph.text.strip()) == ({"p"}, expected)


def test_nothing_is_left_for_a_host_to_turn_into_a_mention_a_link_or_maths():
    text = "@someone #12 !34 :smile: www.example.invalid https://example.invalid $a$"
    for drawn in (markdown_text.paragraph(text), markdown_text.folded(text, "")):
        assert not re.search(r"@s|#1|!3|:smile:|www\.|://|\$a", drawn)
        assert text in rendered(drawn).text


def test_code_cannot_close_its_fence():
    shown = rendered(markdown_text.fenced("````\n# title\n```", "python"))
    assert (shown.tags, shown.text.strip()) == ({"pre", "code"}, "````\n# title\n```")


def test_the_table_holds_every_check_with_failures_first():
    cells = rendered(markdown(records.report(records.check(), records.check("failed")))).cells
    start, interval = ["loan", "Gap in favourable decisions by sex"], "35.0 to 45.0 points"
    assert cells[:12] == [
        *["✗ FAIL", *start, "40.0 points", "≤ 10 points", interval],
        *["✓ pass", *start, "40.0 points", "≤ 50 points", interval],
    ]


def test_a_mean_is_not_shown_as_a_percentage():
    one = records.check(metric="vef", members=[records.mean_group("F", -0.05)])
    cells = rendered(markdown(records.report(one))).cells
    assert cells[-4:] == ["F", "-0.050", "-0.070 to -0.030", "500"]
