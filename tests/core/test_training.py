import numpy as np
import pytest

from stolp_core import parallel
from stolp_core.artifact import dump
from stolp_core.validation.holdout import hold_out
from tests.core.tables import fit, loans, predict, table, task_for


def test_shuffled_labels_report_an_auc_near_a_half():
    model = fit(loans(2000, y=np.random.default_rng(5).integers(0, 2, 2000)))
    assert model.report.metrics["auc"] == pytest.approx(0.5, abs=0.08)


def test_held_out_labels_have_no_say_in_the_choice_of_settings():
    task = task_for(loans(month=np.arange(400) // 40), time_column="month")
    flipped = np.where(task.times >= 8, 1 - task.rows.labels, task.rows.labels)
    honest, tampered = (
        fit(loans(month=task.times, y=labels), time_column="month").report
        for labels in (task.rows.labels, flipped)
    )
    assert honest.selection == tampered.selection
    assert honest.metrics["split"] == "time"
    assert honest.metrics["auc"] == pytest.approx(1 - tampered.metrics["auc"])


def test_a_stratified_holdout_takes_a_fifth_of_each_class_but_never_an_only_row():
    rows = task_for(table(x=np.linspace(0, 1, 161), y=[0] * 100 + [1] * 50 + [2] + [None] * 10)).rows
    held, split = hold_out(rows, None, seed=0)
    assert (split, rows.take(held).class_rows().tolist(), held.sum()) == ("stratified", [20, 10, 0], 30)


def test_too_few_rows_give_no_metrics_and_a_note():
    model = fit(table(x=[0, 1, 5, 6], y=["a", "a", "b", "b"]))
    assert model.report.metrics is None
    assert any("no metrics" in warning for warning in model.report.warnings)
    assert predict(model, {"x": 0.5}, {"x": 7}).labels == ["a", "b"]


def test_the_model_does_not_depend_on_the_number_of_cores(monkeypatch):
    files = set()
    for cores in (1, 3):
        monkeypatch.setattr(parallel, "_machine_cores", lambda cores=cores: cores)
        files.add(dump(fit(loans()), {}))
    assert len(files) == 1


def test_a_column_that_gives_the_target_away_is_warned_about():
    labels = loans().series["y"].values
    noise = np.random.default_rng(0).random(400)
    model = fit(loans(recovered=labels * 100 + noise, status=np.where(labels, "late", "paid")))
    assert [warning.split("'")[1] for warning in model.report.warnings] == ["recovered", "status"]


def test_a_clustering_numbers_its_clusters_from_one():
    random = np.random.default_rng(0)
    centres = np.repeat([[0, 0], [10, 0], [5, 10]], 40, axis=0)
    x, z = (centres + random.normal(size=centres.shape)).T
    answers = predict(fit(table(x=x, z=z)), {"x": 0, "z": 0}, {"x": 10, "z": 0}, {"x": 5, "z": 10})
    assert sorted(answers.labels) == [1, 2, 3]
    assert answers.probabilities is None
    assert (answers.similarity > 0.5).all()


def test_one_labelled_class_beside_unlabelled_rows_finds_what_is_new():
    x = np.random.default_rng(0).normal(size=80) + np.repeat([0, 20], 40)
    model = fit(table(x=x, y=["known"] * 10 + [None] * 70))
    assert predict(model, {"x": 0}, {"x": 20}).new_class.tolist() == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_unlabelled_groups_are_new_classes_however_many_other_rows_have_labels(seed):
    random, group = np.random.default_rng(seed), np.repeat(np.arange(4), 100)
    corners = np.array([[0, 0], [10, 0], [0, 10], [10, 10]])
    x, z = (corners[group] + random.normal(size=(400, 2))).T
    labels = np.where((group < 2) & (random.random(400) < 0.4), group, np.nan)
    answers = predict(fit(table(x=x, z=z, y=labels)), *({"x": x, "z": z} for x, z in corners.tolist()))
    assert answers.new_class.tolist() == [False, False, True, True]
