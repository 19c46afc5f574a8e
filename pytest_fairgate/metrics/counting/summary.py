"""Each cell's mean of a number, with all that its interval needs."""

from dataclasses import dataclass

import numpy as np

from pytest_fairgate.data.columns import Array
from pytest_fairgate.metrics.counting.estimates import Ends, quotient
from pytest_fairgate.metrics.counting.intervals import critical_value, rate_ends


@dataclass(frozen=True)
class Summary:
    """The arrays are shaped (statistics, groups).

    Attributes:
        totals: The weight behind each mean.
        sizes: How many equally weighted people would give the same precision.
        variances: Of each mean, going by its own group's rows.
        pooled: Of each mean, if its group were spread as all groups are together.
        third_moments: Of each mean, which say how lopsided its errors are.
        reason: Why the groups cannot be compared, if they cannot.
    """

    means: Array
    totals: Array
    sizes: Array
    variances: Array
    pooled: Array
    third_moments: Array
    reason: str | None = None

    def ends(self, least: float) -> Ends:
        """Student's interval, stretched on the side of a long tail. No mean is under `least`.

        A small group has often missed its rare large values, and so looks steadier than it is.
        So no interval is narrower than the spread of all the groups would make it.
        """
        from scipy.special import stdtrit

        skews = np.nan_to_num(quotient(self.third_moments, self.variances**1.5))
        freedom = np.maximum(self.sizes - 1, 1)

        def ends(comparisons: int) -> tuple[Array, Array]:
            level, z = 1 - 0.025 / comparisons, critical_value(comparisons)
            floor = np.maximum(stdtrit(np.nansum(freedom), level), z) * np.sqrt(self.pooled)
            # The first term of Cornish and Fisher's series for a studentised mean.
            reach, lean = np.maximum(stdtrit(freedom, level), z), skews * (2 * z * z + 1) / 6
            down, up = (
                np.maximum((reach + np.maximum(side * lean, 0)) * np.sqrt(self.variances), floor)
                for side in (-1, 1)
            )
            return np.maximum(self.means - down, least), self.means + up

        return ends

    def rate_ends(self) -> Ends:
        """For means of numbers from 0 to 1: a score interval, or a normal one if that is wider."""
        rates = self.means.clip(0, 1)

        def ends(comparisons: int) -> tuple[Array, Array]:
            low, high = rate_ends(rates, self.sizes)(comparisons)
            error = critical_value(comparisons) * np.sqrt(self.variances)
            return np.minimum(low, rates - error).clip(0), np.maximum(high, rates + error).clip(
                0, 1
            )

        return ends
