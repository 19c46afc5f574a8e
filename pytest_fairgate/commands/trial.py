"""`fairgate trial`: find the cheapest fix that passes a configured audit's gates."""

import argparse
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomlkit

from pytest_fairgate.commands.markers import collecting_markers
from pytest_fairgate.commands.shared import configured_gatekeeper, safe
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import AuditConfig
from pytest_fairgate.gate.discovery import config_for
from pytest_fairgate.gate.limits import plan_checks
from pytest_fairgate.gate.project import Project
from pytest_fairgate.gate.trials import WEIGHTS, file_for, gated_trial, limits_of
from pytest_fairgate.report.text.message import trial_lines

if TYPE_CHECKING:
    from pytest_fairgate.audit import Audit
    from pytest_fairgate.models.mitigated import MitigatedModel

_INSIDE_A_PICKLE = ("transform", "features", "output", "threshold", "prediction", "score")


def run(options: argparse.Namespace) -> None:
    from pytest_fairgate.report.build.trials import trial_record

    config = config_for(Path.cwd())
    project, configured = Project(config), config.audit(options.audit)
    with collecting_markers(config.root, configured.name) as marked:
        audit = project.audit(configured, project.model(configured), project.data(configured))
    if options.save:
        _require_suffix(options.save, audit)
    checks = [check for limits in marked for check in plan_checks(limits, audit.protected)]
    baseline = configured_gatekeeper(config).baseline
    trial = gated_trial(
        audit,
        limits_of(audit, configured.name, [*configured.checks, *checks], baseline),
        options.attributes,
        options.metric,
        allow=options.allow,
        keep_rate=options.keep_rate,
        train=options.train,
        methods=options.methods,
        seed=options.seed,
    )
    print(safe("\n".join(trial_lines({**trial_record(trial), "code": None}))))
    if trial.best is None:
        if options.save:
            raise FairgateError("No method wins, so no model was saved.")
        return
    model = trial.candidates[trial.best].model
    if options.save:
        model.save(options.save)
        print(safe(_how_to_gate(model, options.save, audit, configured, config.root)))
    else:
        command = ["fairgate", *options.arguments, "--save", file_for(model, configured)]
        print(safe(f"To keep the model of {trial.best}: {shlex.join(command)}"))


def _require_suffix(file: Path, audit: "Audit") -> None:
    """Before the trial, whose work a name that can hold no winner would waste."""
    from pytest_fairgate.models.files.saving import deployed, format_of
    from pytest_fairgate.models.mitigated import PICKLES

    if file.suffix.lower() not in PICKLES and not audit.classifier.recorded:
        format_of(deployed(audit.classifier.model.original), file.name)


def _how_to_gate(
    model: "MitigatedModel", file: Path, audit: "Audit", configured: AuditConfig, root: Path
) -> str:
    path = file.resolve()
    path = path.relative_to(root) if path.is_relative_to(root) else path
    stale, needed = _changes(model, file.suffix.lower(), audit)
    stale = [key for key in stale if key in configured.keys]
    new = {key: value for key, value in needed.items() if key not in configured.keys}
    lines = tomlkit.dumps({"model": path.as_posix(), **new}).splitlines()
    removal = f"remove {', '.join(stale)} and " if stale else ""
    step = f"To gate it, in the table of the audit {configured.name!r} {removal}set:"
    return "\n  ".join([f"Saved the model of {model.method}. {step}", *lines])


def _changes(
    model: "MitigatedModel", suffix: str, audit: "Audit"
) -> tuple[list[str], dict[str, Any]]:
    """The keys that a file of this kind has no use for, and those that it cannot do without."""
    from pytest_fairgate.models.files.saving import formats_for
    from pytest_fairgate.models.mitigated import PICKLES

    if suffix in PICKLES:
        return ["architecture", *_INSIDE_A_PICKLE, "fit", "layers"], {"trusted": True}
    native, needed = model.native, dict[str, Any]()
    only_weights = suffix in WEIGHTS and not hasattr(native, "save")
    if only_weights:
        kind = type(native)
        is_own = not kind.__module__.startswith("torch.")
        needed["architecture"] = (
            f"{kind.__module__}:{kind.__name__}" if is_own else "MODULE:BUILDER"
        )
    if suffix in (".joblib", ".skops"):
        needed["trusted"] = True
    if not formats_for(native)[suffix].keeps_classes and model.classes_.tolist() != [0, 1]:
        needed["classes"] = model.classes_.tolist()
    # CDS cannot be measured of a model that ignores the attribute, unless its features are named.
    if audit.classifier.guessed:
        needed["features"] = audit.features
    return [] if only_weights else ["architecture"], needed
