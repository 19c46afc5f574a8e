"""Runs a profile's interventions on a torch module."""

import math
from collections.abc import Sequence

from pytest_fairgate.causal.budget import OPAQUE_ROW_COST
from pytest_fairgate.causal.columns import force_columns
from pytest_fairgate.causal.deadline import check_time
from pytest_fairgate.causal.engine import Effects, Engine
from pytest_fairgate.causal.row_batches import Study
from pytest_fairgate.causal.tally import Tally
from pytest_fairgate.causal.torch.hidden_layers import descendants, used_nodes
from pytest_fairgate.causal.torch.network import Network, all_decisions
from pytest_fairgate.causal.torch.neurons import force_layer, observe_layers
from pytest_fairgate.causal.torch.sweep.columns import encode_column, input_sweep, sweep_columns
from pytest_fairgate.causal.torch.sweep.sweep import ForcedValues
from pytest_fairgate.causal.torch.workers import single_threaded_workers
from pytest_fairgate.causal.variables import ColumnVariable
from pytest_fairgate.data.columns import Array
from pytest_fairgate.errors import FairgateError, listing
from pytest_fairgate.models.classifier import Classifier
from pytest_fairgate.models.torch.tracing import PRODUCTS, Node
from pytest_fairgate.progress import Progress

# A sweep blocks its own work, so its batches are large; a replay's should fit in cache.
_SWEEP_BATCH_BYTES = 2**27
_REPLAY_BATCH_BYTES = 2**24
_PROBE_ROWS = 8


class TorchEngine(Engine):
    def __init__(
        self, classifier: Classifier, study: Study, layers: Sequence[str], tuned: bool
    ) -> None:
        super().__init__(classifier, tuned)
        self._network = network = Network(classifier, layers, tuned)
        batch = next(study.batches(_PROBE_ROWS, with_counterfactuals=False))
        classifier.decide(batch.frames[0])  # a torch twin has yet to work out its rule
        with network.opened():
            frames = network.trace(batch)
            (probe,) = frames
            self._sweeps_columns = input_sweep(network, frames) is not None
            replayable = network.input_tail(probe) is not None
            all_chains = all(network.sweep(frames, [site.node]) for site in probe.sites.values())
        nodes = used_nodes(probe.forward)
        row_bytes = sum(node.value.nbytes for node in nodes) / probe.rows
        room = _SWEEP_BATCH_BYTES if all_chains else _REPLAY_BATCH_BYTES
        self._entries = int(min(self.ENTRIES, max(32, room / max(1, row_bytes))))
        self.column_cost = _work(nodes) / probe.rows + (
            0 if self._sweeps_columns else OPAQUE_ROW_COST
        )
        # For a small table and model, joining many interventions into one call gains more.
        worth_a_worker = len(study.positions) * self.column_cost >= 1e8
        self._replays_columns = self._sweeps_columns or (replayable and worth_a_worker)
        self._encoded: dict[ColumnVariable, ForcedValues] = {}
        self.neuron_cost = sum(
            len(site.by_unit) * _work(descendants([site.node], nodes)) / probe.rows
            for site in probe.sites.values()
        )

    def observe(self, study: Study, steps: int) -> dict[str, int]:
        with self._network.opened():
            batches = study.batches(self._entries, with_counterfactuals=False)
            self._layers = observe_layers((self._network.trace(one)[0] for one in batches), steps)
        found = {layer.name.split("#")[0] for layer in self._layers}
        if idle := [name for name in self._network.named.names if name not in found]:
            raise FairgateError(
                f"The scores do not depend on a float output of {listing(idle)}, or it never "
                "runs. In layers, name modules that the forward pass calls."
            )
        return {layer.name: len(layer.values) for layer in self._layers}

    def notes(self) -> tuple[str, ...]:
        none = "No hidden layer was found in the module; if it has any, name them in layers."
        return () if self._layers else (none,)

    def run(
        self, study: Study, effects: Effects, donors: Array, tally: Tally, progress: Progress
    ) -> None:
        network = self._network
        columns = {one: x for one, x in effects.columns.items() if self._replays(study, one)}
        others = {one: x for one, x in effects.columns.items() if one not in columns}
        super().run(study, Effects(others, {}), donors, tally, progress)
        if not columns and not effects.neurons:
            return
        with single_threaded_workers(progress) as workers, network.opened():
            encoded = {one: self._encode(study, one) for one in columns if self._sweeps_columns}
            for batch in study.batches(self._entries):
                frames = network.trace(batch)
                if encoded and (sweep := input_sweep(network, frames)):
                    sweep_columns(sweep, encoded, columns, donors, batch, frames, tally, workers)
                elif columns:
                    decide, before = network.decider(frames, workers), all_decisions(frames)
                    force_columns(decide, before, columns, donors, batch, tally, progress)
                for layer in self._layers:
                    if units := effects.neurons.get(layer.name):
                        force_layer(network, layer, units, batch, frames, tally, workers)
                workers.finish()

    def _replays(self, study: Study, variable: ColumnVariable) -> bool:
        """Not where most rows are alike in all other columns, as beside a column of texts."""
        if self._sweeps_columns or not self._replays_columns:
            return self._sweeps_columns
        sizes = (len(one.observed) for one in study.variables if one is not variable)
        return 2 * math.prod(sizes) > len(study.positions)

    def _encode(self, study: Study, variable: ColumnVariable) -> ForcedValues:
        if variable not in self._encoded:
            check_time()
            template = study.features.iloc[:1]
            self._encoded[variable] = encode_column(self.classifier, template, variable)
        return self._encoded[variable]


def _work(nodes: list[Node]) -> float:
    """Roughly the arithmetic operations that made `nodes`."""
    total = 0
    for node in nodes:
        depth = 1
        if node.name in PRODUCTS:
            weight = max(
                (part.value for part in node.parents if not part.derived),
                key=lambda x: x.numel(),
                default=node.value,
            )
            units = node.value.shape[1 if "convolution" in node.name else -1]
            depth = 2 * weight.numel() // max(1, units)
        total += node.value.numel() * depth
    return total
