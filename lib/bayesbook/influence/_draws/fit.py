"""What the draws of one fit say about reweighting its data."""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesbook._inputs import FloatArray, finite, function, integer, require_room
from bayesbook._numerics import cumulants
from bayesbook.influence._draws import _labels, _prior, _search, _statistics, _tables, deletion
from bayesbook.influence._draws._blocks import LogLikelihood
from bayesbook.influence._draws._groups import Groups
from bayesbook.influence._draws._hidden_effects import refuse_hidden_effects
from bayesbook.influence._draws._jackknife import Jackknife
from bayesbook.influence._draws._layout import Layout
from bayesbook.influence._draws._monte_carlo import TooFewDrawsWarning
from bayesbook.influence._draws._rows import Rows
from bayesbook.influence._draws._verdicts import UnreliableWarning
from bayesbook.influence._draws.deletion import LeaveOneOut
from bayesbook.influence._draws.removal import NONE_FOUND, Removal

if TYPE_CHECKING:
    import xarray as xr

WEIGHTS_PER_PASS = 256


class Influence:
    """The influence of N rows on P posterior means. Made by `from_draws` or `from_arviz`.

    A row is an observation, or a group where groups were given. Arrays are read-only.

    Attributes
    ----------
    names : tuple of str
        The P quantities.
    labels : pandas.Index
        The N rows.
    mean : numpy.ndarray
        Posterior means, (P,).
    sd : numpy.ndarray
        Posterior standard deviations, (P,).
    """

    def __init__(self, values: FloatArray, log_lik: LogLikelihood, layout: Layout):
        self._progress_bar = log_lik.progress_bar
        self._layout = layout
        if layout.group_log_prior is not None:
            self._rows: Rows = Groups(log_lik, values, layout.chains, layout.group_log_prior)
        else:
            self._rows = Rows(log_lik, values, layout.chains)
            if layout.group_codes is not None:
                refuse_hidden_effects(self._rows)
        self.names = tuple(layout.names)
        self.labels = layout.labels
        self.mean = _read_only(values[0] - self._rows.centred[0])
        self.sd = _read_only(self._rows.sd)

    def __repr__(self) -> str:
        rows = "observations" if self._layout.group_codes is None else "groups"
        return (
            f"<Influence of {len(self.labels):,} {rows} on {len(self.names):,} quantities, "
            f"from {len(self._rows.values):,} draws>"
        )

    def _repr_html_(self) -> str:
        # Only what is already known: showing a fit must not start a pass over its draws.
        table = pd.DataFrame(_tables.overview(self._rows, self.mean, self.labels), self._index)
        return f"<p>{repr(self)[1:-1]}</p>{table.to_html(max_rows=12)}"

    @property
    def scores(self) -> FloatArray:
        """The derivative of each posterior mean in each row's weight, (N, P).

        Checked in :prf:ref:`score-monte-carlo-error`.

        Dropping a row moves the mean by about minus its score. In a mixed model it is the score
        of the group's marginal likelihood (:prf:ref:`group-scores`).
        """
        return _read_only(self._rows.scores).T

    @property
    def scores_mcse(self) -> FloatArray:
        """Monte Carlo standard errors of the scores, allowing for autocorrelation, (N, P).

        Checked in :prf:ref:`score-monte-carlo-error`.
        """
        self._rows.batches.warn_if_short(self.names)
        return _read_only(self._rows.spread.scores_mcse).T

    @property
    def leverage(self) -> FloatArray:
        """How far each row determines its own fit, from 0 to 1, (N,).

        Checked in :prf:ref:`leverage-from-draws`.

        It comes from the second and third cumulants of the row's log-likelihood, and estimates
        the hat value in a Gaussian regression. In a mixed model it is about the weight of a
        group's own data in its effects.
        """
        return _read_only(self._rows.leverage)

    @property
    def ij_se(self) -> FloatArray:
        """Infinitesimal-jackknife standard errors of the means, corrected for leverage, (P,).

        Checked in :prf:ref:`jackknife-leverage-bias`.

        The variance is the sum over rows of the product of the centred scores from the two halves
        of the draws, over 1 − leverage. Within two Monte Carlo errors of 0 it gives a
        `TooFewDrawsWarning`, and below 0 the standard error is also NaN. Where the mean is
        too far from linear in the weights it gives an `UnreliableWarning` with the cause, and in a
        mixed model NaN. `summary` has the whole verdict, which also marks milder noise.
        """
        return self._checked_jackknife().se.copy()

    @property
    def ij_se_uncorrected(self) -> FloatArray:
        """``ij_se`` without the correction for leverage: the plain sandwich, (P,).

        Checked in :prf:ref:`finite-draw-bias`.
        """
        jackknife = self._checked_jackknife()
        plain = jackknife.plain_variance
        return np.sqrt(np.where(jackknife.unknown | (plain < 0), np.nan, plain))

    @property
    def ij_se_mcse(self) -> FloatArray:
        """Monte Carlo errors of ``ij_se``, (P,). They err on the large side when draws are few.

        Checked in :prf:ref:`finite-draw-bias`.
        """
        return self._checked_jackknife().mcse.copy()

    @property
    def ij_cov(self) -> FloatArray:
        """Infinitesimal-jackknife covariance of the means, (P, P), with diagonal ``ij_se**2``.

        Checked in :prf:ref:`finite-draw-bias`.

        Being free of finite-draw bias, it can have small negative eigenvalues.
        """
        require_room(len(self.names) ** 2, f"the covariance of {len(self.names):,} quantities")
        return self._checked_jackknife().covariance()

    def predict(self, weights: ArrayLike, order: int = 1) -> FloatArray:
        """Predict the posterior means under other data weights, by a Taylor series about 1.

        Checked in :prf:ref:`case-deletion`.

        It suits a bootstrap, and gives no verdict: to drop rows, use `without`. The mean of an
        indicator is kept within [0, 1].

        Parameters
        ----------
        weights : array_like
            One for all, (N,), or (B, N) for B vectors. 0 drops a row and 2 repeats it. Labelled
            weights are matched to labelled rows.
        order : int
            1 or 2. Order 2 reads the log-likelihood once for every 256 weight vectors.

        Returns
        -------
        numpy.ndarray
            (P,), or (B, P).
        """
        if integer(order, "order") not in (1, 2):
            raise ValueError(f"order must be 1 or 2, got {order!r}")
        given = self._layout.weights(weights)
        vectors = np.atleast_2d(given)
        means = np.empty((len(vectors), len(self.names)))
        with self._progress_bar("Predictions", len(vectors), "vector") as bar:
            for start in range(0, len(vectors), WEIGHTS_PER_PASS):
                chunk = slice(start, start + WEIGHTS_PER_PASS)
                steps = vectors[chunk] - 1
                means[chunk] = self.mean + steps @ self.scores
                if order == 2:
                    tilts = self._rows.passes.combine(steps, "Second order")
                    means[chunk] += (
                        cumulants.third_cumulant_diagonal(self._rows.centred, tilts).T / 2
                    )
                bar.update(len(steps))
        means = deletion.bounded(means, self._rows.values)
        return means if given.ndim == 2 else means[0]

    def leave_one_out(self) -> LeaveOneOut:
        """Predict the means without each row in turn, and say which predictions to trust.

        Checked in :prf:ref:`leverage-from-draws`.

        A trusted prediction should be within a quarter of the change, or a tenth of the posterior
        standard deviation, of a refit.
        """
        return deletion.leave_one_out(self._rows, self.mean, self.labels, self.names)

    def without(self, labels: Any, level: float = 0.95) -> pd.DataFrame:
        """Predict the posterior without some rows.

        Checked in :prf:ref:`most-influential-set`.

        Parameters
        ----------
        labels : label, sequence of labels, or boolean mask
            The rows to drop.
        level : float
            The probability of the central interval.

        Returns
        -------
        pandas.DataFrame
            One row a quantity: ``mean``, its ``change`` and the estimated ``error`` of that;
            ``sd``, ``lower`` and ``upper``; whether the mean is ``reliable``, and a ``note``.
        """
        level = _statistics.read_level(level, "level")
        records = deletion.without(self._rows, self._layout.rows(labels), self.mean, level)
        return pd.DataFrame(records, self._index)

    def smallest_removal(
        self,
        quantity: int | str | None = None,
        target: float = 0.0,
        *,
        z: float = 0.0,
        quantile: float | None = None,
        above: float | None = None,
        sd: bool = False,
        refit: _search.Refit | None = None,
        max_refits: int = 8,
    ) -> Removal | None:
        """Find the fewest rows, in the order of their scores, that move a statistic past a target.

        Checked in :prf:ref:`most-influential-set`.

        The statistic is the mean, unless one of ``z``, ``quantile``, ``above`` and ``sd`` is
        given. It gives a `TooFewDrawsWarning` where Monte Carlo noise could decide the answer.

        Parameters
        ----------
        quantity : int or str, optional
            A position or a name; needed if there are several.
        target : float
            The value to pass, from whichever side the statistic is now on.
        z : float
            Follow mean + z·sd. For a skewed quantity use ``quantile``.
        quantile : float, optional
            Follow this quantile: 0.025 is the lower end of a 95% interval.
        above : float, optional
            Follow the probability that the quantity exceeds this value.
        sd : bool
            Follow the standard deviation.
        refit : callable, optional
            Takes a boolean mask of the observations to keep (observations even where there are
            groups). It returns the new statistic, or the quantity's new draws: flat, or as an
            xarray variable over ``chain`` and ``draw``. The count is then searched for by refits.
        max_refits : int
            The most times to call ``refit``. With 1, it only checks the predicted rows.

        Returns
        -------
        Removal or None
            None, with an `UnreliableWarning`, if none was found. That does not show robustness.
        """
        statistic = _statistics.choose(z, quantile, above, sd)
        finder = self._finder(quantity, refit, max_refits, draws_only=False)
        self._rows.batches.warn_if_short(self.names)
        removal = finder.find(statistic, float(finite(target, "target", 0)))
        if removal is None:
            moved = statistic.describe(self.names[finder.quantity])
            warnings.warn(f"for the {moved}, {NONE_FOUND}", UnreliableWarning, stacklevel=2)
        return removal

    def robustness(
        self,
        quantity: int | str | None = None,
        refit: _search.Refit | None = None,
        *,
        null: float = 0.0,
        level: float = 0.95,
        max_refits: int = 8,
    ) -> pd.DataFrame:
        """Tabulate the fewest rows found to change a quantity's sign, significance, and both.

        Checked in :prf:ref:`most-influential-set`.

        Parameters
        ----------
        quantity : int or str, optional
            A position or a name; needed if there are several.
        refit : callable, optional
            As for `smallest_removal`, but it must return draws.
        null : float
            The value that counts as no effect, such as 1 for a ratio.
        level : float
            A quantity is significant if its central interval of this probability excludes ``null``.
        max_refits : int
            The most refits for each of the three lines.

        Returns
        -------
        pandas.DataFrame
            The lines ``sign``, ``significance`` and ``both``. Each has the ``statistic`` that must
            cross ``null`` and its value ``now``; the ``rows`` that do it, their ``share`` and
            ``labels``; the value ``predicted`` and any ``refitted``; ``reliable`` and a ``note``.
        """
        finder = self._finder(quantity, refit, max_refits, draws_only=True)
        null, level = float(finite(null, "null", 0)), _statistics.read_level(level, "level")
        self._rows.batches.warn_if_short(self.names)
        return _search.robustness(finder, null, level)

    def power_scaling(self, log_prior: Any = None) -> pd.DataFrame:
        """How each posterior moves as the likelihood, or the prior, is raised to a power.

        Checked in :prf:ref:`power-scaling` and :prf:ref:`prior-share`.

        Parameters
        ----------
        log_prior : array_like or mapping, optional
            The log prior density at each draw, up to a constant. A dict or an ArviZ ``log_prior``
            group gives it by term; imputed values and the groups' effects are left out.

        Returns
        -------
        pandas.DataFrame
            One row a quantity. ``likelihood`` is the mean's derivative at power 1,
            ``likelihood_mcse`` its Monte Carlo error, and ``likelihood_per_sd`` the derivative in
            posterior standard deviations. With ``log_prior``: the same three for ``prior``;
            ``prior_share``, the prior's share of the precision, and ``prior_share_mcse``; with
            several terms, ``prior_share[term]`` and ``prior_per_sd[term]``; and a ``diagnosis``.
        """
        terms = {} if log_prior is None else self._layout.log_prior_terms(log_prior)
        self._rows.batches.warn_if_short(self.names)
        return pd.DataFrame(_prior.power_scaling(self._rows, terms), self._index)

    def prior_sensitivity(
        self, log_prior: Callable[..., Any], /, **hyperparameters: float
    ) -> pd.DataFrame:
        """The derivative of each posterior mean and sd in each named hyperparameter.

        Checked in :prf:ref:`prior-share`.

        Parameters
        ----------
        log_prior : callable
            Takes the hyperparameters by name, and returns the log prior at each draw. Terms that
            do not involve them may be left out. The prior's support must not depend on them.
        **hyperparameters : float
            Their values in the fit.

        Returns
        -------
        pandas.DataFrame
            By hyperparameter and quantity: the mean's ``rate``, ``rate_mcse`` and ``rate_per_sd``,
            and the standard deviation's ``sd_rate`` and ``sd_rate_mcse``.
        """
        function(log_prior, "log_prior")
        if not hyperparameters:
            raise ValueError("name a hyperparameter and its value in the fit, such as scale=2.5")

        def total(**settings: float) -> FloatArray:
            terms = self._layout.log_prior_terms(log_prior(**settings))
            return np.asarray(np.sum(list(terms.values()), axis=0))

        self._rows.batches.warn_if_short(self.names)
        tables = {
            name: pd.DataFrame(
                _prior.hyperparameter_columns(self._rows, total, hyperparameters, name), self._index
            )
            for name in hyperparameters
        }
        return pd.concat(tables, names=["hyperparameter"])

    def summary(self) -> pd.DataFrame:
        """Tabulate each quantity's spread, most influential row and fragility, with verdicts.

        Checked in :prf:ref:`power-scaling`.

        Returns
        -------
        pandas.DataFrame
            ``mean`` and ``sd``; ``ij_se``, ``ij_se_mcse`` and ``ij_reliable``; the label
            ``top_row`` of the row with the largest absolute score, with ``top_score``,
            ``top_score_mcse``, the mean's ``top_change`` without it and ``top_reliable``;
            ``rows_to_flip``, the fewest rows found to change the mean's sign, and
            ``flip_reliable``; and a ``note`` on whatever is not reliable. Where no rows were
            found, ``rows_to_flip`` is ``<NA>``, which does not show robustness.
        """
        self._warn_of_noisy_jackknife(stacklevel=3)
        columns = _tables.summary(self._rows, self._jackknife, self.mean, self.labels)
        return pd.DataFrame(columns, self._index)

    def top(self, quantity: int | str | None = None, count: int = 10) -> pd.DataFrame:
        """Tabulate the ``count`` rows with the largest absolute scores on one quantity.

        Checked in :prf:ref:`score-monte-carlo-error`.

        Returns
        -------
        pandas.DataFrame
            By row label: ``position``, ``score``, ``mcse``, ``score_per_sd`` and ``leverage``;
            the mean's ``change`` without the row, and whether that is ``reliable``.
        """
        position, count = self._layout.position(quantity), integer(count, "count")
        self._rows.batches.warn_if_short(self.names)
        columns = _tables.top(self._rows, self.mean, position, count)
        return pd.DataFrame(columns, self.labels[columns["position"]])

    def to_xarray(self) -> "xr.Dataset":
        """Gather the results by ``row`` and ``quantity``, to save or to plot. It needs xarray.

        Checked in :prf:ref:`score-monte-carlo-error`.

        Returns
        -------
        xarray.Dataset
            The columns of `summary`; ``scores``, ``scores_mcse`` and ``leverage``; and the
            ``loo_mean``, ``loo_error`` and ``loo_reliable`` of `leave_one_out`.
        """
        return _tables.dataset(self._rows, self.summary(), self.leave_one_out())

    @property
    def _index(self) -> pd.Index:
        return pd.Index(self.names, name="quantity")

    @cached_property
    def _jackknife(self) -> Jackknife:
        return Jackknife(self._rows)

    def _checked_jackknife(self) -> Jackknife:
        self._warn_of_noisy_jackknife(stacklevel=4)
        hit: dict[str, list[str]] = {}
        for name, fault in zip(self.names, self._jackknife.faults, strict=True):
            if fault:
                hit.setdefault(fault, []).append(name)
        if hit:
            causes = "; nor for ".join(f"{_labels.some(hit[fault])}: {fault}" for fault in hit)
            warnings.warn(
                f"the jackknife is not reliable for {causes}. Check it by a bootstrap with refits, "
                "though that runs high with few rows to a parameter",
                UnreliableWarning,
                stacklevel=3,
            )
        return self._jackknife

    def _warn_of_noisy_jackknife(self, stacklevel: int) -> None:
        if names := [self.names[position] for position in np.flatnonzero(self._jackknife.noisy)]:
            warnings.warn(
                f"too few draws for the jackknife of {len(names)} of {len(self.names)} quantities "
                f"({_labels.some(names)}): Monte Carlo noise is comparable to the variance, which "
                f"is NaN where it came out negative. {self._rows.advice(self.labels)}",
                TooFewDrawsWarning,
                stacklevel=stacklevel,
            )

    def _finder(
        self,
        quantity: int | str | None,
        refit: _search.Refit | None,
        max_refits: int,
        draws_only: bool,
    ) -> _search.Finder:
        if refit is not None:
            function(refit, "refit")
        position, most = self._layout.position(quantity), integer(max_refits, "max_refits", 1)
        return _search.Finder(
            self._rows, self._layout, position, self._progress_bar, refit, most, draws_only
        )


def _read_only(array: FloatArray) -> FloatArray:
    array.flags.writeable = False
    return array
