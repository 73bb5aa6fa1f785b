from itertools import product

import numpy as np
import pytest

from stolp_core.errors import InputError
from stolp_core.methods.hyperplanes import published
from stolp_core.methods.hyperplanes.balls import Ball, Space, ball_plane, least_gap, separability
from stolp_core.methods.protocol import Shape
from stolp_core.methods.trees.nodes import KINDS
from tests.core.hyperplanes import naive
from tests.core.published_trees import INSEPARABLE, SEPARABLE, noisy, root, sample

FIRST = [(1, 1), (1, 2), (1, 3), (2, 1), (2, 4), (3, 1), (3, 4), (4, 1), (5, 2), (5, 3)]
SECOND = [(2, 2), (3, 2), (2, 3)]
EXAMPLE = sample(FIRST + SECOND, [0] * 10 + [1] * 3)


def grown(data, **params):
    return published.fit(data, published.HyperplanesParams(variant="published", **params), 0)


def kinds(trees):
    return [KINDS[kind] for kind in trees.nodes.kinds]


def ball(points, weights=None, gap=1.0):
    weights = np.ones(len(points)) if weights is None else weights
    return Ball.around(Space(np.array(points, float), weights, gap), np.arange(len(points)))


def test_the_worked_example_gives_the_papers_six_nodes():
    trees = grown(EXAMPLE)
    assert kinds(trees) == ["split", "split", "ball", "cut", "ball", "ball"]
    assert [row[row >= 0].tolist() for row in trees.nodes.exits] == [[1, 2], [3, 4], [], [5], [], []]
    lambdas = trees.figures[:, trees.figure_names.index("separability")]
    assert lambdas == pytest.approx([0.1227, 0.1005, 2.1455, 0.3198, 1.3450, 1.8028], abs=1e-4)
    planes = [
        (13.7480, -2.875, -0.375),
        (9.9812, -0.5, -2.5),
        (-10.8838, 2.6667, 0.1667),
        (2.2891, -0.3333, -0.8333),
        (-3.0782, 0.3333, 0.8333),
        (-5.9569, 0.1667, 1.6667),
        (0.125, -1.5, 1),
    ]
    assert trees.nodes.planes == pytest.approx(np.array(planes), abs=1e-4)


def test_the_worked_example_labels_its_points_and_the_probes():
    trees = grown(EXAMPLE)
    assert (trees.judge(EXAMPLE.points).labels == EXAMPLE.labels).all()
    probes = np.array([(2.5, 2.5), (4, 2.5), (6, 2), (2.5, 5), (0, 0), (1.2, 2.6)])
    assert trees.judge(probes).labels.tolist() == [1, 1, 0, 0, 0, 0]


def test_the_printed_split_planes_are_ball_planes_of_partial_clusters():
    at_root = ball_plane(ball([(1, 1), (1, 2), (1, 3), (2, 1)]), ball([(5, 2), (5, 3)]))
    below = ball_plane(ball([(1, 1), (1, 2), (2, 1), (3, 1)]), ball([(2, 4), (3, 4)]))
    assert at_root == pytest.approx([16.5047, -3.75, -0.75], abs=1e-4)
    assert below == pytest.approx([10.5860, -0.75, -2.75], abs=1e-4)


@pytest.mark.parametrize(("count", "expected"), [(10, 1.0792), (8, 0.9953)])
def test_both_splits_of_the_example_are_global_maxima(count, expected):
    points = np.array(FIRST[:count], float)
    parts = [np.array([True, *rest]) for rest in product([False, True], repeat=count - 1)][:-1]
    best = max(naive.separability(points, np.ones(count), 1.0, part) for part in parts)
    assert separability(*ball(points).halves[1:]) == pytest.approx(best)
    assert best == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_balls_and_their_halves_agree_with_the_plain_version(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(random.integers(2, 18), 3))
    weights, gap = random.uniform(0.5, 3, len(points)), naive.least_gap(points)
    whole, (centre, radius) = ball(points, weights, gap), naive.ball(points, weights, gap)
    assert [*whole.centre, whole.radius] == pytest.approx([*centre, radius])
    assert whole.halves[0] == pytest.approx(naive.dividing_plane(points, weights, gap))


