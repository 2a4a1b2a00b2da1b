import numpy as np
import pytest
from numpy.testing import assert_allclose

from bayesbook import influence
from bayesbook.influence._draws._monte_carlo import Batches, autocorrelation_time
from tests.influence.chains import Regression, autoregressive


@pytest.mark.parametrize("rho", [0.0, 0.5, 0.9])
def test_autocorrelation_time_of_an_autoregression(rho):
    series = autoregressive(np.random.default_rng(0), (4, 50_000), rho)
    assert autocorrelation_time(series) == pytest.approx((1 + rho) / (1 - rho), rel=0.1)


@pytest.mark.parametrize(("chains", "rho"), [(4, 0.0), (4, 0.9), (1, 0.8), (4, -0.8), (200, 0.5)])
def test_errors_match_the_spread_over_repeated_runs(chains, rho):
    model = Regression(40, 4)
    runs = []
    for _ in range(60):
        fit = influence.from_draws(*model.sample(chains, 2000 // chains, rho), chains=chains)
        runs.append((fit.scores - model.scores, fit.scores_mcse))
    errors, mcse = np.array(runs).swapaxes(0, 1)
    assert np.mean(errors**2 / np.mean(mcse**2, axis=0)) ** 0.5 == pytest.approx(1, abs=0.1)
    assert 0.9 < np.mean(abs(errors) < 2 * mcse) < 0.98


def test_errors_are_batch_means_of_the_centred_products():
    theta, log_lik = Regression(6, 1).sample(1, 6400)
    fit = influence.from_draws(theta, log_lik)
    products = (theta - theta.mean())[0] * (log_lik - log_lik.mean(axis=1))[0]
    means = products.reshape(64, 100, 6).mean(axis=1)
    assert_allclose(fit.scores_mcse[:, 0], means.std(axis=0, ddof=1) / 8)
    power = fit.power_scaling()["likelihood_mcse"]
    assert_allclose(power, means.sum(axis=1).std(ddof=1) / 8)


@pytest.mark.filterwarnings("ignore:.*far from linear")
def test_jackknife_and_its_error_come_from_the_two_halves():
    theta, log_lik = Regression(30, 2).sample(1, 6400)
    fit = influence.from_draws(theta, log_lik)
    g, ell = theta[0] - theta[0].mean(0), log_lik[0] - log_lik[0].mean(0)
    batches = np.einsum("hkdp,hkdn->hkpn", g.reshape(2, 32, 100, 2), ell.reshape(2, 32, 100, 30))
    batches = (batches - batches.mean(-1, keepdims=True)) / 100
    halves = batches.mean(1)
    assert_allclose(fit.ij_se_uncorrected**2, np.sum(halves[0] * halves[1], axis=1))
    cross = halves[0] / (1 - fit.leverage) @ halves[1].T
    assert_allclose(fit.ij_cov, (cross + cross.T) / 2)
    assert_allclose(fit.ij_se**2, np.diag(cross))
    spread = np.einsum("hkpn,hpn->hkp", batches, halves[::-1]).var(1, ddof=1).sum(0) / 32
    inflation = [np.average(1 / (1 - fit.leverage), weights=s**2) for s in halves.mean(0)]
    assert_allclose(fit.ij_se_mcse, inflation * np.sqrt(spread) / (2 * fit.ij_se))


def test_jackknife_error_matches_the_spread_over_repeated_runs():
    model = Regression(100, 4)
    fits = [influence.from_draws(*model.sample(4, 500, 0.5)) for _ in range(60)]
    spread = np.var([fit.ij_se for fit in fits], axis=0, ddof=1)
    claimed = np.mean([fit.ij_se_mcse**2 for fit in fits], axis=0)
    assert np.sqrt(np.mean(spread / claimed)) == pytest.approx(1, abs=0.15)


@pytest.mark.filterwarnings("ignore::bayesbook.influence.TooFewDrawsWarning")
@pytest.mark.filterwarnings("ignore:.*far from")  # by chance, in a few of 400 quantities
def test_jackknife_is_the_sandwich_where_the_plain_sum_is_far_too_large():
    model = Regression(1000, 100)
    fits = [influence.from_draws(*model.sample(4, 250, 0.8)) for _ in range(4)]
    sandwich = (model.scores**2).sum(axis=0)
    assert np.mean([1000 * fit.scores.var(axis=0) / sandwich for fit in fits]) > 1.35
    assert np.mean([fit.ij_se_uncorrected**2 / sandwich for fit in fits]) == pytest.approx(
        1, abs=0.05
    )


def test_a_jackknife_lost_in_noise_says_so():
    rng = np.random.default_rng(0)
    fit = influence.from_draws(rng.normal(size=(400, 20)), rng.normal(size=(400, 50)))
    with pytest.warns(influence.TooFewDrawsWarning, match="too few draws for the jackknife"):
        se, cov = fit.ij_se, fit.ij_cov
    assert np.isnan(se).any()
    assert_allclose(np.diag(cov), se**2)


def test_chains_that_disagree_say_so():
    theta, log_lik = Regression(20, 1).sample()
    theta[0] += 2
    with pytest.warns(influence.TooFewDrawsWarning, match="effective draws"):
        _ = influence.from_draws(theta, log_lik).scores_mcse


def test_one_group_has_no_jackknife():
    fit = influence.from_draws(*Regression(5, 1).sample(), groups=["all"] * 5)
    with pytest.raises(ValueError, match="at least 2"):
        _ = fit.ij_se


def test_draws_of_random_sign_and_slow_magnitude_count_as_few():
    rng = np.random.default_rng(0)
    draws = rng.choice([-1, 1], 4000) * np.abs(rng.standard_normal(40)).repeat(100)
    assert autocorrelation_time(draws[None]) < 2
    assert Batches(draws[:, None], chains=1).effective_draws[0] < 100
