"""Fitting a tree method: `robust` grows, prunes and tries the sizes on the way; `published` is its own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stolp_core.arrays import Matrix
from stolp_core.methods.protocol import Method, Sample, Setting, Shape, Trial
from stolp_core.methods.trees.design import design_for, sides
from stolp_core.methods.trees.fitted import Trees
from stolp_core.methods.trees.growth import Group, Growth, Manner, Recipe
from stolp_core.methods.trees.params import MAX_LEAVES, TreeParams
from stolp_core.methods.trees.pruning import prune

SIZES = (8, 32, 128, 512, 2048)
UNPRUNED = 1.0
USUAL_PRUNING = 0.5

FREE = Manner(root_stiffness=None, stiffness=1.0, softness=0.15, max_leaves=MAX_LEAVES)
# The sum of the evidence is a good model already, so a tree starts from it and departs with care.
ANCHORED = Manner(root_stiffness=1000.0, stiffness=30.0, softness=0.25, max_leaves=MAX_LEAVES)


@dataclass(frozen=True)
class Variants:
    """A method's recipe for `robust`, and its paper's algorithm, as the functions of a `Method`."""

    recipe: Recipe
    admit_published: Callable[[Shape, Any], None]
    fit_published: Callable[[Sample, Any, int], Trees]

    def method(
        self, name: str, title: str, params: type[TreeParams], takes_memberships: bool = False
    ) -> Method[Any]:
        return Method(
            name=name,
            title=title,
            params=params,
            fitted=Trees,
            admit=self.admit,
            explore=self.explore,
            fit=self.fit,
            scales=("evidence", "standard"),
            plain_scale="standard",
            linear=True,
            takes_memberships=takes_memberships,
        )

    def admit(self, shape: Shape, params: TreeParams) -> None:
        if params.variant == "published":
            self.admit_published(shape, params)

    def explore(self, sample: Sample, held: Matrix, params: TreeParams, seed: int) -> Iterator[list[Trial]]:
        """A lone root, then ever larger trees of one growth, each whole and then pruned."""
        growths = self._roots(sample, params, seed)
        levels = (UNPRUNED, USUAL_PRUNING) if params.pruning is None else (params.pruning,)
        for leaves in sorted({min(size, params.max_leaves) for size in (1, *SIZES, MAX_LEAVES)}):
            rung = []
            for level in levels if leaves > 1 else levels[:1]:
                trees = _trees(growths, sample, leaves, level)
                size = trees.nodes.planes.size
                rung.append(Trial({"leaves": leaves, "pruning": level}, size, trees.judge(held).margins))
            yield rung

    def fit(self, sample: Sample, params: TreeParams, setting: Setting | None, seed: int) -> Trees:
        """Without a setting from `explore`, a `robust` tree is grown in full and pruned."""
        if params.variant == "published":
            return self.fit_published(sample, params, seed)
        setting = setting or {"leaves": params.max_leaves, "pruning": params.pruning or USUAL_PRUNING}
        growths = self._roots(sample, params, seed)
        return _trees(growths, sample, int(setting["leaves"]), float(setting["pruning"]))

    def _roots(self, sample: Sample, params: TreeParams, seed: int) -> dict[int, Growth]:
        order = np.random.default_rng(seed).permutation(len(sample.labels))
        subjects = [1] if sample.classes == 2 else list(range(sample.classes))
        if sample.additive is None:
            manner, designs = FREE, [design_for(sample, order, None)] * len(subjects)
        else:
            manner, designs = ANCHORED, [design_for(sample, order, own) for own in sample.additive]
        manner = manner._replace(softness=params.softness or manner.softness, max_leaves=params.max_leaves)
        if sample.memberships is not None and sample.additive is not None:
            # The evidence knows nothing of memberships, so the root must be free to leave it.
            manner = manner._replace(root_stiffness=manner.stiffness)
        growths = {}
        for subject, (matrix, basis, prior) in zip(subjects, designs, strict=True):
            targets, weights = sides(sample, subject)
            group = Group(matrix, targets[order], weights[order])
            growths[subject] = Growth(group, basis, prior, self.recipe, manner)
        return growths


def _trees(growths: dict[int, Growth], sample: Sample, leaves: int, level: float) -> Trees:
    for growth in growths.values():
        growth.grow(leaves)
    pruned = {subject: prune(growth.nodes, level) for subject, growth in growths.items()}
    return Trees.of(pruned, sample.points.shape[1], soft=True)
