"""Scoring, from the bytes of requests to the bytes of their replies, free of any web framework.

Requests in flight together share one look at the state, one pass through each version and one commit of the
log. Each gets a reply or an error of its own.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import msgspec
import numpy as np
import structlog
from sqlalchemy.exc import SQLAlchemyError

from stolp_core.errors import refusal
from stolp_core.model import Model
from stolp_core.records import Applicants
from stolp_service import answers, applicants, batch_limits, inference, policies, replies
from stolp_service.database import Database
from stolp_service.decisions import search, storage
from stolp_service.decisions.entries import Entry, applicant_keys
from stolp_service.errors import Conflict, Unauthenticated, Unavailable
from stolp_service.keys import Caller, Role
from stolp_service.model_cache import ModelCache
from stolp_service.registry import CHAMPION
from stolp_service.replies import Reply, Request
from stolp_service.state import Serving, State

MAX_IDEMPOTENCY_KEY = 255

log = structlog.get_logger(__name__)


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
    tensors: replies.Tensors | None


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

    def at_hand(self, state: State, request: Request) -> Serving | None:
        """What will answer, if it and the caller need no query and its model is held and light."""
        serving = state.known_serving(request.model, request.ref)
        known = serving and state.known_caller(request.authorization)
        return serving if serving and known and self._models.is_light(serving.version_id) else None

    def draft(self, requests: Sequence[Request], state: State | None = None) -> list[Draft | Outcome]:
        """The first step of `predict`: all but the log. It never raises.

        A `state` must be newer than the requests.
        """
        try:
            state = state or self.state()
            earlier = self._earlier(state, requests)
        except Exception as error:
            return [error] * len(requests)
        results: dict[int, Draft | Outcome] = {}
        groups: dict[object, dict[int, _Admitted]] = defaultdict(dict)
        for place, request in enumerate(requests):
            try:
                one = self._admit(state, request, earlier)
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

    def _admit(self, state: State, request: Request, earlier: dict[bytes | None, Entry]) -> _Admitted | Reply:
        """Check a request and read its rows, unless it has been answered before."""
        caller = _caller(state, request)
        if request.idempotency_key is not None:
            if not 0 < len(request.idempotency_key) <= MAX_IDEMPOTENCY_KEY:
                raise refusal(f"Expected 1 to {MAX_IDEMPOTENCY_KEY} characters.", "Idempotency-Key")
            if not self.logged:
                raise Conflict("An Idempotency-Key needs the decision log, which is switched off.")
            if first := earlier.get(_idempotency(request, caller)):
                return self._repeat(request, first)
        serving = state.serving(request.model, request.ref)
        model = self._models.get(serving.version_id)
        if model.positive_class is None and request.ref == CHAMPION and serving.policy.cut_offs:
            raise Conflict(
                "The policy has cut-offs, and the champion has no positive class to apply them to."
            )
        tensors = replies.tensors_of(request, model, serving.policy)
        body = inference.records(model, tensors.asked.inputs) if tensors else request.body
        rows = applicants.read(model, body, request.media_type)
        if len(rows.cells) > batch_limits.ALWAYS_TAKEN:
            batch_limits.check(model, len(rows.cells), explain=request.explain)
        return _Admitted(request, caller, serving, model, rows, tensors)

    def _answer(self, group: list[_Admitted]) -> list[Draft | Outcome]:
        """Score requests for the same version, policy and detail as one table."""
        first = group[0]
        predictions = answers.answer(
            first.model,
            np.concatenate([one.rows.cells for one in group]) if group[1:] else first.rows.cells,
            [id for one in group for id in one.rows.ids or ()] or None,
            first.serving.policy,
            explain=first.request.explain,
            confidential=first.caller.role == Role.SCORER,
        )
        results: list[Draft | Outcome] = []
        end = 0
        for one in group:
            start, end = end, end + len(one.rows.cells)
            try:
                results.append(self._draft(one, predictions[start:end]))
            except Exception as error:
                results.append(error)
        return results

    def _draft(self, admitted: _Admitted, predictions: list[answers.Prediction]) -> Draft | Reply:
        request, caller, rows = admitted.request, admitted.caller, admitted.rows
        keyed = request.idempotency_key is not None
        entry = Entry(
            request_id=request.id,
            model=request.model,
            version=admitted.serving.version,
            policy=admitted.serving.policy_number,
            author=caller.name,
            author_key_id=caller.key_id,
            explained=request.explain,
            confidential=caller.role == Role.SCORER,
            rows=len(predictions),
            inputs=msgspec.json.encode(rows.values_by_row()) if self.logged else b"",
            answers=msgspec.json.encode(predictions),
            idempotency=_idempotency(request, caller) if keyed else None,
            fingerprint=_fingerprint(request) if keyed else None,
        )
        reply = replies.reply(request, admitted.model, entry, admitted.tensors, rows.warnings)
        if not self.logged:
            return reply
        return Draft(request, reply, entry, applicant_keys(request.model, rows.ids) if rows.ids else set())

    def _release(self, draft: Draft, earlier: dict[str, Entry]) -> Outcome:
        """The draft's reply, unless a rival with its idempotency key was stored first."""
        first = earlier.get(draft.request.id)
        try:
            return self._repeat(draft.request, first) if first else draft.reply
        except Exception as error:
            return error

    def _earlier(self, state: State, requests: Sequence[Request]) -> dict[bytes | None, Entry]:
        """The entries that hold these requests' idempotency keys. `_admit` refuses an unknown caller."""
        keys = []
        for request in requests:
            if request.idempotency_key is not None and self.logged:
                with suppress(Unauthenticated):
                    keys.append(_idempotency(request, _caller(state, request)))
        if not keys:
            return {}
        with self._database.engine.connect() as connection:
            return storage.first_with(connection, keys)

    def _repeat(self, request: Request, first: Entry) -> Reply:
        if first.erased:
            raise Conflict("Part of the first answer to this Idempotency-Key has been erased. Use a new key.")
        if first.fingerprint != _fingerprint(request):
            raise Conflict("This Idempotency-Key was used with another model, query or body.")
        model = search.model_of(self._database, self._models, first)
        tensors = replies.tensors_of(
            request, model, policies.numbered(self._database, first.model, first.policy)
        )
        warnings = () if tensors else applicants.warnings(model, request.body, request.media_type)
        return msgspec.structs.replace(replies.reply(request, model, first, tensors, warnings), repeated=True)


def _caller(state: State, request: Request) -> Caller:
    return request.signed_in or state.caller(request.authorization)  # every role may score


def _idempotency(request: Request, caller: Caller) -> bytes:
    return hashlib.sha256(ascii((caller.key_id, request.idempotency_key)).encode()).digest()


def _fingerprint(request: Request) -> bytes:
    return hashlib.sha256(
        ascii((request.model, request.ref, request.explain)).encode() + request.body
    ).digest()
