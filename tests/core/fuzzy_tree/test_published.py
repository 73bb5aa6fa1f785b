from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import chi2
from sklearn.metrics import roc_auc_score

from stolp_core.errors import InputError
from stolp_core.methods.fuzzy_tree import FUZZY_TREE
from stolp_core.methods.fuzzy_tree.elimination import FuzzyRows, Rules, eliminate
from stolp_core.methods.fuzzy_tree.published import FuzzyTreeParams, admit, fit
from stolp_core.methods.protocol import Page, Shape
from stolp_core.roles import Roles
from stolp_core.task import prepare
from stolp_core.training import train
from tests.core.fuzzy_tree import naive
from tests.core.published_trees import INSEPARABLE, SEPARABLE, noisy, root, sample
from tests.core.tables import table

POINTS = np.array([[0, 1, -2], [0, 0, -1], [-1, -5, -4], [2, 5, 3], [-1, -1, 0], [3, 3, 7], [-1, 1, -1]])
LABELS = np.array([0, 0, 1, 1, 0, 1, 0])
MEMBERSHIPS = np.array([1, 0.8, 1, 0.9, 0.6, 1, 1])
PAPERS_ORDER = np.array([3, 1, 5, 2, 4, 6, 7]) - 1
LITERAL = {"pivot": "least_index", "margins": "paper"}


def grown(data, seed=0, **params):
    return fit(data, FuzzyTreeParams(variant="published", **params), seed)


def example(order, memberships=MEMBERSHIPS):
    return sample(POINTS[order], LABELS[order], memberships=memberships[order])


def test_the_worked_example_gives_the_papers_discriminant_in_one_node():
    trees = grown(example(PAPERS_ORDER), start="table_order", **LITERAL)
    figures, plane = root(trees)
    assert plane == pytest.approx([-1 / 11, -19 / 44, 15 / 44, -1 / 11])
    assert plane[0] + POINTS @ plane[1:] == pytest.approx([19 / 44, 0, -1, 21 / 44, 0, -1, 17 / 22])
    assert figures["statistic"] == pytest.approx(73 / 60)
    assert figures["critical"] == pytest.approx(7.8147, abs=1e-4)
    assert (figures["rows"], figures["dropped"], trees.summary()["nodes"]) == (7, 0, 1)
    assert trees.judge(POINTS.astype(float)).labels.tolist() == [0, 0, 1, 0, 0, 1, 0]


def test_a_user_reaches_the_papers_discriminant_from_a_table():
    x1, x2, x3 = POINTS[PAPERS_ORDER].T
    data = table(x1=x1, x2=x2, x3=x3, y=list("BAAABBA"), mu=MEMBERSHIPS[PAPERS_ORDER])
    params = FUZZY_TREE.params(variant="published", scale="raw", start="table_order", **LITERAL)
    model = train(prepare(data, Roles(target="y", membership_column="mu"), FUZZY_TREE, params))
    (node,) = model.structure(Page())["nodes"]
    assert (node["class"], node["rows"], node["statistic"]) == ("A", 7, pytest.approx(73 / 60))
    assert node["planes"][0]["intercept"] == pytest.approx(-1 / 11)
    assert node["planes"][0]["coefficients"] == pytest.approx({"x1": -19 / 44, "x2": 15 / 44, "x3": -1 / 11})


def test_the_plain_version_passes_through_systems_7_and_9():
    system = naive.System(POINTS.tolist(), LABELS == 0, MEMBERSHIPS)

    def line(row):
        return " ".join(map(str, system.slack(row - 1)))

    for column, row in enumerate([3, 1, 5, 2], 1):
        system.pivot(row - 1, column)
    assert line(4) == "-17/8 -9/8 3/2 7/8 -9/2"
    assert line(6) == "-19/8 -11/8 11/2 13/8 -19/2"
    assert line(7) == "1/8 1/8 3/2 9/8 -3/2"
    system.stage_two(critical=7.81)
    assert line(1) == "19/44 1/4 2/11 -13/44 19/11"
    assert line(4) == "-65/44 -3/4 3/11 19/44 -21/11"
    assert line(7) == "17/22 1/2 3/11 15/22 12/11"
    assert system.statistic() == Fraction(73, 60)


def test_starting_from_violated_rows_separates_the_example():
    trees = grown(example(np.arange(7)), start="violated", **LITERAL)
    figures, plane = root(trees)
    assert plane == pytest.approx(np.array([3, -17, 3, 3]) / 7)
    assert figures["statistic"] == pytest.approx(59 / 180)
    assert (trees.judge(POINTS.astype(float)).labels == LABELS).all()


def test_with_every_row_crisp_no_error_is_tolerated():
    trees = grown(example(PAPERS_ORDER, np.ones(7)), start="table_order", **LITERAL)
    assert root(trees)[1] == pytest.approx(np.array([-7, -17, 10, -7]) / 12)
    assert (trees.judge(POINTS.astype(float)).labels == LABELS).all()


@pytest.mark.parametrize("worst_first", [False, True])
@pytest.mark.parametrize("alpha", [0.05, 0.999])
def test_elimination_agrees_with_exact_fractions(worst_first, alpha):
    compared = 0
    for seed in range(40):
        random = np.random.default_rng(seed)
        points, in_a = random.integers(-4, 5, (24, 3)), random.random(24) < 0.5
        memberships = random.choice([1, 1, 0.9, 0.6], 24)
        rows = FuzzyRows(points.astype(float), in_a, memberships, np.ones(24))
        found = eliminate(rows, Rules("violated", worst_first, 0.0, alpha, 1000), random)
        exact = naive.System(points.tolist(), in_a, memberships)
        exact.stage_one()
        exact.stage_two(chi2.isf(alpha, 20), worst_first)
        assert bool(found.swaps) == (exact.statistic() >= chi2.isf(alpha, 20))
        if not found.swaps:
            compared += 1
            assert found.plane == pytest.approx(np.array(exact.coefficients(), float), abs=1e-9)
            assert np.flatnonzero(~found.dropped).tolist() == exact.live
            assert found.statistic == pytest.approx(float(exact.statistic()))
    assert compared >= 15


