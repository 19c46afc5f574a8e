"""Hand-built records, for what a small project cannot readily produce."""

import random

from pytest_fairgate.report.record import FORMAT_VERSION

HOSTILE = [
    "<script>alert(1)</script>",
    '"><img src=x onerror=alert(1)>',
    "</summary></details></svg></text>",
    "**bold** _it_ `code` ~~gone~~ [link](x) ![img](y)",
    "[red]rich[/red] [/]",
    "a|b\\|c\\",
    "::error::forged",
    "100%0A %25 %s {0} {{ 7*7 }}",
    "two\nlines\r\n::warning::forged",
    "\x1b[31m\x00\x07\u202e\ud800",
    "$x^2$ $\\bad{$",
    "&amp; ]]> <!-- ##[error]forged",
    "# 1. - @someone #12 :smile: www.example.invalid",
    "女性 العربية",
    "long" * 60,
]


def group(name, count, rows):
    value = count / rows
    low, high = max(0, value - 0.04), min(1, value + 0.04)
    return {"name": name, "value": value, "low": low, "high": high, "count": count, "rows": rows}


def mean_group(name, value):
    low, high = value - 0.02, value + 0.02
    return {"name": name, "value": value, "low": low, "high": high, "count": None, "rows": 500}


def groups(names):
    chance = random.Random(0)
    return [group(name, chance.randrange(40, 300), 500) for name in names]


def check(status="passed", members=None, meaning="favourable", **changes):
    members = members or [group("F", 100, 500), group("M", 300, 500)]
    return {
        "test": "test_it.py::test_loan",
        "source": "marker",
        "file": "test_it.py",
        "line": 7,
        "audit": "loan",
        "audit_id": "a1",
        "metric": "spd",
        "attributes": ["sex"],
        "value": 0.4,
        "interval": [0.35, 0.45],
        "regression": False,
        "operator": "<=",
        "limit": 0.5 if status == "passed" else 0.1,
        "decide": "estimate",
        "status": status,
        "reason": None,
        "unsettled": False,
        "rows_to_settle": None,
        "notes": [],
        "breakdown": [{"meaning": meaning, "groups": members}],
        "profile_id": None,
        "profile_error": None,
        "baseline": None,
        "waiver": waiver() if status == "waived" else None,
        "trial_id": None,
        "trial_error": None,
        "trial_hint": None,
        "examples": [],
        **changes,
    }


def waiver(**changes):
    return {
        "audit": "loan",
        "limit": "max_spd",
        "attributes": ["sex"],
        "reason": "Retraining is planned",
        "expires": "2099-01-31",
        "ceiling": 0.45,
        "expired": False,
        **changes,
    }


def audit(members=None, **changes):
    members = members or [group("F", 100, 500), group("M", 300, 500)]
    highest = max(one["value"] for one in members)
    ratios = [one["value"] / highest for one in members]
    return {
        "name": "loan",
        "model": "Sequential",
        "rows": 1000,
        "features": ["sex", "score"],
        "protected": ["sex"],
        "label": "repaid",
        "weight": None,
        "favorable": ["1"],
        "rule": "the likeliest class, from logits",
        "favorable_rate": 0.4,
        "notes": [],
        "settings": {"missing": "group"},
        "model_hash": "ab" * 32,
        "data_hash": "cd" * 32,
        "selection": [
            {"attributes": ["sex"], "groups": members, "impact_ratios": ratios, "notes": []}
        ],
        **changes,
    }


def profile(layers=None, columns=("score", "age", "debt"), **changes):
    chance = random.Random(1)
    return {
        "metric": "spd",
        "protected": ["sex"],
        "baseline": 0.4,
        "attributes": {name: chance.gauss(0.38, 0.05) for name in columns},
        "neurons": {
            name: {str(unit): chance.gauss(0.39, 0.02) for unit in range(size)}
            for name, size in ({"0": 16, "2": 8} if layers is None else layers).items()
        },
        "proxies": {name: 0.2 / (1 + rank) ** 2 for rank, name in enumerate(columns)},
        "p_f": 0.33,
        "p_n": 0.3,
        "cv_f": 0.0,
        "cv_n": 0.2,
        "category": "in-processing",
        "stability": 0.7,
        "explanation": "33% of attributes and 30% of neurons are responsible.",
        "weaknesses": ["it holds in under 80% of resamples"],
        "methods": ["adversarial-debiasing", "prejudice-remover"],
        "notes": [],
        **changes,
    }


