"""What more than one command needs."""

from pytest_fairgate.gate.baseline import DEFAULT_NAME, Baseline
from pytest_fairgate.gate.config import Config
from pytest_fairgate.gate.verdicts import Gatekeeper
from pytest_fairgate.report.text.wording import plain


def configured_gatekeeper(config: Config) -> Gatekeeper:
    return Gatekeeper(Baseline(config.root / config.table.get("baseline", DEFAULT_NAME)))


def safe(text: str) -> str:
    return "\n".join(map(plain, text.split("\n")))
