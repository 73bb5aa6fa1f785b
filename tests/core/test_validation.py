import json

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from stolp_core import artifact
from stolp_core.credit.points import PointsScale
from stolp_core.errors import InputError
from stolp_core.scales.survey import Survey
from stolp_core.table import Table, Texts
from stolp_core.validation import evaluate, report, restate
from stolp_core.validation.holdout import hold_out
from tests.core.scores import BINARY, answers, plain_report, scored
from tests.core.tables import fit, loans, table, task_for


def without_rows(value):
    if isinstance(value, dict):
        value = [part for key, part in value.items() if key != "rows"]
    return [leaf for part in value for leaf in without_rows(part)] if isinstance(value, list) else [value]


def people(rows, seed):
    random = np.random.default_rng(seed + 100)
    sex = random.choice(["f", "m", None], rows, p=[0.45, 0.45, 0.1])
    return loans(rows, seed, sex=sex, age=random.integers(18, 80, rows), w=1 + np.arange(rows) % 3)


@pytest.fixture(scope="module")
def model():
    trained = fit(people(600, 0), protected=("sex", "age"), weight_column="w")
    return artifact.load(artifact.dump(trained, {}))[0]


@pytest.mark.parametrize("digits", [1, 2, 9])
def test_figures_agree_with_scikit_learn_and_scipy_however_many_ties(digits):
    probability, labels = scored(digits, digits=digits)
    found = plain_report(probability, labels)
    auc = metrics.roc_auc_score(labels, probability)
    assert (found["auc"], found["gini"]) == pytest.approx((auc, 2 * auc - 1))
    assert found["ks"] == pytest.approx(stats.ks_2samp(probability[labels == 0], probability[labels == 1])[0])
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(labels, probability))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(labels, probability))
    assert found["confusion"]["matrix"] == metrics.confusion_matrix(labels, probability > 0.5).tolist()
    assert metrics.auc(*found["roc"].values()) == pytest.approx(auc, abs=0.003)
    assert plain_report(probability, 1 - labels)["gini"] == pytest.approx(1 - 2 * auc)


def test_the_interval_is_delongs_from_every_pair():
    probability, labels = scored(0)
    wins = (np.sign(probability[labels == 1, None] - probability[labels == 0]) + 1) / 2
    auc = wins.mean()
    error = np.sqrt(sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))
    ends = stats.norm.interval(0.95, special.logit(auc), error / (auc * (1 - auc)))
    assert plain_report(probability, labels)["auc_interval"] == pytest.approx(special.expit(ends))


@pytest.mark.parametrize("seed", range(5))
def test_a_weight_is_a_repeated_row_in_every_figure(seed):
    probability, labels = scored(seed, 200, digits=3)
    counts = np.random.default_rng(seed).integers(1, 5, 200)
    weighted = report(BINARY, answers(probability), labels, counts.astype(float))
    repeated = plain_report(np.repeat(probability, counts), np.repeat(labels, counts))
    assert without_rows(weighted) == pytest.approx(without_rows(repeated))


def test_bands_and_cutoffs_match_a_count_of_the_rows_and_stay_small():
    probability, labels = scored(1, 20_000, digits=9)
    found, points = plain_report(probability, labels), PointsScale().points(probability)
    assert len(found["bands"]) == 10
    for band in found["bands"]:
        inside = (probability >= band["min_probability"]) & (probability <= band["max_probability"])
        assert (band["rows"], band["bad_rate"]) == (inside.sum(), pytest.approx(labels[inside].mean()))
        assert (band["min_points"], band["max_points"]) == (points[inside].min(), points[inside].max())
    for row in found["cutoffs"]:
        approved = points >= row["points"]
        assert (row["approval_rate"], row["bad_rate"]) == pytest.approx(
            (approved.mean(), labels[approved].mean())
        )
    assert len(json.dumps(found)) < 15_000


@pytest.mark.parametrize("scale", [PointsScale(500, 20, 50), PointsScale(50, 1, 5)])
def test_a_report_is_restated_on_another_scale_to_half_a_point(scale):
    probability, labels = scored(2, 5000, digits=9)
    restated = restate(plain_report(probability, labels), scale)
    assert restated["bands"] == plain_report(probability, labels, scale)["bands"]
    exact = scale.unrounded(probability)
    for row in restated["cutoffs"]:
        assert (exact >= row["points"]).mean() <= row["approval_rate"] <= (exact >= row["points"] - 1).mean()


