"""Fuzzy tree: a tree of linear discriminants (Samko, Bobrova and German, 2012)."""

from stolp_core.methods.fuzzy_tree import published, robust
from stolp_core.methods.fuzzy_tree.published import FuzzyTreeParams
from stolp_core.methods.trees.variants import Variants

FUZZY_TREE = Variants(robust.RECIPE, published.admit, published.fit).method(
    "fuzzy-tree", "Fuzzy tree", FuzzyTreeParams, takes_memberships=True
)
