"""The user's modules that a function imports only when it runs, and their lists and dicts.

They are read from their files, so that they count the same before the first call as after it.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType
from typing import Any

from pytest_fairgate.models.bytecode import assigned_in, imported_in, instructions
from pytest_fairgate.privacy import is_library_file


def late_imports(
    code: CodeType, package: str | None, homes: Collection[str], seen: set[Path]
) -> Iterator[tuple[str, Any]]:
    """Each module's code, that of those it imports, and their constants that were set anew."""
    for imported in imported_in(code):
        # An import that cannot work fails in the call, if the call ever gets to it.
        with suppress(ImportError, ValueError, SyntaxError):
            for name, file in _files(resolve_name(imported, package), homes):
                if file in seen:
                    continue
                seen.add(file)
                inner, literals = _compiled(file.read_bytes())
                yield "", instructions(inner)
                loaded = getattr(sys.modules.get(name), "__dict__", {})
                for key, written in literals.items():
                    if repr(now := loaded.get(key, written)) != repr(written):
                        yield key, now
                parent = name if file.stem == "__init__" else name.rpartition(".")[0]
                yield from late_imports(inner, parent, homes, seen)


def as_written(name: str, scope: dict[str, Any]) -> str:
    """The statements that give a module's list or dict its content, such as its prompts.

    Its present content would not do, since it may be a log or a count of calls.
    """
    try:
        return _assignments(Path(scope["__file__"]).read_bytes()).get(name, "")
    except (KeyError, OSError, SyntaxError):  # as in a notebook
        return ""


@cache
def _assignments(source: bytes) -> dict[str, str]:
    found: dict[str, str] = defaultdict(str)
    for node in ast.parse(source).body:
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for part in (part for target in targets for part in ast.walk(target)):
                if isinstance(part, ast.Name):
                    found[part.id] += ast.dump(node)
    return found


def _files(name: str, homes: Collection[str]) -> Iterator[tuple[str, Path]]:
    """Of a module and the packages above it, which `find_spec` would run to find it."""
    name, *parts = name.split(".")
    if (spec := find_spec(name)) is None:
        return
    folders = [Path(one) for one in spec.submodule_search_locations or ()]
    found = [(name, Path(spec.origin or ""))]
    for part in parts:
        name, folders = f"{name}.{part}", [one / part for one in folders]
        for one in folders:
            found += [(name, one / "__init__.py"), (name, one.with_suffix(".py"))]
    for module, file in found:
        is_users = spec.name in homes or not is_library_file(file)
        if is_users and file.suffix == ".py" and file.is_file():
            yield module, file


@cache
def _compiled(source: bytes) -> tuple[CodeType, dict[str, Any]]:
    """With the constants that it spells out, and that none of its functions assigns."""
    tree = ast.parse(source)
    code = compile(tree, "<module>", "exec", dont_inherit=True)
    return code, {
        target.id: node.value.value
        for node in tree.body
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Constant)
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name) and target.id not in assigned_in(code)
    }
