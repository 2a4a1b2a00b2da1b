import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import softmax

from bayesbook import influence
from bayesbook.influence._draws import _blocks, _passes
from tests.influence.chains import Regression


def quantiles(law, count=100_000):
    """Evenly spread draws, shuffled, whose averages are nearly exact."""
    return np.random.default_rng(0).permutation(law.ppf((np.arange(count) + 0.5) / count))


@pytest.fixture(scope="module")
def normal():
    """x = (1, 2, 4), noise variance 2, prior N(0, 3)."""
    theta = quantiles(stats.norm(21 / 11, np.sqrt(6 / 11)))
    log_lik = -((np.array([1, 2, 4]) - theta[:, None]) ** 2) / 4
    return theta, influence.from_draws(theta, log_lik)


def test_normal_mean_gives_the_exact_fractions(normal):
    _, fit = normal
    assert_allclose([fit.mean[0], fit.sd[0] ** 2], [21 / 11, 6 / 11], rtol=1e-4)
    assert_allclose(fit.scores[:, 0], np.array([-30, 3, 69]) / 121, rtol=1e-4)
    assert_allclose(fit.predict([0, 1, 1]), [261 / 121], rtol=1e-4)
    assert_allclose(fit.predict([0, 1, 1], order=2), [2961 / 1331], rtol=1e-4)


def test_leave_one_out_gives_the_exact_fractions(normal):
    loo = normal[1].leave_one_out()
    term = np.array([180, -18, -414]) / 1331 / 2
    assert_allclose(loo.first_order[:, 0], 21 / 11 - np.array([-30, 3, 69]) / 121, rtol=1e-4)
    assert_allclose((loo.second_order - loo.first_order)[:, 0], term, rtol=1e-3)
    assert_allclose(loo.second_term_size[:, 0], abs(term) / np.sqrt(6 / 11), rtol=1e-3)


def test_power_scaling_is_the_derivative_of_the_exact_mean(normal):
    theta, fit = normal
    row = fit.power_scaling(-(theta**2) / 6 + 1e4).iloc[0]
    # The mean is 3.5c / (1.5c + a/3) with the likelihood to the power c and the prior to a.
    rate = 42 / 121
    assert_allclose([row["likelihood"], row["prior"]], [rate, -rate], rtol=1e-4)
    assert_allclose(row["prior_per_sd"], -rate / np.sqrt(6 / 11), rtol=1e-4)
    assert list(fit.power_scaling()) == ["likelihood", "likelihood_mcse", "likelihood_per_sd"]


@given(
    chains=st.integers(1, 3),
    draws=st.integers(4, 30),
    rows=st.integers(1, 20),
    tile=st.integers(1, 60),
    slab=st.integers(1, 200),
)
def test_any_blocking_gives_the_derivatives_of_importance_sampling(chains, draws, rows, tile, slab):
    rng = np.random.default_rng(0)
    values, log_lik = rng.normal(size=(chains, draws, 2)), rng.normal(size=(chains, draws, rows))
    step = 1e-4 * rng.normal(size=rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_passes, "TILE_ENTRIES", tile)
        patch.setattr(_passes, "TILE_DRAWS", 4)
        patch.setattr(_blocks, "BOX_ENTRIES", (slab, slab))
        fit = influence.from_draws(values, log_lik)
        predicted = fit.predict(1 + step, order=2)
        assert_allclose(fit.leave_one_out().second_order, fit.predict(1 - np.eye(rows), order=2))
    exact = softmax((log_lik @ step).ravel()) @ values.reshape(-1, 2)
    assert_allclose(predicted, exact, atol=1e-10, rtol=0)


@pytest.mark.parametrize("order", [1, 2])
def test_many_weight_vectors_equal_one_at_a_time(order):
    model = Regression(30, 3)
    fit = influence.from_draws(*model.sample(2, 50))
    weights = model.rng.poisson(size=(300, 30))
    together = fit.predict(weights, order)
    assert together.shape == (300, 3)
    for row in 0, 255, 256, 299:
        assert_allclose(together[row], fit.predict(weights[row], order))


@pytest.mark.filterwarnings("ignore::bayesbook.influence.UnreliableWarning")
def test_groups_equal_a_log_likelihood_summed_beforehand():
    model = Regression(40, 2)
    theta, log_lik = model.sample()
    groups = model.rng.choice(list("dbcaefgh"), 40)
    summed = np.stack([log_lik[..., groups == name].sum(-1) for name in "abcdefgh"], -1)
    fit, plain = influence.from_draws(theta, log_lik, groups), influence.from_draws(theta, summed)
    assert list(fit.labels) == list("abcdefgh")
    for name in "scores", "scores_mcse", "ij_se", "ij_cov":
        assert_allclose(getattr(fit, name), getattr(plain, name))
    assert_allclose(fit.leave_one_out().second_order, plain.leave_one_out().second_order)
    weights = pd.Series(np.arange(8.0), list("abcdefgh"))
    assert_allclose(fit.predict(weights[::-1], 2), plain.predict(weights.to_numpy(), 2))


