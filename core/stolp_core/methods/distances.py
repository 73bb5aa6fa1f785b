"""Distances between points, and the seeded draws that bound their number.

Distances are single precision, summed over the coordinates in order and vectorised *across* the points
measured to, so a distance is the same to the last bit wherever and however often it is computed.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from stolp_core.arrays import Indices, Matrix, Matrix32, Vector, Vector32
from stolp_core.kernels import inlined, scoring_kernel
from stolp_core.methods.protocol import Sample
from stolp_core.parallel import cores

DistanceName = Literal["city_block", "euclidean"]
Tiles = np.ndarray[tuple[int, int, int], np.dtype[np.float32]]  # (tiles, coordinates, points in a tile)

EDGE = 2.0**50  # placed coordinates stop here, so that a sum of their squares is finite
UNROLL = 4  # coordinates added per pass over a tile
LANES = 64  # a tile's width is a multiple of this, which leaves the vectorised loop no remainder
TILE_WIDTH = 256  # a tile of a few dozen coordinates stays in the first-level cache
CHUNK_CELLS = 2**18  # a chunk of a distance table stays in the second-level cache


class Targets(NamedTuple):
    """Placed points to measure to, laid out for the kernels. The last tile is padded."""

    tiles: Tiles
    caps: Vector32
    euclidean: bool
    size: int

    def distances(self, points: Matrix32) -> Matrix32:
        """From placed points, in the frame's unit: (points, targets)."""
        return self.padded_distances(points)[:, : self.size]

    def padded_distances(self, points: Matrix32) -> Matrix32:
        """The same with the padding's columns left on: contiguous, as kernels need."""
        return _table(points, self.tiles, self.caps, self.euclidean)


class Frame(NamedTuple):
    """A shift and a power-of-two unit that bring any finite coordinates within single precision."""

    origin: Vector
    unit: float
    caps: Vector
    distance: DistanceName

    @classmethod
    def around(cls, sample: Sample, distance: DistanceName) -> Frame:
        """The frame of a sample's typical row. Medians keep an outlier from flattening the other rows."""
        points = sample.points[:: 1 + len(sample.points) // 512]
        origin = np.sort(points, axis=0)[len(points) // 2]
        half_gaps = np.minimum(np.abs(points / 2 - origin / 2), sample.caps / 2).max(axis=1, initial=0)
        half_gaps = np.sort(half_gaps[half_gaps > 0])
        typical = half_gaps[len(half_gaps) // 2] if len(half_gaps) else 1.0
        return cls(origin, 2.0 ** (int(np.frexp(typical)[1]) - 1), sample.caps, distance)

    def place(self, points: Matrix) -> Matrix32:
        """The points in this frame, padded with zeros to a multiple of `UNROLL` coordinates."""
        return _place(np.ascontiguousarray(points), self.origin, self.unit)

    def targets(self, placed: Matrix32) -> Targets:
        """Lay placed points out to be measured to."""
        size, coordinates = placed.shape
        count = -(-size // TILE_WIDTH)
        width = LANES * -(-size // (count * LANES))
        tiles = _aligned_zeros(count * coordinates * width).reshape(count, coordinates, width)
        for tile, start in zip(tiles, range(0, size, width), strict=True):
            tile[:, : size - start] = placed[start : start + width].T
        caps = _place(self.caps[None], np.zeros_like(self.caps), self.unit)[0]
        return Targets(tiles, caps, self.distance == "euclidean", size)


def in_chunks[Result](work: Callable[[slice], Result], rows: int, width: int) -> Iterator[Result]:
    """`work` on successive slices of a (rows, width) table that is never whole in memory, on all cores."""
    step = max(CHUNK_CELLS // width, 16)
    chunks = [slice(start, start + step) for start in range(0, rows, step)]
    if min(cores(), len(chunks)) <= 1:
        yield from map(work, chunks)
    else:
        with ThreadPoolExecutor(cores()) as pool:
            yield from pool.map(work, chunks)


def draw(labels: Indices, count: int, seed: int) -> Indices:
    """Up to `count` rows in ascending order, shared as equally among the labels as their sizes allow.

    Every label gets a row, whatever the count. The unlabelled rows are one more label.
    """
    if count >= len(labels):
        return np.arange(len(labels))
    random = np.random.default_rng(seed)
    groups, sizes = np.unique(labels, return_counts=True)
    drawn = []
    for done, group in enumerate(np.argsort(sizes, kind="stable")):
        share = min(sizes[group], max(count // (len(groups) - done), 1))
        drawn.append(random.choice(np.flatnonzero(labels == groups[group]), share, replace=False))
        count -= share
    return np.sort(np.concatenate(drawn))


def thinned(sample: Sample, count: int, seed: int) -> Sample:
    """A `draw` from the sample, reweighted so that every class keeps its total weight."""
    if count >= len(sample.labels):
        return sample
    kept = draw(sample.labels, count, seed)
    labels, weights = sample.labels[kept], sample.weights[kept]
    totals = np.bincount(sample.labels + 1, sample.weights)[labels + 1]
    return replace(
        sample,
        points=sample.points[kept],
        labels=labels,
        weights=weights / np.bincount(labels + 1, weights)[labels + 1] * totals,
        rows=sample.rows[kept],
        cells=sample.cells[kept],
    )


def _aligned_zeros(size: int) -> Vector32:
    """Zeros that start on a 64-byte cache line, so that no vector load straddles two."""
    spare = np.zeros(size + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:size]


@inlined
def measure(point: Vector32, tile: Matrix32, caps: Vector32, euclidean: bool, out: Vector32) -> None:
    """Write the distances from a placed point to the points of one tile."""
    width = tile.shape[1]
    for i in range(width):
        out[i] = 0
    for block in range(len(point) // UNROLL):
        j = block * UNROLL
        x0, x1, x2, x3 = point[j], point[j + 1], point[j + 2], point[j + 3]
        cap0, cap1, cap2, cap3 = caps[j], caps[j + 1], caps[j + 2], caps[j + 3]
        for i in range(width):
            a = min(abs(tile[j, i] - x0), cap0)
            b = min(abs(tile[j + 1, i] - x1), cap1)
            c = min(abs(tile[j + 2, i] - x2), cap2)
            d = min(abs(tile[j + 3, i] - x3), cap3)
            out[i] += (a * a + b * b) + (c * c + d * d) if euclidean else (a + b) + (c + d)
    if euclidean:
        for i in range(width):
            out[i] = np.sqrt(out[i])


@scoring_kernel
def _place(points: Matrix, origin: Vector, unit: float) -> Matrix32:
    rows, coordinates = points.shape
    placed = np.empty((rows, -(-coordinates // UNROLL) * UNROLL), np.float32)
    for row in range(rows):
        for j in range(coordinates):
            halved = (points[row, j] / 2 - origin[j] / 2) / unit  # the whole difference could overflow
            placed[row, j] = min(max(2 * halved, -EDGE), EDGE)
        for j in range(coordinates, placed.shape[1]):
            placed[row, j] = 0
    return placed


@scoring_kernel
def _table(points: Matrix32, tiles: Tiles, caps: Vector32, euclidean: bool) -> Matrix32:
    count, _, width = tiles.shape
    table = np.empty((len(points), count * width), np.float32)
    for tile in range(count):
        for row in range(len(points)):
            measure(points[row], tiles[tile], caps, euclidean, table[row, tile * width : (tile + 1) * width])
    return table
