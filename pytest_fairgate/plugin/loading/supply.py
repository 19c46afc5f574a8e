"""The configured audits for the gates and for the fixtures, kept apart.

The gates load theirs through a private import, so nothing that a test does to a module, a cached
loader or a fixture's value reaches them.
"""

import inspect
from collections.abc import Generator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import pytest

from pytest_fairgate.gate.config import AuditConfig, Config
from pytest_fairgate.gate.project import Project
from pytest_fairgate.plugin import internals
from pytest_fairgate.plugin.collecting.items import GateItem
from pytest_fairgate.plugin.loading.overrides import FIXTURE_OF, FIXTURES, Overrides
from pytest_fairgate.plugin.loading.private_modules import PrivateModules
from pytest_fairgate.plugin.loading.tampering import Tampering, digest_of

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit
    from pytest_fairgate.models.identity import Identity


@dataclass(frozen=True)
class Source:
    """Where a configured audit came from."""

    configured: AuditConfig
    overridden: bool
    private: bool  # its model is of the private import
    notes: list[str]


class Supply:
    def __init__(self, configured: Config, overrides: Overrides, tampering: Tampering) -> None:
        self._configured, self._overrides, self._tampering = configured, overrides, tampering
        self._for_gates, self._for_tests = Project(configured), Project(configured)
        self._for_overrides = Project(configured)
        self._modules = PrivateModules(configured)
        self._sources: WeakKeyDictionary[Audit, Source] = WeakKeyDictionary()
        self._as_built: WeakKeyDictionary[Audit, dict[str, Any]] = WeakKeyDictionary()
        self._identities: dict[str, Identity] = {}  # of each model as it was first loaded

    def source_of(self, audit: "Audit") -> Source | None:
        """None for an audit that a test built itself."""
        return self._sources.get(audit)

    def modules_of(self, audit: "Audit") -> AbstractContextManager[None]:
        """The setting in which to run the model of `audit`."""
        source = self.source_of(audit)
        return self._modules.in_use() if source and source.private else nullcontext()

    def audit_to_judge(self, item: pytest.Function, configured: AuditConfig) -> "Audit":
        """For a configured gate, or for a marker on a test that does not ask for the audit."""
        given, source = self._overridden(item, configured, own_use=False)
        for key, value in given.items() if isinstance(item, GateItem) else ():
            self._tampering.require_same_value(key, value)
        with self._modules.in_use():
            model = given["model"] if "model" in given else self._for_gates.model(configured)
            data = given["data"] if "data" in given else self._for_gates.data(configured)
        project = self._for_gates if source.private else self._for_overrides
        with self._modules.in_use() if source.private else nullcontext():
            audit = project.audit(configured, model, data)
        self._tampering.require_same_files(configured)
        self._sources[audit] = source
        return audit

    def audit_for_test(self, item: pytest.Function, configured: AuditConfig) -> "Audit":
        """The value of the fixture `fairgate`: shared, for as long as no test alters it."""
        given, source = self._overridden(item, configured, own_use=True)
        project = self._for_tests
        if "model" in given:
            model = given["model"]
        elif source.notes:  # the fixture may be an override that this audit does not take
            model = self.model_for_test(configured)
        else:
            model = internals.request_of(item).getfixturevalue("fairgate_model")
        data = given["data"] if "data" in given else project.data(configured)
        audit = project.audit(configured, model, data)
        if any(vars(audit).get(name) is not was for name, was in self._built(audit).items()):
            project.forget(audit)
            audit = project.audit(configured, model, data)
            self._built(audit)
        self._sources[audit] = source
        return audit

    def model_for_test(self, configured: AuditConfig) -> Any:
        """The value of `fairgate_model`: shared, and loaded again once a test has changed it."""
        project = self._for_tests
        model = project.model(configured)
        if model is None or inspect.isfunction(model):  # neither can be refitted
            return model
        from pytest_fairgate.models.identity import Identity

        source = configured.keys["model"]
        first = self._identities.get(source) or Identity(model)
        measured = (audit.identity for audit in self._sources if audit.model is model)
        # Being measured may itself change a model, which may count its calls or load lazily.
        only_run = any(one.began_as(first) and one.is_current() for one in measured)
        if source in self._identities and not only_run and not first.is_current():
            project.forget(model)
            changed, model = model, project.model(configured)
            if model is changed or digest_of(model) == digest_of(changed):  # the module keeps it
                project.forget(model)
                with PrivateModules(self._configured).in_use():
                    model = project.model(configured)
            first = Identity(model)
        self._identities[source] = first
        return model

    def rows_for_test(self, configured: AuditConfig) -> Any:
        """The value of `fairgate_data`."""
        return self._for_tests.rows(configured)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, object, object]:
        """The fixtures inherit what the gates loaded, so that it need not load twice."""
        __tracebackhide__ = True
        to_pass_on = self._for_tests.is_untouched and not self._for_gates.is_untouched
        has_fixtures = not set(FIXTURES).isdisjoint(getattr(item, "fixturenames", ()))
        if to_pass_on and has_fixtures and self._modules.publish():
            self._for_tests, self._for_gates = self._for_gates, Project(self._configured)
        return (yield)

    def _overridden(
        self, item: pytest.Function, configured: AuditConfig, *, own_use: bool
    ) -> tuple[dict[str, Any], Source]:
        seen = self._overrides.seen_by(item, configured, own_use=own_use)
        value_of = internals.request_of(item).getfixturevalue
        given = {one.key: value_of(FIXTURE_OF[one.key]) for one in seen if one.applies}
        notes = [note for one in seen if (note := one.note(configured))]
        # An overriding model is of the tests' modules, and so must be the transform it came with.
        private = not own_use and "model" not in given
        return given, Source(configured, bool(given), private, notes)

    def _built(self, audit: "Audit") -> dict[str, Any]:
        """The public attributes of `audit` when a test first got it."""
        public = {name: value for name, value in vars(audit).items() if not name.startswith("_")}
        return self._as_built.setdefault(audit, public)
