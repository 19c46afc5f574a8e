"""The metrics by name. Free of heavy imports, since configuration is checked against it."""

import math

from pytest_fairgate.metrics import statistics
from pytest_fairgate.metrics.contrasts import GAP, OVERALL, RATIO, WORST_GROUP
from pytest_fairgate.metrics.metric import Metric
from pytest_fairgate.metrics.segments.statistic import SEGMENT_GAP

# A variable is responsible for a metric when its AIE exceeds the baseline by more than this.
RESPONSIBLE_ABOVE = 1e-9

METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "spd",
            "SPD",
            "Statistical parity difference: how much more often the most favoured group gets the "
            "favourable decision than the least favoured.",
            (statistics.SELECTION_RATE,),
            GAP,
        ),
        Metric(
            "gds",
            "GDS",
            "Group discrimination score: the widest gap in the rate of favourable decisions "
            "between any two combinations of the protected attributes.",
            (statistics.SELECTION_RATE,),
            GAP,
            scope="joint",
        ),
        Metric(
            "cds",
            "CDS",
            "Causal discrimination score: the share of people whose decision changes when nothing "
            "but their protected attributes does.",
            (statistics.FLIP_RATE,),
            OVERALL,
            scope="each and joint",
        ),
        Metric(
            "impact_ratio",
            "impact ratio",
            "The least favoured group's rate of favourable decisions, divided by the most "
            "favoured group's; 1 is parity.",
            (statistics.SELECTION_RATE,),
            RATIO,
            higher_is_better=True,
            sees_rare_favor=True,
        ),
        Metric(
            "equal_opportunity",
            "equal opportunity gap",
            "Among people whose true outcome is favourable, the widest gap between groups in how "
            "often the model says so.",
            (statistics.TRUE_POSITIVE_RATE,),
            GAP,
        ),
        Metric(
            "equalized_odds",
            "equalized odds gap",
            "The wider of two gaps between groups: in true-positive rate and in false-positive "
            "rate.",
            (statistics.TRUE_POSITIVE_RATE, statistics.FALSE_POSITIVE_RATE),
            GAP,
        ),
        Metric(
            "false_positive_gap",
            "false-positive gap",
            "Among people whose true outcome is unfavourable, the widest gap between groups in "
            "how often the model still gives the favourable decision.",
            (statistics.FALSE_POSITIVE_RATE,),
            GAP,
        ),
        Metric(
            "predictive_parity",
            "predictive parity gap",
            "Among people who get the favourable decision, the widest gap between groups in how "
            "often their true outcome is favourable.",
            (statistics.PRECISION,),
            GAP,
        ),
        Metric(
            "error_gap",
            "error gap",
            "The widest gap between groups in the share of decisions that are wrong or, for "
            "a regression, in mean absolute error.",
            (statistics.ERROR_RATE,),
            GAP,
            in_units=statistics.MEAN_ABSOLUTE_ERROR,
        ),
        Metric(
            "group_accuracy",
            "lowest group accuracy",
            "The share of decisions that match the true outcome, in the group where it is lowest.",
            (statistics.ACCURACY,),
            WORST_GROUP,
            higher_is_better=True,
        ),
        Metric(
            "group_auc",
            "lowest group AUC",
            "The chance that a person whose true outcome is favourable has a better score than "
            "one whose outcome is not, in the group where it is lowest.",
            (statistics.AUC,),
            WORST_GROUP,
            higher_is_better=True,
        ),
        Metric(
            "smd",
            "SMD",
            "Standardised mean difference: the widest gap between groups in mean score, in "
            "standard deviations of all the scores.",
            (statistics.MEAN_SCORE,),
            GAP,
            bounds=(0, math.inf),
        ),
        Metric(
            "ks",
            "KS distance",
            "Kolmogorov–Smirnov distance: the widest gap between groups in the rate of favourable "
            "decisions that any cut-off on the scores would give.",
            (statistics.ABOVE_WORST_CUT,),
            GAP,
        ),
        Metric(
            "calibration_gap",
            "calibration gap",
            "The widest gap between groups in how far their scores fall short of their true "
            "outcomes, on average.",
            (statistics.MEAN_RESIDUAL,),
            GAP,
            bounds=(0, 2),
            in_units=statistics.MEAN_RESIDUAL,
        ),
        Metric(
            "exposure_ratio",
            "exposure ratio",
            "The attention that the ranking gives the least seen group, divided by what it gives "
            "the most seen; 1 is parity.",
            (statistics.EXPOSURE,),
            RATIO,
            higher_is_better=True,
        ),
        Metric(
            "segment_gap",
            "segment gap",
            "The widest gap between groups in the rate of favourable decisions that the data "
            "proves inside any segment: the people who meet a few conditions on their features.",
            (SEGMENT_GAP,),
            GAP,
        ),
        Metric(
            "ref",
            "REF",
            "Ratio-based explanation fairness: the widest gap between groups in how often a "
            "person's explanation is among the best of everyone's.",
            (statistics.BEST_EXPLAINED_SHARE,),
            GAP,
        ),
        Metric(
            "vef",
            "VEF",
            "Value-based explanation fairness: the widest gap between groups in the mean quality "
            "of each group's own best explanations.",
            (statistics.BEST_EXPLAINED_QUALITY,),
            GAP,
        ),
        Metric(
            "overall_score",
            "overall score",
            "The mean of AUC, F1 and accuracy, less the mean of SPD and the equal opportunity "
            "gap, less the mean of REF and VEF; 1 is best, and it can be negative.",
            (statistics.OVERALL_SCORE,),
            GAP,  # that of its parts
            higher_is_better=True,
            bounds=(-1, 1),
        ),
        Metric(
            "accuracy",
            "accuracy",
            "The share of decisions that match the true outcome.",
            (statistics.ACCURACY,),
            OVERALL,
            higher_is_better=True,
            scope="whole",
        ),
    )
}


def subject(metric: str, attributes: tuple[str, ...] | list[str]) -> str:
    """What was measured, in words: 'GDS by sex × race'."""
    title = METRICS[metric].title
    return f"{title} by {' × '.join(map(str, attributes))}" if attributes else title
