from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
import pytest

from stolp_core import artifact
from stolp_core.calibration import Calibration, uncalibrated
from stolp_core.credit import references
from stolp_core.credit.policy import Policy, ReasonText
from stolp_core.credit.reasons import Explanation, evidence, explain
from stolp_core.credit.references import BEST, TYPICAL, References
from stolp_core.credit.shapley import MOST_SUMS, plan_for, shapley_values
from stolp_core.errors import InputError
from stolp_core.methods import METHODS
from stolp_core.methods.trees.fitted import Trees
from stolp_core.methods.trees.nodes import ACCEPT, REJECT, Node
from tests.core.credit.exact import exact_values
from tests.core.tables import fit, loans, table

LOANS = loans()
KINDS = [(method, variant) for method in METHODS for variant in ("robust", "published")]
NONE = Policy()
DECLINE_ALL = Policy(approve_at=10_000)

every_kind = pytest.mark.parametrize(("method", "variant"), KINDS)


@cache
def lender(method="hyperplanes", variant="robust"):
    model = fit(LOANS, method, {"variant": variant}, special_values={"score": [-9, -7]})
    return model, model.columns.encode_table(LOANS)


def values(explanation):
    return np.array([one.contribution for one in explanation.contributions])


def totals(explanations):
    return [one.baseline + values(one).sum() for one in explanations]


def logit(probability):
    return np.log(probability / (1 - probability))


def noisy(rows, columns, classes):
    points = np.random.default_rng(1).normal(size=(rows, columns))
    risk = points @ np.linspace(1, 0, columns) + points[:, 0] * points[:, 1]
    labels = np.argsort(np.argsort(risk)) * classes // rows
    return table(**{f"x{j}": points[:, j] for j in range(columns)}, y=labels)


@every_kind
def test_contributions_of_few_columns_are_the_exact_shapley_values(method, variant):
    model, cells = lender(method, variant)
    for row, found in zip(cells[:30], explain(model, cells[:30], NONE), strict=True):
        assert values(found) == pytest.approx(
            exact_values(model, model.references.cells[TYPICAL], row, 1), abs=1e-4
        )


def test_euclidean_pillars_get_the_exact_values_too():
    model = fit(LOANS, "pillars", {"distance": "euclidean"})
    row = model.columns.encode_table(LOANS)[0]
    exact = exact_values(model, model.references.cells[TYPICAL], row, 1)
    assert values(explain(model, row[None], NONE)[0]) == pytest.approx(exact, abs=1e-4)


@every_kind
@pytest.mark.parametrize("slope", [1, 1000])
def test_contributions_add_up_even_for_extreme_values_and_clipped_probabilities(method, variant, slope):
    model, cells = lender(method, variant)
    model = replace(
        model, calibration=Calibration(slope * model.calibration.slope, model.calibration.offsets)
    )
    cells = np.vstack([cells[:50], [[1e300, -1, -1e300, np.nan], [np.nan] * 4]])
    assert totals(explain(model, cells, NONE)) == pytest.approx(
        logit(model.predict(cells).probability), abs=1e-6
    )


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_many_columns_add_up_and_mostly_find_the_exact_first_reason(method):
    data = noisy(400, 11, 2)
    model = fit(data, method)
    cells = model.columns.encode_table(data)[:40]
    found = explain(model, cells, NONE)
    assert totals(found) == pytest.approx(logit(model.predict(cells).probability), abs=1e-6)
    exact = [exact_values(model, model.references.cells[TYPICAL], row, 1).argmax() for row in cells]
    assert np.mean([values(one).argmax() for one in found] == np.array(exact)) >= 0.85
    assert max(len(one.reasons) for one in found) == 4
    assert found == [explain(model, row[None], NONE)[0] for row in cells]


def test_permutations_are_exact_for_interactions_of_two_columns():
    pairs = np.triu(np.random.default_rng(0).normal(size=(30, 30)))
    found = shapley_values(
        np.zeros((30, 30)),
        np.eye(30),
        np.arange(30),
        30,
        lambda held: (held @ pairs * held).sum(axis=1),
        pairs.sum(),
    )
    assert found == pytest.approx((pairs.sum(axis=0) + pairs.sum(axis=1)) / 2)


