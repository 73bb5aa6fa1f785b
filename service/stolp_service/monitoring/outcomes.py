"""Outcomes, which arrive by id long after the decisions that they judge.

An applicant counts once for each version that scored them: against its latest decision when the outcome
first arrived. Sending the outcome again changes nothing, and sending another replaces it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from sqlalchemy import insert, select, update

from stolp_core.cells import Cell
from stolp_core.credit import live
from stolp_core.target import Target
from stolp_service import briefs, registry
from stolp_service.database import Database
from stolp_service.decisions import request_ids
from stolp_service.decisions.entries import applicant_key
from stolp_service.errors import Conflict
from stolp_service.model_cache import ModelCache
from stolp_service.monitoring import outcome_files, tallies, traffic
from stolp_service.monitoring.schema import Outcome
from stolp_service.monitoring.tallies import Counts
from stolp_service.schema import Decision, Json, Mention, Version

STEP = 2_000  # outcomes in one query or transaction


class _Match(NamedTuple):
    """A row of the table `outcomes`."""

    applicant: int
    version: int
    request_id: str
    probability: float
    bad: bool  # of the positive class of this version


def report(database: Database, models: ModelCache, name: str, body: bytes, media_type: str | None) -> Json:
    """Store the outcomes in JSON records or a file. Nothing is stored unless every row is sound.

    The champion, or else the latest version, says what the columns and the classes are called.
    """
    registered = registry.get_model(database, name)
    aliases = {alias.name: alias.version for alias in registered.aliases}
    if not (number := aliases.get(registry.CHAMPION, registered.last_version)):
        raise Conflict("The model has no version yet, so it has made no decisions.")
    model = models.get(registry.get_version(database, name, str(number)).id)
    if model.id_column is None or model.positive_class is None:
        raise Conflict("Outcomes need a version that was trained with an `id_column` and a `positive_class`.")
    sent, blank, warnings = outcome_files.read(model, body, media_type)
    ids: dict[int, Cell] = {applicant_key(name, id): id for id, _ in sent}
    bad = dict(zip(ids, (is_bad for _, is_bad in sent), strict=True))
    states: dict[int, str] = {}
    opposed = _opposition(database, name, model.target)
    for matches in _steps(list(_matches(database, name, bad, opposed))):
        for applicant, state in _store(database, name, matches):
            states[applicant] = min(state, states.get(applicant, state))  # corrected, recorded, unchanged
    found = list(states.values())
    return {state: found.count(state) for state in ("recorded", "corrected", "unchanged")} | {
        "blank": blank,
        "not_found": [id for key, id in ids.items() if key not in states],
        **({"warnings": warnings} if warnings else {}),
    }


def known(database: Database, name: str, target: Target, applicants: Sequence[int]) -> dict[int, bool]:
    """Whether each applicant is of this target's positive class, for the keys that have an outcome."""
    query = select(Outcome.applicant, Outcome.version, Outcome.bad)
    opposed = _opposition(database, name, target)
    with database.read() as session:
        return {
            applicant: bad != (version in opposed)
            for keys in _steps(applicants)
            for applicant, version, bad in session.execute(query.where(Outcome.applicant.in_(keys)))
        }


def _opposition(database: Database, name: str, target: Target) -> set[int]:
    """The versions of the same target and classes that take the other class for the positive one.

    A version of another target may call it otherwise, but what is adverse for one is adverse for both.
    """
    assert target.positive is not None
    opposite = target.name, list(target.classes), target.classes[1 - target.positive]
    told = itemgetter("target", "classes", "positive_class")
    with database.read() as session:
        versions = briefs.fetch(session, select(Version).filter_by(model=name))
    return {version.number for version in versions if told(version.details) == opposite}


def _matches(database: Database, name: str, bad: Mapping[int, bool], opposed: set[int]) -> Iterator[_Match]:
    """Each version's latest decision on each applicant. An entry is read once, however many it holds."""
    mentions = select(Mention.applicant, Decision.version, Decision.request_id, Decision.rows).join(
        Decision, Decision.request_id == Mention.request_id
    )
    latest: dict[tuple[int, int], tuple[str, int]] = {}
    with database.read() as session:
        for keys in _steps(list(bad)):
            found = session.execute(mentions.where(Mention.applicant.in_(keys)))
            for applicant, version, request_id, rows in found:
                latest[applicant, version] = max(
                    (request_id, rows), latest.get((applicant, version), ("", 0))
                )
    for entries in traffic.pieces(database, sorted(set(latest.values()))):
        for entry in entries:
            scored = {applicant_key(name, brief.id): brief.probability for brief in entry.briefs()}
            for applicant, probability in scored.items():
                request_id, _ = latest.get((applicant, entry.version), ("", 0))
                if request_id == entry.request_id and probability is not None:
                    own = bad[applicant] != (entry.version in opposed)
                    yield _Match(applicant, entry.version, request_id, probability, own)


def _store(database: Database, name: str, matches: Sequence[_Match]) -> list[tuple[int, str]]:
    """Write outcomes and their tallies together, and say what became of each applicant's."""
    keys = {match.applicant for match in matches}
    mentions = select(Mention.applicant, Mention.request_id).where(Mention.applicant.in_(keys))
    outcomes = select(*(getattr(Outcome, field) for field in _Match._fields))
    changes: dict[str, list[_Match]] = defaultdict(list)
    with tallies.exclusive(database) as session:
        # Held against an erasure, which may also have come since the matches were read.
        logged = set(session.execute(mentions.with_for_update(read=True)).all())
        stored = {
            row[:2]: _Match(*row) for row in session.execute(outcomes.where(Outcome.applicant.in_(keys)))
        }
        for match in matches:
            if earlier := stored.get(match[:2]):
                state = "unchanged" if earlier.bad == match.bad else "corrected"
                changes[state].append(earlier._replace(bad=match.bad))
            elif (match.applicant, match.request_id) in logged:
                changes["recorded"].append(match)
        for state, statement in (("recorded", insert(Outcome)), ("corrected", update(Outcome))):
            if changes[state]:
                session.execute(statement, [match._asdict() for match in changes[state]])
        for (version, day), counts in _differences(changes["recorded"], changes["corrected"]):
            tallies.add(session, name, version, day, counts)
    return [(match.applicant, state) for state, changed in changes.items() for match in changed]


def _differences(
    recorded: list[_Match], corrected: list[_Match]
) -> Iterator[tuple[tuple[int, date], Counts]]:
    """What to add to the tally of each version and day of decision. A correction takes its opposite back."""
    days: dict[tuple[int, date], list[tuple[float, bool, bool]]] = defaultdict(list)
    for is_correction, matches in ((False, recorded), (True, corrected)):
        for match in matches:
            day = request_ids.moment_of(match.request_id).date()
            days[match.version, day].append((match.probability, match.bad, is_correction))
    for key, rows in days.items():
        probability, bad, undone = map(np.array, zip(*rows, strict=True))
        yield (
            key,
            Counts(outcomes=live.tally(probability, bad) - live.tally(probability[undone], ~bad[undone])),
        )


def _steps[Item](items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + STEP] for start in range(0, len(items), STEP))
