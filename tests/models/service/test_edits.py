"""However a setting reaches the function, an edit to it is a new source, and a call is not."""

import importlib
import sys

import pytest

from pytest_fairgate.models.service.fingerprint import fingerprint

IMPORTS = """import dataclasses, decimal, enum, functools, http, pathlib, re, string, typing
import numpy as np
"""
RULE = "calls = 0\ndef g(row):\n global calls\n calls += 1\n return @@"
CALL = "\n def __call__(self, row): return self.k\n"
READ = "\ndef f(row): return K"
PROJECTS = {
    "submodule": "import shop.rules\ndef f(row): return shop.rules.g(row)",
    "late": "def f(row):\n from shop.rules import g\n return g(row)",
    "late member": "def f(row):\n from shop import rules\n return rules.g(row)",
    "late, through another": "def f(row):\n import shop.front\n return shop.front.g(row)",
    "post_init": "@dataclasses.dataclass\nclass C:\n k: int\n"
    f" def __post_init__(self): self.k = int(self.k){CALL}f = C(@@)",
    "setter": "class C:\n def __init__(self, k): self.put(k)\n"
    f" def put(self, k): self.k = k{CALL}f = C(@@)",
    "property": f"class C:\n @property\n def k(self): return @@{CALL}f = C()",
    "property's setter": "class C:\n @property\n def k(self): return self._k\n"
    f" @k.setter\n def k(self, k): self._k = k{CALL}f = C()\nf.k = @@",
    "cached": f"class C:\n @functools.cached_property\n def k(self): return @@{CALL}f = C()",
    "beside a log": "LOG = []\nK = {'a': @@}\ndef f(row): return LOG.append(row) or K",
    "slots": f"@dataclasses.dataclass(slots=True)\nclass C:\n k: int\nK = C(@@){READ}",
    "named tuple": f"class C(typing.NamedTuple):\n k: int\nK = C(@@){READ}",
    "enum": f"class K(enum.Enum):\n A = @@{READ}",
    "member": f"class C(enum.Enum):\n A = 1\n B = 2\nK = C(@@){READ}",
    **{
        value: f"K = {value}{READ}"
        for value in (
            "string.Template('@@')",
            "pathlib.Path('@@')",
            "np.int64(@@)",
            "list(enum.EnumCheck)[@@]",
            "re.compile('a' * 300 + '@@')",
            "decimal.Decimal(@@)",
            "frozenset({'a', @@})",
            "[{'role': 'system', 'content': 'Rule @@'}]",
            "{}\nK['women'] = @@",
            "np.array([0.5, @@])",
        )
    },
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "shop"]:
            del sys.modules[name]

    def loaded(source, setting):
        forget()
        files = {"__init__": "", "rules": RULE, "front": "from .rules import g"}
        if "rules" not in source and "front" not in source:
            files = {"__init__": ""}
        for name, text in {**files, "model": IMPORTS + source}.items():
            (tmp_path / "shop" / f"{name}.py").write_text(text.replace("@@", setting))
        importlib.invalidate_caches()
        return importlib.import_module("shop.model").f

    (tmp_path / "shop").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield loaded
    forget()


@pytest.mark.parametrize("kind", PROJECTS)
def test_only_an_edit_is_a_new_source(load, kind):
    found = []
    for setting in "112":
        function = load(PROJECTS[kind], setting)
        found.append(fingerprint(function, None))
        function({})
        assert fingerprint(function, None) == found[-1]
    assert found[0] == found[1] != found[2]


def test_a_constant_that_is_set_in_a_module_imported_late(load, tmp_path):
    (tmp_path / "shop" / "limits.py").write_text("K = 1")
    function = load("def f(row):\n from . import limits\n return limits.K", "1")
    before = fingerprint(function, None)
    importlib.import_module("shop.limits").K = 2
    assert fingerprint(function, None) != before
