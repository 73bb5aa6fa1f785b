"""The compiled searches against the plain ones."""

from dataclasses import replace

import numpy as np
import pytest

from stolp_core.methods.own_space.search import search
from tests.core.own_space.naive import Object, sample_of

CRITERIA = ["compactness", "stability"]


def tied_sample(seed):
    """Coarse grids, categories, columns of several coordinates, and two or three classes."""
    random = np.random.default_rng(seed)
    rows, coordinates = random.integers(4, 70), random.integers(1, 8)
    levels = random.choice([2, 3, 4, 8, 30, 1000], coordinates)
    points = random.integers(0, levels, (rows, coordinates)).astype(float)
    points[:2] = np.zeros(coordinates), levels - 1
    nominal = (random.random(coordinates) < 0.4) & (levels < 10)
    points /= np.where(nominal, 1, levels - 1)
    labels = (
        (points[:, 0] + random.normal(0, seed % 4 / 3, rows)).argsort().argsort() * (2 + seed % 2) // rows
    )
    sources = np.cumsum(random.choice([0, 1, 1, 2], coordinates))
    return sample_of(points, labels, np.where(nominal, 1, np.inf), sources)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("seed", range(24))
def test_every_step_agrees_with_plain_numpy(seed, criterion):
    sample = tied_sample(seed)
    for centre, path in enumerate(search(sample, np.arange(len(sample.labels)), criterion)):
        features, steps, size = getattr(Object(sample, centre), f"by_{criterion}")()
        assert (path.columns.tolist(), path.size) == (features, size)
        np.testing.assert_allclose(path.steps[-len(steps) :], steps, atol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_under_stability_a_weight_is_a_repeated_row(seed):
    sample = tied_sample(seed)
    counts = np.random.default_rng(seed).integers(1, 4, len(sample.labels))
    copies = np.repeat(sample.rows, counts)
    repeated = sample_of(sample.points[copies], sample.labels[copies], sample.caps, sample.sources)
    weighted = search(replace(sample, weights=counts.astype(float)), sample.rows, "stability")
    for ours, theirs in zip(weighted, search(repeated, counts.cumsum() - 1, "stability"), strict=True):
        assert ours.columns.tolist() == theirs.columns.tolist()
        np.testing.assert_allclose(ours.steps, theirs.steps)


@pytest.mark.parametrize("seed", range(0, 16, 2))
def test_under_compactness_a_friends_weight_is_a_repeated_row(seed):
    sample = tied_sample(seed)
    counts = np.where(sample.labels == 0, np.random.default_rng(seed).integers(1, 4, len(sample.labels)), 1)
    copies, centres = np.repeat(sample.rows, counts), np.flatnonzero(sample.labels == 0)
    repeated = sample_of(sample.points[copies], sample.labels[copies], sample.caps, sample.sources)
    repeated = replace(repeated, rows=copies)
    weighted = search(replace(sample, weights=counts.astype(float)), centres, "compactness")
    for ours, theirs in zip(
        weighted, search(repeated, counts.cumsum()[centres] - 1, "compactness"), strict=True
    ):
        assert ours.columns.tolist() == theirs.columns.tolist()
        np.testing.assert_allclose(ours.steps, theirs.steps)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("unit", [1e-150, 1e18])
def test_the_unit_of_the_coordinates_changes_no_own_space(criterion, unit):
    sample = tied_sample(5)
    scaled = replace(sample, points=sample.points * unit, caps=sample.caps * unit)
    paths = [[path.columns.tolist() for path in search(one, one.rows, criterion)] for one in (sample, scaled)]
    assert paths[0] == paths[1]
