"""The methods, by the name that routes and stored models use."""

from typing import Any

from stolp_core.methods.fuzzy_tree import FUZZY_TREE
from stolp_core.methods.hyperplanes import HYPERPLANES
from stolp_core.methods.own_space import OWN_SPACE
from stolp_core.methods.pillars import PILLARS
from stolp_core.methods.protocol import Auto, Method, Trainer

METHODS: dict[str, Method[Any]] = {
    method.name: method for method in (PILLARS, FUZZY_TREE, OWN_SPACE, HYPERPLANES)
}
TRAINERS: dict[str, Trainer] = {**METHODS, Auto.name: Auto(tuple(METHODS.values()))}