def candidate(method, category, gap, accuracy, **changes):
    return {
        "method": method,
        "category": category,
        "gap": gap,
        "group_gap": gap,
        "cds": gap and gap / 2,
        "accuracy": accuracy,
        "score": None if gap is None else (0.4 - gap) - (0.85 - accuracy),
        "seconds": 1.25,
        "needs_protected": category == "post-processing",
        "passes_gates": None if gap is None else gap <= 0.1,
        "reason": None,
        **changes,
    }


def trial(**changes):
    return {
        "metric": "spd",
        "protected": ["sex"],
        "before": candidate("unmitigated", "none", 0.4, 0.85),
        "candidates": [
            candidate("reweighing", "pre-processing", 0.18, 0.842),
            candidate("disparate-impact-remover", "pre-processing", 0.39, 0.849),
            candidate("meta-fair", "in-processing", None, None, reason="it needs two groups"),
            candidate("adversarial-debiasing", "in-processing", 0.06, 0.825),
            candidate("prejudice-remover", "in-processing", 0.05, 0.826),
            candidate("exponentiated-gradient", "in-processing", 0.04, 0.81),
            candidate("equalized-odds", "post-processing", 0.2, 0.82),
            candidate("calibrated-equalized-odds", "post-processing", 0.43, 0.835),
            candidate("reject-option", "post-processing", 0.03, 0.827),
            candidate("group-thresholds", "post-processing", 0.01, 0.828),
        ],
        "best": "group-thresholds",
        "recommended": "in-processing",
        "conclusion": "The best method is group-thresholds (post-processing).",
        "code": 'fixed = audit.mitigate("group-thresholds", "sex")\nassert fixed.spd("sex") < 0.1',
        **changes,
    }


def priced_trial():
    """With all that a trial of today's format holds."""

    def priced(one):
        lost = 0.85 - (one["accuracy"] or 0)
        price = dict.fromkeys(["cost", "accuracy_lost", "auc_lost"], lost)
        price |= {"favorable_rate": 0.4, "rates": {"F": 0.2, "M": 0.6}}
        price |= {"other_metrics": {"equalized_odds": 0.2, "predictive_parity": 0.1}}
        price |= {"native": False, "random": False, "barred": None}
        return one | {"price": price | {"frontier": [[0.4, 0], [one["gap"] or 0, lost]]}}

    plain = trial(limit=0.1, limits=["SPD by sex <= 0.1"])
    candidates = list(map(priced, plain["candidates"]))
    return plain | {"before": priced(plain["before"]), "candidates": candidates}


def segment(words):
    groups = {"lower_group": words, "lower_rate": 0.1, "higher_group": "M", "higher_rate": 0.6}
    return {"segment": words, "gap": 0.5, "low": 0.4, "high": 0.6, "rows": 300, **groups}


def pair(names):
    changes = {"change": " ".join(names), "changed": {name: name * 2 for name in names[1:]}}
    return {"row": 7, "decision": names[0], "counterfactual_decision": names[-1], **changes}


def pictures(names):
    curves = {"shares": [0.4, 0.6], "calibration": [[0.2, 0.3], [0.7, 0.6]]}
    return {
        "attribute": names[0],
        "edges": [0, 0.5, 1],
        "groups": [{"name": name, **curves} for name in names[:8]],
        "not_drawn": len(names[8:]),
        "reference": names[0],
        "lower_is_better": False,
        "predicts_label": True,
        "gaps": [[0.1, 0.05], [0.5, 0.2]],
        "own_cuts": {"threshold 0.5": [0.5, 0.2]},
        "notes": [],
    }


