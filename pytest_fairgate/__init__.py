"""Make a model's fairness a test.

PYTEST_DONT_REWRITE: without this word pytest warns if the package is imported before it starts.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit
    from pytest_fairgate.causal.profile import Profile
    from pytest_fairgate.data.protected import Protected
    from pytest_fairgate.errors import FairgateError, GateFailure
    from pytest_fairgate.metrics.measure import Measure
    from pytest_fairgate.mitigation.trial import Trial
    from pytest_fairgate.models.files.loading import load_model
    from pytest_fairgate.models.service.service import Service

__all__ = [
    "Audit",
    "FairgateError",
    "GateFailure",
    "Measure",
    "Profile",
    "Protected",
    "Service",
    "Trial",
    "load_model",
]

# pytest imports this package in every project where it is installed, so names load on first use.
_HOMES = {
    "Audit": "audit",
    "FairgateError": "errors",
    "GateFailure": "errors",
    "Measure": "metrics.measure",
    "Profile": "causal.profile",
    "Protected": "data.protected",
    "Service": "models.service.service",
    "Trial": "mitigation.trial",
    "load_model": "models.files.loading",
    "restore_model": "models.files.pickling",  # not for users: each saved model calls it to open
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