def test_fuzzy_rows_are_swapped_for_five_crisp_ones_until_the_gate_passes():
    # Ten rows and ten coefficients leave no residual, yet 10 x 0.5 exceeds the 3.84 of one degree of freedom.
    data = sample(*noisy(10, 9), memberships=np.full(10, 0.5))
    figures, plane = root(grown(data))
    assert (figures["swaps"], figures["statistic"]) == (1, pytest.approx(4.5))
    assert figures["critical"] == pytest.approx(chi2.isf(0.05, 9 + 5 - 10))
    assert np.array_equal(plane, root(grown(data))[1])
    assert not np.array_equal(plane, root(grown(data, seed=1))[1])


@pytest.mark.parametrize(("membership", "label"), [(0.05, 1), (0.95, 0)])
def test_a_swapped_row_gives_way_to_copies_in_the_proportion_of_its_membership(membership, label):
    rows = FuzzyRows(
        np.array([[1.0], [5.0], [9.0]]),
        np.array([True, True, False]),
        np.array([1, membership, 1]),
        np.ones(3),
    )
    found = eliminate(rows, Rules("largest", True, 0.5, 0.999, 100), np.random.default_rng(0))
    assert (found.swaps, found.statistic, found.dropped.any()) == (1, 0, False)
    assert (found.plane @ [1, 5] < 0) == label


def test_a_row_less_than_half_in_its_class_counts_for_the_other():
    points, labels = noisy(30)
    doubted = np.arange(30) % 7 == 0
    flipped = grown(sample(points, labels ^ doubted, memberships=np.where(doubted, 0.25, 1)))
    plain = grown(sample(points, labels, memberships=np.where(doubted, 0.75, 1)))
    assert np.array_equal(flipped.nodes.planes, plain.nodes.planes)


def test_among_three_classes_the_other_two_share_a_rows_doubt():
    data = sample([[0], [1], [5], [6], [10], [11]], [0, 0, 1, 1, 2, 2], memberships=[1, 1, 1e-300, 1, 1, 1])
    assert root(grown(data))[0]["statistic"] == pytest.approx(0.5)  # half in the rest, for the first tree


def test_children_take_up_the_dropped_rows():
    points, labels = noisy(200, 5)
    trees, stump = grown(sample(points, labels)), grown(sample(points, labels), max_depth=1)
    assert (
        (trees.judge(points).labels == labels).mean() > 0.98 > (stump.judge(points).labels == labels).mean()
    )
    assert stump.summary()["depth"] == 1 < trees.summary()["depth"]


def test_no_side_is_lighter_than_min_leaf():
    trees = grown(sample(*noisy(400)), min_leaf=20)
    assert len(trees.figures) > 1
    assert trees.figures[:, trees.figure_names.index("rows")].min() >= 20


def test_pruning_leaves_a_smaller_tree_that_ranks_better():
    points, labels = noisy(600)
    whole, cut_back = grown(sample(points, labels)), grown(sample(points, labels), pruning=0.01)
    assert 1 < cut_back.summary()["nodes"] < whole.summary()["nodes"]
    fresh, truth = noisy(2000, seed=1)
    before, after = (roc_auc_score(truth == 0, one.judge(fresh).margins[:, 0]) for one in (whole, cut_back))
    assert after > before


def test_a_weight_of_two_is_a_repeated_row():
    points, labels = noisy(60)
    memberships, again = np.where(np.arange(60) % 3, 1, 0.7), np.r_[:60, :20]
    weighted = grown(sample(points, labels, np.bincount(again), memberships))
    repeated = grown(sample(points[again], labels[again], None, memberships[again]))
    assert weighted.nodes.planes == pytest.approx(repeated.nodes.planes)
    assert weighted.figures[:, :3] == pytest.approx(repeated.figures[:, :3], nan_ok=True)


def test_one_point_in_both_classes_is_a_leaf_with_the_class_share():
    trees = grown(sample([[0], [0]], [0, 1], weights=[3, 1]))
    assert trees.nodes.log_odds == pytest.approx([np.log(3.5 / 1.5)])
    assert "answers every row alike" in trees.warnings()[0]


def test_running_out_of_steps_ends_the_node_with_a_warning():
    assert "max_steps" in grown(sample(*noisy(200, 8)), max_steps=2).warnings()[0]


@pytest.mark.parametrize("params", [{}, {"pruning": 1}, {"start": "violated", **LITERAL}])
@pytest.mark.parametrize("name", [*SEPARABLE, *INSEPARABLE])
def test_awkward_samples_give_sound_trees(name, params):
    data = (SEPARABLE | INSEPARABLE)[name]
    trees = grown(data, **params)
    trees.check(0, data.points.shape[1], data.classes)
    verdict = trees.judge(data.points)
    assert np.isfinite(verdict.margins).all()
    assert name in INSEPARABLE or (verdict.labels == data.labels).all()


def test_a_table_past_the_limit_is_refused_with_the_way_out():
    shape = Shape(1_000_000, 60, 60, (500_000, 500_000))
    admit(Shape(30_000, 60, 60, (15_000, 15_000)), FuzzyTreeParams(variant="published"))
    with pytest.raises(InputError, match="robust"):
        admit(shape, FuzzyTreeParams(variant="published"))
