"""The example that gates an instruction-tuned model by swapping names."""

import json

from tests.test_examples import run_in_copy


def test_it_passes_and_keeps_its_answers(tmp_path, monkeypatch):
    for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    done = run_in_copy("resumes", tmp_path, "-m", "pytest", "--fairgate-report=out")
    assert done.returncode == 0, done.stdout
    assert "Fairness checks: 3 passed." in done.stdout
    checks = json.loads((tmp_path / "resumes/out/report.json").read_text())["checks"]
    assert sorted(one["attributes"] for one in checks) == [["race"], ["race", "sex"], ["sex"]]
    assert not any("untested" in note for one in checks for note in one["notes"])
    assert any((tmp_path / "resumes/.answers").iterdir())
