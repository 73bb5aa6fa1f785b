"""What a user may set."""

from dataclasses import dataclass

from stolp_core.methods.hyperplanes.published import PublishedParams
from stolp_core.methods.trees.params import TreeParams


@dataclass(frozen=True, kw_only=True)
class HyperplanesParams(PublishedParams, TreeParams):
    """The parameters of both variants."""
