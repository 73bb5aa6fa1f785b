"""How many requests the log holds for any model and span of time, without counting them all.

Each commit adds to a count for its second, its 4.5 minutes and its 19 hours: the spans that 9, 7 and 5 digits
of a request id name. A total is then a few hundred counts, and the entries of one broken second at each end.
"""

from typing import Any

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from stolp_service.schema import Decision, DecisionCount

DIGITS = (5, 7, 9)
SHARES = 8  # on PostgreSQL, workers that added to the same row would have to commit in turn


def between(session: Session, model: str | None, start: str, end: str) -> int:
    """The number of entries whose ids lie between two `request_ids.bound`s."""
    return max(int(session.scalar(select(_before(model, end) - _before(model, start))) or 0), 0)


def drop_before(session: Session, bound: str) -> None:
    """Drop the counts of the spans that end before a bound, below which the log is empty."""
    for digits in DIGITS:
        session.execute(
            delete(DecisionCount).filter_by(digits=digits).where(DecisionCount.prefix < bound[:digits])
        )


def _before(model: str | None, bound: str) -> ColumnElement[Any]:
    of_model = {} if model is None else {"model": model}
    rest = Decision.request_id.between(bound[: DIGITS[-1]], bound)
    total: ColumnElement[Any] = (
        select(func.count()).select_from(Decision).filter_by(**of_model).where(rest).scalar_subquery()
    )
    for wider, digits in zip((0, *DIGITS), DIGITS, strict=False):
        total += (
            select(func.coalesce(func.sum(DecisionCount.requests), 0))
            .filter_by(digits=digits, **of_model)
            .where(DecisionCount.prefix >= bound[:wider], DecisionCount.prefix < bound[:digits])
            .scalar_subquery()
        )
    return total
