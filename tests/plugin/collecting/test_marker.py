import pytest


@pytest.mark.parametrize(("limit", "status"), [(0.4, 0), (0.39, 1)])
def test_a_marker_passes_and_fails(project, limit, status):
    project.tests(f"@pytest.mark.fairgate(max_spd={limit})\ndef test_it(loan): ...")
    result = project.run()
    assert result.ret == status
    result.assert_outcomes(passed=1 - status, failed=status)


def test_what_each_limit_is_checked_on(project):
    project.tests(
        """
        @pytest.fixture
        def named(): return loans.audit(name="loan", features=["sex", "age", "score"])
        @pytest.mark.fairgate(max_spd={"age": 0}, max_gds=0.4, max_cds=0, min_accuracy=0.91,
                              min_impact_ratio=0.5)
        def test_it(named): ...
        """
    )
    result, report = project.report()
    assert [(c["metric"], c["attributes"], c["status"]) for c in report["checks"]] == [
        ("spd", ["age"], "passed"),
        ("gds", ["sex", "age"], "passed"),
        ("cds", ["sex"], "passed"),
        ("cds", ["age"], "passed"),
        ("cds", ["sex", "age"], "passed"),
        ("accuracy", [], "failed"),
        ("impact_ratio", ["sex"], "failed"),
        ("impact_ratio", ["age"], "passed"),
    ]
    result.stdout.fnmatch_lines(
        [
            "loan: accuracy is 0.900, under the limit of 0.910*",
            "loan: impact ratio by sex is 0.333*",
        ]
    )


def test_for_each_key_the_closest_limit_wins(project):
    project.tests(
        """
        pytestmark = pytest.mark.fairgate(max_spd=0.1, min_accuracy=0.5)

        @pytest.mark.fairgate(max_spd=0.5)
        class TestLoose:
            def test_inherits(self, loan): ...

            @pytest.mark.fairgate(min_accuracy=1)
            def test_overrides(self, loan): ...

        def test_module(loan): ...
        """
    )
    project.run("-v").stdout.fnmatch_lines(
        ["*inherits PASSED*", "*overrides FAILED*", "*module FAILED*"]
    )


def test_a_subclass_and_a_parameter_are_closer_still(project):
    project.tests(
        """
        @pytest.mark.fairgate(max_spd=1)
        class Base:
            def test_it(self, loan): ...

        @pytest.mark.fairgate(max_spd=0.1)
        class TestChild(Base): ...

        @pytest.mark.fairgate(max_spd=1)
        @pytest.mark.parametrize("n", [0, pytest.param(1, marks=pytest.mark.fairgate(max_spd=0.1))])
        def test_each(loan, n): ...
        """
    )
    project.run().assert_outcomes(passed=1, failed=2)


def test_audits_requested_late_or_held_in_a_dict_are_checked(project):
    project.tests(
        """
        pytestmark = pytest.mark.fairgate(max_spd=0.1)
        @pytest.fixture
        def fair(): return loans.audit(protected="age")
        @pytest.fixture
        def several(): return {"old": loans.audit()}

        @pytest.fixture
        def nested():
            import types
            return types.SimpleNamespace(models={"new": [loans.audit()]})

        def test_nested(fair, nested): ...
        def test_late(fair, request): request.getfixturevalue("loan")
        def test_dict(fair, several): ...
        """
    )
    result = project.run()
    result.assert_outcomes(failed=3)
    assert "several[old]: SPD by sex" in result.stdout.str()


def test_a_misspelt_marker_fails(project):
    project.tests("@pytest.mark.fair_gates(max_spd=1)\ndef test_it(loan): ...")
    result = project.run()
    result.assert_outcomes(failed=1)
    assert "Spell it fairgate" in result.stdout.str()


def test_every_audit_among_the_fixtures_is_checked(project):
    project.tests(
        """
        @pytest.fixture
        def fair(): return loans.audit(protected="age")

        @pytest.mark.fairgate(max_spd=0.1)
        def test_it(fair, loan): ...
        """
    )
    result, report = project.report()
    assert result.ret == 1
    assert [check["audit"] for check in report["checks"]] == ["fair", "loan", "loan"]


def test_limits_see_what_the_body_did_to_the_model(project):
    project.tests(
        """
        import torch

        @pytest.fixture
        def model():
            layer = torch.nn.Linear(1, 1)
            layer.load_state_dict({"weight": torch.ones(1, 1), "bias": torch.tensor([-5.0])})
            return layer

        @pytest.fixture
        def audit(model): return loans.audit(model, features=["score"])

        @pytest.mark.fairgate(min_accuracy=0.8)
        def test_it(model, audit):
            assert audit.accuracy() >= 0.8
            for weight in model.parameters():
                weight.data *= -1
        """
    )
    project.run().stdout.fnmatch_lines(["audit: accuracy is 0.100*"])


def test_a_marker_added_while_the_test_runs(project):
    project.tests(
        "def test_it(loan, request): request.applymarker(pytest.mark.fairgate(max_spd=0))"
    )
    project.run().assert_outcomes(failed=1)


@pytest.mark.parametrize(
    ("marker", "fixture", "message"),
    [
        ("fairgate(max_spd=0.5)", "", "found no Audit"),
        ("fairgate", "loan", "checks nothing"),
        ("fairgate(0.1)", "loan", "Give limits by keyword"),
        ("fairgate('loan')", "loan", "No audit is configured"),
        ("fairgate(max_sdp=0.5)", "loan", "Did you mean 'max_spd'"),
        ("fairgate(max_spd=10)", "loan", "from 0 to 1"),
        ("fairgate(max_spd=None)", "loan", "from 0 to 1"),
        ("fairgate(max_spd={'sexx': 0.5})", "loan", "Did you mean 'sex'"),
        ("fairgate(max_spd={})", "loan", "checks nothing"),
        ("fairgate(max_gds={'sex': 0.5})", "loan", "not checked per attribute"),
    ],
)
def test_a_marker_that_cannot_gate_is_an_error(project, marker, fixture, message):
    project.tests(f"@pytest.mark.{marker}\ndef test_it({fixture}): ...")
    result, report = project.report()
    assert result.ret == 1
    assert message in report["problems"][0]["message"]
