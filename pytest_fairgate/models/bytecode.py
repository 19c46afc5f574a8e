"""What compiled code says about itself, without being run."""

import dis
from collections.abc import Iterator
from functools import cache
from types import CodeType

_STORES = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        yield from _codes(inner) if isinstance(inner, CodeType) else ()


def names_in(code: CodeType) -> list[str]:
    """The globals and attributes that it mentions."""
    return sorted({name for one in _codes(code) for name in one.co_names})


@cache
def assigned_in(code: CodeType) -> frozenset[str]:
    steps = ((one, step) for one in _codes(code) for step in dis.get_instructions(one))
    return frozenset(
        step.argval
        for one, step in steps
        if step.opname in _STORES and step.argval not in one.co_cellvars
    )


@cache
def imported_in(code: CodeType) -> tuple[str, ...]:
    """The names that may be modules which it imports. A relative one starts with its dots."""
    found = []
    for one in _codes(code):
        steps = [step for step in dis.get_instructions(one) if step.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                module = "." * level.argval + step.argval
                prefix = f"{module}." if step.argval else module
                found += [module, *(prefix + member for member in members.argval or ())]
    return tuple(found)


@cache
def instructions(code: CodeType) -> str:
    """Not the file's text, which may have been edited since it was imported."""
    constants = [
        instructions(one)
        if isinstance(one, CodeType)
        else sorted(map(repr, one))  # a set's order differs from one process to the next
        if isinstance(one, frozenset)
        else one
        for one in code.co_consts
    ]
    return repr((code.co_code, code.co_names, constants))
