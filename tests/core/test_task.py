import numpy as np
import pytest

from stolp_core.errors import InputError
from stolp_core.methods import METHODS
from stolp_core.roles import Roles
from stolp_core.table import Numbers, Texts
from stolp_core.task import prepare
from tests.core.tables import loans, table, task_for

ROWS = 200


def features(task):
    return [column.name for column in task.rows.columns.all]


def refused(data, **request):
    with pytest.raises(InputError) as caught:
        task_for(data, **request)
    return caught.value.faults[0]


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("application", range(1, ROWS + 1), "identifier"),
        ("customer_id", range(10**6, 10**6 + 977 * ROWS, 977), "identifier"),
        ("note", [f"called on day {day}" for day in range(ROWS)], "free text"),
        ("opened", Texts(np.arange(ROWS) % 2, ("2024-01-01", "2024-01-02"), "date"), "date"),
        ("country", ["uz"] * ROWS, "constant"),
        ("unused", [None] * ROWS, "blank"),
    ],
)
def test_a_useless_column_is_left_out_with_a_warning_unless_named(name, values, why):
    data = loans(ROWS, **{name: values})
    task = task_for(data)
    assert features(task) == ["income", "home", "debt", "score"]
    assert [warning for warning in task.warnings if name in warning and why in warning]
    assert features(task_for(data, features=(name, "income"))) == [name, "income"]


def test_an_amount_is_no_identifier_however_distinct():
    assert "paid" in features(task_for(loans(ROWS, paid=range(1000, 1000 + 37 * ROWS, 37))))


def test_columns_with_other_roles_are_never_features():
    data = loans(ROWS, w=np.ones(ROWS))
    task = task_for(data, id_column="INCOME", protected=("home",), ignore=("debt",), weight_column="w")
    assert features(task) == ["score"]
    assert refused(data, features=("home",), protected=("home",)).field == "features"


def test_a_misspelt_column_names_its_role_and_its_near_miss():
    fault = refused(loans(ROWS), ignore=("incom",))
    assert fault.field == "ignore"
    assert "'income'" in fault.message


@pytest.mark.parametrize(
    ("labels", "classes", "positive"),
    [
        ([0.0, 1.0], (0, 1), 1),
        ([False, True], (False, True), 1),
        (Numbers(np.array([0.0, 1.0]), quoted=True), ("0", "1"), 1),
        ([1, 2], (1, 2), None),
        ([0.5, 1.5], (0.5, 1.5), None),
        (["Bad", "Good"], ("Bad", "Good"), None),
    ],
)
def test_labels_keep_their_type_and_the_positive_class_is_never_guessed(labels, classes, positive):
    task = task_for(table(x=[1, 2], y=labels))
    assert [(label, type(label)) for label in task.target.classes] == [(one, type(one)) for one in classes]
    assert task.target.positive == positive
    assert any("positive_class" in warning for warning in task.warnings) == (positive is None)


def test_a_stated_positive_class_beats_the_champions_which_beats_the_default():
    data, pillars = table(x=[1, 2], y=[0, 1]), METHODS["pillars"]

    def positive(stated, usual):
        return prepare(
            data, Roles(target="y", positive_class=stated), pillars, pillars.params(), usual
        ).target.positive

    assert [positive("1", 0), positive(None, 0), positive(None, "Bad")] == [1, 0, 1]


@pytest.mark.parametrize(
    ("request_", "field"),
    [
        ({"positive_class": 7}, "positive_class"),
        ({"target": "income"}, "target"),
        ({"weight_column": "home"}, "weight_column"),
        ({"time_column": "home"}, "time_column"),
        ({"id_column": "y"}, "id_column"),
        ({"special_values": {"home": (1,)}}, "special_values"),
        ({"features": ()}, "features"),
        ({"params": {"scale": "raw"}}, "params.scale"),
        ({"params": {"scale": "evidence"}, "target": None}, "params.scale"),
        ({"params": {"variant": "other"}}, "params.variant"),
    ],
)
def test_a_request_that_cannot_work_names_its_field(request_, field):
    assert refused(loans(ROWS), **request_).field == field


def test_one_class_is_refused():
    assert "one class" in refused(table(x=[1, 2], y=[1, 1])).message


@pytest.mark.parametrize("weight", [-1, None])
def test_a_negative_or_blank_weight_is_refused_by_row(weight):
    fault = refused(table(x=[1, 2, 3], y=[0, 1, 1], w=[1, weight, 1]), weight_column="w")
    assert (fault.row, fault.field) == (2, "w")


def test_rows_of_zero_weight_are_left_out_and_counted():
    task = task_for(table(x=[1, 2, 3], y=[0, 1, 2], w=[1, 0, 2]), weight_column="w")
    assert task.rows.places.tolist() == [0, 2]
    assert task.rows.weights.tolist() == [1, 2]
    assert task.target.classes == (0, 2)
    assert "Rows with a weight of zero are left out: 1." in task.warnings


def test_levels_that_differ_in_case_stay_apart_with_a_warning():
    task = task_for(table(rating=["AAA", "Aaa", "B"], y=[0, 1, 1]))
    assert task.rows.columns.all[0].levels == ("AAA", "Aaa", "B")
    assert "letter case" in task.warnings[0]
