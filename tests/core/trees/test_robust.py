import numpy as np
import pytest

from stolp_core.archive import pack
from stolp_core.legend import Legend
from stolp_core.methods.fuzzy_tree import FUZZY_TREE
from stolp_core.methods.hyperplanes import HYPERPLANES
from stolp_core.methods.protocol import Page
from stolp_core.roles import Roles
from stolp_core.scales.survey import Survey
from stolp_core.task import prepare
from tests.core.tables import table
from tests.core.trees.naive import sample

WHOLE = {"leaves": 64, "pruning": 1.0}
RANDOM = np.random.default_rng(0).normal(size=(60, 200))
SIGNS = RANDOM[:, 0] > 0


@pytest.fixture(params=[FUZZY_TREE, HYPERPLANES], ids=lambda method: method.name)
def method(request):
    return request.param


def grown(method, rows, setting=WHOLE, **params):
    return method.fit(rows, method.params(**params), setting, 0)


def rings(rows, classes=2, seed=0, coordinates=2):
    points = np.random.default_rng(seed).normal(size=(rows, coordinates))
    return points, np.digitize(np.hypot(*points.T[:2]), [0.9, 1.6][: classes - 1])


@pytest.mark.parametrize("classes", [2, 3])
def test_trees_learn_rings_that_no_plane_can_part(method, classes):
    points, labels = rings(500, classes, seed=1)
    margins = grown(method, sample(*rings(1500, classes))).judge(points).margins
    assert (margins.argmax(axis=1) == labels).mean() > 0.9


def test_each_trial_is_the_model_that_its_setting_fits(method):
    rows, held = sample(*rings(400, 3)), rings(20, seed=1)[0]
    trials = [trial for rung in method.explore(rows, held, method.params(max_leaves=40), 0) for trial in rung]
    assert [trial.setting["leaves"] for trial in trials] == [1, 8, 8, 32, 32, 40, 40]
    for trial in trials:
        trees = grown(method, rows, trial.setting, max_leaves=40)
        assert (trees.judge(held).margins == trial.margins).all()
        assert trees.summary()["leaves"] <= 3 * 40


def test_the_same_seed_gives_the_same_trees(method):
    rows = sample(*rings(6000))
    assert pack("trees", 1, grown(method, rows)) == pack("trees", 1, grown(method, rows))


def test_a_weight_of_two_is_a_repeated_row(method):
    points, labels = rings(200)
    counts = np.arange(200) % 3 + 1
    weighted = grown(method, sample(points, labels, counts))
    repeated = grown(method, sample(points.repeat(counts, 0), labels.repeat(counts)))
    np.testing.assert_allclose(weighted.judge(points).margins, repeated.judge(points).margins, atol=1e-6)


@pytest.mark.parametrize("unit", [1e-150, 1e17])
def test_the_unit_of_a_coordinate_does_not_matter(method, unit):
    points, labels = rings(200)
    scaled = points * [unit, 1]
    expected = grown(method, sample(points, labels)).judge(points).margins
    np.testing.assert_allclose(
        grown(method, sample(scaled, labels)).judge(scaled).margins, expected, atol=1e-6
    )


@pytest.mark.parametrize(
    ("points", "labels"),
    [
        pytest.param(np.tile(RANDOM[:, :2], (2, 1)), [0] * 60 + [1] * 60, id="opposite labels"),
        pytest.param(np.full((60, 3), 0.1), SIGNS, id="constant"),
        pytest.param(RANDOM[:, :1] * [1, 2, -1], SIGNS, id="collinear"),
        pytest.param(SIGNS[:, None], SIGNS, id="each class is one point"),
        pytest.param(RANDOM[:, :3], [1] + [0] * 59, id="one row in a class"),
        pytest.param([[0], [1]], [0, 1], id="two rows"),
        pytest.param(RANDOM, RANDOM[:, 0] * RANDOM[:, 1] > 0, id="wide"),
    ],
)
@pytest.mark.parametrize("anchored", [False, True])
def test_degenerate_samples_give_sound_trees(method, points, labels, anchored):
    width = len(points[0])
    rows = sample(points, labels, additive=np.ones((1, width)) if anchored else None)
    trees = grown(method, rows)
    trees.check(width, width, 2)
    assert np.isfinite(trees.judge(rows.points).margins).all()


@pytest.mark.slow
def test_the_branches_of_a_wide_tree_keep_what_the_root_knows(method):
    points = np.random.default_rng(0).normal(size=(4000, 80))
    labels = points.sum(axis=1) > 0
    margins = grown(method, sample(points[:3000], labels[:3000])).judge(points[3000:]).margins
    assert (margins.argmax(axis=1) == labels[3000:]).mean() > 0.9


def test_a_lone_root_stays_by_the_sum_of_the_evidence(method):
    points = RANDOM[:, :30] / 4
    root = grown(method, sample(points, SIGNS, additive=np.ones((1, 30))), {"leaves": 1, "pruning": 1.0})
    assert np.corrcoef(root.judge(points).margins[:, 1], points.sum(axis=1))[0, 1] > 0.99


def test_memberships_outvote_doubtful_labels():
    points = np.linspace(-1, 1, 200)[:, None]
    doubtful = np.arange(200) % 3 > 0
    labels = (points[:, 0] > 0) != doubtful
    ends = np.array([[-1.0], [1.0]])
    for memberships, expected in [(None, [1, 0]), (np.where(doubtful, 0.55, 1.0), [0, 1])]:
        trees = grown(FUZZY_TREE, sample(points, labels, memberships=memberships), None)
        assert trees.judge(ends).margins.argmax(axis=1).tolist() == expected


def test_the_structure_is_paged_and_its_planes_are_in_the_users_units(method):
    points, labels = rings(400)
    data = table(age=40 + 9 * points[:, 0], income=3000 + 500 * points[:, 1], y=labels)
    survey = Survey(prepare(data, Roles(target="y"), method, method.params()).rows, 0)
    scale = survey.scale("range", linear=True)
    rows, legend = survey.sample(scale), Legend(scale, (0, 1))

    lone = grown(method, rows, max_leaves=1)
    (plane,) = lone.structure(legend, Page())["nodes"][0]["planes"]
    told = plane["intercept"] + rows.cells @ [plane["coefficients"][name] for name in ("age", "income")]
    np.testing.assert_allclose(told, lone.judge(rows.points).margins[:, 1], atol=1e-9)

    trees = grown(method, rows, {"leaves": 16, "pruning": 0.5})
    whole = trees.structure(legend, Page())
    root = whole["nodes"][0]
    assert whole["total"] == len(whole["nodes"])
    assert (root["class"], root["rows"]) == (1, 400)
    assert root["statistic"] > root["critical"] > 0
    assert sum(whole["nodes"][child]["rows"] for child in root["children"]) == pytest.approx(400)
    assert trees.structure(legend, Page(2, 3))["nodes"] == whole["nodes"][2:5]
