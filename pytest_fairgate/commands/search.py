"""`fairgate search`: show discriminated inputs near an audit's rows, and save them as its data."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pytest_fairgate.audit import Audit
from pytest_fairgate.data.columns import Array, with_values
from pytest_fairgate.data.tables import open_table
from pytest_fairgate.errors import FairgateError, counted, needs_extra, require_known
from pytest_fairgate.gate.discovery import config_for
from pytest_fairgate.gate.project import Project
from pytest_fairgate.metrics.pairs import free_name
from pytest_fairgate.report.text.wording import plain
from pytest_fairgate.storage import write_atomically

_WRITERS: dict[str, Callable[[pd.DataFrame], str | bytes]] = {
    ".csv": lambda table: table.to_csv(index=False, lineterminator="\n"),
    ".parquet": lambda table: table.to_parquet(),
}


def run(options: argparse.Namespace) -> None:
    config = config_for(Path.cwd())
    project, configured = Project(config), config.audit(options.audit)
    if file := options.save:
        require_known("kind of file to save,", file.suffix.lower(), _WRITERS)
        sources = (one.keys.get(key) for one in config.audits.values() for key in ("data", "train"))
        if file.resolve() in [(config.root / one).resolve() for one in sources if one]:
            raise FairgateError(f"{file} holds an audit's rows. Save the finds to another file.")
    audit = project.audit(configured, project.model(configured), project.data(configured))
    finds = audit.search(
        *options.attributes, changes=options.changes, max_calls=options.max_calls, seed=options.seed
    )
    if finds.empty:
        print("No discriminated input was found, which does not prove that there is none.")
        return
    print(
        f"Found a discriminated input near {len(finds):,} of {counted(len(audit.dataset), 'row')}."
    )
    for line in _lines(audit, finds, max(0, options.show)):
        print(plain(line))
    if not file:
        print("Add --save finds.csv to keep them as a table that an audit can take as its data.")
        return
    _save(audit, finds, file)
    print(plain(f"Saved {counted(len(finds), 'find')} to {file}."))
    print(
        "To make them a test, add an audit like this one, with that file as its data, "
        "allow_constant = true and limits = { max_cds = 0 }."
    )


def _lines(audit: Audit, finds: pd.DataFrame, most: int) -> Iterator[str]:
    """The finds with the fewest changes, each beside its real row."""
    own = partial(free_name, taken=audit.features)
    simplest = finds[own("changed")].str.count(",").sort_values(kind="stable").index[:most]
    shown = finds.loc[simplest].reset_index(drop=True)
    real = audit.dataset.table.read(audit.features).iloc[shown[own("row")]]
    for find, row in zip(shown.to_dict("records"), real.to_dict("records"), strict=True):
        changed = [name for name in row if str(row[name]) != str(find[name])]
        changes = ", ".join(f"{name}: {row[name]} → {find[name]}" for name in changed)
        yield f"  Row {find[own('row')]} with {changes} gets {find[own('decision')]}"
        other = find[own("counterfactual_decision")]
        yield f"    but with {find[own('counterfactual')]} it gets {other}"


def _save(audit: Audit, finds: pd.DataFrame, file: Path) -> None:
    """With the columns of the audit's own table, so that its other settings fit as they are."""
    dataset, features = audit.dataset, audit.features
    real = dataset.table.read().iloc[finds[free_name("row", features)]]
    table = with_values(real, {name: finds[name] for name in features})
    if dataset.label is not None and dataset.label not in features:
        table[dataset.label] = None  # nobody knows the true outcome of a made-up row
    expected = finds[free_name("decision", features)].tolist()
    flipping = {name: free_name(f"counterfactual_{name}", features) for name in features}
    others = with_values(
        table, {name: finds[one] for name, one in flipping.items() if one in finds}
    )
    if (needed := _bring_new_values(audit, others, table)).any():
        table = pd.concat([table, others[needed]])
        expected += finds[free_name("counterfactual_decision", features)][needed].tolist()
    with needs_extra("parquet", "Saving a Parquet file"):
        write_atomically(file, _WRITERS[file.suffix.lower()](table))
    decisions = audit.predict(open_table(file, features))
    if decisions.tolist() != expected:
        raise FairgateError(
            f"The model decides otherwise for the rows that are read back from {file}, which has "
            "lost their types or their index. Save them as a .parquet file."
        )


def _bring_new_values(audit: Audit, others: pd.DataFrame, table: pd.DataFrame) -> Array:
    """Whether each of `others` is the first with a protected value that `table` lacks.

    An audit tries only the values that its rows have, so it would not flip the finds without them.
    """
    new = np.zeros(len(others), dtype=bool)
    for attribute in audit.dataset.attributes.values():
        for name in attribute.targets.columns:
            if name in others:
                new |= (~others[name].isin(table[name]) & ~others[name].duplicated()).to_numpy()
    return new
