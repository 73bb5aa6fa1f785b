import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from stolp_core.methods import METHODS
from stolp_core.scales.survey import Survey
from stolp_core.selection.held_out import inner_folds
from tests.core.tables import fit, loans, table, task_for


def checkerboard(rows, seed):
    x, z = np.random.default_rng(seed).uniform(0, 4, (2, rows))
    return table(x=x, z=z, y=(x // 1 + z // 1) % 2)


def weak_columns(rows, seed):
    """A 5% bad rate, forty columns that say little, and a category of fifty levels."""
    random, truth = np.random.default_rng(seed), np.random.default_rng(0)
    numbers, codes = random.normal(size=(40, rows)), random.integers(50, size=rows)
    odds = truth.normal(0, 0.1, 40) @ numbers + truth.normal(0, 0.5, 50)[codes] + np.abs(numbers[0]) - 4.2
    columns = {f"x{place}": values for place, values in enumerate(numbers)}
    return table(
        **columns, c=codes.astype(str), y=(random.random(rows) < 1 / (1 + np.exp(-odds))).astype(int)
    )


def auc(model, data):
    return roc_auc_score(data.series["y"].values, model.predict(model.columns.encode_table(data)).probability)


def test_inner_folds_never_train_on_their_held_rows_and_stop_once_enough_are_held():
    rows = task_for(loans(2000)).rows
    assert [len(inner_folds(rows, wanted, seed=0)) for wanted in (10, 10_000)] == [1, 4]
    for survey, held in inner_folds(rows, 10_000, seed=0):
        assert sorted([*survey.rows.places, *held.places]) == list(range(2000))


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_method_grows_for_as_long_as_the_data_reward_it(method):
    assert auc(fit(checkerboard(1500, 0), method), checkerboard(1000, 1)) > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_a_method_stops_early_where_nothing_is_left_to_learn(method):
    tried = fit(loans(2000, y=np.random.default_rng(1).integers(0, 2, 2000)), method).report.selection[
        "tried"
    ]
    assert max(one.get("leaves") or one.get("centres") or one["max_pillars"] for one in tried) < 1000


@pytest.mark.slow
@pytest.mark.parametrize("method", [*METHODS, "auto"])
def test_no_method_falls_far_behind_the_sum_of_the_evidence_on_weak_columns(method):
    training, test = weak_columns(2500, 1), weak_columns(8000, 2)
    rows = task_for(training).rows
    plain = Survey(rows, 0).scale("evidence", False).apply(rows.columns.encode_table(test)).sum(axis=1)
    assert auc(fit(training, method), test) > roc_auc_score(test.series["y"].values, plain) - 0.015


def test_auto_gives_a_model_of_the_method_that_leads_and_no_other():
    model = fit(loans(), "auto")
    chosen, board = model.report.selection["chosen"], model.report.selection["leaderboard"]
    assert chosen.items() <= board[0].items()
    assert isinstance(model.fitted, METHODS[chosen["method"]].fitted)
    assert (model.method, model.scale.name) == (chosen["method"], chosen["scale"])
