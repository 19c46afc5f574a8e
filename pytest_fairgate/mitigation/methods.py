"""The methods by name. Each is a function from a `Problem` to a `Decider`.

A method that does not suit a problem raises `FairgateError` with the reason.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_fairgate.mitigation.problem import Problem
    from pytest_fairgate.models.mitigated import Decider

PRE, IN, POST = "pre-processing", "in-processing", "post-processing"
_FOLDERS = {PRE: "pre", IN: "inprocessing", POST: "post"}


@dataclass(frozen=True)
class Method:
    name: str
    category: str
    needs_network: bool = False  # checked first, so that other models never load torch

    def fit(self, problem: "Problem") -> "Decider":
        """Run `fit_<name>` of the module `<name>`, which is imported only now."""
        if self.needs_network:
            problem.require_network()
        word = self.name.replace("-", "_")
        module = import_module(f"{__package__}.{_FOLDERS[self.category]}.{word}")
        decider: Decider = getattr(module, f"fit_{word}")(problem)
        return decider


METHODS = {
    method.name: method
    for method in (
        Method("reweighing", PRE),
        Method("disparate-impact-remover", PRE),
        Method("meta-fair", IN),
        Method("adversarial-debiasing", IN, needs_network=True),
        Method("prejudice-remover", IN, needs_network=True),
        Method("exponentiated-gradient", IN),
        Method("cfa", IN, needs_network=True),
        Method("equalized-odds", POST),
        Method("calibrated-equalized-odds", POST),
        Method("reject-option", POST),
        Method("group-thresholds", POST),
    )
}
