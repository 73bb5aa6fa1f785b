"""What a user may set on a tree of either method."""

from dataclasses import dataclass

from stolp_core.methods.params import Params, param

MAX_LEAVES = 4096


@dataclass(frozen=True, kw_only=True)
class TreeParams(Params):
    """The pruning of both variants, and the size and the softness of `robust` trees."""

    max_leaves: int = param(
        512, "`robust`: the most leaves of a tree. It chooses a size up to this.", within=(1, MAX_LEAVES)
    )
    pruning: float | None = param(
        None,
        "The significance level at which a branch is kept; 1 keeps all. "
        "By default `robust` chooses, and `published` does not prune.",
        within=(1e-9, 1),
    )
    softness: float | None = param(
        None,
        "`robust`: the width of the band in which a row takes both sides of a plane, in standard deviations. "
        "By default 0.25 on a scale with evidence, else 0.15.",
        within=(0.001, 1),
    )
