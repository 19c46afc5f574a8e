"""Write the stored files. Those of format 1 need version 0.1.0, which is commit 63b3558:

    git worktree add ../released 63b3558
    PYTHONPATH=$PWD/../released python tests/stored/write.py FOLDER 1 [--all]

FOLDER gets `models-1/`, and with `--project` the lending project's table, baseline and report.
Today's code writes `models-2/` with `python tests/stored/write.py tests/stored 2`.

A folder of models also has `rows.csv`, and in `answers.json` what each model gave for those rows.
A model that is there already is left as it is. Without `--all`, the models whose pickles would tie
them to one version of Python or of a library are left out.
"""

import argparse
import json
import pickle
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import bases
import joblib
import lending
import pandas as pd

from pytest_fairgate import FairgateError, load_model

HERE = Path(__file__).parent
# Those of version 0.1.0. Its list of them has moved since, and this runs with both.
METHODS = """reweighing disparate-impact-remover adversarial-debiasing prejudice-remover meta-fair
exponentiated-gradient cfa equalized-odds calibrated-equalized-odds reject-option
group-thresholds""".split()
FORMAT_1 = {
    "torch": list(METHODS),
    "scorecard": ["reweighing", "disparate-impact-remover", "meta-fair", "exponentiated-gradient"],
    "function": ["calibrated-equalized-odds", "reject-option"],
    "onnx": ["group-thresholds"],
    "torchscript": ["reject-option"],
    "decisions": ["equalized-odds"],
    "scores": ["group-thresholds"],
    "twice": ["group-thresholds"],
    "intersection": ["disparate-impact-remover", "equalized-odds"],
    "onnx-margins": ["group-thresholds"],
    "cut-twice": ["reject-option"],
    "torch-repaired": ["prejudice-remover", "reject-option"],
}
# Between them, these hold each class that has a stable name, but for some adapters.
FORMAT_2 = {
    "scorecard": [
        "reweighing",
        "meta-fair",
        "exponentiated-gradient",
        "constrained-training",
        "calibrated-equalized-odds",
    ],
    "decisions": ["equalized-odds"],
    "function": ["calibrated-equalized-odds"],
    "onnx": ["group-thresholds"],
    "cut-twice": ["reject-option"],
    "torch-repaired": ["prejudice-remover"],
}


def write_models(folder, version, everything):
    folder.mkdir(parents=True, exist_ok=True)
    rows = lending.applicants(60, seed=2)
    rows.loc[:1, "sex"] = "X"  # a group that the training rows lack
    bases.with_decisions(rows).to_csv(folder / "rows.csv", index=False)
    rows = pd.read_csv(folder / "rows.csv")
    index = folder / "answers.json"
    answers = json.loads(index.read_text()) if index.exists() else {}
    for name, write in writers(version, everything).items():
        file = folder / name
        if file.exists():
            continue
        try:
            write(file)
        except FairgateError as error:
            if not everything:
                raise
            print(f"No {name}: {error}")
        else:
            model = load_model(file, trusted=True)
            answers[name] = answers_of(model[-1] if isinstance(model, list) else model, rows)
    lines = (f"{json.dumps(name)}: {json.dumps(answer)}" for name, answer in answers.items())
    index.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def writers(version, everything):
    """By each file's name, the function that writes it."""
    audits = bases.audits()

    def mitigated(base, method):
        return audits[base].mitigate(method, train=bases.TRAIN).model

    chosen = dict.fromkeys(audits, METHODS) if everything else {1: FORMAT_1, 2: FORMAT_2}[version]
    found = {
        f"{base}.{method}.pkl": lambda file, key=(base, method): mitigated(*key).save(file)
        for base, methods in chosen.items()
        for method in methods
    }
    if version == 1:  # a user's own file, with a mitigated model among other things
        wrapped = [lending.scorecard(), mitigated("scorecard", "disparate-impact-remover")]
        found["wrapped.joblib"] = lambda file: joblib.dump(wrapped, file, compress=3)
        found["wrapped.pickle"] = lambda file: file.write_bytes(pickle.dumps(wrapped, 2))
    else:
        found["conforming.reweighing.pkl"] = conforming(mitigated("scorecard", "reweighing")).save
    return found


def conforming(model):
    """With the steps that an audit adds for the models of libraries, which cannot be stored."""
    from pytest_fairgate.models.conforming import Arranged, Respelt, Typed

    steps = [
        Respelt({"sex": {"X": "M"}}),
        Arranged({name: name for name in reversed(lending.FEATURES)}),
        Typed({"sex": ["F", "M"]}, ["age"]),
    ]
    model.decider = replace(
        model.decider, classifier=model.decider.classifier.with_steps(steps, [])
    )
    return model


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
    parser.add_argument("version", type=int, help="the format that the code in use writes")
    parser.add_argument("--project", action="store_true", help="the lending project's files too")
    parser.add_argument("--all", action="store_true", help="every method on every kind of model")
    arguments = parser.parse_args()
    models = arguments.folder / f"models-{arguments.version}"
    write_models(models, arguments.version, arguments.all)
    if arguments.project:
        write_project(arguments.folder)
