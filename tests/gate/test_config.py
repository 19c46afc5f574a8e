"""Reading `[tool.fairgate]`: what is refused, in which words, and what is left alone."""

import re
import subprocess
import sys
from datetime import date

import pytest

from pytest_fairgate import FairgateError
from pytest_fairgate.gate.config import load_config

KEYS = 'protected = ["sex"]\nfavorable = 1\n'
AUDIT = f"[tool.fairgate.audits.loan]\n{KEYS}"
WAIVER = '[[tool.fairgate.waivers]]\naudit = "loan"\nlimit = "max_spd"\nreason = "soon"\n'


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "pyproject.toml").write_text(text)
        return load_config(tmp_path / "pyproject.toml")

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            AUDIT + "treshold = 0.5",
            "audits.loan]: Unknown key 'treshold'. Did you mean 'threshold'",
        ),
        (AUDIT + 'name = "other"', "Unknown key 'name'"),
        (
            AUDIT + 'threshold = "0.5"',
            "threshold must be a number, or a list of numbers, not '0.5'.",
        ),
        (AUDIT + "threshold = true", "threshold must be a number, or a list of numbers, not True."),
        (AUDIT + "label = 3", "label must be text, not 3."),
        (AUDIT + 'features = "age"', "features must be a list, not 'age'."),
        (AUDIT + 'classes = "no"', "classes must be a list, not 'no'."),
        (AUDIT + 'missing = "dorp"', "Unknown value of missing 'dorp'. Did you mean 'drop'?"),
        (AUDIT + "missing = false", "missing must be 'group' or 'drop', not False."),
        (
            AUDIT + "min_group_size = -1",
            "min_group_size must be a count of rows, or a share of them below 1, not -1.",
        ),
        (AUDIT + "top_ratio = nan", "top_ratio must be a share above 0 and below 1"),
        (AUDIT + "limits = 0.1", "limits must be a table, not 0.1."),
        (AUDIT + "max_spd = 0.1", "max_spd belongs in an audit's limits"),
        (AUDIT + 'score = "s"\ntop_k = 2', "score audits decisions already made, so top_k has"),
        (AUDIT + 'prediction = "p"\nmodel = "m"', "so model has no use"),
        ("[tool.fairgate.audits.loan]\nfavorable = 1", "The key 'protected' is missing."),
        ('[tool.fairgate.audits]\ndata = "a.csv"', "This must be a table, not 'a.csv'."),
        ("[[tool.fairgate.audits]]\n" + KEYS, "audits must be a table, not a list."),
        ("[tool.fairgate.audit.loan]\n" + KEYS, "Did you mean 'audits'?"),
        ("[tool.fairgate]\nmax_spd = 0.1", "[tool.fairgate]: max_spd belongs in an audit's"),
        ("[tool.fairgate]\nexamples = 1.5", "examples must be a whole number, not 1.5."),
        ("[tool.fairgate.waivers]", "waivers must be written as [[tool.fairgate.waivers]]"),
        (WAIVER + "ceiling = 0.2", "number 1: The key 'expires' is missing. A waiver needs"),
        (WAIVER + 'expires = "1/2/2030"', "expires must be a date written year first"),
        (WAIVER + "expires = 2030-01-31T10:00:00", "expires must be a date written year first"),
    ],
)
def test_a_mistake_is_named_in_plain_words(load, text, message):
    with pytest.raises(FairgateError, match=re.escape(message)):
        load(text)


def test_keys_are_kept_as_written(load):
    config = load(AUDIT + "threshold = 1\n" + WAIVER + 'expires = "2030-01-31"\nceiling = 1')
    assert config.audit("loan").keys == {"protected": ["sex"], "favorable": 1, "threshold": 1}
    assert config.waivers[0].expires == date(2030, 1, 31)


@pytest.mark.parametrize("content", [".audits.loan]\n" + KEYS, ']\nreport = "out"'])
@pytest.mark.parametrize(
    "table",
    [
        *"tools.fairgate fairgate tool.pytest.fairgate tool.pytest.ini_options.fairgate".split(),
        *"Tool.Fairgate tool.Fairgate Tool.fairgate project.fairgate tol.fairgate".split(),
        *"tool.pytest_fairgate tool.fair-gate tool.fairgates tool-fairgate".split(),
        *("pytest.fairgate", '"tool.fairgate"'),
    ],
)
def test_a_wrong_table_name_is_an_error(load, table, content):
    with pytest.raises(FairgateError, match=re.escape(f"[{table}]. Did you mean [tool.fairgate]?")):
        load(f"[{table}{content}")


@pytest.mark.parametrize(
    "text",
    [
        "[tool.poetry.fairgate.audits.loan]\n" + KEYS,
        "[tool.fairness.audits.loan]\n" + KEYS,
        "[audits.loan]\n" + KEYS,
        "[tool.fairness]\nlimits = { max_spd = 0.1 }\n" + KEYS,
        "[[fairgate]]\n" + KEYS,
        AUDIT + "[tools.fairgate.audits.second]\n" + KEYS,
        AUDIT + '[[fairgate.waivers]]\naudit = "loan"',
    ],
)
def test_an_audit_or_waiver_anywhere_else_is_an_error(load, text):
    with pytest.raises(FairgateError, match=r"Unknown table .* Did you mean \[tool.fairgate"):
        load(text)


@pytest.mark.parametrize(
    "text",
    [
        '[project]\nname = "fairgate"\ndependencies = ["pytest-fairgate"]',
        '[project.optional-dependencies]\nfairgate = ["pytest-fairgate"]',
        '[dependency-groups]\nfairgate = ["pytest-fairgate", { include-group = "test" }]',
        '[project.entry-points.pytest11]\nfairgate = "a:b"',
        '[project.entry-points.fairgate]\naudits = "a:b"',
        '[tool.poetry.dependencies]\npytest-fairgate = { version = "*", extras = ["torch"] }',
        '[tool.poetry.group.fairgate.dependencies]\npytest-fairgate = "*"',
        '[tool.uv.sources]\npytest-fairgate = { path = "../fairgate" }',
        '[tool.tox.env.fairgate]\ncommands = [["pytest"]]',
        '[tool.hatch.envs.fairgate.scripts]\naudit = ["pytest"]',
        "[tool.fairlearn]\n" + KEYS,
    ],
)
def test_other_mentions_are_left_alone(load, text):
    assert load(text).table == {}
    assert list(load(f"{text}\n{AUDIT}").audits) == ["loan"]


def test_configuration_is_checked_without_numpy_or_pandas(load):
    path = load(AUDIT + WAIVER + "expires = 2030-01-31\nceiling = 0.2").path
    script = (
        "import pathlib, sys; from pytest_fairgate.gate.config import load_config\n"
        "config = load_config(pathlib.Path(sys.argv[1]))\n"
        "print(*config.audits, {'numpy', 'pandas'} & {*sys.modules})"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, path], text=True) == "loan set()\n"
    )
