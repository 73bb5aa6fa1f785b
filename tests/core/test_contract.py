"""What every method must do, in every variant."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from stolp_core import artifact
from stolp_core.errors import InputError
from stolp_core.methods import METHODS
from stolp_core.methods.protocol import Page
from tests.core import tables
from tests.core.tables import loans, predict, table

RANDOM = np.random.default_rng(0)
X, Z = RANDOM.normal(size=(2, 120))
Y = (X + RANDOM.normal(size=120) / 2 > 0).astype(int)

AWKWARD = {
    "duplicate rows with opposite labels": table(
        x=np.tile(X[:60], 2), z=np.tile(Z[:60], 2), y=[0] * 60 + [1] * 60
    ),
    "all rows alike": table(x=np.ones(120), z=np.ones(120), y=Y),
    "a constant column": table(x=X, z=np.ones(120), y=Y),
    "collinear columns": table(x=X, z=2 * X, w=1 - X, y=Y),
    "an all-blank column": table(x=X, z=[None] * 120, y=Y),
    "one feature": table(x=X, y=Y),
    "one category": table(x=np.where(X > 0, "a", "b"), y=Y),
    "one row in a class": table(x=X, z=Z, y=[1] + [0] * 119),
    "one row in a third class": table(x=X, z=Z, y=[2, *Y[1:]]),
    "two rows": table(x=[0, 1], z=[1, 5], y=[0, 1]),
    "more columns than rows": table(**{f"x{j}": RANDOM.normal(size=12) for j in range(30)}, y=[0, 1] * 6),
    "separable classes": table(x=X + 10 * Y, z=Z, y=Y),
    "extreme magnitudes": table(x=X * 1e17, z=Z * 1e-300, y=Y),
}


@pytest.fixture(
    scope="module",
    params=[(name, variant) for name in METHODS for variant in ("robust", "published")],
    ids="-".join,
)
def fit(request):
    name, variant = request.param
    return lambda data, params=(), **roles: tables.fit(
        data, name, {"variant": variant, **dict(params)}, **roles
    )


@pytest.fixture(scope="module")
def model(fit):
    return fit(loans(), special_values={"score": (-9, -7)})


@pytest.fixture(scope="module")
def cells(model):
    return model.columns.encode_table(loans(300, seed=1))


def assert_sound(model, cells):
    answers = model.predict(cells)
    assert np.isfinite(answers.probabilities).all()
    assert (answers.probabilities >= 0).all()
    np.testing.assert_allclose(answers.probabilities.sum(axis=1), 1, atol=1e-12)
    assert set(answers.labels) <= set(model.classes)


def test_it_ranks_new_rows_well_above_chance(model, cells):
    floor = 0.78 if model.params["variant"] == "robust" else 0.57
    assert roc_auc_score(loans(300, seed=1).series["y"].values, model.predict(cells).probability) > floor


def test_one_row_one_answer(model, cells):
    together = model.predict(cells)
    alone = [model.predict(cells[row : row + 1]) for row in range(len(cells))]
    assert [one.labels[0] for one in alone] == together.labels
    assert np.vstack([one.probabilities for one in alone]).tobytes() == together.probabilities.tobytes()


def test_an_exported_model_answers_and_reads_the_same(model, cells):
    imported, _ = artifact.load(artifact.dump(model, {}))
    assert imported.predict(cells).probabilities.tobytes() == model.predict(cells).probabilities.tobytes()
    assert imported.predict(cells).labels == model.predict(cells).labels
    assert imported.structure(Page()) == model.structure(Page())


def test_the_same_seed_gives_the_same_model(fit, model):
    assert artifact.dump(fit(loans(), special_values={"score": (-9, -7)}), {}) == artifact.dump(model, {})


def test_its_structure_is_plain_json_and_comes_in_pages(model):
    whole = json.loads(json.dumps(model.structure(Page(limit=1000)), allow_nan=False))
    json.dumps(model.describe(), allow_nan=False)
    (key,) = whole.keys() & {"pillars", "nodes", "objects"}
    assert len(whole[key]) == min(whole["total"], 1000)
    assert model.structure(Page(offset=1, limit=2))[key] == whole[key][1:3]
    assert "income" in json.dumps(whole)


@settings(max_examples=15)
@given(
    st.fixed_dictionaries(
        {name: st.none() | st.floats(-1e18, 1e18) for name in ("income", "debt", "score")}
        | {"home": st.sampled_from([None, "own", "boat"])}
    )
)
def test_any_valid_record_gets_sound_probabilities(model, record):
    assert_sound(model, model.columns.encode_records([record]))


@pytest.mark.slow
@pytest.mark.parametrize("case", AWKWARD)
def test_an_awkward_table_still_trains_and_exports(fit, case):
    data = AWKWARD[case]
    model = fit(data, features=tuple(name for name in data.series if name != "y"))
    assert_sound(artifact.load(artifact.dump(model, {}))[0], model.columns.encode_table(data))
    json.dumps(model.structure(Page()), allow_nan=False)


@pytest.mark.slow
@pytest.mark.parametrize("scale", ["raw", "range", "standard", "rank", "evidence", "blend"])
def test_it_learns_on_every_scale(fit, scale):
    model = fit(table(x=X + 6 * Y, z=Z, y=Y), {"scale": scale})
    assert model.scale.name == scale
    assert predict(model, {"x": -1, "z": 0}, {"x": 7, "z": 0}).labels == [0, 1]


@pytest.mark.parametrize("classes", [(False, True), (3, 7), ("bad", "good"), ("a", "b", "c", "d")])
def test_labels_keep_their_type_for_any_number_of_classes(fit, classes):
    places = np.arange(120) % len(classes)
    model = fit(table(x=10 * places + X, z=Z, y=[classes[place] for place in places]))
    labels = predict(model, *({"x": 10 * place, "z": 0} for place in range(len(classes)))).labels
    assert [(label, type(label)) for label in labels] == [(label, type(label)) for label in classes]


def test_weights_move_the_probabilities(fit):
    plain, weighted = (
        fit(table(x=X, z=Z, y=Y, w=weights), weight_column="w") for weights in (np.ones(120), 1 + 4 * Y)
    )
    cells = np.column_stack([X, Z])
    assert weighted.predict(cells).probability.mean() > plain.predict(cells).probability.mean() + 0.05


def test_one_class_is_refused(fit):
    with pytest.raises(InputError, match="one class"):
        fit(table(x=X, y=np.ones(120)))
