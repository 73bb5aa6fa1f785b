"""Own space: Ignatiev and Mirzaev's selection of the features on which one object sits inside its class."""

from stolp_core.methods.own_space.fitted import OwnSpaces
from stolp_core.methods.own_space.fitting import explore, fit
from stolp_core.methods.own_space.params import OwnSpaceParams, admit
from stolp_core.methods.protocol import Method

OWN_SPACE = Method(
    name="own-space",
    title="Own feature spaces",
    params=OwnSpaceParams,
    fitted=OwnSpaces,
    admit=admit,
    explore=explore,
    fit=fit,
    scales=("blend", "rank", "standard"),
    plain_scale="range",
)
