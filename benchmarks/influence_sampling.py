"""Compare the jackknife and the bootstrap with the true spread of a slope over new data sets.

``python -m benchmarks.influence_sampling``
"""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from bayesbook import influence
from benchmarks.influence_accuracy import AUTOCORRELATIONS
from benchmarks.influence_models import Gaussian, Model, simulated_glm
from benchmarks.timing import markdown_table

DATA_SETS = 1000  # which give the true spread to within about 3%
FIRST_SEED = 100_000
SLOPE = 1
FEWEST_CASES = 30  # behind any figure shown


def uneven_noise(rows: int, seed: int) -> Gaussian:
    """Return a wrong Gaussian model: the noise grows with a covariate that has a long tail."""
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 0.6, rows)
    return Gaussian(np.column_stack([np.ones(rows), x]), x * (1 + rng.standard_normal(rows)))


def populations() -> dict[str, Callable[..., Model]]:
    """Return functions from a ``seed`` to a model of new covariates and responses."""
    glm = partial(simulated_glm, columns=3, power=12)
    return {
        "Gaussian, N = 100, d = 10": partial(Gaussian.simulated, 100, 10),
        "Gaussian, N = 30, d = 4": partial(Gaussian.simulated, 30, 4),
        "Gaussian, N = 100, d = 50": partial(Gaussian.simulated, 100, 50),
        "Gaussian, uneven noise, N = 100": partial(uneven_noise, 100),
        "logistic, N = 30": partial(glm, "logistic", 30),
        "logistic, N = 100": partial(glm, "logistic", 100),
        "Poisson, N = 20": partial(glm, "poisson", 20),
        "Poisson, overdispersed, N = 50": partial(glm, "overdispersed", 50),
        "Student, N = 40": partial(glm, "student", 40),
    }


def estimates(model: Model, seed: int) -> tuple[float, float, float, bool]:
    """Return the slope's exact mean, its two standard errors, and the jackknife's verdict."""
    row = model.fit(seed, rho=AUTOCORRELATIONS[seed % 3]).summary().iloc[SLOPE]
    mean = model.moments(np.ones(model.rows))[0][SLOPE]
    return mean, row["ij_se"], model.bootstrap_se(200)[SLOPE], row["ij_reliable"]


def study(population: Callable[..., Model]) -> list[str]:
    """Return a line of the table. An interval covers if it holds the average of the means."""
    seeds = range(FIRST_SEED, FIRST_SEED + DATA_SETS)
    runs = [estimates(population(seed=seed), seed + DATA_SETS) for seed in seeds]
    means, jackknife, bootstrap, trusted = map(np.array, zip(*runs, strict=True))
    ratios = np.stack([jackknife, bootstrap]) / means.std(ddof=1)
    covered = np.abs(means - means.mean()) < 1.96 * jackknife
    rates = trusted, covered[trusted], covered[~trusted]
    sizes = *ratios, ratios[0, trusted]
    return [
        *(
            f"{np.nanmean(each**2) ** 0.5:.2f}" if len(each) >= FEWEST_CASES else ""
            for each in sizes
        ),
        *("{:.2f} to {:.2f}".format(*np.nanquantile(each, [0.1, 0.9])) for each in ratios),
        *(f"{rate.mean():.0%}" if len(rate) >= FEWEST_CASES else "" for rate in rates),
    ]


def main() -> None:
    """Print the table of the jackknife over new data in docs/influence-accuracy.md."""
    warnings.simplefilter("ignore", influence.TooFewDrawsWarning)
    header = ["population", "`ij_se`", "bootstrap", "trusted `ij_se`", "range of `ij_se`"]
    header += ["range of bootstrap", "trusted", "covers if trusted", "covers if not"]
    print(markdown_table(header, [[name, *study(each)] for name, each in populations().items()]))


if __name__ == "__main__":
    main()
