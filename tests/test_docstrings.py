"""Every public name explains itself, and every example in a docstring is true."""

import dataclasses
import doctest
import inspect
import re
from functools import cached_property

import pytest

import pytest_fairgate
from pytest_fairgate import Measure, Profile, Trial
from pytest_fairgate.models.mitigated import MitigatedModel

# The examples may use these without importing them.
EXPORTED = {name: getattr(pytest_fairgate, name) for name in pytest_fairgate.__all__}
# Users are handed these and never build them, so they list attributes in place of arguments.
RESULTS = (Measure, Profile, Trial, MitigatedModel)
RAISES_NOTHING = {"Service.refresh"}


def public_names():
    for name, thing in (EXPORTED | {kind.__name__: kind for kind in RESULTS}).items():
        yield name, thing
        if inspect.isclass(thing) and not issubclass(thing, Exception):
            for member, value in inspect.getmembers(thing):
                is_code = inspect.isroutine(value) or is_property(value)
                if is_code and (member == "__call__" or not member.startswith("_")):
                    yield f"{name}.{member}", value


def is_property(thing):
    return isinstance(thing, property | cached_property)


def sections(docstring):
    """The indented text under each heading, such as `Args:`."""
    return dict(re.findall(r"^(\w+):\n((?:    .*\n|\n)+)", f"{docstring}\n", re.M))


def entries(section):
    """The names that a section describes. One line may describe several: `a, b: As above.`"""
    lines = re.findall(r"^    (\w+(?:, \w+)*): \S", section, re.M)
    return {name for line in lines for name in line.split(", ")}


def faults(name, thing):
    """What the docstring of `thing` lacks, or has and should not."""
    docstring = inspect.cleandoc(thing.__doc__ or "")
    if not docstring or re.match(r"\w+:\n", docstring):
        return ["no definition"]
    if is_property(thing):
        return []
    found, lacking = sections(docstring), []
    examples = doctest.DocTestParser().get_examples(found.get("Example", ""))
    if not any(one.want for one in examples):
        lacking.append("no example that shows a result")
    if thing in RESULTS:
        fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
        missing = {one.name for one in fields} - entries(found.get("Attributes", ""))
        lacking += [f"no entry for the attribute {one}" for one in sorted(missing)]
    elif not (inspect.isclass(thing) and issubclass(thing, Exception)):
        lacking += faults_as_a_call(name, thing, found)
    return lacking


def faults_as_a_call(name, thing, found):
    signature = inspect.signature(thing)
    taken, described = set(signature.parameters) - {"self"}, entries(found.get("Args", ""))
    for argument in sorted(taken - described):
        yield f"no entry for the argument {argument}"
    for argument in sorted(described - taken):
        yield f"an entry for {argument}, which is no argument"
    returns = not inspect.isclass(thing) and signature.return_annotation is not None
    if returns and not found.get("Returns", "").strip():
        yield "no Returns"
    if name not in RAISES_NOTHING and not entries(found.get("Raises", "")):
        yield "no Raises"


PUBLIC = dict(public_names())


def test_every_public_name_has_a_whole_docstring():
    assert {"Audit.from_predictions", "Audit.ks", "Measure.value", *RAISES_NOTHING} <= set(PUBLIC)
    lacking = {name: faults(name, thing) for name, thing in PUBLIC.items()}
    assert {name: some for name, some in lacking.items() if some} == {}


def test_what_a_docstring_lacks_is_noticed():
    def bare(rows): ...

    def outdated(rows, seed) -> int:
        """Count the rows.

        Args:
            rows: A table.
            depth: How far to look.

        Example:
            >>> outdated([], 0)
        """

    assert faults("bare", bare) == faults("bare", property(bare)) == ["no definition"]
    assert faults("outdated", outdated) == [
        "no example that shows a result",
        "no entry for the argument seed",
        "an entry for depth, which is no argument",
        "no Returns",
        "no Raises",
    ]


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in (PUBLIC[name].__doc__ or "")])
def test_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # some of them write files
    names = EXPORTED | {"__name__": "__main__"}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, None)
    runner = doctest.DocTestRunner(
        verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    report = []
    result = runner.run(example, out=report.append)
    assert result.attempted
    assert not result.failed, "".join(report)
