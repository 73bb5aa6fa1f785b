import numpy as np
import pytest

from stolp_core.legend import Legend
from stolp_core.scales.survey import Survey
from tests.core.tables import loans, task_for


def term_value(term, record):
    """A term as a reader of the structure would compute it."""
    value = record[term["column"]]
    if term["kind"] == "indicator":
        return float(value == term["value"])
    if value in (states := dict(term["states"])):
        return states[value]
    if "curve" in term:
        return np.interp(value, *np.transpose(term["curve"]))
    return np.clip(value, *term.get("clipped_to", (-np.inf, np.inf)))


@pytest.mark.parametrize("name", ["range", "standard", "rank", "evidence", "blend"])
def test_a_plane_told_in_the_users_units_has_the_same_values(name):
    rows = task_for(loans(60), special_values={"score": (-9, -7)}).rows
    scale = Survey(rows, 0).scale(name, linear=True)
    legend = Legend(scale, (0, 1))
    coefficients = np.random.default_rng(0).normal(size=len(scale.curves))
    plane, terms = legend.plane(0.5, coefficients), legend.terms()
    told = [
        plane["intercept"]
        + sum(plane["coefficients"][term["name"]] * term_value(term, record) for term in terms)
        for record in map(legend.values, rows.cells)
    ]
    np.testing.assert_allclose(told, 0.5 + scale.apply(rows.cells) @ coefficients, atol=1e-9)
