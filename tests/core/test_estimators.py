import io
import pickle
import subprocess
import sys
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import stolp_core
from stolp_core import FuzzyTreeClassifier, PillarsClassifier, PillarsClustering, StolpWarning, artifact
from stolp_core.errors import InputError
from stolp_core.frames import frame_of
from stolp_core.methods import TRAINERS
from stolp_core.methods.params import declared
from stolp_core.sheets.series import infer_table
from stolp_service.tables import read_table

pytestmark = pytest.mark.filterwarnings("ignore::stolp_core.StolpWarning")

CLASSIFIERS = [getattr(stolp_core, name) for name in stolp_core.__all__ if name.endswith("Classifier")]
BY_DESIGN = {
    "check_sample_weight_equivalence_on_dense_data": "repeated rows fall into other folds",
    "check_clustering": "clusters are numbered from 1",
}


def blobs(rows=90, classes=2):
    labels = np.arange(rows) % classes
    return np.random.default_rng(0).normal(size=(rows, 2)) + 6 * labels[:, None], labels


def test_importing_the_core_loads_no_library():
    script = "import sys, stolp_core; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "stolp_core" in loaded
    assert not loaded & {"numpy", "numba", "sklearn", "polars"}


def test_every_method_has_an_estimator_with_its_declared_parameters():
    assert {kind.trainer.name for kind in CLASSIFIERS} == set(TRAINERS)
    for kind in CLASSIFIERS:
        defaults = {one.name: one.default for one in declared(kind.trainer.params)}
        assert defaults.items() <= kind().get_params().items()
    with pytest.raises(TypeError, match="max_leaves"):
        PillarsClassifier(max_leaves=3)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [*CLASSIFIERS, PillarsClustering])
def test_scikit_learns_own_checks_pass(kind):
    results = check_estimator(kind(), expected_failed_checks=BY_DESIGN)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_an_estimator_works_in_a_pipeline_a_grid_and_cross_validation():
    points, labels = blobs()
    grid = {"pillarsclassifier__max_pillars": np.array([2, 4])}
    search = GridSearchCV(make_pipeline(StandardScaler(), PillarsClassifier()), grid, cv=2, scoring="roc_auc")
    assert cross_val_score(search, points, labels, cv=2).min() > 0.95


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frames_columns_mean_what_a_files_do(library):
    file = (
        b"count,amount,home,flag,day,zip,text\n"
        b"1,1.5, own,true,2024-01-31,007,12\n,,,,,,n/a\n3,2,rent,FALSE,2024-02-01,12,4.5\n"
    )
    columns = {
        "count": [1, None, 3],
        "amount": [1.5, None, 2.0],
        "home": [" own", None, "rent"],
        "flag": [True, None, False],
        "day": [date(2024, 1, 31), None, date(2024, 2, 1)],
        "zip": ["007", None, "12"],
        "text": ["12", "n/a", "4.5"],
    }
    if library == "polars":
        frames = [
            pl.DataFrame(columns).cast({"home": pl.Categorical, "day": day}) for day in (pl.Date, pl.Datetime)
        ]
    else:
        plain = pd.DataFrame(columns)
        typed = plain.astype(
            {"count": "Int8", "home": "category", "flag": "boolean", "day": "datetime64[ns]"}
        )
        frames = [plain, typed, typed.assign(day=typed["day"].dt.tz_localize("UTC"))]
    for frame in frames:
        table, _ = infer_table(frame_of(frame).sheet(list(columns)))
        for name, series in read_table(file)[0].series.items():
            np.testing.assert_equal(
                vars(table.series[name]), vars(series) | {"quoted": True} if name == "text" else vars(series)
            )


def test_a_named_column_may_look_like_an_identifier_but_an_arrays_never_does():
    points, labels = blobs()
    points[:, 0] = np.arange(len(points))
    assert len(PillarsClassifier().fit(points, labels).model_.columns) == 2
    with pytest.warns(StolpWarning) as caught:
        model = PillarsClassifier().fit(pd.DataFrame(points, columns=["row", "size"]), labels)
    assert "'row' is left out" in str(caught[0].message)
    assert model.predict(points).tolist() == model.predict(pl.DataFrame({"size": points[:, 1]})).tolist()


def lopsided():
    """Only the first of three columns tells the classes apart."""
    points, labels = blobs()
    return np.column_stack([points[:, 0], np.random.default_rng(1).normal(size=(len(points), 2))]), labels


def features(model):
    return [column.name for column in model.model_.columns.all]


@pytest.mark.parametrize("names", [[0, 1, 2], [1, 2, 3], ["a", "b", 0], [("a", 1), ("a", 2), ("b", 1)]])
def test_a_frames_columns_go_by_their_labels_whatever_their_type(names):
    points, labels = lopsided()
    frame = pd.DataFrame(points, columns=names)
    model = FuzzyTreeClassifier().fit(frame, labels)
    assert model.score(frame.iloc[:, ::-1], labels) == model.score(points, labels) == 1


def test_a_role_takes_a_number_as_a_label_before_a_place_and_a_mask_as_neither():
    points, labels = lopsided()
    frame = pd.DataFrame(points, columns=[1, 2, 3]).astype({1: int}).astype({1: "category"})
    assert features(FuzzyTreeClassifier(ignore=1).fit(frame, labels)) == ["2", "3"]
    assert features(FuzzyTreeClassifier(ignore=[-1]).fit(frame, labels)) == ["1", "2"]
    with pytest.raises(InputError, match="no column 'False'"):
        FuzzyTreeClassifier(categorical=[False, False, True]).fit(points, labels)


