"""Drift and live performance, from daily tallies of the decision log. Nothing here is on the scoring path."""

from stolp_service.monitoring.counting import catch_up

__all__ = ["catch_up"]
