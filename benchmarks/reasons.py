"""Reasons on the public credit sets: how often the first is the exact Shapley values' first, and their time.

Run `python -m benchmarks.reasons [SET ...]` from the root, with `STOLP_TEST_DATA` set. Each method is trained
with its defaults on four folds. The rows explained are drawn from the riskier half of the fifth.
"""

import argparse
import statistics
import time

import numpy as np

from benchmarks import report
from benchmarks.cases import CREDIT, public
from stolp_core.credit.policy import Policy
from stolp_core.credit.reasons import evidence, explain
from stolp_core.credit.references import TYPICAL
from stolp_core.methods import METHODS
from tests.core.credit.exact import exact_values
from tests.core.tables import fit, table

WIDE = 20  # columns; past it, one row's exact values take millions of scores


def as_table(case):
    features = case.features.astype(object).where(case.features.notna(), None)
    return table(**{name: features[name].tolist() for name in features}, y=case.labels)


def agrees(model, cells):
    exact = exact_values(model, model.references.cells[TYPICAL], cells, model.target.positive)
    reasons = explain(model, cells[None], Policy())[0].reasons
    if not reasons:
        return exact.max() < 1e-6
    return reasons[0].feature == model.columns.all[exact.argmax()].name


def microseconds(model, rows):
    """The median time of `explain` and full `evidence` for one row alone."""
    policy, times = Policy(), []
    for cells in rows:
        start = time.perf_counter()
        explain(model, cells[None], policy)
        evidence(model, cells[None], confidential=False)
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(CREDIT))
    parser.add_argument("--rows", type=int, default=100)
    parser.add_argument("--wide-rows", type=int, default=25, help=f"for a set of over {WIDE} columns")
    arguments = parser.parse_args()
    report.heading("Same first reason, and microseconds a row", "Set", "Rows", *METHODS)
    for name in arguments.sets:
        training, test = map(as_table, public(name).folds()[0])
        results = []
        for method in METHODS:
            model = fit(training, method)
            cells = model.columns.encode_table(test)
            risky = cells[np.argsort(-model.predict(cells).probability)[: len(cells) // 2]]
            count = arguments.wide_rows if len(model.columns) > WIDE else arguments.rows
            drawn = np.random.default_rng(0).permutation(risky)[:count]
            share = np.mean([agrees(model, row) for row in drawn])
            results.append(f"{share:.0%}, {microseconds(model, risky):.0f}")
        report.row(name, str(len(drawn)), *results)


if __name__ == "__main__":
    main()
