import subprocess
import sys
from functools import partial

import pandas as pd
import pytest

from pytest_fairgate import FairgateError, Service
from pytest_fairgate.models.service.fingerprint import fingerprint
from tests.models.service.screening import applicants, screener

ROWS = applicants(30)
SOURCE = """
PROMPT, asked, log = "Hire?", 0, []

def helper(text):
    return text in {"a", "b", "c"}

class Client:
    def __init__(self):
        self.name, self.used = "small", 0
    def ask(self, text):
        self.used += 1
        return len(text + self.name) > 3

client = Client()

def screen(row, cut=1):
    global asked
    asked += 1
    log.append(row)
    return helper(PROMPT) or client.ask(PROMPT)
"""


def defined(source):
    scope = {"__name__": "screening"}
    exec(source, scope)
    return scope["screen"]


@pytest.mark.parametrize(
    "edit",
    [("Hire?", "Employ?"), ('"b"', '"d"'), ("small", "large"), ("> 3", ">= 3"), ("cut=1", "cut=2")],
)
def test_an_edit_to_anything_that_the_function_reads_is_a_new_source(edit):
    assert fingerprint(defined(SOURCE), None) != fingerprint(defined(SOURCE.replace(*edit)), None)


def test_running_or_moving_the_function_is_not():
    moved = defined(f"# a remark\n\n{SOURCE}")
    moved({})
    assert fingerprint(moved, None) == fingerprint(defined(SOURCE), None)


def test_a_version_a_closure_and_a_partial_each_have_their_own_answers():
    screen = defined(SOURCE)
    functions = [screen, partial(screen, cut=2), screener([], 0), screener([], 1)]
    assert len({fingerprint(one, version) for one in functions for version in (None, "2")}) == 8


def test_no_input_is_in_the_clear_even_where_the_answer_quotes_it(tmp_path):
    for calls in (30, 0):
        service = Service(lambda row: row["resume"], tmp_path)
        assert (service(ROWS), service.calls) == (list(ROWS["resume"]), calls)
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"Zanzibar" not in stored
    assert b"Zanzibar".hex().encode() not in stored


def test_a_damaged_line_and_a_missing_answer_are_asked_for_again(tmp_path):
    def score(row):
        return None if row["x"] == 0 else row["x"] / 7

    rows = pd.DataFrame({"x": range(5)})
    expected = Service(score, tmp_path)(rows)
    [file] = tmp_path.glob("*.answers*")
    file.write_bytes(file.read_bytes()[:-6])
    for calls in (2, 1):
        service = Service(score, tmp_path)
        assert (service(rows), service.calls) == (expected, calls)


def test_a_cache_that_cannot_be_written_costs_no_call(tmp_path):
    (tmp_path / "file").touch()
    service = Service(screener([]), tmp_path / "file")
    with pytest.raises(FairgateError, match="Cannot keep answers"):
        service(ROWS)
    assert service.calls == 0


def test_processes_share_answers_and_a_killed_one_loses_none(tmp_path):
    (tmp_path / "run.py").write_text(
        "import os, sys, time, pandas as pd\n"
        "from pytest_fairgate import Service\n"
        "def double(row):\n"
        "    if row['x'] == 10 and sys.argv[1:]:\n"
        "        os._exit(9)\n"
        "    time.sleep(0.01)\n"
        "    with open('calls', 'a') as log:\n"
        "        print(row['x'], file=log)\n"
        "    return 2 * row['x'] if 'x' in {'x', 'y', 'z'} else None\n"
        "assert Service(double, 'cache')(pd.DataFrame({'x': range(50)})) == [*range(0, 100, 2)]\n"
    )
    run = partial(subprocess.Popen, cwd=tmp_path)
    assert run([sys.executable, "run.py", "die"]).wait() == 9
    assert [one.wait() for one in [run([sys.executable, "run.py"]) for _ in range(2)]] == [0, 0]
    assert (tmp_path / "calls").read_text().split() == list(map(str, range(50)))
