"""FRiS-TDR from a sample to its pillars, in both variants."""

import sys
from collections.abc import Iterator
from functools import reduce

import numpy as np

from stolp_core.arrays import Indices, Mask, Matrix, Matrix32
from stolp_core.methods.distances import in_chunks, thinned
from stolp_core.methods.pillars.fitted import Pillars
from stolp_core.methods.pillars.gaps import are_parted
from stolp_core.methods.pillars.params import PillarsParams
from stolp_core.methods.pillars.ranking import DETAILED, GROWTH_ROWS, NEARNESS, Ladder, chosen, scorer, sizes
from stolp_core.methods.pillars.rivalry import FAR, Objects, fris_compactness
from stolp_core.methods.pillars.scoring import Scorer
from stolp_core.methods.pillars.stopping import Growth, grow_by_rule
from stolp_core.methods.protocol import UNLABELLED, Sample, Setting, Trial

VOTE_ROWS = 50_000
CLEAR_STRUCTURE = 0.5  # in two or more columns, G of a single blob stays below this
BY_CHANCE = 0.01


def explore(sample: Sample, held_out: Matrix, params: PillarsParams, seed: int) -> Iterator[list[Trial]]:
    """Try ever longer prefixes of one growth, under each rule."""
    ladder, voters = Ladder(sample, params, seed), thinned(sample, GROWTH_ROWS, seed)
    grown = 0
    for setting in sizes(params):
        growth = ladder.growth(setting)
        if growth.size == grown:
            return
        grown, rung = growth.size, []
        size = grown * sample.points.shape[1]
        nearest = scorer(ladder.objects, growth, None).answer(held_out).margins
        if params.rule != "votes":
            rung.append(Trial(setting | {"rule": "nearest"}, size, nearest))
        if params.rule != "nearest":
            votes = scorer(ladder.objects, growth, voters).answer(held_out).margins
            for nearness in NEARNESS if int(setting.get("max_pillars", 0)) >= DETAILED else NEARNESS[:1]:
                rung.append(
                    Trial(setting | {"rule": "votes", "nearness": nearness}, size, votes + nearness * nearest)
                )
        yield rung


def fit(sample: Sample, params: PillarsParams, setting: Setting | None, seed: int) -> Pillars:
    """Grow the pillars of an explored setting or, with none, by the paper's rules."""
    if setting is None:
        source, whole = sample, Objects.of(sample, params, seed)
        objects, growth = whole, grow_by_rule(whole, params, seed)
    else:
        ladder, whole = Ladder(sample, params, seed), Objects.of(sample, params, seed)
        source, objects, growth = ladder.sample, ladder.objects, ladder.growth(setting)
    voting = (setting["rule"] if setting else params.rule) == "votes"
    rule = scorer(objects, growth, thinned(sample, VOTE_ROWS, seed) if voting else None)
    if setting and voting:
        rule = rule._replace(nearness=float(setting["nearness"]))
    rows, labels = chosen(growth)
    members, new_class = _clusters(sample, rule, many=growth.stop == "held_out")
    shapeless = _shapeless(source, params, growth, rule)
    rival = min(float(objects.virtual_rival) * objects.frame.unit, sys.float_info.max)
    return Pillars(
        **objects.frame._asdict(),
        classes=sample.classes,
        points=source.points[rows],
        labels=labels,
        rows=source.rows[rows],
        cells=source.cells[rows],
        members=members,
        new_class=new_class & (not shapeless),
        votes=rule.votes.weights,
        intercepts=rule.votes.intercepts,
        reach=rule.reach,
        nearness=rule.nearness,
        curve=np.array([(step.quality, step.compactness) for step in growth.steps]),
        stop=growth.stop,
        rival_distance=rival if objects.virtual_rival < FAR else None,
        fris_compactness=fris_compactness(whole, seed),
        notes=list(_notes(sample, params, growth, shapeless)),
    )


def _nearest(points: Matrix, rule: Scorer) -> Indices:
    chunks = in_chunks(lambda chunk: rule.answer(points[chunk]).nearest, len(points), rule.pillars.size)
    return np.concatenate(list(chunks))


def _clusters(sample: Sample, rule: Scorer, *, many: bool) -> tuple[Indices, Mask]:
    """Each pillar's number of rows, and whether its cluster is a candidate new class.

    The `many` clusters of a ranking model are too small to tell by. Such a pillar is new if more unlabelled
    rows lie nearer to it than any labelled one than chance would allow.
    """
    count, nearest, known = rule.pillars.size, _nearest(sample.points, rule), sample.labels != UNLABELLED
    members = np.bincount(nearest, minlength=count)
    new_class = (np.bincount(nearest[known], minlength=count) == 0) & (members > 0) & known.any()
    if many and new_class.any():
        strangers = _nearer_than_labels(sample.points[known], sample.points[~known], rule)
        new_class &= strangers * np.log(max(1 - known.mean(), BY_CHANCE)) < np.log(BY_CHANCE / count)
    return members, new_class


def _nearer_than_labels(labelled: Matrix, unlabelled: Matrix, rule: Scorer) -> Indices:
    """For each pillar, how many unlabelled points are nearer to it than every labelled one."""

    def distances(points: Matrix) -> Matrix32:
        return rule.pillars.distances(rule.frame.place(points))

    count = rule.pillars.size
    gaps = reduce(
        np.minimum, in_chunks(lambda chunk: distances(labelled[chunk]).min(axis=0), len(labelled), count)
    )
    nearer = in_chunks(
        lambda chunk: (distances(unlabelled[chunk]) < gaps).sum(axis=0), len(unlabelled), count
    )
    return sum(nearer, np.zeros(count, np.int64))


def _shapeless(sample: Sample, params: PillarsParams, growth: Growth, rule: Scorer) -> bool:
    """Whether `robust` doubts the clusters. G cannot choose one cluster, so its height or gaps must tell."""
    clustering = UNLABELLED in sample.labels and params.stop in (None, "compactness")
    if params.variant == "published" or params.clusters or growth.stop == "held_out" or not clustering:
        return False
    if growth.size == 1 or 2 * growth.size > len(sample.labels):  # each pillar scores 1 on itself
        return True
    compact = growth.steps[growth.size - 1].compactness >= CLEAR_STRUCTURE
    return not compact and not are_parted(sample, chosen(growth)[0], _nearest(sample.points, rule))


def _notes(sample: Sample, params: PillarsParams, growth: Growth, shapeless: bool) -> Iterator[str]:
    if shapeless:
        ending = ", so no new class is flagged" if sample.classes else ""
        yield f"The rows show no clear structure: they may well be one cluster{ending}."
    if params.clusters and growth.size < params.clusters:
        yield f"There are only {growth.size} distinct candidate points, so only that many clusters."
    if growth.stop == "max_pillars" and params.stop != "max_pillars":
        yield f"Growth reached `max_pillars`, {growth.size}, before its stopping rule was met."
    if growth.stop == "no_gain" and params.stop in (None, "accuracy") and UNLABELLED not in sample.labels:
        recognised = growth.steps[-1].recognised
        yield f"No further pillar helps: {recognised:.1%} of the rows are recognised, short of `accuracy`."
