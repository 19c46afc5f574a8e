from pytest_fairgate.report.text.comparing import comparison
from tests.report import records
from tests.report.records import audit, check, report


def lines(old, new):
    return [" ".join(line.split()) for line in comparison(old, new).splitlines()]


def test_values_and_verdicts_stand_side_by_side():
    accuracy = {"metric": "accuracy", "attributes": [], "operator": ">="}
    old = report(check(value=0.05, limit=0.1), check(value=0.8, **accuracy), check(metric="gds"))
    new = report(check("failed"), check(value=0.9, **accuracy), check(metric="cds"))
    assert lines(old, new)[3:8] == [
        "Check Old New Change",
        "loan: SPD by sex 0.050 pass 0.400 FAIL +0.350 worse",
        "loan: accuracy 0.800 pass 0.900 pass +0.100 better",
        "loan: CDS by sex - 0.400 pass added",
        "loan: GDS by sex 0.400 pass - removed",
    ]


def test_a_pass_bought_by_a_looser_limit_is_pointed_out_in_a_renamed_test():
    found = lines(report(check("failed")), report(check(test="renamed")))
    assert (
        "loan: SPD by sex 0.400 FAIL 0.400 pass same value; limit <= 0.100 became <= 0.500" in found
    )


def test_checks_of_one_metric_keep_their_own_partners():
    strict, loose = check("failed"), check()
    found = lines(report(strict, loose), report(loose, strict))
    assert found[4:6] == [
        "loan: SPD by sex 0.400 pass 0.400 pass same value",
        "loan: SPD by sex 0.400 FAIL 0.400 FAIL same value",
    ]


def test_a_value_that_cannot_be_measured_has_no_change():
    lost = check("failed", value=None, interval=None, reason="one group", limit=0.5)
    found = lines(report(check()), report(lost))
    assert "loan: SPD by sex 0.400 pass n/a FAIL cannot pass, because one group" in found


def test_hashes_are_compared_only_where_there_are_some():
    retrained = report(check(), audits={"a1": audit(model_hash="ef")})
    unhashed = report(check(), audits={"a1": audit(model_hash=None)})
    assert (
        lines(report(check()), retrained)[-1]
        == "loan: the model changed, and the data is the same."
    )
    assert "the model has no hash to compare" in lines(unhashed, unhashed)[-1]


def test_no_line_is_a_command_to_a_ci_host():
    found = lines(records.hostile(), records.hostile())
    assert len(found) > 30
    assert [line for line in found if line.startswith("::") or "##[" in line] == []


def test_a_ratio_further_above_the_reference_is_no_better():
    ratio = {"metric": "impact_ratio", "operator": ">=", "reference": "M"}
    low, high, higher = (report(check(value=value, **ratio)) for value in (0.9, 1.2, 1.8))
    assert lines(low, high)[4].endswith("+0.300 better")
    assert lines(high, higher)[4].endswith("+0.600 and no better or worse")
