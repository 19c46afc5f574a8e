"""A second import of the project's own modules, which no test can reach or patch."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import Config
from pytest_fairgate.models.files.references import is_reference
from pytest_fairgate.privacy import is_library_file


class PrivateModules:
    """The project's modules are those in its folder, and the packages of its models and data."""

    def __init__(self, configured: Config) -> None:
        sources = [
            str(audit.keys.get(key, ""))
            for audit in configured.audits.values()
            for key in ("model", "data")
        ]
        named = (source.partition(":")[0] for source in sources if is_reference(source))
        self._is_own = {"__main__": False} | {name.partition(".")[0]: True for name in named}
        self._root = configured.root.resolve()
        self._modules: dict[str, ModuleType] = {}
        self._foreign: set[str] = set()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Stand in for the tests' modules, so that late imports and pickling agree with ours."""
        shared = self._take_out()
        sys.modules.update(self._modules)
        try:
            yield
        except FairgateError as error:
            if twice := _imported_again(error.__cause__, shared):
                raise FairgateError(
                    f"{error}\nThe gates import {twice} a second time, out of the tests' reach. If "
                    "it cannot be imported twice, or needs what conftest.py does to it, override "
                    "the fixtures fairgate_model and fairgate_data and leave those keys out."
                ) from error.__cause__
            raise
        finally:
            self._modules = self._take_out()
            sys.modules.update(shared)

    def publish(self) -> bool:
        """Give these modules to the tests for good, unless they have one of their own already."""
        if self._modules.keys() & sys.modules.keys():
            return False
        sys.modules.update(self._modules)
        self._modules = {}
        return True

    def _take_out(self) -> dict[str, ModuleType]:
        # There are thousands of modules, and this runs several times for each gate.
        unsorted = sys.modules.keys() - self._foreign
        self._foreign.update(name for name in unsorted if not self._owns(name.partition(".")[0]))
        return {name: sys.modules.pop(name) for name in sorted(unsorted - self._foreign)}

    def _owns(self, package: str) -> bool:
        if package not in self._is_own:
            # Not getattr, which would wake a module that loads lazily.
            module = sys.modules.get(package)
            spec = vars(module).get("__spec__") if isinstance(module, ModuleType) else None
            places = [*(getattr(spec, "submodule_search_locations", None) or ())]
            places += [spec.origin] if spec and spec.has_location and not places else []
            self._is_own[package] = any(self._is_source(str(place)) for place in places)
        return self._is_own[package]

    def _is_source(self, place: str) -> bool:
        if is_library_file(place) or not (path := Path(place).resolve()).is_relative_to(self._root):
            return False
        return not any(path.parent.glob("*.dist-info"))  # packages installed in the project


def _imported_again(error: BaseException | None, shared: dict[str, ModuleType]) -> str | None:
    """The module whose import raised `error`, if the tests had imported it without trouble."""
    trace = error.__traceback__ if error else None
    while trace is not None:
        name = str(trace.tb_frame.f_globals.get("__name__"))
        if trace.tb_frame.f_code.co_name == "<module>" and name in shared:
            return name
        trace = trace.tb_next
    return None
