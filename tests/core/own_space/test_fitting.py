"""Both variants' votes, awkward samples, the structure and the limits."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from stolp_core import artifact
from stolp_core.errors import InputError
from stolp_core.methods.own_space import OWN_SPACE
from stolp_core.methods.own_space.committee import Committee
from stolp_core.methods.own_space.params import OwnSpaceParams
from stolp_core.methods.protocol import Page, Shape
from tests.core.own_space.naive import Object, sample_of
from tests.core.own_space.test_search import CRITERIA, tied_sample
from tests.core.tables import fit, loans

ROBUST = OwnSpaceParams()
EVERY_KIND = [
    OwnSpaceParams(variant=variant, criterion=criterion)
    for variant in ("published", "robust")
    for criterion in CRITERIA
]
NORMAL = np.random.default_rng(0).normal(size=(40, 3))
HALVES = np.arange(40) % 2
AWKWARD = {
    "duplicates of opposite labels": sample_of(np.repeat(NORMAL[:20], 2, axis=0), HALVES),
    "all constant": sample_of(np.ones((40, 3)), HALVES),
    "collinear": sample_of(NORMAL[:, :1] * [1, 2, 0], HALVES),
    "one coordinate": sample_of(NORMAL[:, :1], HALVES),
    "one row in a class": sample_of(NORMAL, [1] + [0] * 39),
    "more coordinates than rows": sample_of(NORMAL.T, [0, 1, 2]),
    "tiny": sample_of(NORMAL * 1e-150, HALVES),
    "mixed sizes": sample_of(NORMAL * [1e-150, 1, 1e18], HALVES),
    "uneven weights": sample_of(NORMAL, HALVES, weights=np.geomspace(1e-9, 1e9, 40)),
}


def rings(rows, classes=2, seed=0):
    """The class is the distance from the origin on the first two of six coordinates."""
    points = np.random.default_rng(seed).normal(size=(rows, 6))
    return sample_of(points, np.hypot(*points.T[:2]).argsort().argsort() * classes // rows)


@pytest.fixture(scope="module")
def published():
    return fit(loans(150), "own-space", {"variant": "published", "criterion": "stability"})


@pytest.fixture(scope="module")
def robust():
    return fit(loans(), "own-space", {"scale": "blend", "max_centres": 32})


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("seed", range(6))
def test_published_margins_are_each_classs_share_of_covering_balls(criterion, seed):
    sample = tied_sample(seed)
    votes, totals = np.zeros((len(sample.labels), sample.classes)), np.zeros(sample.classes)
    for centre, label in enumerate(sample.labels):
        plain = Object(sample, centre)
        features, steps, size = getattr(plain, f"by_{criterion}")()
        value, radius = steps[size - len(features) - 1][:2]
        rho = plain.distances(features[:size])
        votes[:, label] += value * (rho <= radius if criterion == "stability" else rho < radius)
        totals[label] += value
    fitted = OWN_SPACE.fit(sample, OwnSpaceParams(variant="published", criterion=criterion), None, 0)
    np.testing.assert_allclose(fitted.judge(sample.points).margins, votes / totals.clip(1e-30), atol=1e-12)
    assert bool(fitted.warnings()) == (not totals.all())


@pytest.mark.parametrize("params", EVERY_KIND, ids=lambda params: f"{params.variant}-{params.criterion}")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_samples_score_finitely_and_alike_alone_or_together(name, params):
    sample = AWKWARD[name]
    fitted = OWN_SPACE.fit(sample, params, None, 0)
    fitted.check(sample.cells.shape[1], len(sample.caps), sample.classes)
    points = np.vstack([sample.points, np.full_like(sample.caps, -1e18)])
    margins = fitted.judge(points).margins
    assert np.isfinite(margins).all()
    assert (margins == np.vstack([fitted.judge(point[None]).margins for point in points])).all()


@pytest.mark.parametrize("classes", [2, 3])
def test_robust_finds_the_two_features_that_matter(classes):
    fitted, unseen = OWN_SPACE.fit(rings(1500, classes), ROBUST, {"centres": 256}, 0), rings(1000, classes, 1)
    assert (fitted.judge(unseen.points).margins.argmax(axis=1) == unseen.labels).mean() > 0.85
    assert set(np.bincount(fitted.columns).argsort()[-2:]) == {0, 1}
    assert np.ptp(np.bincount(fitted.labels)) <= 1


def test_robust_by_compactness_ranks_unseen_rows():
    fitted, unseen = OWN_SPACE.fit(rings(600), EVERY_KIND[2], None, 0), rings(500, seed=1)
    assert roc_auc_score(unseen.labels, np.diff(fitted.judge(unseen.points).margins)) > 0.9


def test_the_growths_running_chances_are_those_of_the_stored_model():
    committee = Committee(rings(500, 3), 0)
    committee.grow_to(100)
    powers = np.exp(committee.fitted().judge(committee.sample.points[committee._order]).margins)
    np.testing.assert_allclose(committee._field.chances.T, powers / powers.sum(axis=1)[:, None], atol=1e-4)


def test_anchors_add_up_to_the_evidence_scales_own_model():
    sample = replace(rings(200), additive=np.array([[1.0, 0, 2, 0, 0, -1]]))
    odds = (
        np.diff(Committee(sample, 0).fitted().judge(sample.points).margins)
        - sample.points @ sample.additive.T
    )
    assert np.ptp(odds) < 1e-9


def test_an_explored_size_scores_as_its_own_fit():
    sample, held_out, params = rings(300), rings(50, seed=1).points, OwnSpaceParams(max_centres=100)
    trials = [trial for rung in OWN_SPACE.explore(sample, held_out, params, 3) for trial in rung]
    assert trials[-1].setting == {"centres": 100}
    for trial in trials:
        fitted = OWN_SPACE.fit(sample, params, trial.setting, 3)
        np.testing.assert_allclose(trial.margins, fitted.judge(held_out).margins, atol=1e-9)


def test_robust_follows_the_heavier_of_two_contradicting_copies():
    sample = rings(300)
    labels, weights = np.append(sample.labels, 1 - sample.labels), np.repeat([1, 9], 300)
    both = sample_of(np.vstack([sample.points] * 2), labels, weights=weights)
    margins = OWN_SPACE.fit(both, ROBUST, {"centres": 64}, 0).judge(sample.points).margins
    assert roc_auc_score(1 - sample.labels, np.diff(margins)) > 0.9


def test_objects_are_paged_and_each_class_counts_its_features(published):
    whole = published.structure(Page(limit=1000))
    assert [told["row"] for told in whole["objects"]] == list(range(1, 151))
    assert published.structure(Page(20, 5)) == whole | {"objects": whole["objects"][20:25]}
    for group in whole["classes"]:
        own = [told["features"] for told in whole["objects"] if told["class"] == group["class"]]
        counts = [sum(one["feature"] in features for features in own) for one in group["features"]]
        assert [one["objects"] for one in group["features"]] == counts == sorted(counts, reverse=True)
        assert (group["objects"], sum(counts)) == (len(own), sum(map(len, own)))


def test_a_row_that_published_never_saw_is_refused(published):
    with pytest.raises(InputError, match="not trained on that row"):
        published.structure(Page(row=151))


def test_robust_tells_a_centres_steps_and_says_what_to_do_for_other_rows(robust):
    objects = robust.structure(Page(limit=1000))["objects"]
    told = robust.structure(Page(row=objects[-1]["row"]))["objects"][-1]
    assert [name for step in told["steps"] for name in step["added"]] == objects[-1]["features"]
    assert [told["features"] for told in objects if told["anchor"]] == [
        ["income"],
        ["home"],
        ["debt"],
        ["score"],
    ]
    other = min(set(range(1, 401)) - {told["row"] for told in objects})
    with pytest.raises(InputError, match="`published`"):
        robust.structure(Page(row=other))


def test_a_model_file_keeps_the_structure(published, robust):
    for model in (published, robust):
        page = Page(row=int(model.fitted.rows[-1]) + 1)
        assert artifact.load(artifact.dump(model, {}))[0].structure(page) == model.structure(page)


@pytest.mark.parametrize(
    "name",
    [
        "owners",
        "coordinates",
        "labels",
        "starts",
        "columns",
        "sizes",
        "anchors",
        "edges",
        "caps",
        "votes",
        "steps",
    ],
)
def test_a_damaged_array_is_refused(robust, name):
    whole = getattr(robust.fitted, name)
    for damaged in (whole[1:], whole - 100 if whole.ndim == 1 and name != "caps" else whole * np.nan):
        with pytest.raises(InputError, match="damaged"):
            replace(robust, fitted=replace(robust.fitted, **{name: damaged})).check()


@pytest.mark.parametrize("criterion", CRITERIA)
def test_published_refuses_a_large_table_that_robust_takes(criterion):
    small, large = Shape(1000, 20, 20, (700, 300)), Shape(10_000, 23, 23, (5000, 5000))
    OWN_SPACE.admit(small, OwnSpaceParams(variant="published", criterion=criterion))
    OWN_SPACE.admit(large, OwnSpaceParams(criterion=criterion))
    with pytest.raises(InputError, match="Use the `robust` variant"):
        OWN_SPACE.admit(large, OwnSpaceParams(variant="published", criterion=criterion))
