"""How a version's traffic and outcomes stand against its training, by period."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

import numpy as np

from stolp_core.credit import live
from stolp_core.model import Model
from stolp_service import registry
from stolp_service.database import Database
from stolp_service.model_cache import ModelCache
from stolp_service.monitoring import tallies
from stolp_service.monitoring.counting import catch_up
from stolp_service.monitoring.tallies import Counts
from stolp_service.schema import Json

# The first day of the period that holds a day.
PERIODS: dict[str, Callable[[date], date]] = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(days=day.weekday()),
    "month": lambda day: day.replace(day=1),
}


@dataclass(frozen=True)
class Query:
    """Days are in UTC. `since` is included and `until` is not."""

    version: str = registry.CHAMPION
    period: str = "week"
    since: date | None = None
    until: date | None = None


def monitor(database: Database, models: ModelCache, name: str, query: Query) -> Json:
    """The figures for the whole span, with their bins, and for each period with traffic, oldest first."""
    with database.read() as session:
        version = registry.resolve(session, name, query.version)
    model = models.get(version.id)
    catch_up(database, models, name)
    days = tallies.read(database, name, version.number, query.since, query.until)
    whole = nothing = Counts(np.zeros(len(model.drift), np.int64))
    periods = []
    for start, within in groupby(days, lambda tally: PERIODS[query.period](tally[0])):
        counts = sum((counts for _, counts in within), nothing)
        whole += counts
        periods.append({"start": start.isoformat()} | _figures(model, counts, with_bins=False))
    heading = {"model": name, "version": version.number, "period": query.period}
    return heading | _figures(model, whole, with_bins=True) | {"periods": periods}


def _figures(model: Model, counts: Counts, *, with_bins: bool) -> Json:
    outcomes = None if model.positive_class is None else live.summary(counts.outcomes)
    return model.drift.compare(counts.drift, with_bins) | {"outcomes": outcomes}
