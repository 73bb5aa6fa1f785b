"""Scoring, from the bytes of requests to the bytes of their replies, free of any web framework.

Requests in flight together share one look at the state, one pass through each version and one commit of the
log. Each gets a reply or an error of its own.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import structlog
from sqlalchemy.exc import SQLAlchemyError

from stolp_core.errors import refusal
from stolp_core.model import Model
from stolp_core.records import Applicants
from stolp_service import answers, applicants, tables
from stolp_service.answers import Prediction
from stolp_service.database import Database
from stolp_service.decisions import search, storage
from stolp_service.decisions.entries import Entry, applicant_keys
from stolp_service.errors import Conflict, Unavailable
from stolp_service.keys import Caller, Role
from stolp_service.model_cache import ModelCache
from stolp_service.registry import CHAMPION
from stolp_service.state import Serving, State

MAX_EXPLAINED_ROWS = 10_000
MAX_IDEMPOTENCY_KEY = 255
QUICK_ROWS = 16  # any row may need reasons

log = structlog.get_logger(__name__)


class Request(msgspec.Struct, frozen=True, gc=False):
    """Rows to score, as JSON records or a file. `id` is one of `request_ids.new`."""

    id: str
    authorization: str | None
    model: str
    body: bytes
    ref: str = CHAMPION
    media_type: str | None = None
    wants_csv: bool = False
    explain: bool = False
    idempotency_key: str | None = None
    signed_in: Caller | None = None  # a key that the console has checked, in place of `authorization`


class Reply(NamedTuple):
    """A `repeated` reply is that of an earlier request, and has that request's id."""

    request_id: str
    body: bytes
    media_type: str
    version: int
    rows: int
    repeated: bool = False


class Draft(msgspec.Struct, gc=False):
    """A reply that must not leave before its entry is on disk."""

    request: Request
    reply: Reply
    entry: Entry
    applicant_keys: set[int]


class _Admitted(msgspec.Struct, gc=False):
    request: Request
    caller: Caller
    serving: Serving
    model: Model
    rows: Applicants


Outcome = Reply | Exception


