"""The figures behind a version's pages, against plain calculations."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from stolp_core import validation
from stolp_core.credit.policy import Policy
from stolp_service.console.versions import cutoffs, regions
from stolp_service.console.versions.objects import moments
from stolp_service.console.versions.outline import MOST_NODES, Outline
from stolp_service.console.versions.projection import project
from tests.core.tables import fit, loans, table


def test_a_policys_effect_is_that_of_deciding_every_row():
    data = loans(800)
    model = fit(data, "fuzzy-tree")
    metrics = validation.evaluate(model, data)
    points = [row["points"] for row in metrics["cutoffs"]]
    policy = Policy(points[2 * len(points) // 3], points[len(points) // 3])
    probability = model.predict(model.columns.encode_table(data)).probability
    decisions, bad = np.array(policy.decide(policy.points.points(probability))), data.series["y"].values
    effect = cutoffs.effect(metrics, policy)
    assert effect.exact
    for decision, *figures in effect.outcomes:
        own = decisions == decision
        assert figures == pytest.approx([own.mean(), bad[own].mean(), bad[own].sum() / bad.sum()])
    assert not cutoffs.effect(metrics, Policy(points[-1] + 100)).exact


@pytest.mark.parametrize("scale", ["range", "standard", "rank", "evidence"])
def test_the_stored_bins_tell_each_coordinates_deviation(scale):
    data = loans(2000)
    model = fit(data, "fuzzy-tree", {"scale": scale, "max_leaves": 1})
    points = model.scale.apply(model.columns.encode_table(data))
    assert moments(model)[1] == pytest.approx(points.std(axis=0), rel=0.2)


def test_terms_rank_by_effect_and_not_by_coefficient():
    strong, weak, noise = np.random.default_rng(0).normal(size=(3, 1000))
    data = table(weak=weak / 1000, strong=strong * 1000, y=(3 * strong + weak + noise > 0).astype(int))
    model = fit(data, "fuzzy-tree", {"scale": "standard", "max_leaves": 1})
    first, second = Outline(model, model.fitted).branch(0)[0]["planes"][0].terms
    assert (first.name, second.name) == ("strong", "weak")
    assert abs(first.coefficient) < abs(second.coefficient)


def test_every_node_of_a_large_tree_is_reached_through_bounded_pages():
    a, b, y = np.random.default_rng(0).random((3, 500))
    model = fit(table(a=a, b=b, y=y.round()), "hyperplanes", {"variant": "published"})
    outline, tops, seen = Outline(model, model.fitted), [0], set()
    for top in tops:
        nodes = outline.branch(top)
        assert len(nodes) <= MOST_NODES + 2
        seen |= nodes.keys()
        tops += [place for place, node in nodes.items() if set(node["children"]) - nodes.keys()]
    assert len(seen) == model.fitted.summary()["nodes"] == outline.branch(0)[0]["below"] + 1 > 4 * MOST_NODES


def test_a_map_of_flat_points_keeps_their_distances():
    data = table(a=np.arange(30.0) ** 2, b=np.arange(30.0) ** 2 * 3, c=["p", "q"] * 15)
    model = fit(data, params={"scale": "range", "clusters": 2})
    points = model.scale.apply(model.columns.encode_table(data))
    found = project(model.scale, points)
    assert pdist(found.places) == pytest.approx(pdist(points))
    assert sorted(map(sorted, found.leading)) == [["a", "b"], ["c"]]


def test_the_regions_lie_the_right_way_round():
    a, b = np.random.default_rng(0).random((2, 400))
    data = table(a=a, b=b, y=np.where(a > 0.5, "bad", "good"))
    model = fit(data, "hyperplanes", positive_class="bad")
    ground, _ = regions.background(model, model.columns.encode_table(data))
    names = np.array(regions.class_names(model))[ground["z"]]
    assert set(names[:, np.array(ground["x"]) > 0.6].ravel()) == {"y = bad"}
    assert set(names[:, np.array(ground["x"]) < 0.4].ravel()) == {"y = good"}
