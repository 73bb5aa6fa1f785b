"""Pillars: FRiS-TDR (ZONT-09), for labelled, partly labelled and unlabelled samples."""

from stolp_core.methods.pillars.fitted import Pillars
from stolp_core.methods.pillars.fitting import explore, fit
from stolp_core.methods.pillars.params import PillarsParams, admit, alternatives
from stolp_core.methods.protocol import Method

PILLARS = Method(
    name="pillars",
    title="FRiS pillars",
    params=PillarsParams,
    fitted=Pillars,
    admit=admit,
    explore=explore,
    fit=fit,
    scales=("rank", "standard"),
    plain_scale="range",
    takes_unlabelled=True,
    alternatives=alternatives,
)
