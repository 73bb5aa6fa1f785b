"""The HTTP API: one blueprint for each resource, over the use cases."""

from stolp_service.api.app import create_app

__all__ = ["create_app"]
