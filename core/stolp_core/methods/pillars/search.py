"""The greedy search for pillars: exact, incremental, and with no distance matrix.

Each offer, an object tried as a pillar of one class, keeps the quality Q that accepting it would give. A new
pillar moves (r1, r2) for a share of the objects only; for those, the old term leaves every offer's Q and the
new one enters. Threads divide the offers, never a sum, so the result does not depend on their number.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix32, Vector, Vector32
from stolp_core.kernels import fitting_kernel, subroutine
from stolp_core.methods.distances import Targets, draw, in_chunks, measure
from stolp_core.methods.pillars.rivalry import FAR, Neighbours, Objects, Standing, similarity
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.parallel import cores

TOLERANCE = 1e-6  # qualities this close are tied: their terms are single precision
PAIRS = 4096**2  # by default, candidates times rows stay within this
MIN_CANDIDATES = 2048
WORTH_A_THREAD = 4_000_000  # coordinate gaps; fewer are done before a thread wakes

OWN, RIVAL, CLASS = range(3)
NEAREST, SECOND, NEAREST_CLASS = range(3)


class Step(NamedTuple):
    """A new pillar, and how the set of pillars stands with it."""

    row: int
    label: int  # 0 in a sample with no labels
    quality: float  # Q
    compactness: float  # G
    recognised: float  # the weighted share of labelled rows whose nearest pillar is of their class


class State(NamedTuple):
    """Every object's position among the pillars so far."""

    labels: Indices
    shares: Vector
    stances: Matrix32  # (rows, 3): OWN is r1, RIVAL is r2, CLASS is the class that r1 leads to
    counted: Matrix32  # the stances that the offers' qualities reflect; zeros contribute nothing
    closest: Matrix32  # (rows, 3): the NEAREST and SECOND pillars of any class, and the NEAREST_CLASS
    moved: Indices  # at its start, the rows whose stance is not the counted one


class Offers(NamedTuple):
    """Each (object, class) that may become a pillar, by row and then class, which is how ties break."""

    rows: Indices
    labels: Vector32  # padded like the targets, as are the qualities
    targets: Targets
    qualities: Vector  # minus infinity once the point is a pillar


