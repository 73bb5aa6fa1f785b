"""The `robust` variant, awkward samples, scoring and parameters."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from stolp_core.errors import InputError
from stolp_core.methods.pillars import PILLARS, ranking
from stolp_core.methods.pillars.params import PillarsParams
from stolp_core.methods.protocol import Page, Shape
from tests.core.pillars.naive import distances, fris, sample_of

ROBUST = PillarsParams()
SETTINGS = [None, {"rule": "nearest", "max_pillars": 64}, {"rule": "votes", "nearness": 0, "max_pillars": 32}]


def blobs(count, rows=60, coordinates=6, seed=0):
    truth = np.repeat(np.arange(count), rows)
    angles = 2 * np.pi * truth / count
    points = np.random.default_rng(seed).normal(size=(len(truth), coordinates))
    points[:, :2] += 6 * count * np.column_stack([np.cos(angles), np.sin(angles)])
    return points, truth


def rings(rows, classes=2, seed=0):
    random = np.random.default_rng(seed)
    points = random.normal(size=(rows, 3))
    radii = np.hypot(points[:, 0], points[:, 1]) + random.normal(0, 0.1, rows)
    return sample_of(points, radii.argsort().argsort() * classes // rows)


@pytest.mark.parametrize("variant", ["published", "robust"])
@pytest.mark.parametrize("count", [2, 3, 5, 8])
def test_separated_blobs_are_counted(count, variant):
    points, truth = blobs(count)
    fitted = PILLARS.fit(sample_of(points), PillarsParams(variant=variant), None, 0)
    assert adjusted_rand_score(truth, fitted.judge(points).labels) == 1
    assert not fitted.warnings()


def test_robust_scans_past_the_first_peak():
    two_triangles = [(left + x, y) for left in (0, 150) for x, y in [(0, 0), (30, 0), (15, 15)]]
    centres = np.repeat(two_triangles, 40, axis=0)
    sample = sample_of(centres + np.random.default_rng(0).normal(size=centres.shape))
    assert len(PILLARS.fit(sample, PillarsParams(variant="published"), None, 0).rows) == 2
    structure = PILLARS.fit(sample, ROBUST, None, 0).structure(None, Page(limit=0))
    assert (structure["total"], structure["peaks"][:2]) == (6, [2, 6])


def test_one_blob_has_no_clear_structure_and_no_new_class():
    fitted = PILLARS.fit(sample_of(blobs(1, rows=300)[0], [0, 1] + [-1] * 298), ROBUST, None, 0)
    assert "no clear structure" in fitted.warnings()[0]
    assert not fitted.new_class.any()
    by_own_rule = PillarsParams(stop="compactness")
    partly = sample_of(blobs(1, rows=300)[0], [0, 1] * 30 + [-1] * 240)
    assert "no clear structure" in PILLARS.fit(partly, by_own_rule, {}, 0).warnings()[0]
    (note,) = PILLARS.fit(sample_of(blobs(1, rows=300)[0]), ROBUST, None, 0).warnings()
    assert note.endswith("one cluster.")


@pytest.mark.parametrize(("count", "coordinates"), [(2, 20), (3, 100), (8, 20)])
def test_separate_blobs_in_many_columns_are_clear_though_their_compactness_is_low(count, coordinates):
    points, truth = make_blobs(400, coordinates, centers=count, cluster_std=3.5, random_state=0)
    fitted = PILLARS.fit(sample_of(points), ROBUST, None, 0)
    assert adjusted_rand_score(truth, fitted.judge(points).labels) > 0.95
    assert fitted.curve[count - 1, 1] < 0.5
    assert not fitted.warnings()


@pytest.mark.parametrize("law", ["normal", "uniform", "lognormal"])
@pytest.mark.parametrize("shape", [(40, 100), (300, 3), (2000, 20)])
def test_one_blob_of_any_shape_has_no_clear_structure(law, shape):
    points = getattr(np.random.default_rng(0), law)(size=shape)
    assert "no clear structure" in PILLARS.fit(sample_of(points), ROBUST, None, 0).warnings()[0]


def test_a_ranking_model_flags_an_unlabelled_blob_but_not_chance_gaps():
    points, truth = blobs(3, rows=200)
    labels = np.where((truth == 2) | (np.arange(600) % 2 == 0), -1, truth)
    fitted = PILLARS.fit(sample_of(points, labels), ROBUST, {"rule": "nearest", "max_pillars": 16}, 0)
    flagged = fitted.judge(points).new_class
    assert flagged[truth == 2].mean() > 0.5
    assert not flagged[truth < 2].any()


@pytest.mark.parametrize(
    "params",
    [
        pytest.param(ROBUST, marks=pytest.mark.slow),
        PillarsParams(stop="accuracy"),
        PillarsParams(max_pillars=20),
    ],
)
def test_a_fit_scores_as_its_trial_did(params):
    sample, held = rings(400), rings(300, seed=1)
    trials = [trial for rung in PILLARS.explore(sample, held.points, params, 0) for trial in rung]
    assert {trial.setting["rule"] for trial in trials} == {"nearest", "votes"}
    for trial in trials:
        fitted = PILLARS.fit(sample, params, trial.setting, 0)
        assert np.array_equal(fitted.judge(held.points).margins, trial.margins)
        assert len(fitted.rows) <= params.max_pillars
        assert roc_auc_score(held.labels, trial.margins[:, 1] - trial.margins[:, 0]) > 0.9


def test_folds_of_any_size_try_the_same_settings():
    small, large = (PILLARS.explore(rings(rows), np.zeros((1, 3)), ROBUST, 0) for rows in (50, 500))
    for few, many in zip(small, large, strict=False):  # the smaller one runs out of pillars first
        assert [trial.setting for trial in few] == [trial.setting for trial in many]


def test_a_large_sample_grows_on_a_part_yet_tells_the_whole(monkeypatch):
    monkeypatch.setattr(ranking, "GROWTH_ROWS", 200)
    sample = rings(1000)
    fitted = PILLARS.fit(sample, ROBUST, SETTINGS[1], 0)
    assert np.array_equal(sample.points[fitted.rows], fitted.points)
    assert np.array_equal(sample.labels[fitted.rows], fitted.labels)
    assert fitted.members.sum() == 1000


@pytest.mark.parametrize("distance", ["city_block", "euclidean"])
def test_margins_follow_their_formulas(distance):
    sample, points = rings(300, classes=3), rings(40, seed=1).points
    nearest, votes = (PILLARS.fit(sample, PillarsParams(distance=distance), one, 0) for one in SETTINGS[1:])

    gaps = distances(points, nearest.points, sample.caps, distance)
    to_class = np.column_stack([gaps[:, nearest.labels == label].min(axis=1) for label in range(3)])
    expected = [[fris(row[label], np.delete(row, label).min()) for label in range(3)] for row in to_class]
    assert nearest.judge(points).margins == pytest.approx(np.array(expected), abs=1e-5)

    power = 2 if distance == "euclidean" else 1
    reach = distances(sample.points, votes.points, sample.caps, distance).mean()
    design = np.vectorize(fris)(distances(points, votes.points, sample.caps, distance) ** power, reach**power)
    assert votes.judge(points).margins == pytest.approx(design @ votes.votes.T + votes.intercepts, abs=1e-3)


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_row_scores_the_same_alone_and_in_a_batch(setting):
    fitted = PILLARS.fit(rings(300, classes=3), ROBUST, setting, 0)
    points = np.vstack([rings(9000, seed=1).points, [[1e308, -1e308, 0]]])
    batch = fitted.judge(points).margins
    assert np.isfinite(batch).all()
    for row in range(0, len(points), 200):
        assert np.array_equal(fitted.judge(points[row : row + 1]).margins[0], batch[row])


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(
    ("points", "labels"),
    [
        ([(1, 2)] * 6, [0, 1] * 3),
        ([(1, 2)] * 6, [-1, -1, 0, 1, 2, -1]),
        ([(0, 7), (0, 7), (3, 7), (3, 7), (4, 7)], [0, 1, 0, 1, 1]),
        ([(row,) for row in range(30)], [0] * 29 + [1]),
        ([(0,), (1,)], [0, 1]),
        (np.eye(3, 50), [0, 1, 2]),
    ],
)
def test_awkward_samples_give_a_pillar_a_class_and_finite_margins(points, labels, setting):
    sample = sample_of(points, labels)
    fitted = PILLARS.fit(sample, ROBUST, setting, 0)
    fitted.check(sample.points.shape[1], sample.points.shape[1], sample.classes)
    assert len(set(fitted.rows)) == len(fitted.rows)
    assert np.isfinite(fitted.judge(sample.points).margins).all()


@pytest.mark.parametrize("rows", [1, 5])
def test_identical_rows_are_one_cluster(rows):
    assert PILLARS.fit(sample_of([(3, 3)] * rows), ROBUST, None, 0).members.tolist() == [rows]


def test_the_structure_is_paged_and_counts_rows_from_one():
    sample = rings(200)
    fitted = PILLARS.fit(sample, PillarsParams(clusters=6), None, 0)
    legend = SimpleNamespace(label="AB".__getitem__, values=lambda cells: {"x": cells[0]})
    structure = fitted.structure(legend, Page(offset=4, limit=10))
    assert (structure["total"], len(structure["pillars"])) == (6, 2)
    told = structure["pillars"][0]
    assert told["values"] == {"x": sample.points[told["row"] - 1, 0]}
    assert told["class"] == "AB"[sample.labels[told["row"] - 1]]
    assert fitted.structure(legend, Page(row=told["row"]))["pillars"] == [told]
    assert "curve" not in structure
    assert [point["pillars"] for point in fitted.structure(legend, Page())["curve"]] == [2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    "field", ["origin", "caps", "points", "labels", "members", "votes", "intercepts", "curve"]
)
def test_a_truncated_array_is_refused(field):
    fitted = PILLARS.fit(rings(200), ROBUST, SETTINGS[2], 0)
    with pytest.raises(InputError, match="damaged"):
        replace(fitted, **{field: getattr(fitted, field)[:-1]}).check(3, 3, 2)


@pytest.mark.parametrize(
    ("params", "class_rows", "field"),
    [
        ({"clusters": 3, "stop": "accuracy"}, (5, 5), "clusters"),
        ({"clusters": 11}, (), "clusters"),
        ({"clusters": 5, "candidates": 4}, (), "clusters"),
        ({"max_pillars": 2}, (3, 3, 4), "max_pillars"),
        ({"stop": "accuracy"}, (), "stop"),
        ({"rule": "votes"}, (), "rule"),
        ({"rule": "votes", "variant": "published"}, (5, 5), "rule"),
    ],
)
def test_contradictory_parameters_are_refused_by_name(params, class_rows, field):
    with pytest.raises(InputError, match=f"params.{field}"):
        PILLARS.admit(Shape(10, 2, 2, class_rows), PillarsParams(**params))
