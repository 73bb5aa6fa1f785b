"""Fuzzy tree: a tree of linear discriminants (Samko, Bobrova and German, 2012)."""

from stolp_core.methods.fuzzy_tree import published, robust
from stolp_core.methods.fuzzy_tree.params import FuzzyTreeParams
from stolp_core.methods.protocol import Method
from stolp_core.methods.trees.fitted import Trees
from stolp_core.methods.trees.variants import Variants

_VARIANTS = Variants(robust.RECIPE, published.admit, published.fit)

FUZZY_TREE = Method[FuzzyTreeParams](
    name="fuzzy-tree",
    title="Fuzzy tree",
    params=FuzzyTreeParams,
    fitted=Trees,
    admit=_VARIANTS.admit,
    explore=_VARIANTS.explore,
    fit=_VARIANTS.fit,
    scales=("evidence", "standard"),
    plain_scale="standard",
    linear=True,
    takes_memberships=True,
)
