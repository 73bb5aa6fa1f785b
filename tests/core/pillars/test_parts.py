"""Distances, draws and votes, each against an independent calculation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit

from stolp_core.methods import votes
from stolp_core.methods.distances import Frame, draw, thinned
from tests.core.pillars.naive import distances, sample_of


@given(st.integers(1, 700), st.integers(1, 13), st.sampled_from(["city_block", "euclidean"]))
def test_distances_match_the_plain_version(rows, coordinates, distance):
    random = np.random.default_rng(rows)
    caps = random.choice([0.5, np.inf], coordinates)
    sample = sample_of(random.normal(50, 3, (rows, coordinates)), caps=caps)
    frame = Frame.around(sample, distance)
    placed = frame.place(sample.points)
    expected = distances(sample.points[:5], sample.points, caps, distance)
    assert np.allclose(frame.targets(placed).distances(placed[:5]) * frame.unit, expected, atol=1e-5)


def test_a_draw_is_seeded_and_as_balanced_as_the_classes_allow():
    labels = np.repeat([-1, 0, 1], [500, 10, 300])
    drawn = draw(labels, 110, seed=1)
    assert np.bincount(labels[drawn] + 1).tolist() == [50, 10, 50]
    assert (np.diff(drawn) > 0).all()
    assert np.array_equal(drawn, draw(labels, 110, seed=1))
    assert not np.array_equal(drawn, draw(labels, 110, seed=2))


def test_thinning_keeps_each_class_its_weight():
    part = thinned(sample_of(np.zeros((1000, 1)), [0] * 900 + [1] * 100), 60, seed=0)
    assert np.bincount(part.labels, part.weights) == pytest.approx([900, 100])


def logistic_problem(signal):
    random = np.random.default_rng(0)
    design = random.normal(size=(600, 20)).astype(np.float32)
    labels = (random.random(600) < expit(design @ random.normal(0, signal, 20) - 1)).astype(np.int64)
    root = random.normal(size=(20, 60))
    return design, root @ root.T / 60, labels, random.integers(1, 3, 600).astype(float)


def test_votes_are_the_penalised_fit_with_the_best_laplace_evidence():
    design, penalty, labels, weights = logistic_problem(signal=0.3)
    wide = np.column_stack([design, np.ones(len(design))])

    def laplace(strength):
        prior = np.pad(strength * penalty, (0, 1))
        found = minimize(
            lambda w: weights @ np.logaddexp(0, (1 - 2 * labels) * (wide @ w)) + w @ prior @ w / 2,
            np.zeros(21),
            jac=lambda w: (weights * (expit(wide @ w) - labels)) @ wide + prior @ w,
        )
        chance = expit(wide @ found.x)
        hessian = wide.T * (weights * chance * (1 - chance)) @ wide + prior
        return -found.fun + (20 * np.log(strength) - np.linalg.slogdet(hessian)[1]) / 2, found.x

    _, expected = max(map(laplace, np.geomspace(0.1, 1000, 40)), key=lambda fit: fit[0])
    fitted = votes.fit_votes(design, penalty, labels, weights, 2)
    assert np.append(fitted.weights[0], fitted.intercepts) == pytest.approx(expected, abs=0.02)


def test_a_weight_of_two_votes_like_a_repeated_row():
    design, penalty, labels, weights = logistic_problem(signal=0.5)
    rows = np.repeat(np.arange(600), weights.astype(int))
    weighted = votes.fit_votes(design, penalty, labels, weights, 2)
    repeated = votes.fit_votes(design[rows], penalty, labels[rows], np.ones(len(rows)), 2)
    assert weighted.weights == pytest.approx(repeated.weights, abs=1e-4)


def test_votes_shrink_away_on_noise():
    design, penalty, labels, _ = logistic_problem(signal=0)
    assert np.abs(votes.fit_votes(design, penalty, labels, np.ones(600), 2).weights).max() < 0.05
