"""The paper's four tables on German credit. Objects and features are numbered from 1, as printed."""

import numpy as np
import pytest

from stolp_core.methods.own_space.compactness import Step
from stolp_core.methods.own_space.search import search
from stolp_core.methods.protocol import Page
from tests.core.own_space import naive
from tests.core.tables import fit, table

# Features added, ball, connected, compactness. Two printed counts cannot be right, and are corrected here.
TABLE_1 = [
    ([9, 20], 23, 23, 0),
    ([5], 32, 31, 0.0443),
    ([6], 63, 58, 0.0829),
    ([14], 55, 54, 0.0771),
    ([12], 59, 90, 0.1286),
    ([16], 55, 85, 0.1214),  # printed 49, the size of the shell
    ([11], 77, 96, 0.1371),
    ([2], 72, 91, 0.1300),
    ([15], 63, 101, 0.1443),
]
TABLE_2 = [
    ([8, 13], 7, 7, 0),  # printed 16, which comes of rounding errors that split equal distances
    ([4], 16, 23, 0),
    ([14], 16, 24, 0),
    ([18], 18, 19, 0),
    ([11], 37, 41, 0.0586),
    ([5], 42, 48, 0.0686),
]
TABLE_3 = [
    (310, [5, 18, 10, 20, 14, 12, 11], 0.0400),
    (325, [1, 5, 12], 0.0871),
    (460, [5, 12, 1, 14, 8, 20, 2, 15, 10, 13, 18, 9, 16, 7, 19], 0.1171),
    (826, [5, 15, 20, 10, 18, 14, 17, 3, 4, 2, 8, 16, 19, 12, 7, 11], 0.0771),
    (38, [2, 5, 7, 17, 16, 4, 6], 0.0167),
    (125, [1, 5, 19, 11], 0.0167),
    (707, [5, 6, 12, 16, 2, 14, 20, 3, 18, 10, 15, 19], 0.0300),
    (827, [1, 13, 8, 18, 20, 2, 10, 17, 5, 12, 6, 9, 11], 0.0267),
]
TABLE_4 = [
    (310, [2, 14, 5], 0.2238),
    (325, [1, 3, 5], 0.3819),
    (460, [1, 5, 2, 16, 14], 0.3571),
    (826, [3, 5, 19, 9], 0.2481),
    (38, [6, 16, 20, 13, 10], 0.2090),
    (125, [1, 2, 7, 20, 15], 0.2143),
    (707, [2, 4, 20], 0.2338),
    (827, [1, 14, 20, 13, 16], 0.3014),
]


@pytest.fixture(scope="module")
def german(data_dir):
    return naive.german(data_dir / "german.csv")


@pytest.fixture(scope="module")
def model(data_dir):
    *columns, classes = naive.german_rows(data_dir / "german.csv")[1].T
    named = {
        f"X{j + 1}": column.astype(float) if j in naive.QUANTITATIVE else column
        for j, column in enumerate(columns)
    }
    return fit(table(**named, y=classes.astype(int)), "own-space", {"variant": "published"})


@pytest.mark.slow
@pytest.mark.parametrize(("row", "printed"), [(907, TABLE_1), (8, TABLE_2)])
def test_a_trained_model_tells_the_papers_step_by_step_tables(model, row, printed):
    (told,) = model.structure(Page(row=row))["objects"]
    steps = told["steps"][: len(printed)]
    found = [
        ([int(name[1:]) for name in step["added"]], step["ball"], step["connected"], round(step["value"], 4))
        for step in steps
    ]
    assert found == printed
    assert [step for step in told["steps"] if step["selected"]] == [steps[-1]]
    assert told["features"] == [name for step in steps for name in step["added"]]
    assert (told["row"], told["class"], told["value"]) == (row, 1, steps[-1]["value"])


@pytest.mark.parametrize(
    ("criterion", "row", "features", "value"),
    [("compactness", *entry) for entry in TABLE_3] + [("stability", *entry) for entry in TABLE_4],
)
def test_the_papers_own_spaces_are_found(german, criterion, row, features, value):
    (path,) = search(german, np.array([row - 1]), criterion)
    assert (path.columns[: path.size] + 1).tolist() == features
    assert round(Step(*path.steps[path.size - 1]).value, 4) == value
