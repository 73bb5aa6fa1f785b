"""The published algorithm, against its worked examples and the plain version."""

import numpy as np
import pytest

from stolp_core.methods import distances
from stolp_core.methods.pillars import PILLARS, search
from stolp_core.methods.pillars.params import PillarsParams
from tests.core.pillars.naive import Naive, sample_of

POINTS = [(0, 0), (1, 0), (0, 2), (2, 1), (7, 7), (8, 6), (9, 9), (6, 9), (0, 9), (1, 11), (2, 8)]
MIXED = [0, -1, -1, 0, 1, -1, -1, -1, -1, -1, -1]
LABELLED = [0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0]


def published(sample, **params):
    return PILLARS.fit(sample, PillarsParams(variant="published", **params), None, 0)


@pytest.mark.parametrize(
    ("labels", "rows", "classes", "qualities", "compactness"),
    [
        (MIXED, [1, 5, 9, 7], [0, 1, 0, 1], [0.3755, 0.5680, 0.6407], [0.5943, 0.6540, 0.6470]),
        (LABELLED, [1, 5, 9, 7], [0, 1, 0, 1], [0.5323, 0.6750, 0.7309], [0.5943, 0.6540, 0.6470]),
        (None, [11, 1, 5, 7], [0, 0, 0, 0], [0.0608, 0.3533, 0.5558, 0.6286], [0.5779, 0.6284, 0.6420]),
    ],
)
def test_the_worked_examples_are_reproduced(labels, rows, classes, qualities, compactness):
    fitted = published(sample_of(POINTS, labels), rival_distance=6, stop="max_pillars", max_pillars=4)
    assert (fitted.rows + 1).tolist() == rows
    assert fitted.labels.tolist() == classes
    assert fitted.curve[-len(qualities) :, 0] == pytest.approx(qualities, abs=5e-5)
    assert fitted.curve[1:, 1] == pytest.approx(compactness, abs=5e-5)


@pytest.mark.parametrize(
    ("labels", "rows"), [(MIXED, [1, 5, 9]), (LABELLED, [1, 5, 9]), (None, [11, 1, 5, 7, 9])]
)
def test_compactness_stops_at_its_first_peak(labels, rows):
    fitted = published(sample_of(POINTS, labels), rival_distance=6, stop="compactness")
    assert (fitted.rows + 1).tolist() == rows
    assert len(fitted.curve) == len(rows) + 1


def test_a_cluster_without_labels_is_a_candidate_new_class():
    sample = sample_of(POINTS, MIXED)
    verdict = published(sample, rival_distance=6).judge(sample.points)
    assert verdict.new_class.tolist() == [False] * 8 + [True] * 3


@pytest.mark.parametrize("distance", ["city_block", "euclidean"])
@pytest.mark.parametrize(("classes", "hidden"), [(0, 1), (2, 0), (4, 0), (2, 0.6), (3, 0.4)])
@pytest.mark.parametrize("seed", range(4))
def test_the_search_picks_the_pillars_of_the_plain_version(seed, classes, hidden, distance):
    random = np.random.default_rng(seed)
    rows, coordinates = 36, 2 + 2 * seed
    points = (
        random.normal(size=(rows, coordinates)) if seed % 2 else random.integers(0, 6, (rows, coordinates))
    )
    labels = np.where(random.random(rows) < hidden, -1, random.integers(0, max(classes, 1), rows))
    labels[:classes] = range(classes)
    caps = np.where(np.arange(coordinates) % 3 == 2, 1, np.inf)
    sample = sample_of(points, labels, random.integers(1, 4, rows), caps)
    naive = Naive(sample, distance, virtual=3)
    expected = naive.grow(12)

    fitted = published(sample, distance=distance, rival_distance=3, stop="max_pillars", max_pillars=12)

    assert list(zip(fitted.rows, fitted.labels, strict=True)) == expected
    assert fitted.summary()["quality"] == pytest.approx(naive.quality(expected), abs=1e-6)
    assert fitted.fris_compactness == pytest.approx(naive.compactness(), abs=1e-6)


def test_neither_cores_nor_tiles_change_the_result(monkeypatch):
    random = np.random.default_rng(0)
    sample = sample_of(random.normal(size=(900, 7)), random.integers(-1, 3, 900))
    monkeypatch.setattr(search, "WORTH_A_THREAD", 1)
    fits = []
    for cores, width in (1, 4096), (3, 64):
        monkeypatch.setattr(search, "cores", lambda cores=cores: cores)
        monkeypatch.setattr(distances, "cores", lambda cores=cores: cores)
        monkeypatch.setattr(distances, "TILE_WIDTH", width)
        fits.append(published(sample, clusters=40))
    assert np.array_equal(fits[0].rows, fits[1].rows)
    assert np.array_equal(fits[0].curve, fits[1].curve)


@pytest.mark.parametrize("distance", ["city_block", "euclidean"])
@pytest.mark.parametrize(("factor", "shift"), [(1e-300, 0), (1.5e307, 0), (1, 1e15)])
def test_the_size_of_raw_coordinates_does_not_matter(factor, shift, distance):
    plain = published(sample_of(POINTS, LABELLED), distance=distance, clusters=4)
    sample = sample_of(np.array(POINTS) * factor + shift, LABELLED)
    fitted = published(sample, distance=distance, clusters=4)
    assert np.array_equal(fitted.rows, plain.rows)
    assert fitted.judge(sample.points).labels.tolist() == LABELLED


def test_one_huge_outlier_does_not_flatten_the_other_rows():
    sample = sample_of([*POINTS, (1e300, -1e300)], [*LABELLED, 1])
    assert (
        published(sample, distance="euclidean", accuracy=1).judge(sample.points).labels[:11].tolist()
        == LABELLED
    )


def test_accuracy_stops_as_soon_as_the_share_is_recognised():
    random = np.random.default_rng(1)
    points = random.normal(size=(200, 2))
    sample = sample_of(points, points[:, 0] * points[:, 1] > 0)
    fitted = published(sample, accuracy=0.9)
    shorter = published(sample, accuracy=0.9, max_pillars=len(fitted.rows) - 1)
    assert np.mean(fitted.judge(points).labels == sample.labels) >= 0.9
    assert np.mean(shorter.judge(points).labels == sample.labels) < 0.9
    assert "max_pillars" in shorter.warnings()[0]


def test_an_exact_count_stops_at_the_distinct_points():
    fitted = published(sample_of([(0,), (1,), (5,)] * 4), clusters=5)
    assert sorted(fitted.points[:, 0]) == [0, 1, 5]
    assert fitted.members.tolist() == [4, 4, 4]
    assert "only 3" in fitted.warnings()[0]
