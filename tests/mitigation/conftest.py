import pytest


@pytest.fixture
def on_training_rows(monkeypatch):
    """Lets a test measure a method on the very rows that it was fitted on."""
    monkeypatch.setattr("pytest_fairgate.mitigation.fitting.require_other_rows", lambda *_: None)
