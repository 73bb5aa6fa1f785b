"""How one column's values are spread over the training rows. Every scale is drawn from this."""

from dataclasses import dataclass

import numpy as np

from stolp_core.arrays import Indices, Vector
from stolp_core.rows import Rows
from stolp_core.scales.scale import ORDINARY, count_states, states_of


@dataclass(frozen=True)
class Profile:
    """Blanks, special values and levels are *states*; they never enter `values`."""

    source: int
    categorical: bool
    states: Indices  # (rows,) each row's state, or ORDINARY
    state_weights: Vector  # (states,)
    values: Vector  # the distinct ordinary numbers, ascending; a lone 0 if there are none
    value_weights: Vector

    def quantiles(self, shares: Vector) -> Vector:
        """Weighted quantiles of the ordinary numbers, each of them a value that occurs."""
        reached = np.cumsum(self.value_weights)
        places: Indices = np.searchsorted(reached[:-1], shares * reached[-1])
        return self.values[places]

    def knots(self, count: int) -> Vector:
        """Up to `count` values at even quantiles, the lowest and the highest among them."""
        return (
            self.values if len(self.values) <= count else np.unique(self.quantiles(np.linspace(0, 1, count)))
        )

    def ranks(self, knots: Vector) -> Vector:
        """The weighted mid-ranks, in [0, 1], of values that occur."""
        ranks: Vector = (np.cumsum(self.value_weights) - self.value_weights / 2) / self.value_weights.sum()
        return ranks[np.searchsorted(self.values, knots)]

    def commonest_states(self, count: int) -> Indices:
        """Up to `count` of the states that occur, in their own order."""
        heaviest = np.argsort(-self.state_weights, kind="stable")[:count]
        return np.sort(heaviest[self.state_weights[heaviest] > 0])


def profile(rows: Rows, source: int) -> Profile:
    column, cells = rows.columns.all[source], rows.cells[:, source].copy()
    states = states_of(column, cells)
    state_weights = np.bincount(states + 1, rows.weights, count_states(column) + 1)[1:]
    values, value_weights = np.zeros(1), np.ones(1)
    if (ordinary := states == ORDINARY).any():
        values, places = np.unique(cells[ordinary], return_inverse=True)
        value_weights = np.bincount(places, rows.weights[ordinary]).astype(np.float64)
    return Profile(
        source, column.type == "category", states, state_weights.astype(np.float64), values, value_weights
    )
