from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from stolp_core.errors import InputError
from stolp_core.methods.protocol import Page
from stolp_core.methods.trees.fitted import Trees
from stolp_core.methods.trees.nodes import ACCEPT, NO_EXIT, REJECT, Node
from tests.core.tables import fit, loans
from tests.core.trees import naive


def random_tree(random, inner=40, steepness=1.0):
    tree = []
    places = 1
    while len(tree) < places:
        if len(tree) >= inner:
            planes = random.normal(size=(random.integers(2), 4))
            tree.append(Node("leaf", list(planes), log_odds=random.normal()))
            continue
        planes = steepness * random.normal(size=(random.integers(1, 3), 4))
        exits = [*range(places, places + len(planes)), random.choice([ACCEPT, REJECT, places + len(planes)])]
        places = max(exits) + 1
        tree.append(Node("cut", list(planes), exits))
    return tree


def step(threshold, exits):
    return Node("split", [np.array([-threshold, 1.0])], exits)


@pytest.mark.parametrize(("soft", "steepness"), [(False, 1), (True, 1), (True, 0.01)])
def test_traversal_agrees_with_a_recursive_walk(soft, steepness):
    random = np.random.default_rng(0)
    trees = {subject: random_tree(random, 200, steepness) for subject in range(3)}
    points = random.normal(size=(8, 3))
    fitted = Trees.of(trees, 3, soft=soft)
    fitted.check(3, 3, 3)
    margins = fitted.judge(points).margins
    expected = [[naive.probability(tree, point, soft) for tree in trees.values()] for point in points]
    np.testing.assert_allclose(expit(margins), expected, rtol=1e-9)
    assert all((fitted.judge(points[[row]]).margins == margins[row]).all() for row in range(len(points)))


@pytest.mark.parametrize(("tolerance", "labels"), [(0.0, [0, 1, 1]), (1e-7, [0, 0, 1])])
def test_a_point_on_a_plane_or_within_the_tolerance_passes_it(tolerance, labels):
    fitted = Trees.of({0: [step(1.0, [ACCEPT, REJECT])]}, 1, tolerance=tolerance)
    assert fitted.judge(np.array([[1.0], [1 - 1e-9], [0.9]])).labels.tolist() == labels


def test_a_very_deep_tree_is_checked_walked_and_summed_up():
    depth = 30_000
    chain = [step(level, [level + 1, REJECT]) for level in range(depth)] + [Node("leaf", log_odds=2.0)]
    fitted = Trees.of({1: chain}, 1)
    fitted.check(1, 1, 2)
    assert fitted.judge(np.array([[depth - 1.5], [depth]])).labels.tolist() == [0, 1]
    assert fitted.summary()["depth"] == depth


def test_margins_stay_finite_far_from_the_data():
    fitted = Trees.of({1: [Node("leaf", [np.array([0.0, 1e200])])]}, 1, soft=True)
    assert np.isfinite(fitted.judge(np.array([[1e18], [-1e18]])).margins).all()


@pytest.mark.parametrize(
    ("field", "place", "value"),
    [
        ("exits", (1, 0), 0),
        ("exits", (1, 0), 1),
        ("exits", (1, 1), 2),
        ("exits", (0, 0), 99),
        ("exits", (0, 1), NO_EXIT),
        ("exits", (0, 1), -9),
        ("exits", (2, 0), ACCEPT),
        ("roots", 0, 1),
        ("kinds", 0, 99),
        ("plane_starts", 1, 0),
        ("plane_starts", 3, 3),
        ("planes", (0, 0), np.nan),
        ("log_odds", 2, np.inf),
    ],
)
def test_damaged_nodes_are_refused(field, place, value):
    fitted = Trees.of({1: [step(0, [1, REJECT]), step(1, [2, ACCEPT]), Node("leaf")]}, 1)
    fitted.check(1, 1, 2)
    getattr(fitted.nodes, field)[place] = value
    with pytest.raises(InputError, match="damaged"):
        fitted.check(1, 1, 2)


def test_trees_for_other_classes_or_coordinates_are_refused():
    fitted = Trees.of({1: [step(0, [ACCEPT, REJECT])]}, 1)
    for trees, shape in [
        (fitted, (1, 2, 2)),
        (fitted, (1, 1, 3)),
        (replace(fitted, subjects=np.array([2])), (1, 1, 2)),
    ]:
        with pytest.raises(InputError, match="damaged"):
            trees.check(*shape)


def test_asking_a_tree_for_one_row_is_refused_and_not_ignored():
    with pytest.raises(InputError, match="stores no rows"):
        fit(loans(60), "hyperplanes").structure(Page(row=1))
