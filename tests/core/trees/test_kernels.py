import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import chi2

from stolp_core.methods.hyperplanes import robust as hyperplanes
from stolp_core.methods.trees import growth
from stolp_core.methods.trees.design import sides
from stolp_core.methods.trees.growth import Group, Grown, Score
from stolp_core.methods.trees.logistic import TOLERANCE, fit_plane
from stolp_core.methods.trees.pruning import prune
from tests.core.trees import naive


@pytest.mark.parametrize(
    ("rows", "width", "distance"),
    [(600, 5, 0), (600, 5, 1), (600, 5, 10), pytest.param(40, 260, 0, marks=pytest.mark.slow)],
)
def test_a_fitted_plane_has_the_least_penalised_residuals_from_any_anchor(rows, width, distance):
    group, penalties = naive.group(rows, width - 1), np.resize([1.0, 2, 3, 4, 50], width)
    anchor = distance * np.resize([1.0, -1], width)
    plane, loss, freedom = fit_plane(*group, anchor, penalties)
    best = naive.best_plane(group, anchor, penalties)
    values = [naive.residuals(group, one) + penalties @ (one - anchor) ** 2 / 2 for one in (plane, best)]
    assert values[0] <= values[1] + 2 * TOLERANCE
    assert loss == pytest.approx(naive.residuals(group, plane))
    chances = expit(group.design @ plane)
    information = (group.design.T * group.weights * chances * (1 - chances)) @ group.design
    np.testing.assert_allclose(
        freedom, np.diag(np.linalg.solve(information + np.diag(penalties), information))
    )


def test_routing_shares_a_row_by_the_sigmoid_and_loses_none_of_it():
    design, _, weights = naive.group()
    gate = growth._sharpened(design, weights, np.arange(5.0), 0.2)
    assert np.cov(design @ gate, aweights=weights, ddof=0) == pytest.approx(25)
    passed, passed_shares, left, left_shares = growth._route(design, np.arange(300), np.ones(300), gate, 0.05)
    shares = expit(design @ gate)
    expected = np.where(np.abs(shares - 0.5) > 0.45, shares.round(), shares)
    np.testing.assert_allclose(np.bincount(passed, passed_shares, 300), expected)
    np.testing.assert_allclose(np.bincount(left, left_shares, 300), 1 - expected)


@pytest.mark.parametrize(("rows", "coordinates"), [(300, 4), (40, 300)])
def test_the_normal_joins_the_centres_in_the_shrunken_metric(rows, coordinates):
    design, targets, weights = group = naive.group(rows, coordinates)
    points, classes = design[:, 1:], (targets, ~targets)
    centres = [np.average(points[own], 0, weights[own]) for own in classes]
    within = np.cov((points - np.where(targets[:, None], *centres)).T, aweights=weights, ddof=0)
    doubt = 10 / (10 + weights.sum())
    metric = (1 - doubt) * within + doubt * np.trace(within) / coordinates * np.eye(coordinates)
    places = points @ np.linalg.solve(metric, centres[0] - centres[1])
    places = (places - np.average(places, 0, weights)) / np.cov(places, aweights=weights, ddof=0) ** 0.5
    gap = np.subtract(*(np.average(places[own], 0, weights[own]) for own in classes))
    deviations = sum(np.cov(places[own], aweights=weights[own], ddof=0) ** 0.5 for own in classes)

    plane, separation = hyperplanes.normal(*group)
    np.testing.assert_allclose(design @ plane, places, atol=1e-6)
    assert separation == pytest.approx(gap / deviations)


def test_a_split_bisects_the_two_clusters_of_the_heavier_class():
    random = np.random.default_rng(0)
    first, second, other = (random.normal(centre, 1, (50, 2)) for centre in ([9, 5], [-3, 0], [0, 40]))
    design = np.column_stack([np.ones(150), np.vstack([first, second, other])])
    plane = hyperplanes.bisector(design, np.arange(150) >= 100, np.ones(150))
    direction = first.mean(0) - second.mean(0)
    np.testing.assert_allclose(plane, [-direction @ (first.mean(0) + second.mean(0)) / 2, *direction])


@pytest.mark.parametrize("seed", range(5))
def test_a_tail_is_the_longest_nearly_pure_end(seed):
    random = np.random.default_rng(seed)
    places = -np.sort(random.normal(size=200).round(1))
    wrong, weights = random.random(200) < expit(-4 * places), random.uniform(0.5, 2, 200)
    most = 0.05 * weights[wrong].sum()
    tails = [places >= place for place in np.unique(places)]
    longest = next(own for own in tails if weights[own & wrong].sum() <= min(0.05 * weights[own].sum(), most))
    threshold, weight = hyperplanes.tail(places, wrong, weights)
    assert ((places >= threshold) == longest).all()
    assert weight == pytest.approx(weights[longest].sum())


def test_cuts_take_both_ends_of_classes_that_overlap_a_little():
    targets = np.arange(2000) < 1000
    places = np.random.default_rng(0).normal(np.where(targets, 1.25, -1.25))
    group = Group(np.column_stack([np.ones(2000), places]), targets, np.ones(2000))
    kind, planes, _ = hyperplanes.divide(group, 1.0)
    shares = [targets[group.design @ plane >= 0].mean() for plane in planes]
    assert kind == "cut"
    assert shares == pytest.approx([0.95, 0.05], abs=0.005)


@pytest.mark.parametrize(("level", "nodes"), [(1.0, 5), (0.05, 3), (1e-6, 1)])
def test_a_branch_stays_only_if_its_gain_beats_the_quantile(level, nodes):
    def node(loss, children=()):
        return Grown(Score(np.zeros(2), loss, 2.0), 10, 5, "split", [np.ones(2)], 1.0, list(children))

    tree = prune([node(30, [1, 2]), node(10), node(10, [3, 4]), node(5), node(4.5)], level)
    assert len(tree) == nodes
    if level < 1:
        assert tree[0].figures["statistic"] == 20
        assert tree[0].figures["critical"] == pytest.approx(chi2.isf(level, 4))


def test_a_doubtful_row_weighs_less_and_an_unlikely_one_changes_sides():
    sample = naive.sample([[0]] * 3, [1, 1, 0], [1, 1, 2], memberships=np.array([0.8, 0.1, 0.75]))
    targets, weights = sides(sample, 1)
    assert targets.tolist() == [True, False, False]
    assert weights == pytest.approx([0.6, 0.8, 1.0])
