"""Hyperplanes: a piecewise-linear surface of planes normal to vectors between centres (Separate2Set)."""

from stolp_core.methods.hyperplanes import published, robust
from stolp_core.methods.hyperplanes.params import HyperplanesParams
from stolp_core.methods.protocol import Method
from stolp_core.methods.trees.fitted import Trees
from stolp_core.methods.trees.variants import Variants

_VARIANTS = Variants(robust.RECIPE, published.admit, published.fit)

HYPERPLANES = Method[HyperplanesParams](
    name="hyperplanes",
    title="Hyperplanes",
    params=HyperplanesParams,
    fitted=Trees,
    admit=_VARIANTS.admit,
    explore=_VARIANTS.explore,
    fit=_VARIANTS.fit,
    scales=("evidence", "standard"),
    plain_scale="standard",
    linear=True,
)
