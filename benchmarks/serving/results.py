"""The figures of every round, their medians, and the targets that they meet or miss."""

import math
from collections import defaultdict
from statistics import median

from benchmarks.report import heading, row
from benchmarks.serving.ours import title
from benchmarks.serving.peers import BARE, MODEL_SERVERS, VALIDATED

MANY = "1 row, 64 connections, req/s"
SINGLE = "1 row, 1 connection, p50 ms"
BATCH = "1,000 rows, 4 connections, req/s"
START = "Start to first answer, s"
MEMORY = "Scoring processes, PSS MB"
ALL_MEMORY = "All processes, PSS MB"
REASONS = "With reasons, p50 ms"
IDLE = "Idle, p99 ms"
BUSY = "While training, p99 ms"


class Results:
    def __init__(self):
        self._rounds = defaultdict(lambda: defaultdict(list))

    def add(self, name, measure, value):
        self._rounds[name][measure].append(value)

    def show(self, caption, *measures):
        """A table of the servers that have the last of these measures."""
        heading(caption, "Server", *measures)
        for name in self._rounds:
            if self._medians(measures[-1], name):
                row(name, *(_figure(self._medians(measure, name)[0]) for measure in measures))

    def show_targets(self, methods):
        heading("Targets", "Ratio", "Target", *methods)
        for caption, logged, measure, rivals, rival, times in (
            ("Log on, 1 row", True, MANY, MODEL_SERVERS, "the best model server", 50),
            ("Log on, 1 row", True, MANY, [VALIDATED], VALIDATED, 2),
            ("Log on, 1,000 rows", True, BATCH, MODEL_SERVERS, "the best model server", 4),
            ("Log on, 1,000 rows", True, BATCH, [VALIDATED], VALIDATED, 2),
            ("Log off, 1 row", False, MANY, [BARE], BARE, 2),
            ("Log off, 1,000 rows", False, BATCH, [BARE], BARE, 2),
        ):
            best = max(self._medians(measure, *rivals), default=None)
            ratios = [_ratio(self._ours(measure, method, logged), best) for method in methods]
            _verdicts(f"{caption}: req/s against {rival}", ratios, least=times)
        for caption, measure, base, times in (
            ("Time with reasons against none", REASONS, SINGLE, 5),
            ("p99 while training against idle", BUSY, IDLE, 3),
        ):
            ratios = [_ratio(self._ours(measure, method), self._ours(base, method)) for method in methods]
            _verdicts(caption, ratios, most=times)
        for caption, measure in (("Start", START), ("Memory", MEMORY)):
            best = min(self._medians(measure, *MODEL_SERVERS), default=None)
            ratios = [_ratio(best, self._ours(measure, method)) for method in methods]
            _verdicts(f"{caption}: the best model server's against ours", ratios, least=2)

    def _medians(self, measure, *names):
        return [median(values) for name in names if (values := self._rounds.get(name, {}).get(measure))]

    def _ours(self, measure, method, logged=True):
        return next(iter(self._medians(measure, title(method, logged))), None)


def _ratio(above, below):
    """NaN, which meets no target, if the server could not keep the pace even when idle."""
    if above is None or below is None:
        return None
    return above / below if math.isfinite(below) else math.nan


def _verdicts(caption, ratios, least=0, most=math.inf):
    cells = (
        "not run" if ratio is None else f"{ratio:.2f}x {'met' if least <= ratio <= most else '**missed**'}"
        for ratio in ratios
    )
    row(caption, f"at least {least}x" if least else f"at most {most}x", *cells)


def _figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
