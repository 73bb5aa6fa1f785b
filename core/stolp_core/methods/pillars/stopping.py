"""How many pillars to keep."""

from collections.abc import Iterator
from itertools import islice
from math import isqrt
from typing import NamedTuple

from stolp_core.methods.pillars.params import PillarsParams
from stolp_core.methods.pillars.rivalry import Objects
from stolp_core.methods.pillars.search import Step, grow
from stolp_core.methods.protocol import UNLABELLED

MAX_SCAN = 50  # `robust` seeks peaks among this many pillars, or the root of the rows if that is less
ROUNDING = 1e-9  # a sum of shares may miss an exact accuracy by this


class Growth(NamedTuple):
    """The pillars grown, of which the first `size` are kept, and what ended the growth."""

    steps: list[Step]
    size: int
    stop: str  # a stopping rule, `clusters`, `held_out`, or `no_gain` when no offer raised Q


def grow_by_rule(objects: Objects, params: PillarsParams, seed: int) -> Growth:
    """Grow pillars until the paper's stopping rule, or the user's, ends it."""
    rule = params.stop or ("compactness" if UNLABELLED in objects.labels else "accuracy")
    limit = params.clusters or params.max_pillars
    growing = islice(grow(objects, params.candidates, seed, insist=bool(params.clusters)), limit)
    if params.clusters:
        steps = list(growing)
        return Growth(steps, len(steps), "clusters")
    if rule == "compactness":
        # Each pillar scores 1 on itself, so G climbs again as the pillars near the rows in number.
        scan = max(min(isqrt(len(objects.labels)), MAX_SCAN), 2 * objects.classes)
        return _by_compactness(growing, objects.classes, scan if params.variant == "robust" else 0, limit)
    steps = []
    for step in growing:
        steps.append(step)
        if (
            rule == "accuracy"
            and len(steps) >= objects.classes
            and step.recognised >= params.accuracy - ROUNDING
        ):
            return Growth(steps, len(steps), rule)
    return _ran_out(steps, limit)


def peaks(curve: list[float], classes: int) -> list[int]:
    """The numbers of pillars at which G, given from one pillar on, peaks. The first allowed may be one."""
    first = max(classes, 2)
    return [
        size
        for size in range(first, len(curve))
        if curve[size - 1] > curve[size] and (size == first or curve[size - 1] > curve[size - 2])
    ]


def _by_compactness(growing: Iterator[Step], classes: int, scan: int, limit: int) -> Growth:
    """The highest peak of G among `scan` pillars or, if there is none, the first one after."""
    steps, curve, found = [], [], []
    for step in growing:
        steps.append(step)
        curve.append(step.compactness)
        found = peaks(curve, classes)
        if found and len(steps) > scan:
            return Growth(steps, max(found, key=lambda size: curve[size - 1]), "compactness")
    best = max([*found, len(steps)], key=lambda size: curve[size - 1])
    return _ran_out(steps, limit) if best == len(steps) else Growth(steps, best, "compactness")


def _ran_out(steps: list[Step], limit: int) -> Growth:
    return Growth(steps, len(steps), "max_pillars" if len(steps) == limit else "no_gain")
