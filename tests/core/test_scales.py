import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import rankdata

from stolp_core.scales import evidence
from stolp_core.scales.profile import profile
from stolp_core.scales.scale import ORDINARY, states_of
from stolp_core.scales.survey import Survey
from tests.core.tables import loans, table, task_for

SCALES = ["range", "standard", "rank", "evidence", "blend"]
SPECIAL = {"score": (-9, -7)}


def learn(name, data, linear=False, **roles):
    rows = task_for(data, **roles).rows
    return Survey(rows, seed=0).scale(name, linear), rows


def plain_apply(scale, cells):
    points = []
    for curve in scale.curves:
        values = cells[:, curve.source]
        states = states_of(scale.columns.all[curve.source], values)
        beyond = values - values.clip(curve.knots[0], curve.knots[-1])
        numbers = np.interp(values, curve.knots, curve.heights) + curve.slope * beyond
        points.append(np.where(states == ORDINARY, numbers, curve.states[states]))
    return np.column_stack(points)


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("name", SCALES)
def test_the_kernel_agrees_with_plain_interpolation_on_new_rows(name, linear):
    scale, rows = learn(name, loans(100), linear, special_values=SPECIAL)
    cells = rows.columns.encode_table(loans(500, seed=1))
    cells[0, 1] = -1  # an unseen category
    scale.check(rows.classes)
    np.testing.assert_allclose(scale.apply(cells), plain_apply(scale, cells), atol=1e-12)


def test_blanks_and_special_codes_stay_out_of_the_range_and_sit_at_the_median():
    scale, rows = learn(
        "range", table(x=[10, 12, 20, -9, None], y=[0, 1, 0, 1, 0]), special_values={"x": (-9,)}
    )
    np.testing.assert_allclose(
        scale.apply(rows.cells), [[0, 0, 0], [0.2, 0, 0], [1, 0, 0], [0.2, 0, 1], [0.2, 1, 0]]
    )


def test_rank_is_the_mid_rank():
    values = [5, 1, 1, 9, 100, 5, 5]
    scale, rows = learn("rank", table(x=values))
    np.testing.assert_allclose(scale.apply(rows.cells)[:, 0], (rankdata(values) - 0.5) / len(values))


def test_standard_clips_outliers_and_has_unit_spread():
    scale, rows = learn("standard", table(x=[*np.linspace(0, 1, 299), 1e9]))
    points = scale.apply(rows.cells)
    assert (points.mean(), points.std()) == pytest.approx((0, 1))
    assert points.max() < 2


@pytest.mark.parametrize("name", SCALES)
def test_a_weight_of_two_is_a_repeated_row(name):
    rows = task_for(loans(150)).rows
    counts = 1 + np.arange(len(rows)) % 2
    repeated = Survey(rows.take(np.repeat(np.arange(len(rows)), counts)), 0).scale(name, False)
    weighted = Survey(task_for(loans(150, w=counts), weight_column="w").rows, 0).scale(name, False)
    left, right = repeated.apply(rows.cells), weighted.apply(rows.cells)
    if name == "blend":  # its balance is measured on drawn pairs of rows
        left, right = left / left.std(axis=0), right / right.std(axis=0)
    np.testing.assert_allclose(left, right, atol=1e-6)


@pytest.mark.slow
def test_evidence_is_the_optimum_of_its_penalised_loss(monkeypatch):
    monkeypatch.setattr(evidence, "FIRST_STRENGTH", 2.0)
    monkeypatch.setattr(evidence, "ROUNDS", 1)
    scale, rows = learn("evidence", loans(300), special_values=SPECIAL)
    blocks, penalties = [], []
    for source in range(4):
        basis = evidence._basis(profile(rows, source), rows.cells[:, source], 12)
        ordinary = basis.profile.states == ORDINARY
        hats = [np.interp(rows.cells[:, source], basis.knots, unit) for unit in np.eye(len(basis.knots))]
        hats = [np.where(ordinary, hat, 0) for hat in hats]
        blocks.append(np.column_stack([*hats, *(basis.profile.states == state for state in basis.states)]))
        penalties.append(basis.penalty[:-1, :-1])

    def loss(point):
        parts = np.split(point[1:], np.cumsum([len(penalty) for penalty in penalties])[:-1])
        loss.terms = np.column_stack([block @ part for block, part in zip(blocks, parts, strict=True)])
        odds = point[0] + loss.terms.sum(axis=1)
        pull = sum(part @ penalty @ part for part, penalty in zip(parts, penalties, strict=True))
        return np.sum(np.logaddexp(0, odds) - rows.labels * odds) + pull

    loss(minimize(loss, np.zeros(1 + sum(map(len, penalties))), method="L-BFGS-B", tol=1e-10).x)
    np.testing.assert_allclose(scale.apply(rows.cells), loss.terms - loss.terms.mean(axis=0), atol=0.03)


def test_evidence_tells_special_codes_apart_and_leaves_the_unseen_neutral():
    scale, rows = learn("evidence", loans(1000), special_values=SPECIAL)
    records = [{"income": None, "home": "boat", "debt": 1, "score": score} for score in (-9, 650, -7)]
    points = scale.apply(rows.columns.encode_records(records))
    assert points[0, 3] > points[1, 3] + 1 > points[2, 3] + 2
    assert not points[:, :2].any()


def test_evidence_shrinks_the_useless_columns_of_a_wide_table():
    random = np.random.default_rng(0)
    columns = {f"x{place}": random.normal(size=300) for place in range(150)}
    scale, rows = learn("evidence", table(**columns, y=(columns["x149"] > 0).astype(int)))
    spreads = scale.apply(rows.cells).std(axis=0)
    assert spreads[149] > 10 * spreads[:149].max()


def test_thinning_keeps_rare_classes_whole_and_class_shares_as_they_were():
    rows = task_for(table(x=np.linspace(0, 1, 5000), y=[1] * 20 + [0] * 4980)).rows
    thinned = rows.thin(500, seed=0)
    assert thinned.class_rows().tolist() == [498, 20]
    assert np.average(thinned.labels, weights=thinned.weights) == pytest.approx(20 / 5000)


def test_ranks_stay_finite_between_the_tiniest_numbers():
    values = np.random.default_rng(0).normal(size=1000) * 1e-310
    scale = Survey(task_for(table(x=values, y=[0, 1] * 500)).rows, 0).scale("rank", linear=False)
    assert scale.apply(np.array([[np.nan]]))[0, 0] == pytest.approx(0.5, abs=0.01)