def grow(objects: Objects, candidates: int | None, seed: int, *, insist: bool = False) -> Iterator[Step]:
    """Yield the first pillar of each class, then always the offer that raises Q most.

    Growth ends when none raises it or, with `insist`, when every candidate point is a pillar.
    """
    count = len(objects.labels)
    drawn = draw(objects.labels, candidates or max(PAIRS // count, MIN_CANDIDATES), seed)
    offers, state = _offers(objects, drawn), _start(objects)
    everyone = objects.frame.targets(objects.points)
    firsts = _first_pillars(objects, offers, drawn) if objects.classes else []
    labelled = objects.shares[objects.labels != UNLABELLED].sum() or 1.0
    moved, quality = count, -np.inf
    with ThreadPoolExecutor(cores()) as pool:
        while True:
            if firsts:
                offer = firsts.pop(0)
            else:
                _recount_on(pool, objects.points, state, moved, offers)
                offer = _best(offers.qualities)
                if offers.qualities[offer] <= (-np.inf if insist else quality + TOLERANCE):
                    return
            row = int(offers.rows[offer])
            distances = everyone.padded_distances(objects.points[row : row + 1])[0]
            moved, quality, compactness, recognised = _accept(offer, distances, state, offers)
            yield Step(row, int(offers.labels[offer]), quality, compactness, recognised / labelled)


def _offers(objects: Objects, candidates: Indices) -> Offers:
    labels = objects.labels[candidates, None]
    places, classes = np.nonzero((labels == np.arange(max(objects.classes, 1))) | (labels == UNLABELLED))
    rows = candidates[places]
    targets = objects.frame.targets(objects.points[rows])
    padding = (0, len(targets.tiles) * targets.tiles.shape[2] - len(rows))
    qualities = np.pad(np.zeros(len(rows)), padding, constant_values=-np.inf)
    return Offers(rows, np.pad(classes.astype(np.float32), padding), targets, qualities)


def _start(objects: Objects) -> State:
    count = len(objects.labels)
    stances = np.full((count, 3), FAR)
    stances[:, RIVAL] = objects.virtual_rival
    stances[:, CLASS] = np.maximum(objects.labels, 0)
    closest = np.full((count, 3), FAR)
    return State(objects.labels, objects.shares, stances, np.zeros_like(stances), closest, np.arange(count))


def _best(qualities: Vector) -> int:
    return int((qualities >= qualities.max() - TOLERANCE).argmax())


def _first_pillars(objects: Objects, offers: Offers, candidates: Indices) -> list[int]:
    """For each class, the offer that does best as its only pillar while every other object defends itself."""
    neighbours = Neighbours(objects, candidates)
    labels, virtual_rival = offers.labels[: len(offers.rows)], float(objects.virtual_rival)

    def score(chunk: slice) -> Vector:
        distances = offers.targets.padded_distances(objects.points[chunk])
        return _alone(distances, labels, neighbours.standing(chunk), objects.shares[chunk], virtual_rival)

    scores = sum(in_chunks(score, len(objects.labels), len(labels)), np.zeros(len(labels)))
    firsts = []
    for label in range(objects.classes):
        firsts.append(_best(np.where(labels == label, scores, -np.inf)))
        row = offers.rows[firsts[-1]]
        # A point serves a second class only if that class has no other, and then through another row.
        scores[offers.targets.distances(objects.points[row : row + 1])[0] == 0] -= 4
        scores[offers.rows == row] = -np.inf
    return firsts


def _recount_on(pool: ThreadPoolExecutor, points: Matrix32, state: State, moved: int, offers: Offers) -> None:
    tiles = offers.targets.tiles
    parts = min(len(tiles), moved * tiles.size // WORTH_A_THREAD)
    parts = min(parts, cores()) if parts else 1
    edges = [len(tiles) * part // parts for part in range(parts + 1)]
    rows = state.moved[:moved]
    helpers = [pool.submit(_recount, points, rows, state, offers, *edges[i : i + 2]) for i in range(1, parts)]
    _recount(points, rows, state, offers, 0, edges[1])
    for helper in helpers:
        helper.result()
    state.counted[rows] = state.stances[rows]


@fitting_kernel
def _alone(
    distances: Matrix32, labels: Vector32, standing: Standing, shares: Vector, virtual_rival: float
) -> Vector:
    """These objects' part in the score of each offer as the only pillar of its class."""
    scores = np.zeros(len(labels))
    for row in range(len(distances)):
        label, own, rival = np.float32(standing.labels[row]), standing.own[row], standing.rival[row]
        share = shares[row]
        for i in range(len(labels)):
            attracted = similarity(distances[row, i], rival)
            repelled = similarity(own, min(distances[row, i], np.float32(virtual_rival)))
            scores[i] += share * (attracted if labels[i] == label else repelled)
    return scores


@subroutine
def _beside(
    own: np.float32, rival: np.float32, distance: np.float32, same_class: bool, unlabelled: bool
) -> tuple[np.float32, np.float32]:
    """An object's (r1, r2) once there is one more pillar, at `distance`.

    An unlabelled object goes over to another class's pillar if that is nearer, and its old one turns rival.
    """
    nearer = min(own, distance)
    other = max(own, distance) if unlabelled else distance
    return nearer if same_class | unlabelled else own, rival if same_class else min(rival, other)


@fitting_kernel
def _recount(points: Matrix32, rows: Indices, state: State, offers: Offers, first: int, last: int) -> None:
    """For the offers in tiles `first` to `last`, swap the counted terms of `rows` for the present ones."""
    tiles, caps, euclidean, _ = offers.targets
    width = tiles.shape[2]
    distances = np.empty(width, np.float32)
    for tile in range(first, last):
        labels = offers.labels[tile * width : (tile + 1) * width]
        qualities = offers.qualities[tile * width : (tile + 1) * width]
        for row in rows:
            measure(points[row], tiles[tile], caps, euclidean, distances)
            own, rival, label = state.stances[row, OWN], state.stances[row, RIVAL], state.stances[row, CLASS]
            old_own, old_rival = state.counted[row, OWN], state.counted[row, RIVAL]
            old_label, share = state.counted[row, CLASS], state.shares[row]
            unlabelled = state.labels[row] == UNLABELLED
            for i in range(width):
                new = similarity(*_beside(own, rival, distances[i], labels[i] == label, unlabelled))
                old = similarity(
                    *_beside(old_own, old_rival, distances[i], labels[i] == old_label, unlabelled)
                )
                qualities[i] += share * (np.float64(new) - np.float64(old))


@fitting_kernel
def _accept(offer: int, distances: Vector32, state: State, offers: Offers) -> tuple[int, float, float, float]:
    """Make the offer a pillar. Returns how many rows have moved, Q, G and the recognised rows' weight."""
    label, stances, closest = offers.labels[offer], state.stances, state.closest
    moved, quality, compactness, recognised = 0, 0.0, 0.0, 0.0
    for row in range(len(stances)):
        distance, share, unlabelled = distances[row], state.shares[row], state.labels[row] == UNLABELLED
        same_class = stances[row, CLASS] == label
        own, rival = _beside(stances[row, OWN], stances[row, RIVAL], distance, same_class, unlabelled)
        if own < stances[row, OWN]:
            stances[row, CLASS] = label
        stances[row, OWN], stances[row, RIVAL] = own, rival
        if own != state.counted[row, OWN] or rival != state.counted[row, RIVAL]:
            state.moved[moved] = row
            moved += 1
        if distance < closest[row, NEAREST]:
            closest[row, NEAREST_CLASS] = label
        closest[row, SECOND] = min(closest[row, SECOND], max(closest[row, NEAREST], distance))
        closest[row, NEAREST] = min(closest[row, NEAREST], distance)
        quality += share * similarity(own, rival)
        compactness += share * similarity(closest[row, NEAREST], closest[row, SECOND])
        recognised += share * (closest[row, NEAREST_CLASS] == state.labels[row])
    for other in range(len(offers.rows)):
        if distances[offers.rows[other]] == 0:
            offers.qualities[other] = -np.inf
    return moved, quality, compactness, recognised