def test_figures_that_do_not_exist_are_null_with_a_note():
    one_class = plain_report(np.array([0.2]), np.array([0]), PointsScale(), 900)
    assert [one_class[key] for key in ("auc", "auc_interval", "gini", "ks", "roc")] == [None] * 5
    assert one_class["cutoffs"][-1]["bad_rate"] is None
    assert "one class" in one_class["note"]
    json.dumps(one_class, allow_nan=False)
    apart = plain_report(np.array([0.1, 0.2, 0.8, 0.9]), np.array([0, 0, 1, 1]))
    assert (apart["auc"], apart["auc_interval"], "no interval" in apart["note"]) == (1, None, True)
    unsigned = fit(loans(1500, y=np.where(loans(1500).series["y"].values, "a", "b"))).report.metrics
    assert (unsigned["auc"] > 0.7, unsigned["cutoffs"], "positive_class" in unsigned["note"]) == (
        True,
        None,
        True,
    )


def test_the_baseline_is_scikit_learns_logistic_regression_on_the_same_split():
    rows = task_for(loans(2000)).rows
    held = hold_out(rows, None, 0)[0]
    points = Survey(rows.take(~held), 0).scale("standard", linear=True).apply(rows.cells)
    expected = LogisticRegression(tol=1e-8).fit(points[~held], rows.labels[~held]).predict_proba(points[held])
    found = fit(loans(2000)).report.metrics["baseline"]
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(rows.labels[held], expected[:, 1]), abs=1e-3)
    assert found["log_loss"] == pytest.approx(metrics.log_loss(rows.labels[held], expected), abs=1e-3)


def test_another_table_gets_the_same_report_with_its_groups_at_the_policys_cutoff(model):
    data = people(900, 1)
    found = evaluate(model, data, PointsScale(), 513)
    assert found.keys() == model.report.metrics.keys() - {"split"}
    assert 0.6 < found["baseline"]["auc"] != found["auc"]
    probability = model.predict(model.columns.encode_table(data)).probability
    labels, weights, women = data.series["y"].values, data.series["w"].values, data.series["sex"].codes == 0
    sex, age = found["protected"]
    assert (sex["cutoff"], [group["group"] for group in sex["groups"]]) == (513, ["f", "m", "(blank)"])
    assert sex["groups"][0]["auc"] == pytest.approx(
        metrics.roc_auc_score(labels[women], probability[women], sample_weight=weights[women])
    )
    approved = np.average(PointsScale().points(probability[women]) >= 513, weights=weights[women])
    assert sex["groups"][0]["approval_rate"] == pytest.approx(approved, abs=1e-6)
    assert [group["rows"] for group in age["groups"]] == pytest.approx([180] * 5, abs=25)


def test_protected_dates_are_banded_and_many_levels_are_bounded():
    days = tuple(map(str, np.datetime64("1980-01-01") + np.arange(400)))
    data = loans(born=Texts(np.arange(400), days, "date"), town=[f"t{row}" for row in range(400)])
    born, town = fit(data, protected=("born", "town")).report.metrics["protected"]
    assert (len(born["groups"]), len(town["groups"])) == (5, 21)
    assert born["groups"][0]["group"].startswith("under 1980-")


def test_absent_columns_and_blank_outcomes_are_noted(model):
    found = evaluate(model, loans(100, y=[None] * 10 + ["0", "1.0"] * 45))
    assert (found["rows"], found["protected"]) == (90, [])
    assert all(part in found["note"] for part in ("'w'", "'sex'", "left out: 10"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (Table({k: v for k, v in loans(3).series.items() if k != "y"}), "no target column 'y'"),
        (loans(3, y=["0", "secret", "1"]), "^row 2, y: This is not one of the model's classes: 0 and 1.$"),
        (loans(3, y=[None] * 3), "No row has"),
        (loans(3, w=[1, 1, -1]), "row 3, w"),
        (table(y=[0, 1]), "absent"),
    ],
)
def test_a_table_that_cannot_be_measured_is_refused(model, data, message):
    with pytest.raises(InputError, match=message):
        evaluate(model, data)


def test_several_classes_get_a_confusion_matrix_and_a_clustering_nothing():
    x = np.random.default_rng(0).normal(size=300) + np.arange(300) % 3 * 2
    data = table(x=x, y=["a", "b", "c"] * 100)
    model = fit(data)
    found, predicted = evaluate(model, data), model.predict(x[:, None])
    truth = ["a", "b", "c"] * 100
    assert found["confusion"]["matrix"] == metrics.confusion_matrix(truth, predicted.labels).tolist()
    assert found["log_loss"] == pytest.approx(metrics.log_loss(truth, predicted.probabilities))
    with pytest.raises(InputError, match="no classes"):
        evaluate(fit(table(x=x)), data)
