"""The scoring lane: an ASGI application that answers `predict` itself, and hands all else to Flask."""

from stolp_service.lane.app import Lane

__all__ = ["Lane"]