def test_a_large_set_is_divided_between_its_clusters():
    points, labels = noisy(600)
    _, above, below = ball(points + 20 * labels[:, None]).halves
    assert {*labels[above.members]} ^ {*labels[below.members]} == {0, 1}


def test_the_least_gap_ignores_repeated_points():
    points = noisy(300)[0]
    assert least_gap(np.vstack([points, points])) == pytest.approx(naive.least_gap(points))
    assert least_gap(np.ones((3, 2))) == 1


def test_overlapping_balls_with_a_gap_between_them_are_separated_normally():
    trees = grown(sample([(0, -3), (0, 3), (2, -1), (2, 1)], [0, 0, 1, 1]))
    assert kinds(trees) == ["normal"]
    assert root(trees)[1] == pytest.approx([3, -2, 0])  # x = 1.5: the radii are 3 and 1


def test_touching_balls_are_cut_and_their_common_point_is_a_leaf():
    trees = grown(sample([[0], [2], [2], [4]], [0, 0, 1, 1], weights=[1, 1, 3, 3]))
    assert kinds(trees) == ["cut", "leaf"]
    assert trees.nodes.log_odds[1] == pytest.approx(np.log(1.5 / 3.5))


def test_coincident_centres_lead_to_a_split():
    assert kinds(grown(sample([(0, 0), (1, 1), (0, 1), (1, 0)], [0, 0, 1, 1])))[0] == "split"


@pytest.mark.parametrize("route_both", [False, True])
@pytest.mark.parametrize("classes", [2, 4])
def test_distinct_points_are_all_labelled_rightly(classes, route_both):
    points, labels = noisy(300, classes=classes)
    assert (grown(sample(points, labels), route_both=route_both).judge(points).labels == labels).all()


@pytest.mark.parametrize("params", [{"route_both": True}, {"min_weight": 30}, {"pruning": 0.05}])
def test_options_give_a_smaller_tree(params):
    data = sample(np.random.default_rng(0).normal(size=(400, 3)), np.arange(400) % 2)
    assert len(kinds(grown(data, **params))) < len(kinds(grown(data))) / 1.5


def test_pruning_nothing_keeps_every_training_label():
    points, labels = noisy(300)
    trees = grown(sample(points, labels), pruning=1)
    trees.check(0, 3, 2)
    assert (trees.judge(points).labels == labels).all()


def test_a_weight_of_two_is_a_repeated_row():
    (points, labels), again = noisy(), np.r_[:120, :40]
    weighted, repeated = sample(points, labels, np.bincount(again)), sample(points[again], labels[again])
    assert np.array_equal(grown(weighted).nodes.planes, grown(repeated).nodes.planes)
    assert not np.array_equal(root(grown(weighted))[1], root(grown(sample(points, labels)))[1])


def test_growth_stops_at_max_nodes_with_a_warning():
    trees = grown(sample(*noisy(300)), max_nodes=9)
    trees.check(0, 3, 2)
    assert len(kinds(trees)) <= 9
    assert "max_nodes" in trees.warnings()[0]


@pytest.mark.parametrize("route_both", [False, True])
@pytest.mark.parametrize("name", [*SEPARABLE, *INSEPARABLE])
def test_awkward_samples_give_sound_trees(name, route_both):
    data = (SEPARABLE | INSEPARABLE)[name]
    trees = grown(data, route_both=route_both)
    trees.check(0, data.points.shape[1], data.classes)
    verdict = trees.judge(data.points)
    assert np.isfinite(verdict.margins).all()
    assert name in INSEPARABLE or (verdict.labels == data.labels).all()


def test_a_table_past_the_limit_is_refused_with_the_way_out():
    shape = Shape(1_000_000, 30, 30, (500_000, 500_000))
    published.admit(Shape(10_000, 30, 70, (5000, 5000)), published.HyperplanesParams(variant="published"))
    with pytest.raises(InputError, match="robust"):
        published.admit(shape, published.HyperplanesParams(variant="published"))
