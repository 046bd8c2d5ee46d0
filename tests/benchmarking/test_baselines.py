import numpy as np
import pytest
import surprise
from pytest import approx
from scipy import sparse

from ccp.benchmarking.ratings import factors, peers
from ccp.benchmarking.ratings.coded import Coded
from ccp.benchmarking.tuning import Unfit


def coded(user, item, rating):
    user, item, nothing = np.array(user), np.array(item), sparse.csr_array((len(user), 0))
    return Coded(
        user,
        item,
        0 * user,
        nothing,
        nothing,
        np.array(rating, float),
        max(user) + 1,
        max(item) + 1,
    )


def low_rank():
    """Noisy training rows, and test rows with their true ratings."""
    rng = np.random.default_rng(0)
    truth = 3 + (rng.normal(size=(50, 2)) @ rng.normal(size=(2, 40))).ravel()
    cell = rng.permutation(2000)
    noise = np.append(rng.normal(0, 0.3, 1000), np.zeros(1000))
    rows = coded(cell // 40, cell % 40, truth[cell] + noise)
    return rows.take(np.arange(1000)), rows.take(np.arange(1000, 2000))


TRAIN, TEST = low_rank()


def rmse(predicted):
    return np.sqrt(np.mean((predicted - TEST.rating) ** 2))


def surprise_by_default(model):
    rows = zip(TRAIN.user, TRAIN.item, TRAIN.rating, [None] * 1000, strict=True)
    model.fit(surprise.Dataset(surprise.Reader()).construct_trainset(list(rows)))
    return [model.predict(*pair, clip=False).est for pair in zip(TEST.user, TEST.item, strict=True)]


def test_bpmf_recovers_low_rank_data():
    assert rmse(factors.bpmf(TRAIN, TEST, 0)[0]) < 0.25 < TEST.rating.std() / 4


@pytest.mark.parametrize("who_rated_what", [False, True])
def test_myfm_recovers_low_rank_data_quietly(who_rated_what, capfd):
    pytest.importorskip("myfm")
    from ccp.benchmarking.ratings import machine

    assert rmse(machine.myfm(TRAIN, TEST, 0, who_rated_what=who_rated_what)[0]) < 0.35
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("name", "biased"), [("Biased MF", True), ("PMF", False)])
def test_tuning_does_not_lose_to_the_defaults(name, biased, monkeypatch):
    monkeypatch.setattr(peers, "MANY_ROWS", 100)
    by_default = surprise_by_default(surprise.SVD(biased=biased, random_state=0))
    assert rmse(peers.PEERS[name](TRAIN, TEST, 0)[0]) <= rmse(by_default)


def test_a_wide_scale_does_not_defeat_gradient_descent():
    wide = peers.PEERS["Biased MF"](TRAIN._replace(rating=TRAIN.rating * 100), TEST, 0)[0]
    assert rmse(wide / 100) < TEST.rating.std() / 3


def test_settings_are_tried_on_most_of_a_large_table(monkeypatch):
    monkeypatch.setattr(peers, "MANY_ROWS", 100)
    fits = []

    def constant(train, test, seed, value):
        fits.append((len(train.user), value))
        return np.full(len(test.user), value), None

    peers._tuned(constant, [{"value": np.nan}, {"value": 3.0}, {"value": 1.0}], TRAIN, TEST, 0)
    assert [rows for rows, _ in fits] == [800, 800, 800, 1000]
    assert fits[-1][1] == 3


def test_svd_plus_plus_keeps_its_defaults_where_a_search_is_slow(monkeypatch):
    monkeypatch.setattr(peers, "MOST_PAIRS_TO_TUNE", 100)
    by_default = surprise_by_default(surprise.SVDpp(random_state=0))
    assert peers.PEERS["SVD++"](TRAIN, TEST, 0)[0] == approx(by_default)


@pytest.mark.parametrize(("min_k", "fell_back"), [(1, False), (2, False), (3, True)])
def test_knn_falls_back_below_min_k(min_k, fell_back):
    rows = coded([0, 1, 2, 1, 2, 0], [0, 0, 0, 1, 1, 1], [3, 3, 3, 5, 5, 0])
    rating, fell = peers.knn(rows.take(np.arange(5)), rows.take([5]), 0, True, min_k)
    assert (rating.tolist(), fell.tolist()) == ([3 if fell_back else 4], [fell_back])


def test_knn_declines_a_matrix_that_is_too_large(monkeypatch):
    monkeypatch.setattr(peers, "MOST_NEIGHBOURS", 45)
    with pytest.raises(Unfit, match="at most 45 users"):
        peers.PEERS["User KNN"](TRAIN, TEST, 0)
