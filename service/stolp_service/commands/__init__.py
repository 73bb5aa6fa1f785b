"""The commands that are clients of a running service. They know its HTTP API, and nothing of its code."""

from stolp_service.commands import keys, registry, scoring, training

COMMANDS = (
    training.train,
    training.methods,
    scoring.predict,
    registry.models,
    registry.inspect,
    registry.promote,
    registry.export,
    registry.import_,
    keys.keys,
)
