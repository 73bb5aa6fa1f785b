"""The methods, by the name that routes and stored models use."""

from typing import Any

from stolp_core.methods.pillars import PILLARS
from stolp_core.methods.protocol import Method

METHODS: dict[str, Method[Any]] = {method.name: method for method in (PILLARS,)}
