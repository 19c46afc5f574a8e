"""What the plugin uses of pytest's private parts. A failure here means that pytest changed."""

import re
from pathlib import Path

import pytest

from pytest_fairgate.plugin import internals


@pytest.fixture
def inner():
    return "inner"


@pytest.fixture
def outer(inner):
    return "outer"


def test_the_request_and_the_values_of_fixtures(request):
    assert "outer" not in internals.fixture_values(request.node)
    assert internals.request_of(request.node).getfixturevalue("outer") == "outer"
    assert internals.fixture_values(request.node)["inner"] == "inner"


def test_the_definition_of_a_fixture_that_was_not_requested(request):
    assert internals.requested_by(request.node, "outer") == ["inner"]
    assert internals.fixture_function(request.node, "outer") is vars(outer)["__wrapped__"]


@pytest.mark.parametrize("outer", [1])
def test_a_parameter_replaces_the_definition(request, outer):
    assert "inner" not in internals.requested_by(request.node, "outer")


class TestOverridden:
    @pytest.fixture(params=[1])
    def inner(self):
        return "closer"

    def test_the_closest_definition_comes_last(self, request):
        found = internals.definitions_at(request.node, "inner")
        assert [(one.func(), one.scope, bool(one.params)) for one in found] == [
            ("inner", "function", False),
            ("closer", "function", True),
        ]


def test_a_drawn_traceback_can_be_stripped():
    def fail(argument):
        local = argument * 2
        raise ValueError(argument.upper()) from KeyError(local[1:])

    with pytest.raises(ValueError, match="AB") as raised:
        fail("ab".lower())
    drawn = raised.getrepr(funcargs=True, showlocals=True)
    assert all(text in str(drawn) for text in ("argument = ", "'abab'", "'bab'", "Error: AB"))
    internals.drop_causes(drawn)
    internals.strip_values(drawn, lambda lines: [line.replace("AB", "") for line in lines])
    assert not re.search("argument = |'abab'|'bab'|AB", str(drawn) + drawn.reprcrash.message)


def test_no_other_file_reaches_into_pytest():
    private = re.compile(r"_pytest\b|\b(item|session|config|request|node)\._[a-z]|\"_[a-z]+\"")
    files = Path(internals.__file__).parent.rglob("*.py")
    assert [file.name for file in files if private.search(file.read_text())] == ["internals.py"]