def report(
    *checks, commit="0123456789abcdef" * 2, committed="2026-03-01T12:00:00+00:00", **changes
):
    return {
        "format_version": FORMAT_VERSION,
        "provenance": {
            "created": "2026-04-01T12:00:00+00:00",
            "commit": commit,
            "committed": committed,
            "uncommitted_changes": False,
            "versions": {"python": "3.11.7"},
            "configuration": "[tool.fairgate]\nprofile = 'always'\n",
        },
        "checks": list(checks),
        "audits": {"a1": audit()} if checks else {},
        "profiles": {},
        "trials": {},
        "problems": [],
        "waivers": [one["waiver"] for one in checks if one["waiver"]],
        "incomplete": [],
        "not_run": [],
        "unchecked_audits": [],
        **changes,
    }


def everything(names=("F", "M")):
    """Every kind of verdict, gap and chart, for the groups `names`."""
    members = groups(names)
    means = [mean_group(name, 0.3 - 0.45 * rank / len(names)) for rank, name in enumerate(names)]
    worse = {"value": 0.37, "worsening": 0.03, "changed": ["data"]}
    unmeasured = {**group("X", 0, 1), "value": None, "low": None, "high": None, "rows": 0}
    return report(
        check(metric="vef", members=means, meaning="mean quality of its best explanations"),
        check(metric="ref", meaning="among the best explained", limit=0.42, unsettled=True),
        check("failed", members, profile_id="p1", trial_id="t1", baseline=worse),
        check(
            "failed", regression=True, limit=0.01, baseline=worse, profile_id="p1", trial_id="t1"
        ),
        check("waived", profile_error="RuntimeError: out of memory"),
        check("xfailed", metric="impact_ratio", operator=">=", limit=0.8),
        check(
            "failed",
            [group("F", 1, 5), unmeasured],
            metric="equal_opportunity",
            value=None,
            interval=None,
            reason="the group X has no favourable labels",
        ),
        check(metric="cds", meaning="changed", examples=[{"sex": "F", "score": "7731"}]),
        audits={"a1": audit(members)},
        profiles={"p1": profile()},
        trials={"t1": trial()},
        problems=[{"test": "test_it.py::test_other", "message": "The model cannot be loaded."}],
        waivers=[waiver(), waiver(limit="max_cds", reason="Old model", expired=True)],
        incomplete=["the worker gw1 crashed"],
        not_run=["pyproject.toml::loan::max_gds"],
        unchecked_audits=["mortgage"],
    )


def hostile(names=HOSTILE):
    """The names wherever a user's text can go."""
    members, text = groups(names), " ".join(names)
    segments = list(map(segment, names))
    found = [{"attribute": text, "segments": segments, "notes": names}]
    more = {"segments": found, "pictures": [pictures(names)]}
    checks = [
        check("failed", members, profile_id="p1", trial_id="t1", examples=[{n: n for n in names}]),
        check("failed", metric="cds", examples=[{n: n for n in names}], pairs=[pair(names)]),
        check("failed", metric="segment_gap", segments=segments, breakdown=[]),
        check("failed", slice=names[0], slices=dict.fromkeys(names, 0.4), reference=names[1]),
        *(
            check(status, audit=name, attributes=[name], test=name, file=name, notes=[name])
            for name in names
            for status in ("failed", "passed")
        ),
    ]
    tried = [candidate(text, "in-processing", 0.1, 0.8, reason=text)]
    return report(
        *checks,
        audits={"a1": audit(members, name=text, features=names, notes=names, **more)},
        profiles={"p1": profile(dict.fromkeys(names, 3), names, protected=names)},
        trials={"t1": trial(candidates=tried, conclusion=text, code=f"```\n{text}\n````")},
        problems=[{"test": name, "message": name} for name in names[:3]],
        waivers=[waiver(reason=text)],
    )
