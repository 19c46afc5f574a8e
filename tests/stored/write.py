"""Write the stored files with version 0.1.0, which is commit 63b3558:

    git worktree add ../released 63b3558
    PYTHONPATH=$PWD/../released python tests/stored/write.py FOLDER [--all]

FOLDER gets the lending project's table, baseline and report. `models-1/` in it gets saved models,
`rows.csv`, and in `answers.json` what each model gave for those rows. Without `--all`, it leaves
out the models whose pickles would tie them to one version of Python or of a library.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import bases
import lending
import pandas as pd

from pytest_fairgate import FairgateError, load_model
from pytest_fairgate.mitigation.methods import METHODS

HERE = Path(__file__).parent
LASTING = {
    "torch": list(METHODS),
    "scorecard": ["reweighing", "disparate-impact-remover", "meta-fair", "exponentiated-gradient"],
    "function": ["calibrated-equalized-odds", "reject-option"],
    "onnx": ["group-thresholds"],
    "torchscript": ["reject-option"],
    "decisions": ["equalized-odds"],
    "scores": ["group-thresholds"],
    "twice": ["group-thresholds"],
    "intersection": ["disparate-impact-remover", "equalized-odds"],
}


def write_models(folder, everything):
    folder.mkdir(parents=True, exist_ok=True)
    rows = lending.applicants(60, seed=2)
    rows.loc[:1, "sex"] = "X"  # a group that the training rows lack
    bases.with_decisions(rows).to_csv(folder / "rows.csv", index=False)
    rows = pd.read_csv(folder / "rows.csv")
    answers = {}
    for base, audit in bases.audits().items():
        for method in METHODS if everything else LASTING.get(base, []):
            file = folder / f"{base}.{method}.pkl"
            try:
                audit.mitigate(method, train=bases.TRAIN).model.save(file)
            except FairgateError as error:
                if not everything:
                    raise
                print(f"No {file.name}: {error}")
            else:
                answers[file.name] = answers_of(load_model(file, trusted=True), rows)
    lines = (f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in answers.items())
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def answers_of(model, rows):
    return {
        "method": model.method,
        "classes": model.classes_.tolist(),
        "features": model.feature_names_in_.tolist(),
        "needs_protected": model.needs_protected,
        "decisions": model.predict(rows).tolist(),
        "probabilities": model.predict_proba(rows).round(9).tolist()
        if model.gives_probabilities
        else None,
    }


def write_project(folder):
    bases.HOLDOUT.to_csv(folder / "holdout.csv", index=False)
    with tempfile.TemporaryDirectory() as name:
        project = Path(name)
        shutil.copy(folder / "holdout.csv", project)
        shutil.copy(HERE / "lending.py", project)
        shutil.copy(HERE / "lending.toml", project / "pyproject.toml")
        report = ["--fairgate-report=out", "--fairgate-trial", "--fairgate-profile=failed"]
        for options in (["--fairgate-update"], [*report, "--fairgate-examples=2"]):
            subprocess.run([sys.executable, "-m", "pytest", "-q", *options], cwd=project)
        shutil.copy(project / "fairgate-baseline.json", folder / "lending-baseline-1.json")
        shutil.copy(project / "out/report.json", folder / "lending-report-1.json")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--all", action="store_true", help="every method on every kind of model")
    arguments = parser.parse_args()
    write_models(arguments.folder / "models-1", arguments.all)
    write_project(arguments.folder)
