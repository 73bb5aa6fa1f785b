"""From a sample to own spaces and their votes, in both variants."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stolp_core.arrays import Matrix
from stolp_core.methods.distances import draw, thinned
from stolp_core.methods.own_space.balls import covers
from stolp_core.methods.own_space.committee import Committee
from stolp_core.methods.own_space.fitted import OwnSpaces, Space
from stolp_core.methods.own_space.growth import SOFTNESS
from stolp_core.methods.own_space.metric import grain_of
from stolp_core.methods.own_space.params import Criterion, OwnSpaceParams
from stolp_core.methods.own_space.search import RADIUS, VALUE, search
from stolp_core.methods.protocol import Sample, Setting, Trial
from stolp_core.methods.votes import fit_votes

SIZES = (8, 32, 128, 384, 1024, 2048)
UNEXPLORED_SIZE = 32
COMPACT_CENTRES = 256
COMPACT_SEARCH_ROWS = 512
COMPACT_VOTE_ROWS = 16_384


def explore(sample: Sample, held_out: Matrix, params: OwnSpaceParams, seed: int) -> Iterator[list[Trial]]:
    """Try ever longer prefixes of one growth."""
    if params.criterion == "compactness":
        fitted = _compact(sample, params, seed)
        yield [
            Trial({"centres": min(params.max_centres, COMPACT_CENTRES)}, 0, fitted.judge(held_out).margins)
        ]
        return
    committee, margins, judged = Committee(sample, seed), np.zeros((len(held_out), sample.classes)), 0
    for size in (*(size for size in SIZES if size < params.max_centres), params.max_centres):
        committee.grow_to(size)
        margins, judged = margins + committee.fitted(judged).judge(held_out).margins, len(committee.spaces)
        yield [Trial({"centres": size}, judged * sample.points.shape[1], margins)]


def fit(sample: Sample, params: OwnSpaceParams, setting: Setting | None, seed: int) -> OwnSpaces:
    if params.variant == "published":
        return _published(sample, params.chosen_criterion)
    if params.criterion == "compactness":
        return _compact(sample, params, seed)
    committee = Committee(sample, seed)
    committee.grow_to(int(setting["centres"]) if setting else min(UNEXPLORED_SIZE, params.max_centres))
    return committee.fitted()


def _published(sample: Sample, criterion: Criterion) -> OwnSpaces:
    """Every object's ball votes for its class by its value; each class's votes add up to 1."""
    paths, grain = search(sample, np.arange(len(sample.labels)), criterion), grain_of(sample)
    kept = np.array([path.steps[path.size - 1] for path in paths])
    # The edge falls between two grains: a ball of stability is closed, and one of compactness open.
    radii = kept[:, RADIUS] + (grain if criterion == "stability" else -grain) / 2
    spaces = [Space(row, path, radii[row], grain / 1024) for row, path in enumerate(paths)]
    votes = (sample.labels == np.arange(sample.classes)[:, None]) * kept[:, VALUE].clip(0) * sample.weights
    totals = votes.sum(axis=1, keepdims=True)
    unvoted = OwnSpaces.of(sample, spaces, criterion, every_row=True)
    return replace(unvoted, votes=votes / np.where(totals > 0, totals, 1))


def _compact(sample: Sample, params: OwnSpaceParams, seed: int) -> OwnSpaces:
    """The paper's search by compactness for a balanced draw of centres, with soft edges and fitted votes."""
    few, voters = thinned(sample, COMPACT_SEARCH_ROWS, seed), thinned(sample, COMPACT_VOTE_ROWS, seed)
    centres, grain = draw(few.labels, min(params.max_centres, COMPACT_CENTRES), seed), grain_of(few)
    spaces = []
    for row, path in zip(centres.tolist(), search(few, centres, "compactness"), strict=True):
        radius = max(path.steps[path.size - 1, RADIUS], grain)
        spaces.append(Space(row, path, radius, SOFTNESS * radius))
    unvoted = OwnSpaces.of(few, spaces, "compactness")
    design = covers(voters.points, unvoted.balls).astype(np.float32)
    votes, intercepts = fit_votes(design, np.eye(len(spaces)), voters.labels, voters.weights, sample.classes)
    silent = sample.classes - len(votes)  # of two classes, the first has no votes of its own
    return replace(
        unvoted, votes=np.pad(votes, ((silent, 0), (0, 0))), intercepts=np.pad(intercepts, (silent, 0))
    )
