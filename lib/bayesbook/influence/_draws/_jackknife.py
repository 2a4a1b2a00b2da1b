"""The infinitesimal jackknife from two halves of the draws, corrected for leverage."""

from typing import Any

import numpy as np

from bayesbook._inputs import FloatArray
from bayesbook._numerics import cumulants
from bayesbook.influence._draws._groups import AT_BOUND, OWN_EFFECT, Groups
from bayesbook.influence._draws._monte_carlo import BatchSums
from bayesbook.influence._draws._rows import MOST_LEVERAGE, Rows
from bayesbook.influence._draws._verdicts import ratio

# The limits were fitted to bootstraps of exact refits, in benchmarks/influence_tuning.py.
FEWEST_ROWS = 10
MOST_SATURATED_SHARE = 0.25  # of the variance, from rows whose leverage is capped
MOST_ROW_SHARE = 0.5  # of the variance
SMALLEST_SHARE_OF_SD = 0.5
MOST_SKEWED_LEVERAGE = 0.07  # of the rows that give the variance, unless the posterior is Gaussian
MOST_SKEWNESS = 0.05  # of a quantity, beyond so many errors of it:
SKEWNESS_ERRORS = 3.0
MOST_ROW_SKEWNESS = 4.0  # a quadratic log-likelihood of Gaussian draws has at most √8
MOST_STEEP_ROWS = 0.05  # the share of rows that noise may take beyond that
MOST_CURVATURE = 0.08  # the second term's variance over the first's
CURVED_ROWS = 32  # those whose log-likelihoods vary most
LEAST_CURVED_VARIANCE = 1.0  # their sum; the second term's variance goes with its square

# In a mixed model. The strength is the jackknife's variance over the posterior's.
MOST_PRECISION_SHARE = 0.11  # held by a group that gives the variance, over √strength
LEAST_STRENGTH = 0.5
LEAST_STRENGTH_BY_GROUPS = 10  # strength times the count of groups: many make up for a weak one
LEAST_STRENGTH_BY_EFFECTIVE_GROUPS = 6  # times the square of the count that give the variance
MOST_GROUP_SHARE = 0.97  # of 1 − 1/N, the most of the variance that one centred score can give


class Jackknife:
    """Σ (S_n − S̄)²/(1 − h_n), with one factor of each square from each half of the draws.

    ``faults`` has, for each quantity, any cause of error that no number of draws would mend. In a
    mixed model such a quantity gets no number.
    """

    def __init__(self, rows: Rows):
        if rows.scores.shape[1] < 2:
            raise ValueError("the jackknife needs at least 2 observations, or 2 groups")
        self._rows = rows
        first, second = rows.halves
        self.plain_variance: FloatArray = np.einsum("pn,pn->p", first, second)
        self.variance: FloatArray = np.einsum("pn,pn,n->p", first, second, rows.inflation)
        squares = (first + second) ** 2
        inflation = ratio(squares @ rows.inflation, squares.sum(axis=1))
        self.variance_mcse = _plain_error(rows) * inflation
        self.noisy = (self.variance < 2 * self.variance_mcse) | (rows.batches.short & (rows.sd > 0))
        self._rough = self.noisy | (
            self.variance_mcse > 2 * rows.most_relative_mcse * self.variance
        )
        squares *= rows.inflation
        self.unknown = self.variance < 0
        # A variance that is lost in noise is not blamed for being small.
        clear = np.where(self.noisy, np.inf, self.variance)
        if isinstance(rows, Groups):
            strength = ratio(clear, rows.sd**2)
            self.faults = _first_faults(_group_faults(rows, squares, strength), rows.sd)
            self.unknown |= np.array(self.faults) != ""
        else:
            noise = self._rough * self.variance_mcse
            self.faults = _first_faults(_row_faults(rows, squares, clear, noise), rows.sd)
        self.se: FloatArray = np.sqrt(np.where(self.unknown, np.nan, self.variance))
        self.mcse = ratio(self.variance_mcse, 2 * self.se)

    def covariance(self) -> FloatArray:
        """The (P, P) covariance, NaN wherever the standard error is."""
        first, second = self._rows.halves
        cross = (first * self._rows.inflation) @ second.T
        return np.asarray(
            np.where(self.unknown | self.unknown[:, None], np.nan, (cross + cross.T) / 2)
        )

    def doubts(self) -> list[str]:
        """Why each standard error is not to be trusted, or nothing."""
        narrow = self.se < SMALLEST_SHARE_OF_SD * self._rows.sd
        return [
            fault
            or (noise and "Monte Carlo noise is large")
            or (small and "it is under half the sd: the prior decides, or the rows share effects")
            or ""
            for fault, noise, small in zip(self.faults, self._rough, narrow, strict=True)
        ]


