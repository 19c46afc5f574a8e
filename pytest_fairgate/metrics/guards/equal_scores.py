"""Scores that are nearly all equal rank nobody, so a check of them could not fail."""

from pytest_fairgate.metrics.scores.values import Scores

MOST_ALIKE = 0.99


def why_alike(scores: Scores) -> str | None:
    """Why the scores vary too little to prove anything, if they do."""
    share = scores.ordering.share_alike
    if round(share, 12) < MOST_ALIKE:
        return None
    where = " within their query" if scores.dataset.queries is not None and not scores.whole else ""
    return (
        f"the model is {'' if share == 1 else 'nearly '}constant: {100 * share:.4g}% of the scores "
        f"are equal{where}. That is the usual sign of a missing transform or a wrong column"
    )
