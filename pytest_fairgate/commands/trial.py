"""`fairgate trial`: try the mitigation methods on a configured audit."""

import argparse
from pathlib import Path

from pytest_fairgate.commands.shared import configured_gatekeeper, safe
from pytest_fairgate.errors import FairgateError
from pytest_fairgate.gate.config import AuditConfig
from pytest_fairgate.gate.discovery import config_for
from pytest_fairgate.gate.project import Project
from pytest_fairgate.gate.trials import judge_trial
from pytest_fairgate.report.text.message import trial_lines


def run(options: argparse.Namespace) -> None:
    from pytest_fairgate.report.build.trials import trial_record

    config = config_for(Path.cwd())
    project, configured = Project(config), config.audit(options.audit)
    baseline = configured_gatekeeper(config).baseline
    audit = project.audit(configured, project.model(configured), project.data(configured))
    result = audit.trial(
        *options.attributes,
        metric=options.metric,
        train=options.train,
        methods=options.methods,
        seed=options.seed,
    )
    try:
        advised = audit.profile(
            *options.attributes, metric=options.metric, **configured.profile_options
        ).category
    except FairgateError:  # the trial stands without the rule's advice
        advised = None
    judged = judge_trial(result, audit, configured.name, configured.checks, baseline)
    print(safe("\n".join(trial_lines({**trial_record(judged, advised), "code": None}))))
    chosen = judged.to_keep
    if chosen is None and options.save:
        raise FairgateError("No method is better than doing nothing, so there is no model to save.")
    if chosen is not None and options.save:
        result.candidates[chosen].model.save(options.save)
        print(safe(_how_to_gate(chosen, options.save, configured, config.root)))
    elif chosen is not None:
        print(f"Add --save fair.pkl to keep the model of {chosen}.")


def _how_to_gate(method: str, file: Path, audit: AuditConfig, root: Path) -> str:
    built_in = (
        "architecture",
        "transform",
        "features",
        "output",
        "threshold",
        "prediction",
        "score",
    )
    path = file.resolve()
    path = path.relative_to(root) if path.is_relative_to(root) else path
    stale = [key for key in (*built_in, "fit", "layers") if key in audit.keys]
    return (
        f"Saved the model of {method}. To gate it, in the table of the audit {audit.name!r} "
        + (f"remove {', '.join(stale)} and " if stale else "")
        + f'set:\n  model = "{path.as_posix()}"\n  trusted = true'
    )