@pytest.mark.parametrize("codes", [-99, "-99", [-99], {-99}, np.array([-99])])
def test_special_values_may_be_one_code_or_several(codes):
    model = FuzzyTreeClassifier(special_values={0: codes}).fit(*blobs())
    assert model.model_.columns.all[0].special_values == (-99,)
    with pytest.raises(InputError, match="each column's codes"):
        FuzzyTreeClassifier(special_values=codes).fit(*blobs())


@pytest.mark.parametrize("roles", [{"features": [2, 1, 0]}, {"ignore": [1]}])
@pytest.mark.parametrize("names", [None, ["a", "b", "c"]])
def test_a_saved_model_reads_an_array_as_the_fitted_one_does(roles, names, tmp_path):
    points, labels = lopsided()
    fitted = FuzzyTreeClassifier(**roles).fit(pd.DataFrame(points, columns=names), labels)
    fitted.save(tmp_path / "model")
    assert (stolp_core.load(tmp_path / "model").predict_proba(points) == fitted.predict_proba(points)).all()


def test_a_file_whose_inputs_are_not_names_is_refused(tmp_path):
    (tmp_path / "model").write_bytes(artifact.dump(FuzzyTreeClassifier().fit(*blobs()).model_, {"inputs": 2}))
    with pytest.raises(InputError, match="list of inputs"):
        stolp_core.load(tmp_path / "model")


def test_records_may_hold_whatever_a_frame_does():
    points, labels = blobs()
    frame = pd.DataFrame(
        {
            "size": points[:, 0].astype(np.float32),
            "count": pd.array([None, *labels[1:]], dtype="Int64"),
            "day": pd.date_range("2024-01-01", periods=len(points), tz="Europe/Minsk"),
            "band": pd.cut(points[:, 1], [-10, 3, 20]),
            "month": pd.period_range("2020-01", periods=len(points), freq="M"),
        }
    )
    model = FuzzyTreeClassifier(features=frame.columns[:-1], time_column="month").fit(frame, labels)
    assert model.model_.columns.all[-1].levels == ("(-10, 3]", "(3, 20]")
    assert model.metrics_["split"] == "time"
    records = [{name: frame[name][row] for name in frame} for row in frame.index]
    assert (model.predict_proba(records) == model.predict_proba(frame)).all()


def test_the_structure_tells_one_training_row():
    model = stolp_core.OwnSpaceClassifier(variant="published").fit(*blobs())
    (told,) = model.structure(row=3)["objects"]
    assert told["row"] == 3
    assert told["steps"]


def test_codes_are_categories_by_their_type_or_their_place():
    points, labels = blobs()
    points[:, 0] = labels
    frame = pd.DataFrame(points, columns=["code", "size"]).astype({"code": "category"})
    for model in (
        PillarsClassifier().fit(frame, labels),
        PillarsClassifier(categorical=[0]).fit(points, labels),
    ):
        assert [column.type for column in model.model_.columns.all] == ["category", "number"]
    with pytest.warns(StolpWarning, match="not seen in training"):
        model.predict([[7, 0.0]])


def test_a_spoiled_amount_is_refused_unless_it_is_ignored():
    points, labels = blobs()
    frame = pd.read_csv(io.StringIO("a,b\noops,0\n" + "\n".join(f"{a},{b}" for a, b in points[1:])))
    with pytest.raises(InputError, match="row 1, a: Expected a number"):
        PillarsClassifier().fit(frame, labels)
    assert PillarsClassifier(ignore="a").fit(frame, labels).score(frame, labels) > 0.9


@pytest.mark.parametrize("names", [["2", "10", "9"], [True, False], [-1.0, 1.0], ["good", "bad"]])
def test_probabilities_follow_the_sorted_classes_in_their_own_type(names, tmp_path):
    points, labels = blobs(classes=len(names))
    target = np.array(names)[labels]
    fitted = PillarsClassifier().fit(points, target)
    fitted.save(tmp_path / "model")
    for model in (fitted, stolp_core.load(tmp_path / "model"), pickle.loads(pickle.dumps(fitted))):
        assert model.classes_.tolist() == sorted(names)
        assert (model.classes_[model.predict_proba(points).argmax(axis=1)] == target).all()
        assert (model.predict(points) == target).all()


def test_a_blank_label_is_an_unlabelled_row():
    points, labels = blobs()
    model = PillarsClassifier().fit(points, [None] * 10 + labels[10:].tolist())
    assert model.model_.report.rows == len(points)
    assert model.score(points, labels) == 1


def test_weights_move_the_probabilities():
    points, labels = np.random.default_rng(0).normal(size=(400, 2)), np.arange(400) % 2
    model = PillarsClassifier().fit(points, labels, sample_weight=1 + 3 * labels)
    assert model.predict_proba(points)[:, 1].mean() == pytest.approx(0.8, abs=0.03)


def test_a_clustering_finds_the_groups_and_a_loaded_one_can_be_refitted(tmp_path):
    points, labels = blobs(classes=3)
    model = PillarsClustering(clusters=3)
    assert adjusted_rand_score(labels, model.fit_predict(points)) == 1
    assert set(model.labels_) == {1, 2, 3}
    model.save(tmp_path / "model")
    assert clone(stolp_core.load(tmp_path / "model")).fit_predict(points).tolist() == model.labels_.tolist()
