"""The scoring lane: it scores straight from uvicorn's connection, and leaves all else to Flask."""

from stolp_service.lane.app import Lane

__all__ = ["Lane"]
