"""The text of a failed gate and of the summary."""

import pytest

from pytest_fairgate.report.text.wording import figures

HOSTILE = [
    "[bold red]x[/]",
    "::error::x",
    "##[error]x",
    "a\nb",
    "\x1b[31mred",
    "100%s|",
    "\u202eright",
]


def gate_on(project, groups, limits):
    project.write(
        "test_it.py",
        f"""
        import pytest
        from tests.helpers import recorded, with_rates

        @pytest.fixture
        def audit(): return recorded(*with_rates(**{groups!r}))

        @pytest.mark.fairgate({limits})
        def test_it(audit): ...
        """,
    )
    return project.run()


def test_a_small_group_fails_the_gate_and_its_size_is_given(project):
    result = gate_on(project, {"a": (500, 1000), "b": (500, 1000), "c": (0, 20)}, "max_spd=0.1")
    assert result.ret == 1
    result.stdout.fnmatch_lines(
        [
            "audit: SPD by g is 0.500*",
            "  c   0.0% favourable    0 of    20   least favoured",
            "The group c sets this value with only 20 rows*",
        ]
    )


def test_a_near_miss_is_printed_with_enough_digits(project):
    result = gate_on(project, {"a": (15001, 25000), "b": (1, 2)}, "max_spd=0.1")
    result.stdout.fnmatch_lines(["*is 0.10004, over the limit of 0.10000*"])


@pytest.mark.parametrize(
    ("value", "limit", "shown"),
    [
        (0.1, 0.1, ("0.100", "0.100")),
        (0.0004, 0.0005, ("0.0004", "0.0005")),
        (1e-5, 0, ("0.00001", "0.00000")),
    ],
)
def test_figures(value, limit, shown):
    assert figures(value, limit) == shown


def test_of_many_groups_both_ends_are_listed(project):
    result = gate_on(project, {f"g{n}": (n, 40) for n in range(40)}, "max_spd=0.1")
    result.stdout.fnmatch_lines(
        ["  g0 *least favoured", "  ... and 28 groups in between", "  g39 *"]
    )


def test_group_names_stay_text(project):
    result = gate_on(project, {name: (at, 10) for at, name in enumerate(HOSTILE)}, "max_spd=0.1")
    output = result.stdout.str()
    for shown in ("[bold red]x[/]", "a\\nb", "\\x1b[31mred", "100%s|", "\\u202eright"):
        assert shown in output
    assert "\x1b" not in output
    assert "##[" not in output
    assert not any(line.lstrip().startswith("::") for line in result.outlines)


def test_audit_names_stay_text_in_the_summary(project):
    project.tests("def test_it(): assert loans.audit(name='[/][red]x').spd('age') <= 0")
    assert "[/][red]x" in project.run().outlines
