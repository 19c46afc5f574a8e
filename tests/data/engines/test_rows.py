"""When an engine's rows are collected, when they are not, and what the user is told."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pytest_fairgate import Audit, FairgateError, Protected
from pytest_fairgate.data.counted import table as counted_table
from pytest_fairgate.data.counted import tally
from pytest_fairgate.data.fingerprint import table_digest
from pytest_fairgate.data.tables import engines
from pytest_fairgate.gate.baseline import data_digest, entry_for
from tests.data.engines.cases import assert_alike, audit_of, decisions

pytestmark = pytest.mark.filterwarnings("error:.*will be collected")

ROWS = decisions(3, 600)
SCORED = {"score": "score", "threshold": 0.5, "label": "y"}


@pytest.fixture
def answers(monkeypatch):
    """The number of rows in each answer that an engine gives."""
    sizes, ask = [], engines.EngineTable.ask

    def watched(table, question):
        answer = ask(table, question)
        sizes.append(len(answer))
        return answer

    monkeypatch.setattr(engines.EngineTable, "ask", watched)
    return sizes


def test_one_small_answer_serves_every_rate(engine, answers):
    audit = audit_of(engine(ROWS), protected=Protected("age", cuts=[40]), **SCORED)
    assert audit.spd().value < audit.accuracy().value
    assert repr(audit).startswith("<Audit: 600 rows")
    assert answers == [8]


def test_a_metric_of_scores_says_so_and_collects_once(engine, answers):
    audit, plain = audit_of(engine(ROWS), **SCORED), audit_of(ROWS.to_pandas(), **SCORED)
    with pytest.raises(UserWarning, match=r"smd needs the rows themselves.* 600 rows will be"):
        audit.smd()
    assert 600 not in answers
    with pytest.warns(UserWarning, match="smd needs the rows"):
        assert_alike(audit.smd(), plain.smd())
    assert_alike(audit.ks(), plain.ks())
    assert audit.segment_gap().value == plain.segment_gap().value
    assert answers.count(600) == 1


def test_nothing_takes_a_scores_side_for_the_score(polars):
    with pytest.raises(FairgateError, match="only counted"):
        _ = audit_of(polars(ROWS), **SCORED).evaluation.outcomes.scores
    with pytest.raises(FairgateError, match="has only decisions"):
        audit_of(polars(ROWS)).smd()


@pytest.mark.parametrize(
    ("subject", "options"),
    [
        ("select", {"score": "score", "select": {"share": 0.3}}),
        ("A regression", {"score": "w", "threshold": 1, "favorable": "higher"}),
    ],
)
def test_an_option_that_needs_rows_says_so(engine, subject, options):
    with pytest.warns(UserWarning, match=f"{subject} needs the rows"):
        audit = audit_of(engine(ROWS), **options)
    assert_alike(audit.spd(), audit_of(ROWS.to_pandas(), **options).spd())


def test_a_large_table_is_refused_and_its_rates_still_work(engine, answers, monkeypatch):
    monkeypatch.setattr(engines, "MOST_VALUES", 5_000)
    audit = audit_of(engine(ROWS), **SCORED)
    with pytest.raises(FairgateError, match=r"ks needs .* too large to collect: it has 600 rows"):
        audit.ks()
    assert audit.spd().value > 0
    assert 600 not in answers


def test_a_model_and_a_trial_say_so(database):
    with pytest.warns(UserWarning, match="A model needs the rows"):
        audit = Audit(lambda rows: rows["p"], database(ROWS), protected="sex", favorable=1)
    assert audit.spd().value == audit_of(ROWS.to_pandas()).spd().value
    with pytest.warns(UserWarning, match="Mitigation needs the rows"):
        fixed = mitigated(database(ROWS), decisions(4).to_pandas())
    assert fixed.spd().value == mitigated(ROWS.to_pandas(), decisions(4).to_pandas()).spd().value


def mitigated(table, train):
    return audit_of(table, **SCORED).mitigate("group-thresholds", "sex", train=train)


def test_lazy_polars_does_all_that_a_frame_does_without_notice_or_limit(polars, monkeypatch):
    monkeypatch.setattr(engines, "MOST_VALUES", 10)
    monkeypatch.setattr(tally, "MOST_CELLS", 50)
    rows = ROWS.append_column("text", ROWS["w"].cast(pa.string()))
    lazy, plain, train = polars(rows), rows.to_pandas(), decisions(4)
    for options in ({"weight": "text"}, {"protected": "age"}, {"weight": "p"}):
        assert_alike(audit_of(lazy, **options).spd(), audit_of(plain, **options).spd())
    audit = Audit(lambda rows: rows["p"], lazy, protected="sex", favorable=1)
    assert audit.predict(lazy).tolist() == plain["p"].tolist()
    assert audit_of(lazy).predict(lazy).tolist() == plain["p"].tolist()
    trials = (
        audit_of(table, **SCORED).trial("sex", train=learnt, methods=["group-thresholds"])
        for table, learnt in ((lazy, polars(train)), (plain, train.to_pandas()))
    )
    assert len({trial.candidates["group-thresholds"].spd().value for trial in trials}) == 1


def test_a_table_that_changes_after_it_was_counted_is_refused(tmp_path):
    pq.write_table(ROWS, tmp_path / "t.parquet")
    relation = pytest.importorskip("duckdb").connect().read_parquet(str(tmp_path / "t.parquet"))
    audit = audit_of(relation, **SCORED)
    pq.write_table(ROWS.slice(100), tmp_path / "t.parquet")
    with pytest.warns(UserWarning, match="smd"), pytest.raises(FairgateError, match="500 now"):
        audit.smd()


def test_a_table_whose_values_change_after_it_was_counted_is_refused(tmp_path):
    pq.write_table(ROWS, tmp_path / "t.parquet")
    relation = pytest.importorskip("duckdb").connect().read_parquet(str(tmp_path / "t.parquet"))
    audit = audit_of(relation, **SCORED)
    pq.write_table(decisions(4, 600), tmp_path / "t.parquet")
    for _ in range(2):
        with pytest.warns(UserWarning, match="smd"), pytest.raises(FairgateError, match="other v"):
            audit.smd()


def test_gaps_and_weights_are_not_taken_for_a_change(engine):
    rows, options = decisions(5, gaps=True), {**SCORED, "weight": "w", "count": "n"}
    options["protected"] = ["sex", "north"]
    with pytest.warns(UserWarning, match="smd"):
        found = audit_of(engine(rows), **options).smd()
    assert_alike(found, audit_of(rows.to_pandas(), **options).smd())


@pytest.mark.parametrize("classes", [[0, 1], [1, 0]])
def test_a_threshold_that_few_reach_has_the_scores_judged_as_in_pandas(engine, classes):
    options = {**SCORED, "threshold": [0.85, 0.95], "classes": classes, "weight": "w"}
    with pytest.warns(UserWarning, match="under 100 people on one side needs the rows"):
        found = audit_of(engine(ROWS), **options).spd()
    assert_alike(found, audit_of(ROWS.to_pandas(), **options).spd())
    assert ("no better than chance" in str(found.reason)) == (classes == [1, 0])


def test_duckdb_reads_the_column_that_is_named_among_others_like_it(duckdb):
    rows = duckdb(pa.table({"sex": ["F", "M"] * 2, "before": [0, 0, 1, 1], "after": [0, 1] * 2}))
    assert audit_of(rows.project("sex, before AS P, after AS p")).spd().value == 1
    with pytest.raises(FairgateError, match="two columns named 'p'"):
        audit_of(rows.project("sex, before AS p, after AS p"))


def test_an_engines_error_holds_no_value(duckdb):
    broken = duckdb(pa.table({"sex": ["F"], "name": ["Ann Smith"]})).project("sex, name::int as p")
    with pytest.raises(FairgateError, match="DuckDB failed with") as caught:
        audit_of(broken)
    assert "Smith" not in str(caught.value)


def test_a_digest_of_counts_follows_the_content_and_not_the_order(engine, monkeypatch):
    monkeypatch.setattr(counted_table, "_MOST_DIGESTED", 0)

    def digests(rows):
        audit = audit_of(engine(rows), label="y", weight="w")
        return data_digest(audit), table_digest(audit.dataset.table, ["p"]), audit.spd().exact

    def turned(name, change):
        values = ROWS[name].to_numpy().copy()
        values[7] = change(values[7])
        return ROWS.drop_columns(name).append_column(name, pa.array(values))

    data, decided, _ = first = digests(ROWS)
    assert digests(ROWS.take(np.random.default_rng(0).permutation(600))) == first
    for name, change, same in [
        ("y", lambda y: 1 - y, (False, True)),
        ("w", lambda w: w + 1e-6, (False, True)),
        ("p", lambda p: 1 - p, (True, False)),
    ]:
        other = digests(turned(name, change))
        assert (other[0] == data, other[1] == decided) == same


@pytest.mark.parametrize("kind", ["polars", "duckdb"])
def test_in_this_process_a_baseline_is_that_of_pandas(request, kind):
    rows = decisions(5, gaps=True)
    tables = request.getfixturevalue(kind)(rows), rows.to_pandas()
    found, expected = (entry_for("a", audit_of(one, weight="tenths").spd()) for one in tables)
    assert found == expected


def test_a_configured_gate_and_its_report(engine, project, monkeypatch):
    monkeypatch.setattr(sys, "engine_tables", [engine(ROWS), ROWS.to_pandas()], raising=False)
    keys = "data = 'log:rows'\nprediction = 'p'\nlabel = 'y'\nfavorable = 1\n"
    keys += "protected = ['sex', 'race']"
    project.configure("max_spd = 0.01, min_accuracy = 0.5", keys)
    reports = []
    for at in range(2):
        project.write("log.py", f"import sys\ndef rows():\n    return sys.engine_tables[{at}]\n")
        result, report = project.report("-W", "error::UserWarning")
        result.assert_outcomes(passed=1, failed=2)
        reports.append(report)
    found, expected = reports
    for part in ("value", "interval", "status", "notes", "breakdown"):
        assert [one[part] for one in found["checks"]] == [one[part] for one in expected["checks"]]
    apart = {"data_hash": "", "model_hash": "", "segments": []}  # which need the rows
    [counted], [plain] = found["audits"].values(), expected["audits"].values()
    assert counted | apart == plain | apart


def test_a_fixture_may_give_the_table(engine, project, monkeypatch):
    monkeypatch.setattr(sys, "engine_table", engine(ROWS), raising=False)
    project.configure("max_spd = 0.3", "prediction = 'p'\nfavorable = 1\nprotected = ['sex']")
    fixture = "@pytest.fixture(scope='session')\ndef fairgate_data():\n    return sys.engine_table"
    project.write("conftest.py", f"import sys, pytest\n{fixture}\n")
    project.tests("def test_it(fairgate):\n    assert fairgate.spd() <= 0.3\n")
    project.run("-W", "error::UserWarning").assert_outcomes(passed=2)


def test_no_engine_is_imported_for_other_tables():
    script = (
        "import sys; from pytest_fairgate import Audit\n"
        "rows = {'sex': ['a', 'b'], 'p': [0, 1]}\n"
        "Audit.from_predictions(rows, prediction='p', protected='sex', favorable=1).spd()\n"
        "assert not {'narwhals', 'polars', 'duckdb', 'dask', 'pyspark'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_table_of_counts_needs_its_count_and_only_totals_come_back(engine, answers):
    rows = {"sex": list("FFMM"), "hired": [0, 1, 0, 1], "n": [80, 20, 30, 70]}
    roles = {"prediction": "hired", "protected": "sex", "favorable": 1}
    with pytest.raises(FairgateError, match="seems to stand for several people"):
        Audit.from_predictions(engine(pa.table(rows)), **roles)
    assert set(answers[1:]) == {1}
    counted = Audit.from_predictions(engine(pa.table(rows)), **roles, count="n")
    assert counted.spd().value == pytest.approx(0.5)
    people = pa.table({name: values * 2 for name, values in rows.items()})
    assert Audit.from_predictions(engine(people), **roles).spd().value == 0


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_probability_is_no_threshold_for_points(engine, kind):
    def spd(points):
        rows = pa.table({"sex": list("FM") * 500, "points": points.astype(kind)})
        options = {"score": "points", "threshold": 0.5, "protected": "sex", "favorable": 1}
        return Audit.from_predictions(engine(rows), **options).spd().value

    with pytest.raises(FairgateError, match="looks like a probability"):
        spd(np.repeat([0.1, 0.7, 60], [200, 200, 600]))
    assert spd(np.repeat([0.1, 1, 60], [200, 400, 400])) == 0
    assert spd(np.repeat([0.1, 20], [200, 800])) == 0