@pytest.mark.parametrize(("players", "sums"), [(8, 20_000), (30, 4000), (500, 2048)])
def test_a_large_model_gets_fewer_blends(players, sums):
    assert len(plan_for(players, sums).joiners) <= max(MOST_SUMS // sums, 2 * players)


@every_kind
def test_a_row_is_explained_alike_alone_in_a_batch_and_after_an_export(method, variant):
    model, cells = lender(method, variant)
    loaded, cells = artifact.load(artifact.dump(model, {}))[0], cells[:20]
    assert explain(model, cells, DECLINE_ALL) == [explain(loaded, row[None], DECLINE_ALL)[0] for row in cells]
    assert evidence(model, cells, False) == [evidence(loaded, row[None], False)[0] for row in cells]


def two_cuts():
    """Bad if a >= 0 and b >= 0. The column c matters only past a = 100, and d never."""
    data = table(**{name: [-2, -1, 1, 2] * 10 for name in "abcd"}, y=[0, 0, 1, 1] * 10)
    model = fit(data, "hyperplanes", {"variant": "published", "scale": "raw"}, features=list("abcd"))
    nodes = [
        Node("cut", [np.array([-100.0, 1, 0, 0, 0]), np.array([0.0, 1, 0, 0, 0])], [1, 2, REJECT]),
        Node("cut", [np.array([0.0, 0, 0, 1, 0])], [ACCEPT, REJECT]),
        Node("cut", [np.array([0.0, 0, 1, 0, 0])], [ACCEPT, REJECT]),
    ]
    profiles = References(np.full((2, 4), -1.0))
    return replace(model, fitted=Trees.of({1: nodes}, 4), calibration=uncalibrated(2), references=profiles)


def test_a_column_that_plays_no_part_is_never_cited():
    (found,) = explain(two_cuts(), np.array([[3.0, 5, 7, 9]]), NONE)
    assert values(found)[2:].tolist() == [0, 0]
    assert {one.feature: one.points for one in found.reasons} == pytest.approx(
        dict.fromkeys("ab", 80 / np.log(2))
    )


def test_the_path_names_the_planes_in_the_users_terms():
    (found,) = evidence(two_cuts(), np.array([[3.0, -5, 7, 9]]), False)
    assert ([step["id"] for step in found["path"]], found["end"]) == ([0, 2], "reject")
    assert found["path"][1]["planes"] == [
        {"intercept": 0, "coefficients": {"a": 0, "b": 1, "c": 0, "d": 0}, "value": -5}
    ]


@every_kind
def test_every_decline_has_adverse_reasons_largest_first(method, variant):
    model, cells = lender(method, variant)
    found = explain(model, cells, DECLINE_ALL)
    assert totals(found) == pytest.approx(logit(model.predict(cells).probability), abs=1e-6)
    for one in found:
        points = [reason.points for reason in one.reasons]
        assert points == sorted(points, reverse=True)
        assert points[-1] > 0


def test_a_declined_typical_applicant_is_measured_against_the_best_profile():
    model, _ = lender()
    typical, best = model.references.cells
    assert explain(model, typical[None], NONE)[0].reasons == []
    (found,) = explain(model, typical[None], DECLINE_ALL)
    assert found.baseline == pytest.approx(logit(model.predict(best[None]).probability[0]))
    assert found.reasons[0].feature == model.columns.all[exact_values(model, best, typical, 1).argmax()].name


def test_a_cut_off_above_the_best_profile_is_itself_the_reason():
    model, _ = lender()
    best = model.references.cells[[BEST]]
    (reason,) = explain(model, best, DECLINE_ALL)[0].reasons
    score = DECLINE_ALL.points.points(model.predict(best).probability)[0]
    assert (reason.feature, reason.code, reason.points) == (None, "cut_off", 10_000 - score)


def test_a_blank_a_special_code_and_an_unseen_category_have_their_own_wording():
    model, _ = lender()
    record = {"income": 300, "home": "boat", "debt": None, "score": -9}
    wording = {name: ReasonText(name.upper(), "Too low") for name in record}
    policy = Policy(reasons=wording | {"debt": ReasonText(blank="Debts not stated")})
    (found,) = explain(model, model.columns.encode_records([record]), policy)
    assert {one.code: one.text for one in found.reasons} == {
        "INCOME": "Too low",
        "HOME": "The value of home is not one that the model knows",
        "debt": "Debts not stated",
        "SCORE": "A special code stands in place of a value for score",
    }


@pytest.mark.parametrize("method", METHODS)
def test_several_classes_are_explained_by_the_predicted_one(method):
    data = noisy(300, 3, 3)
    model = fit(data, method)
    cells = model.columns.encode_table(data)[:10]
    answers = model.predict(cells)
    for row, label, found in zip(cells, answers.labels, explain(model, cells, NONE), strict=True):
        assert found.reasons is None
        assert values(found) == pytest.approx(
            exact_values(model, model.references.cells[0], row, label), abs=1e-4
        )


def test_a_clustering_has_evidence_alone():
    data = table(x=[0, 1, 2, 50, 51, 52])
    model = fit(data, features=["x"])
    cells = model.columns.encode_table(data)
    assert explain(model, cells, NONE) == [Explanation()] * 6
    assert [one["pillars"][0]["cluster"] for one in evidence(model, cells, True)] == model.predict(
        cells
    ).labels


@every_kind
def test_the_references_are_good_and_nobodys_row(method, variant):
    model, cells = lender(method, variant)
    typical, best = model.predict(model.references.cells).probability
    # A published model is surest of the very rows that it stores, which no profile may copy.
    assert best <= min(
        typical, np.quantile(model.predict(cells).probability, 0.1 if variant == "robust" else 0.5)
    )
    assert not np.isin(model.references.cells[:, 0], cells[:, 0]).any()


def test_the_best_profile_of_a_wide_table_is_sought_in_the_columns_that_matter(monkeypatch):
    monkeypatch.setattr(references, "CLIMBED_COLUMNS", 2)
    numbers = np.random.default_rng(0).normal(size=(30, 600))
    data = table(**{f"x{place}": own for place, own in enumerate(numbers)}, y=numbers[17] - numbers[25] > 0.5)
    best = fit(data, "fuzzy-tree", {"scale": "standard", "max_leaves": 1}).references.cells[BEST]
    assert best[17] < -1.8 < 1.8 < best[25]


@pytest.mark.parametrize("cells", [[[0.0] * 4], [[0.0, 3, 0, 0]] * 2, [[np.inf, 0, 0, 0]] * 2, None])
def test_a_file_with_damaged_references_is_refused(cells):
    damaged = replace(lender()[0], references=cells and References(np.array(cells)))
    with pytest.raises(InputError, match="references"):
        artifact.load(artifact.dump(damaged, {}))


def test_a_pillars_own_row_is_nearest_to_it():
    model, cells = lender("pillars")
    row = int(model.fitted.rows[0])
    nearest = evidence(model, cells[[row]], False)[0]["pillars"][0]
    assert (nearest["row"], nearest["distance"]) == (row + 1, 0)
    assert nearest["values"] == model.columns.values(cells[row])


def test_the_balls_shown_cover_the_row_and_quote_their_centres():
    model, cells = lender("own-space")
    balls = [ball for one in evidence(model, cells[:10], False) for ball in one["balls"]]
    assert balls
    for ball in balls:
        assert 0 < ball["cover"] <= 1
        assert ball["values"].items() <= model.columns.values(cells[ball["row"] - 1]).items()


@every_kind
def test_confidential_evidence_holds_no_row_value_or_measure(method, variant):
    model, cells = lender(method, variant)

    def fraction(text):
        raise AssertionError(text)

    told = msgspec.json.encode(evidence(model, cells[:50], True))
    assert all(msgspec.json.Decoder(float_hook=fraction).decode(told))
    assert not any(key in told for key in (b'"row"', b'"values"', b'"planes"'))
