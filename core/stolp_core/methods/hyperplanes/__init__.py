"""Hyperplanes: a piecewise-linear surface of planes normal to vectors between centres (Separate2Set)."""

from stolp_core.methods.hyperplanes import published, robust
from stolp_core.methods.hyperplanes.published import HyperplanesParams
from stolp_core.methods.trees.variants import Variants

HYPERPLANES = Variants(robust.RECIPE, published.admit, published.fit).method(
    "hyperplanes", "Hyperplanes", HyperplanesParams
)