def _row_faults(
    rows: Rows, terms: FloatArray, variance: FloatArray, noise: FloatArray
) -> dict[str, Any]:
    """Causes of failure for independent rows, given the (P, N) terms of the variance.

    Where the variance is in doubt for its ``noise``, the second term must stand out from that.
    """
    total = terms.sum(axis=1)
    saturated = rows.inflation >= 1 / (1 - MOST_LEVERAGE)
    leverage = ratio(terms @ rows.leverage, total)
    return {
        f"there are under {FEWEST_ROWS} rows": terms.shape[1] < FEWEST_ROWS,
        "leverage is too high to correct for": terms @ saturated > MOST_SATURATED_SHARE * total,
        "one row gives most of the variance": terms.max(axis=1) > MOST_ROW_SHARE * total,
        "few rows inform it, and the posterior is far from Gaussian": (
            (leverage > MOST_SKEWED_LEVERAGE) & _skewed(rows)
        ),
        "the mean is far from linear in the rows' weights": (
            (_second_term_variance(rows) > MOST_CURVATURE * variance + noise)
            & (variance > (SMALLEST_SHARE_OF_SD * rows.sd) ** 2)  # a smaller one has its own note
        ),
    }


def _second_term_variance(rows: Rows) -> FloatArray:
    """½ Σ κ(g, ℓ_n, ℓ_m)², about what the series' second term adds to a bootstrap's variance.

    It is large where a few rows of high leverage hold the precision, as in a nearly separated
    binary regression, and where a robust likelihood discounts outliers, which a resample may let
    take over.
    """
    widest = np.argsort(-rows.spread.variance)[:CURVED_ROWS]
    total = np.zeros(len(rows.sd))
    if rows.spread.variance[widest].sum() < LEAST_CURVED_VARIANCE:
        return total
    halves = [
        (cumulants.centre(values) / len(values), cumulants.centre(columns))
        for values, columns in zip(
            np.array_split(rows.centred, 2),
            np.array_split(rows.passes.take(widest), 2),
            strict=True,
        )
    ]
    for row in range(len(widest)):
        first, second = (values.T @ (columns * columns[:, [row]]) for values, columns in halves)
        total += (first * second).sum(axis=1) / 2
    return total


def _skewed(rows: Rows) -> Any:
    """Whether each quantity, or the rows, show the skew for which leverage alone cannot correct."""
    standard = ratio(rows.centred, rows.sd)
    cubes = standard * (standard**2 - 3)
    skewness = np.abs(cubes.mean(axis=0)) - SKEWNESS_ERRORS * rows.batches.mcse(cubes)
    variance = rows.spread.variance
    steep = -rows.spread.third_cumulant > MOST_ROW_SKEWNESS * variance * np.sqrt(variance)
    return (skewness > MOST_SKEWNESS) | (steep.mean() > MOST_STEEP_ROWS)


def _group_faults(groups: Groups, terms: FloatArray, strength: FloatArray) -> dict[str, Any]:
    """Where a mean is too far from linear in the groups' weights for a tangent to follow it.

    Resampling the groups moves the precision too. That adds terms of higher order, which matter
    where few groups hold the precision, and where the linear term is weak.
    """
    count = terms.shape[1]
    parts = ratio(terms, terms.sum(axis=1, keepdims=True))
    held = (parts * groups.precision_shares).sum(axis=1)
    least = np.maximum(
        min(LEAST_STRENGTH, LEAST_STRENGTH_BY_GROUPS / count),
        LEAST_STRENGTH_BY_EFFECTIVE_GROUPS * (parts**2).sum(axis=1) ** 2,
    )
    return {
        OWN_EFFECT: groups.own_effects,
        f"there are under {FEWEST_ROWS} groups": count < FEWEST_ROWS,
        AT_BOUND: groups.at_bound,
        "one group gives nearly all the variance": (
            parts.max(axis=1) > MOST_GROUP_SHARE * (1 - 1 / count)
        ),
        "too few groups inform it for the mean to be linear in their weights": (
            (held > MOST_PRECISION_SHARE * np.sqrt(strength)) | (strength < least)
        ),
    }


def _first_faults(causes: dict[str, Any], sd: FloatArray) -> list[str]:
    """The first cause that holds for each quantity that varies, or nothing."""
    faults = np.full(len(sd), "", dtype=object)
    for cause, holds in reversed(causes.items()):
        faults[holds & (sd > 0)] = cause
    return list(faults)


def _plain_error(rows: Rows) -> FloatArray:
    """The product of the halves is linear in either one given the other, which gives its error."""
    edges, products = rows.batches.edges, rows.spread.products
    middle = len(products) // 2
    variance = np.zeros(products.shape[1])
    for first, last in (0, middle), (middle, len(products)):
        sums = BatchSums(edges[first : last + 1])
        for batch, part in enumerate(products[first:last]):
            sums.add(batch, part * edges[-1] / (edges[last] - edges[first]))
        variance += sums.error() ** 2
    return np.sqrt(variance)
