"""What a user may set."""

from dataclasses import dataclass

from stolp_core.methods.fuzzy_tree.published import PublishedParams
from stolp_core.methods.trees.params import TreeParams


@dataclass(frozen=True, kw_only=True)
class FuzzyTreeParams(PublishedParams, TreeParams):
    """The parameters of both variants."""
