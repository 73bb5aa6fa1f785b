"""What a policy would have done with the held-out rows."""

import math
from typing import NamedTuple

from stolp_core.credit.policy import Decision, Policy
from stolp_service.schema import Json


class Outcome(NamedTuple):
    """The rows that get one decision. The rates are None where there are no such rows."""

    decision: Decision
    share: float  # of all rows
    bad_rate: float | None
    share_of_bad: float | None  # of all bad rows


class Effect(NamedTuple):
    """A policy, the measured cut-offs at which it is read (the higher first), and its outcomes."""

    policy: Policy
    read_at: list[int]
    outcomes: list[Outcome]

    @property
    def exact(self) -> bool:
        return self.read_at == [math.ceil(cut_off) for cut_off in self.policy.cut_offs]


def effect(metrics: Json, policy: Policy) -> Effect | None:
    """Read at the nearest rows of the report's cut-off table. None if either has no cut-offs."""
    if not (metrics.get("cutoffs") and policy.cut_offs):
        return None
    rows = [_nearest(metrics["cutoffs"], cut_off) for cut_off in policy.cut_offs]
    (approved, approved_bad), (kept, kept_bad) = _reaching(rows[0]), _reaching(rows[-1])
    bad = metrics["bad_rate"]
    outcomes = [
        _outcome("approve", approved, approved_bad, bad),
        _outcome("refer", kept - approved, kept_bad - approved_bad, bad),
        _outcome("decline", 1 - kept, bad - kept_bad, bad),
    ]
    return Effect(policy, [row["points"] for row in rows], outcomes)


def _nearest(table: list[Json], cut_off: float) -> Json:
    return min(table, key=lambda row: abs(row["points"] - math.ceil(cut_off)))


def _reaching(row: Json) -> tuple[float, float]:
    """The rows that reach a cut-off, and the bad ones among them, both as shares of all rows."""
    return row["approval_rate"], row["approval_rate"] * (row["bad_rate"] or 0)


def _outcome(decision: Decision, share: float, bad: float, all_bad: float) -> Outcome:
    if share < 1e-12:
        return Outcome(decision, 0.0, None, None)
    bad = max(bad, 0.0)
    return Outcome(decision, share, bad / share, bad / all_bad if all_bad else None)
