"""Compare influence's predictions and verdicts with exact refits, and with importance sampling.

``python -m benchmarks.influence_accuracy [FIRST_SEED]``
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesbook import influence
from bayesbook._inputs import FloatArray
from benchmarks import influence_held_out as held_out
from benchmarks import influence_tuning as tuning
from benchmarks.influence import psis_changes, rows_first
from benchmarks.influence_models import Gaussian, Mixed, Model
from benchmarks.timing import markdown_table

RUNS = 12
RESAMPLES = 4000  # which give a standard error to within 1% or 2%
FIRST_SEED = 1000  # the methods and verdicts were chosen on lower seeds
EASY_ROWS, EASY_ROWS_EACH = 100, 20  # in all, and to each quantity
AUTOCORRELATIONS = 0.0, 0.5, 0.8  # taken in turn by the runs


@dataclass
class Tally:
    """Verdicts, with whether each prediction was in fact wrong: 1, 0, or NaN if none was given."""

    trusted: list[bool] = field(default_factory=list)
    wrong: list[float] = field(default_factory=list)

    def add(self, trusted: object, wrong: object) -> None:
        """Record one prediction, or an array of them."""
        self.trusted += np.ravel(np.asarray(trusted, dtype=bool)).tolist()
        self.wrong += np.ravel(np.asarray(wrong, dtype=float)).tolist()

    def cells(self) -> list[str]:
        """Return the count, the shares refused and trusted, and those wrong if trusted or not."""
        trusted, wrong = np.array(self.trusted), np.array(self.wrong)
        refused = np.isnan(wrong)
        parts = refused, trusted, wrong[trusted], wrong[~trusted & ~refused]
        return [f"{len(wrong):,}", *(f"{part.mean():.1%}" if len(part) else "" for part in parts)]


def misses(predicted: FloatArray, exact: FloatArray, sd: FloatArray) -> NDArray[np.bool_]:
    """Return whether changes miss by over a tenth of the sd and over a quarter of the change."""
    return np.asarray(np.abs(predicted - exact) > np.maximum(0.1 * sd, 0.25 * np.abs(exact)))


def error(predicted: FloatArray, exact: FloatArray, sd: FloatArray) -> float:
    """Return the squared error in standard deviations, as a share of the squared exact changes."""
    return float(np.sum(((predicted - exact) / sd) ** 2) / np.sum((exact / sd) ** 2))


def is_scale(model: Model, quantities: int) -> NDArray[np.bool_]:
    """Return which quantities are standard deviations, of the noise or of effects."""
    return np.arange(quantities) >= quantities - getattr(model, "scales", 0)


def exact_count(
    statistic: Callable[[FloatArray], float], model: Model, removal: influence.Removal
) -> int:
    """Return the first count along the order at which a refit passes, or one that is far out."""
    side, most = np.sign(removal.path[0] - removal.target), 2 * len(removal.indices) + 2
    for count in range(1, most):
        if side * (statistic(model.keeping(removal.order[:count])) - removal.target) < 0:
            return count
    return most


def judge(
    model: Model, fit: influence.Influence, exact: FloatArray, bootstrap: FloatArray
) -> Iterator[tuple[str, object, object]]:
    """Yield each kind of prediction, its verdicts, and whether a refit shows it wrong."""
    mean, sd = model.moments(np.ones(model.rows))
    left_out = fit.leave_one_out()
    wrong, trusted = misses(left_out.mean - fit.mean, exact, sd), left_out.reliable_by_quantity
    yield "one row", trusted, wrong
    hard = np.abs(exact) > 0.25 * sd
    yield "one row that moves the mean over 0.25 sd", trusted[hard], wrong[hard]
    trusted, off = fit.summary()["ij_reliable"], np.abs(fit.ij_se / bootstrap - 1)
    far = np.where(np.isnan(off), np.nan, off > 0.15)
    scale = is_scale(model, len(sd))
    kind = "a Gaussian regression" if isinstance(model, Gaussian) else "a coefficient"
    yield f"jackknife of {kind}", trusted[~scale], far[~scale]
    yield "jackknife of a scale", trusted[scale], far[scale]
    if model.rows >= max(EASY_ROWS, EASY_ROWS_EACH * len(sd)) and not isinstance(model, Mixed):
        yield "jackknife, with plenty of rows", trusted, far
    for quantity in range(min(len(sd), 5)):
        order = np.argsort(-fit.scores[:, quantity])
        for count in 2, 4, 8:
            if count <= model.rows / 4:
                table = fit.without(fit.labels[order[:count]]).iloc[quantity]
                change = (model.moments(model.keeping(order[:count]))[0] - mean)[quantity]
                yield (
                    "the top 2, 4 or 8 rows",
                    table["reliable"],
                    misses(table["change"], change, sd[quantity]),
                )
        yield from judge_counts(model, fit, quantity)


def judge_counts(
    model: Model, fit: influence.Influence, quantity: int
) -> Iterator[tuple[str, object, object]]:
    """Yield the verdicts on counts that move the mean, or the 2.5% quantile, by 0.5 to 2.5 sd."""
    ones = np.ones(model.rows)
    statistics: dict[float | None, Callable[[FloatArray], float]] = {
        None: lambda weights: float(model.moments(weights)[0][quantity]),
        0.025: lambda weights: model.quantile(weights, quantity, 0.025),
    }
    for level, statistic in statistics.items():
        for distance in 0.5, 1.5, 2.5:
            target = statistic(ones) - distance * fit.sd[quantity]
            removal = fit.smallest_removal(quantity, target, quantile=level)
            if removal is None or len(removal.indices) > model.rows / 4:
                continue
            count = len(removal.indices)
            truth = exact_count(statistic, model, removal)
            kind = "rows to move a mean" if level is None else "rows to move a quantile"
            yield kind, removal.reliable, abs(truth - count) > max(1, count // 4)


def without_effects(draws: dict[str, Any]) -> tuple[bool, float]:
    """Return a `Tally`'s entry for a mixed model passed as a plain one: refused, or else wrong."""
    try:
        influence.from_draws(**draws | {"group_log_prior": None}, progress=False)
    except ValueError:
        return False, np.nan
    return True, 1.0


