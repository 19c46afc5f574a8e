"""A check for a lay reader, with no abbreviation, and its gap in the unit of its rates."""

from string import Formatter

from pytest_fairgate.metrics.catalog import METRICS
from pytest_fairgate.report.group_record import GroupRecord
from pytest_fairgate.report.record import CheckRecord, Findings
from pytest_fairgate.report.text import wording
from pytest_fairgate.report.text.phrases import among_text, capital, outcome_text, phrase_of
from pytest_fairgate.report.text.units import NUMBER, PERCENT, Unit

_SIGNS = {"<=": "≤", ">=": "≥"}
_BOUNDS = {
    "<=": "the limit is",
    "<": "it must be under",
    ">=": "it must be at least",
    ">": "it must be over",
}


class InWords:
    """One check's name, figures and sentences.

    Attributes:
        unit: That of the metric's value.
        limit_unit: That of the limit, which for a regression is on a change.
        subject: What was measured: 'gap in favourable decisions by sex'.
    """

    def __init__(self, findings: Findings, check: CheckRecord) -> None:
        self.check, self.audit = check, findings["audits"][check["audit_id"]]
        self.phrase = phrase_of(check["metric"], self.audit)
        self.unit = self.phrase.unit.sized_for([check["value"], *(check["interval"] or [])])
        self.limit_unit = self.unit.of_change if check["regression"] else self.unit
        self.standing = wording.standing(check)
        self._by = " × ".join(check["attributes"])
        self.subject = f"{self.phrase.name} by {self._by}" if self._by else self.phrase.name
        self.name = f"worsening of the {self.subject}" if check["regression"] else self.subject

    def cells(self) -> tuple[str, str, str, str]:
        """What was checked, its value, its limit and its interval, for a table."""
        check, judged = self.check, wording.judged_value(self.check)
        value = self.limit_unit.text(judged, check["limit"])
        if check["regression"] and judged is not None:
            value = self.unit.change(judged, check["limit"]) if judged > 0 else "none"
        sign = _SIGNS.get(check["operator"], check["operator"])
        interval = "" if check["regression"] else self.interval()
        return capital(self.name), value, f"{sign} {self._limit()}", interval

    def interval(self) -> str:
        return self.unit.span(*self.check["interval"]) if self.check["interval"] else ""

    def sentence(self) -> str:
        """'By sex, the group “F” gets “yes” 40.0 points less often than “M”; the limit is ...'."""
        check = self.check
        if check["value"] is None:
            return f"The {self.subject} cannot be measured, because {check['reason']}."
        finding = capital(self._finding(check["value"]))
        if check["reason"]:
            return f"{finding}, but this cannot pass, because {check['reason']}."
        verdict = self._against_baseline() if check["regression"] else self._against_limit()
        return f"{finding}{verdict}.{self._weighting()}{self._slice()}{self._waiver_outcome()}"

    def baseline_change(self) -> str:
        """'1.2 points worse than 17.5 points'; empty without a baseline."""
        baseline = self.check["baseline"]
        if baseline is None:
            return ""
        was, worsening = self.unit.text(baseline["value"]), baseline["worsening"]
        if worsening is None:
            return f"was {was}"
        if self.check["value"] == baseline["value"]:
            return f"unchanged at {was}"
        return f"{self._moved(worsening)} than {was}"

    def baseline_text(self) -> str:
        """The change from the baseline, with the date and the commit of that."""
        baseline = self.check["baseline"]
        if baseline is None:
            return ""
        return f"Against the baseline{wording.recorded_text(baseline)}: {self.baseline_change()}."

    def _finding(self, value: float) -> str:
        check = self.check
        shown = self.unit.text(value, None if check["regression"] else check["limit"])
        fields = {"value": shown, "attributes": " or ".join(check["attributes"])}
        fields |= {"outcome": outcome_text(self.audit)}
        fields |= self._groups() if value or check["operator"].startswith(">") else {}
        needed = {name for _, name, _, _ in Formatter().parse(self.phrase.finding) if name}
        if not needed or not needed <= fields.keys():
            return f"the {self.subject} is {shown}"
        by = f"by {self._by}, " if "low" in needed else ""
        return by + self.phrase.finding.format(**fields)

    def _groups(self) -> dict[str, str]:
        """The fields that name the groups which set the value, if the record has those."""
        if segments := self.check.get("segments"):
            worst = segments[0]
            low, high = f"“{worst['lower_group']}”", f"“{worst['higher_group']}”"
            return {"segment": worst["segment"], "low": low, "high": high}
        deciding = wording.deciding_groups(self.check)
        if deciding is None:
            return {}
        meaning, *groups = deciding
        low, high = (f"“{one['name']}”" for one in groups)
        both = " against ".join(group_unit(groups).text(one["value"]) for one in groups)
        return {"among": among_text(meaning, self.audit), "low": low, "high": high, "both": both}

    def _limit(self) -> str:
        return self.limit_unit.as_typed(self.check["limit"])

    def _against_limit(self) -> str:
        check = self.check
        bound = f"; {_BOUNDS[check['operator']]} {self._limit()}"
        if wording.is_past(check, check["value"] or 0, check["limit"]):
            unproven = ". It passes only because the data does not prove the limit missed"
            return bound + (unproven if check["status"] == "passed" else "")
        unproven = ". The data does not prove the limit met, and this check asks for proof"
        return bound + (unproven if wording.lacks_proof(check) else "")

    def _against_baseline(self) -> str:
        worsening = wording.judged_value(self.check)
        if worsening is None:
            return ". An update accepted this as the first baseline"
        baseline = self.check["baseline"]
        is_same = baseline and baseline["value"] == self.check["value"]
        moved = "the same as" if is_same else f"{self._moved(worsening)} than"
        if self.standing == "accepted":
            return f". That is {moved} the old baseline, and an update accepted it as the new one"
        return f". That is {moved} the baseline; the limit on worsening is {self._limit()}"

    def _moved(self, worsening: float) -> str:
        if worsening == 0:  # a ratio has moved, but only above 1
            return "no better or worse"
        if worsening < 0:
            return f"{self.unit.change(-worsening)} better"
        limit = self.check["limit"] if self.check["regression"] else None
        return f"{self.unit.change(worsening, limit)} worse"

    def _weighting(self) -> str:
        """Without this, a reader who counts the rows could find the gap the other way round."""
        weight, strata = self.audit["weight"], self.audit["settings"].get("adjust_for")
        ways = [f"weighted by {weight}"] if weight else []
        if strata and METRICS[self.check["metric"]].compares_groups:
            ways.append(f"adjusted for {strata}")
        return f" The figures are {' and '.join(ways)}." if ways else ""

    def _slice(self) -> str:
        if "slice" not in self.check:
            return ""
        cases = len(self.check["slices"])
        worst = f", the worst of {cases:,} cases" if cases > 1 else ""
        return f" This is for {self.check['slice']}{worst}."

    def _waiver_outcome(self) -> str:
        waiver, status = self.check["waiver"], self.check["status"]
        if waiver is None or status == "passed":
            return ""
        if waiver["expired"]:
            return f" Its waiver expired on {waiver['expires']}."
        if status == "waived":
            return f" A waiver excuses this until {waiver['expires']}."
        ceiling = self.limit_unit.as_typed(waiver["ceiling"])
        if wording.is_past_ceiling(self.check, waiver):
            return f" It is past its waiver's ceiling of {ceiling}."
        return f" It is not proven to be within its waiver's ceiling of {ceiling}."


def group_unit(groups: list[GroupRecord]) -> Unit:
    """Rates are percentages. Means, which have no count, are plain numbers."""
    if any(group["count"] is not None for group in groups):
        return PERCENT
    return NUMBER.sized_for(group[part] for group in groups for part in ("value", "low", "high"))
