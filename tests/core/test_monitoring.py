from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from stolp_core.credit import live
from stolp_core.credit.comparison import Side, compare
from stolp_core.credit.drift import Bins, psi
from stolp_core.errors import InputError
from stolp_core.target import Target
from tests.core.scores import BINARY, answers, plain_report, scored
from tests.core.tables import fit, loans, table


def counted(model, data):
    cells = model.columns.encode_table(data)
    return model.drift.count(cells, model.predict(cells))


def drift(model, data):
    found = model.drift.compare(counted(model, data))
    return {one["name"]: one for one in (found["score"], *found["features"])}


def filled(histogram):
    return {one["bin"]: one["rows"] for one in histogram["bins"] if one["rows"]}


@pytest.fixture(scope="module")
def model():
    return fit(loans(2000), special_values={"score": (-9, -7)})


def test_psi_is_the_symmetric_divergence_of_smoothed_counts():
    before, now = np.array([50, 50, 0]), np.array([45, 45, 10])
    assert psi(before, now) == pytest.approx(0.31, abs=0.005)
    assert psi(before, now) == pytest.approx(
        stats.entropy(before + 0.5, now + 0.5) + stats.entropy(now + 0.5, before + 0.5)
    )


def test_a_new_category_is_a_major_shift():
    model = fit(table(home=["own", "rent"] * 50, y=[0, 0, 1, 1] * 25))
    home = drift(model, table(home=["own", "rent"] * 45 + ["boat"] * 10))["home"]
    assert (round(home["psi"], 2), home["status"]) == (0.31, "major")
    assert filled(home) == {"own": 45, "rent": 45, "(unseen)": 10}


def test_fresh_rows_are_stable_and_a_shift_shows_where_it_is(model):
    fresh = loans(3000, seed=1)
    assert {one["status"] for one in drift(model, fresh).values()} == {"stable"}
    shifted = drift(model, loans(3000, seed=1, income=fresh.series["income"].values / 4))
    assert [name for name, one in shifted.items() if one["status"] == "major"] == ["probability", "income"]


def test_a_method_that_memorises_its_rows_is_not_compared_with_their_scores():
    model = fit(loans(1000), params={"variant": "published"})
    assert drift(model, loans(2000, seed=9))["probability"]["status"] == "stable"
    assert drift(model, loans(1000))["probability"]["status"] == "major"


@pytest.mark.parametrize(("method", "rows"), [("pillars", 1000), ("pillars", 3000), ("fuzzy-tree", 300)])
def test_a_score_that_differs_between_fits_raises_no_alarm(method, rows):
    model = fit(loans(rows, seed=2), method, {"variant": "published"})
    assert drift(model, loans(3000, seed=9))["probability"]["status"] == "stable"


def test_blanks_and_special_values_have_their_own_bins(model):
    found = filled(drift(model, loans(4, score=[-9, -9, -7, None]))["score"])
    assert found == {"special -9": 2, "special -7": 1, "(blank)": 1}


def test_counts_add_up_over_batches_and_none_give_no_index(model):
    cells = model.columns.encode_table(loans(300, seed=2))
    first, second, both = (
        model.drift.count(part, model.predict(part)) for part in (cells[:7], cells[7:], cells)
    )
    np.testing.assert_array_equal(first + second, both)
    assert model.drift.compare(both * 0)["score"]["psi"] is None


def test_many_levels_share_a_bin_and_a_rare_value_keeps_one():
    data = loans(1000, town=[f"t{row % 200}" for row in range(1000)], flag=[0] * 10 + [1] * 990)
    found = drift(fit(data), data)
    assert (len(found["town"]["bins"]), filled(found["town"])["(other)"]) == (21, 900)
    assert filled(found["flag"]) == {"under 1": 10, "1 and over": 990}


@pytest.mark.parametrize("labels", [{}, {"y": ["a", "b", "c"] * 40}])
def test_without_two_classes_the_score_is_the_label(labels):
    x = np.random.default_rng(0).normal(size=120) + np.arange(120) % 3 * 20
    model = fit(table(x=x, **labels))
    assert drift(model, table(x=x))["label"]["status"] == "stable"
    assert drift(model, table(x=x[::3]))["label"]["status"] == "major"


def test_a_model_whose_bins_do_not_fit_its_columns_is_refused(model):
    with pytest.raises(InputError, match="drift"):
        replace(model, drift=Bins(model.drift.histograms[1:])).check()


def test_summed_tallies_give_the_reports_figures():
    probability, labels = scored(0, 5000, digits=9)
    tallies = sum(live.tally(probability[start::3], labels[start::3] == 1) for start in range(3))
    found, exact = live.summary(tallies), plain_report(probability, labels)
    for name in ("rows", "bad_rate", "predicted", "brier", "log_loss"):
        assert found[name] == pytest.approx(exact[name])
    assert found["gini"] == pytest.approx(exact["gini"], abs=1e-3)
    for band, expected in zip(found["calibration"], exact["calibration"], strict=True):
        assert band["observed"] == pytest.approx(expected["observed"], abs=0.02)


def test_no_outcomes_or_one_class_give_no_live_gini():
    for probability in (np.empty(0), np.array([0.0, 1.0])):
        found = live.summary(live.tally(probability, probability >= 0))
        assert (found["rows"], found["gini"], bool(found["note"])) == (len(probability), None, True)


def test_the_swap_set_counts_every_row_and_rates_only_known_outcomes():
    old = Side(
        BINARY, answers(np.array([0.1, 0.2, 0.8, 0.9, 0.4])), ["approve"] * 2 + ["decline"] * 2 + ["refer"]
    )
    new = Side(BINARY, answers(np.array([0.1, 0.9, 0.2, 0.3, 0.1])), ["approve", "decline"] + ["approve"] * 3)
    found = compare(old, new, np.array([0, 1, 0, -1, -1]))
    assert found["swap_set"]["swap_in"] == {"rows": 2, "share": 0.4, "outcomes": 1, "bad_rate": 0}
    assert found["swap_set"]["swap_out"] == {"rows": 1, "share": 0.2, "outcomes": 1, "bad_rate": 1}
    assert sum(move["rows"] for move in found["swap_set"]["moves"]) == 5
    assert [found[side]["metrics"]["auc"] for side in ("champion", "challenger")] == [0.5, 1]
    assert [found[side]["approval_rate"] for side in ("champion", "challenger")] == [0.4, 0.8]


def test_without_a_policy_or_outcomes_labels_are_compared():
    old, new = (Side(BINARY, answers(np.array(scores))) for scores in ([0.1, 0.9], [0.1, 0.2]))
    found = compare(old, new)
    assert (found["agreement"], found["champion"]["metrics"]) == (0.5, None)
    assert found["swap_set"]["swap_in"]["rows"] == 1
    with pytest.raises(InputError, match="differ"):
        compare(old, new._replace(target=Target("y", (0, 1), 0)))
