import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from stolp_core.calibration import calibrate
from stolp_core.credit.points import PointsScale


def drawn(classes, rows=400):
    random = np.random.default_rng(classes)
    margins = random.normal(size=(rows, classes))
    labels = (3 * margins + np.arange(classes) + random.gumbel(size=margins.shape)).argmax(axis=1)
    return margins, labels, random.integers(1, 4, rows).astype(float)


@pytest.mark.parametrize("classes", [2, 5])
def test_calibration_agrees_with_a_general_optimiser_on_repeated_rows(classes):
    margins, labels, weights = drawn(classes)
    repeated = np.repeat(np.arange(len(labels)), weights.astype(int))
    counts = np.bincount(labels[repeated])[labels[repeated], None]
    own = np.eye(classes)[labels[repeated]]
    targets = own * (counts + 1) / (counts + 2) + (1 - own) / (counts + 2) / (classes - 1)
    best = minimize(
        lambda point: -np.sum(targets * log_softmax(point[0] * margins[repeated] + point[1:], axis=1)),
        np.zeros(classes + 1),
    ).x
    np.testing.assert_allclose(
        calibrate(margins, labels, weights).probabilities(margins),
        softmax(best[0] * margins + best[1:], axis=1),
        atol=2e-3,
    )


def test_separated_classes_are_not_called_certain():
    margins = np.array([[1.0, 0.0]] * 8 + [[0.0, 1.0]] * 8)
    calibration = calibrate(margins, np.repeat([0, 1], 8), np.ones(16))
    assert calibration.probabilities(margins)[0, 0] == pytest.approx(9 / 10, abs=2e-3)


@pytest.mark.parametrize("sign", [-1, 0])
def test_backward_or_constant_margins_give_the_base_rate(sign):
    margins, labels, weights = drawn(2)
    probabilities = calibrate(sign * margins, labels, weights).probabilities(sign * margins)
    np.testing.assert_allclose(probabilities[:, 1], np.average(labels, weights=weights), atol=0.005)


def test_twenty_points_double_the_odds_from_600_at_fifty_to_one():
    assert PointsScale().points(np.array([1 / 51, 1 / 101, 0.05, 0.0])).tolist() == [600, 620, 572, 886]