def study(name: str, model: Model, tallies: dict[str, Tally], seeds: range) -> list[str]:
    """Add one model's verdicts to the tallies, and return its line of errors."""
    exact, (_, sd) = model.changes(), model.moments(np.ones(model.rows))
    bootstrap = model.bootstrap_se(RESAMPLES)
    errors, own, ratios = [], Tally(), []
    for run, seed in enumerate(seeds):
        if isinstance(model, Mixed):
            model.centred = run % 2 == 0
        rng = np.random.default_rng(seed)
        draws = model.sample(rng, 1000, AUTOCORRELATIONS[run % 3])
        fit = influence.from_draws(**draws, progress=False)
        for kind, trusted, wrong in judge(model, fit, exact, bootstrap):
            tallies[kind].add(trusted, wrong)
            if kind == "one row":
                own.add(trusted, wrong)
        left_out = fit.leave_one_out()
        means = left_out.first_order, left_out.second_order, left_out.mean
        log_lik = draws["log_lik"]
        if isinstance(model, Mixed):
            log_lik = log_lik @ np.eye(model.rows)[model.codes]
            tallies["a fit whose effects are not named"].add(*without_effects(draws))
        methods = [each - fit.mean for each in means]
        methods.insert(2, psis_changes(draws["values"], rows_first(log_lik)))
        errors.append([error(changes, exact, sd) for changes in methods])
        ratios.append(fit.ij_se / bootstrap)
    squares = np.array(errors)
    # The runs pair the two methods; the standard error of their gap is by the delta method.
    gaps = squares[:, 2:] / np.sqrt(squares[:, 2:].mean(axis=0)) @ [-1, 1]
    gap = f"{100 * gaps.mean():+.1f} ± {50 * gaps.std(ddof=1) / np.sqrt(len(seeds)):.1f}"
    percentages = (f"{each:.1%}" for each in np.sqrt(np.mean(errors, axis=0)))
    typical = pd.DataFrame(ratios).mean()  # over the runs that gave a number
    scale = is_scale(model, len(sd))
    ranges = (
        " to ".join(dict.fromkeys(f"{end:.2f}" for end in (part.min(), part.max()) if len(part)))
        for part in (typical[~scale].dropna(), typical[scale].dropna())
    )
    return [name, *percentages, gap, *own.cells()[2:4], *ranges]


def report(family: dict[str, Model], first_seed: int) -> None:
    """Print the table of some models' errors, and that of their verdicts."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    # Each model has seeds of its own, or all would share their luck.
    starts = range(first_seed, first_seed + RUNS * len(family), RUNS)
    lines = [
        study(name, model, tallies, range(start, start + RUNS))
        for (name, model), start in zip(family.items(), starts, strict=True)
    ]
    header = ["model", "order 1", "order 2", "`psislw`", "`leave_one_out().mean`", "gap"]
    header += ["trusted", "wrong if trusted"]
    header += ["`ij_se` ratio, coefficients", "`ij_se` ratio, scales"]
    print(markdown_table(header, lines), end="\n\n")
    header = ["prediction", "cases", "refused", "trusted", "wrong if trusted", "wrong if not"]
    lines = [[kind, *tally.cells()] for kind, tally in tallies.items()]
    print(markdown_table(header, lines), end="\n\n", flush=True)


def main(first_seed: int = FIRST_SEED) -> None:
    """Print the tables of accuracy and calibration in docs/influence-accuracy.md."""
    warnings.simplefilter("ignore", influence.TooFewDrawsWarning)
    warnings.simplefilter("ignore", influence.UnreliableWarning)
    for models in tuning, held_out:
        for family in models.independent_rows, models.mixed:
            report(family(), first_seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
