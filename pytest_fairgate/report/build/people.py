"""The records of segments and of pairs."""

from collections.abc import Iterable
from typing import cast

from pytest_fairgate.audit import AuditedMeasure
from pytest_fairgate.metrics.evaluation import Evaluation
from pytest_fairgate.metrics.pairs import free_name
from pytest_fairgate.metrics.segments.listing import ProvenSegment
from pytest_fairgate.metrics.segments.unasked import segments_unasked
from pytest_fairgate.report.people_record import PairRecord, SegmentRecord, SegmentsRecord

_MOST_SLICES = 12  # each is searched by itself, which for hundreds would take minutes


def segment_records(segments: Iterable[ProvenSegment]) -> list[SegmentRecord]:
    return [cast(SegmentRecord, one._asdict()) for one in segments]


def unasked_segments(evaluation: Evaluation) -> list[SegmentsRecord]:
    """For each attribute that has a proven segment; with very many slices, why none was sought."""
    options, within = evaluation.slicing, evaluation.dataset.strata.get("within")
    classes = len(evaluation.classifier.rule.classes) if options.per_class else 1
    slices = (len(options.cuts) or 1) * classes * (len(within.members) if within else 1)
    if slices > _MOST_SLICES:
        note = f"the audit has {slices:,} slices, so only a limit on the segment gap searches them"
        names = ", ".join(map(str, evaluation.dataset.attributes))
        return [{"attribute": names, "segments": [], "notes": [note]}]
    return [
        {
            "attribute": str(name),
            "segments": segment_records(found.segments or ()),
            "notes": [note for note in found.notes if not note.startswith("the worst segment")],
        }
        for name, attribute in evaluation.dataset.attributes.items()
        if (found := segments_unasked(evaluation, [attribute])) is not None
    ]


def example_pairs(
    measure: AuditedMeasure, most: int
) -> tuple[list[dict[str, str]], list[PairRecord]]:
    """The first raw rows whose decision changes, and what becomes of each."""
    if not most or measure.find_pairs is None:
        return [], []
    features = measure.audit.features
    examples, pairs = [], list[PairRecord]()
    for line in measure.find_pairs(most).to_dict("records"):
        cells = {name: str(cell) for name, cell in line.items()}
        others = {
            name: cells.get(free_name(f"counterfactual_{name}", features)) for name in features
        }
        examples.append({str(name): cells[name] for name in features})
        pairs.append(
            {
                "row": line[free_name("row", features)] + 1,
                "change": cells[free_name("counterfactual", features)],
                "changed": {
                    str(name): other
                    for name, other in others.items()
                    if other is not None and other != cells[name]
                },
                "decision": cells[free_name("decision", features)],
                "counterfactual_decision": cells[free_name("counterfactual_decision", features)],
            }
        )
    return examples, pairs