@pytest.mark.filterwarnings("ignore:.*far from linear")
def test_tables_carry_labels_and_the_fits_numbers():
    theta, log_lik = Regression(40, 2).sample(1, 2000)
    values = pd.DataFrame(theta[0], columns=["a", "<b>"]).assign(fixed=0.1)
    fit = influence.from_draws(values, pd.DataFrame(log_lik[0]).add_prefix("row"))
    table, worst = fit.summary(), np.argsort(-abs(fit.scores[:, 1]))[:3]
    row = table.loc["<b>"]
    for name in "mean", "sd", "ij_se", "ij_se_mcse":
        assert_allclose(table[name], getattr(fit, name))
    assert row["top_row"] == f"row{worst[0]}"
    assert row["top_score"] == fit.scores[worst[0], 1]
    assert row["top_score_mcse"] == fit.scores_mcse[worst[0], 1]
    assert row["rows_to_flip"] == len(fit.smallest_removal("<b>").indices)
    assert table.loc["fixed", "rows_to_flip"] is pd.NA
    assert "<b>" not in table._repr_html_()
    top = fit.top("<b>", 3)
    assert list(top.index) == [f"row{n}" for n in worst]
    scores = fit.scores[worst, 1]
    changes = fit.leave_one_out().mean[worst, 1] - fit.mean[1]
    expected = worst, scores, fit.scores_mcse[worst, 1], scores / fit.sd[1], fit.leverage[worst]
    assert_allclose(top.drop(columns="reliable").T, [*expected, changes])
    assert row["top_change"] == pytest.approx(changes[0])


@pytest.mark.parametrize("offset", [1e3, 1e12])
@pytest.mark.parametrize("columns", [1, 100])
def test_an_offset_in_some_columns_costs_no_accuracy(offset, columns):
    theta, log_lik = Regression(100, 2).sample(2, 200, 0.0)
    log_lik = np.round(log_lik * 1024) / 1024  # so that adding the offset is exact
    plain = influence.from_draws(theta, log_lik)
    moved = influence.from_draws(theta, log_lik - offset * (np.arange(100) < columns))
    assert_allclose(moved.scores, plain.scores, atol=1e-9 * abs(plain.scores).max())
    assert_allclose(moved.top(0, 100).iloc[:, :-1], plain.top(0, 100).iloc[:, :-1], atol=1e-3)


@pytest.mark.filterwarnings("ignore:.*far from linear")
def test_constant_columns_give_exact_zeros():
    theta, log_lik = Regression(40, 2).sample()
    theta[..., 1], log_lik[..., 3] = 0.1, -1234.567
    fit = influence.from_draws(theta, log_lik)
    for array in fit.scores, fit.scores_mcse, fit.leave_one_out().second_term_size:
        assert_array_equal(array[3], 0)
        assert_array_equal(array[:, 1], 0)
    assert fit.ij_se[1] == fit.ij_se_mcse[1] == fit.sd[1] == 0
    with pytest.warns(influence.UnreliableWarning, match="no evidence of robustness"):
        assert fit.smallest_removal(1, z=2) is None


@pytest.mark.parametrize("groups", [None, np.arange(4000) // 4])
def test_everything_together_allocates_a_small_share_of_the_input(groups):
    theta, log_lik = Regression(4000, 3).sample()
    tracemalloc.start()
    fit = influence.from_draws(theta, log_lik, groups)
    _ = fit.scores_mcse, fit.ij_se, fit.predict(np.zeros(len(fit.labels)), 2), fit.leave_one_out()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.15 * log_lik.nbytes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.predict([1, 1]), r"shape \(3,\) or \(B, 3\)"),
        (lambda fit: fit.predict([1, 1, np.nan]), r"weights\[2\] is nan"),
        (lambda fit: fit.predict([1, 1, 1], order=3), "order must be 1 or 2"),
        (lambda fit: fit.top("slope"), "quantity must be"),
        (lambda fit: fit.top(1), "quantity must be"),
        (lambda fit: fit.top(0, -1), "count must be"),
        (lambda fit: fit.power_scaling([1.0]), "log_prior must have one entry a draw"),
        (lambda fit: fit.scores.sort(), "read-only"),
    ],
)
def test_bad_requests_name_their_cause(normal, call, message):
    with pytest.raises(ValueError, match=message):
        call(normal[1])
