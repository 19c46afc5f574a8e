"""Gates that a test writes itself."""

import pytest


def test_a_bare_assertion_passes(project):
    project.tests("def test_it(loan): assert loan.spd('sex') <= 0.4")
    result = project.run()
    assert result.ret == 0
    result.stdout.fnmatch_lines(
        ["loan", "  pass*SPD by sex*0.400*<= 0.400*", "*Decision rule*40.0% of 20 rows*"]
    )


def test_a_bare_assertion_fails_with_the_whole_message(project):
    project.tests("def test_it(loan): assert loan.spd('sex') <= 0.1, 'see the policy'")
    result = project.run()
    assert result.ret == 1
    result.stdout.fnmatch_lines(
        [
            ">*assert loan.spd('sex') <= 0.1*",
            "*Failure: loan: SPD by sex is 0.400, over the limit of 0.100 (95% interval *)",
            "E*  F  20.0% favourable  2 of 10   least favoured",
            "E*  M  60.0% favourable  6 of 10",
            "E*The data cannot settle this*About * rows would.",
            "E*Carried most by: score",
            "E*The causal profile * post-processing: changing how*",
            "E*see the policy",
        ]
    )


def test_an_audit_built_inside_the_test_is_seen(project):
    project.write(
        "test_it.py", "def test_it():\n import loans\n assert loans.audit(name='mine').spd() < 0.4"
    )
    project.run().stdout.fnmatch_lines(["*mine: SPD by sex is 0.400, exactly at the strict limit*"])


def test_another_failure_in_the_same_test_is_not_hidden(project):
    project.tests("def test_it(loan):\n  fair = loan.spd('sex') <= 0.1\n  assert 'this' == 'that'")
    project.run().stdout.fnmatch_lines(["E*assert 'this' == 'that'"])


def test_a_false_comparison_in_a_passing_test_is_no_failure(project):
    project.tests("def test_it(loan): assert not loan.spd('sex') <= 0.1")
    result, report = project.report()
    assert (result.ret, report["checks"]) == (0, [])


@pytest.mark.parametrize(
    "gate",
    [
        "assert measure <= 0.1",
        "assert not measure > 0.1",
        "if measure > 0.1: pytest.fail()",
    ],
)
def test_a_constant_model_fails_however_the_gate_is_written(project, gate):
    project.tests(
        f"def test_it():\n  measure = loans.audit(lambda r: r.score * 0).spd('sex')\n  {gate}"
    )
    result = project.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*cannot pass, because the model is constant*"])


def test_unittest_cases(project):
    project.tests(
        """
        import unittest

        class TestIt(unittest.TestCase):
            def test_fair(self): self.assertLessEqual(loans.audit().spd("age"), 0.1)
            def test_unfair(self): self.assertLessEqual(loans.audit().spd("sex"), 0.1)
        """
    )
    result, report = project.report()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*SPD by sex is 0.400, over the limit*"])
    assert [check["status"] for check in report["checks"]] == ["passed", "failed"]


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="subtests came with pytest 9")
def test_subtests(project):
    project.tests(
        """
        def test_it(loan, subtests):
            for name in ("sex", "age"):
                with subtests.test(name):
                    assert loan.spd(name) <= 0.1
        """
    )
    result, report = project.report()
    assert result.ret == 1
    assert [check["status"] for check in report["checks"]] == ["failed", "passed"]


def test_an_expected_failure_never_reads_as_fail_or_pass(project):
    project.tests("@pytest.mark.xfail\ndef test_it(loan): assert loan.spd('sex') <= 0.1")
    result, report = project.report()
    assert (result.ret, report["checks"][0]["status"]) == (0, "xfailed")


def test_only_the_last_attempt_of_a_rerun_counts(project):
    project.tests("limits = [0.5, 0.1]\ndef test_it(loan): assert loan.spd('sex') <= limits.pop()")
    result, report = project.report("--reruns=1")
    assert (result.ret, [check["limit"] for check in report["checks"]]) == (0, [0.5])
