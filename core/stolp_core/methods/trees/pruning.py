"""The chi-square gate: which branches of a grown tree explain more than chance would."""

from collections.abc import Sequence

lazy from scipy.special import chdtri  # scoring processes never load SciPy

from stolp_core.methods.trees.growth import Grown
from stolp_core.methods.trees.nodes import Node


def prune(grown: Sequence[Grown], level: float) -> list[Node]:
    """The tree without the branches that fail at this significance level; at 1, none fails.

    From the bottom up, a branch with K leaves stays if 2 (its node's loss - its leaves' loss) exceeds the
    chi-square quantile(1 - level) with max(branch's freedom - node's freedom, 0) + K - 1 degrees of freedom.
    A branch's freedom is that of its leaves and its dividing planes. This is a heuristic, not an exact test.
    """
    below = [(node.score.loss, node.score.freedom, 1) for node in grown]
    figures = [{"rows": node.weight, "share": node.subject_weight / node.weight} for node in grown]
    stays = [False] * len(grown)
    for place, node in reversed(list(enumerate(grown))):
        if node.children:
            losses, freedoms, counts = zip(*(below[child] for child in node.children), strict=True)
            loss, freedom, leaves = sum(losses), sum(freedoms) + node.gate_freedom, sum(counts)
            statistic = 2 * (node.score.loss - loss)
            critical = float(chdtri(max(freedom - node.score.freedom, 0) + leaves - 1, level))
            figures[place] |= {"statistic": statistic, "critical": critical}
            if statistic > critical or level == 1:
                below[place], stays[place] = (loss, freedom, leaves), True

    tree, order = [], [0]
    for place in order:  # it lengthens as children are found
        node = grown[place]
        if stays[place]:
            exits = range(len(order), len(order) + len(node.children))
            tree.append(Node(node.kind, node.gates, exits, figures=figures[place]))
            order += node.children
        else:
            tree.append(Node("leaf", [node.score.plane], figures=figures[place]))
    return tree