class Scorer:
    """One for each process. Any thread may call it."""

    def __init__(self, database: Database, models: ModelCache, *, logged: bool) -> None:
        self._database = database
        self._models = models
        self.logged = logged
        self._state = State(database)

    def predict(self, requests: Sequence[Request]) -> list[Outcome]:
        """The reply or the error for each request, in order."""
        return self.commit(self.draft(requests))

    def state(self) -> State:
        """The state as of now."""
        state = self._state = self._state.refreshed()
        return state

    def state_at_once(self) -> State | None:
        """The same, if it takes no waiting. Only one thread may call it."""
        state = self._state
        return state if state.plainly_stands() else None

    def known(self, authorization: str | None) -> Caller | None:
        """The caller, if its key was good when the state was last looked at."""
        return self._state.known_caller(authorization)

    def is_quick(self, state: State, request: Request) -> bool:
        """Whether drafting takes a moment: a few records, no query, no file and no large model."""
        serving = state.known_serving(request.model, request.ref)
        return (
            serving is not None
            and request.idempotency_key is None
            and not request.wants_csv
            and tables.is_json(request.body)
            and request.body.count(b"{") <= QUICK_ROWS + 1
            and self._models.is_light(serving.version_id)
            and state.known_caller(request.authorization) is not None
        )

    def draft(self, requests: Sequence[Request], state: State | None = None) -> list[Draft | Outcome]:
        """The first step of `predict`: all but the log. A `state` must be newer than the requests."""
        try:
            state = state or self.state()
        except SQLAlchemyError as error:
            return [error] * len(requests)
        results: dict[int, Draft | Outcome] = {}
        groups: dict[object, dict[int, _Admitted]] = defaultdict(dict)
        for place, request in enumerate(requests):
            try:
                one = self._admit(state, request)
            except Exception as error:  # whatever it is, it is this request's alone
                results[place] = error
                continue
            if isinstance(one, Reply):
                results[place] = one
            else:
                detail = request.explain and one.caller.role
                groups[one.serving.version_id, one.serving.policy_number, detail][place] = one
        for group in groups.values():
            try:
                results.update(zip(group, self._answer(list(group.values())), strict=True))
            except Exception as error:
                results.update(dict.fromkeys(group, error))
        return [results[place] for place in range(len(requests))]

    def commit(self, drafts: Sequence[Draft | Outcome], *, at_once: bool = False) -> list[Outcome]:
        """The second step: write the log, in one transaction for any number of calls of `draft`.

        With `at_once`, it raises `Busy` rather than wait.
        """
        additions = [(one.entry, one.applicant_keys) for one in drafts if isinstance(one, Draft)]
        try:
            earlier = storage.append(self._database, additions, at_once) if additions else {}
        except SQLAlchemyError as error:
            # Only the kind is logged: a driver's message about a row may quote it.
            log.error("decision log unwritable", cause=type(getattr(error, "orig", error)).__name__)
            failure = Unavailable(
                "The decision log cannot be written, so no score is given. Try again shortly."
            )
            return [failure if isinstance(one, Draft) else one for one in drafts]
        return [self._release(one, earlier) if isinstance(one, Draft) else one for one in drafts]

    def _admit(self, state: State, request: Request) -> _Admitted | Reply:
        """Check a request and read its rows, unless it has been answered before."""
        caller = request.signed_in or state.caller(request.authorization)  # every role may score
        if request.idempotency_key is not None and (first := self._earlier(request, caller)):
            return self._repeat(request, first)
        serving = state.serving(request.model, request.ref)
        model = self._models.get(serving.version_id)
        if model.positive_class is None and request.ref == CHAMPION and serving.policy.cut_offs:
            raise Conflict(
                "The policy has cut-offs, and the champion has no positive class to apply them to."
            )
        rows = applicants.read(model, request.body, request.media_type)
        if request.explain and len(rows.cells) > MAX_EXPLAINED_ROWS:
            raise refusal(f"At most {MAX_EXPLAINED_ROWS:,} rows are explained in one request.", "explain")
        return _Admitted(request, caller, serving, model, rows)

    def _answer(self, group: list[_Admitted]) -> list[Draft | Reply]:
        """Score requests for the same version, policy and detail as one table."""
        request, caller, serving, model, _ = msgspec.structs.astuple(group[0])
        predictions = answers.answer(
            model,
            np.concatenate([one.rows.cells for one in group]),
            [id for one in group for id in one.rows.ids or ()] or None,
            serving.policy,
            explain=request.explain,
            confidential=caller.role == Role.SCORER,
        )
        results: list[Draft | Reply] = []
        end = 0
        for one in group:
            start, end = end, end + len(one.rows.cells)
            entry = self._entry(one, msgspec.json.encode(predictions[start:end]))
            reply = _reply(one.request, model, entry)
            if self.logged:
                results.append(
                    Draft(one.request, reply, entry, applicant_keys(entry.model, one.rows.ids or ()))
                )
            else:
                results.append(reply)
        return results

    def _entry(self, admitted: _Admitted, predictions: bytes) -> Entry:
        request, caller, serving, _, rows = msgspec.structs.astuple(admitted)
        keyed = request.idempotency_key is not None
        return Entry(
            request_id=request.id,
            model=request.model,
            version=serving.version,
            policy=serving.policy_number,
            author=caller.name,
            author_key_id=caller.key_id,
            explained=request.explain,
            confidential=caller.role == Role.SCORER,
            rows=len(rows.cells),
            idempotency=_idempotency(request, caller) if keyed else None,
            fingerprint=_fingerprint(request) if keyed else None,
            inputs=msgspec.json.encode(rows.values_by_row()) if self.logged else b"",
            answers=predictions,
        )

    def _release(self, draft: Draft, earlier: dict[str, Entry]) -> Outcome:
        """The draft's reply, unless a rival with its idempotency key was stored first."""
        first = earlier.get(draft.request.id)
        try:
            return self._repeat(draft.request, first) if first else draft.reply
        except Exception as error:
            return error

    def _earlier(self, request: Request, caller: Caller) -> Entry | None:
        if not 0 < len(request.idempotency_key or "") <= MAX_IDEMPOTENCY_KEY:
            raise refusal(f"Expected 1 to {MAX_IDEMPOTENCY_KEY} characters.", "Idempotency-Key")
        if not self.logged:
            raise Conflict("An Idempotency-Key needs the decision log, which is switched off.")
        with self._database.read() as session:
            return storage.first_with(session, _idempotency(request, caller))

    def _repeat(self, request: Request, first: Entry) -> Reply:
        if first.erased:
            raise Conflict("Part of the first answer to this Idempotency-Key has been erased. Use a new key.")
        if first.fingerprint != _fingerprint(request):
            raise Conflict("This Idempotency-Key was used with another model, query or body.")
        model = search.model_of(self._database, self._models, first)
        return _reply(request, model, first)._replace(repeated=True)


def _reply(request: Request, model: Model, entry: Entry) -> Reply:
    """The reply is made from the entry, so the log holds exactly what was answered."""
    if request.wants_csv:
        predictions = msgspec.json.decode(entry.answers, type=list[Prediction])
        return Reply(
            entry.request_id, answers.as_csv(model, predictions), "text/csv", entry.version, entry.rows
        )
    document = {
        "model": entry.model,
        "version": entry.version,
        **({"policy": entry.policy} if entry.policy else {}),
        "request_id": entry.request_id,
        "classes": model.classes,
        "predictions": msgspec.Raw(entry.answers),
    }
    return Reply(
        entry.request_id, msgspec.json.encode(document), "application/json", entry.version, entry.rows
    )


def _idempotency(request: Request, caller: Caller) -> bytes:
    return hashlib.sha256(ascii((caller.key_id, request.idempotency_key)).encode()).digest()


def _fingerprint(request: Request) -> bytes:
    return hashlib.sha256(
        ascii((request.model, request.ref, request.explain)).encode() + request.body
    ).digest()
