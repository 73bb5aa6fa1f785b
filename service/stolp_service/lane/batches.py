"""Batches and files. Each is scored and committed by itself, so that no brief request queues behind it."""

import asyncio
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from werkzeug.exceptions import ClientDisconnected

from stolp_service import tables
from stolp_service.api.bodies import MEBIBYTE
from stolp_service.database import Busy
from stolp_service.lane.rounds import Finish
from stolp_service.replies import Request
from stolp_service.scoring import Draft, Outcome, Scorer
from stolp_service.state import State

THREADS = 2
MAX_HELD_BYTES = 64 * MEBIBYTE
LULL_SECONDS = 0.1
LOOP_BATCHES, LOOP_SECONDS = 4, 0.008  # how many may wait for the loop, and how long each may hold it


class Batches:
    """Threads do the work. In a lull of brief requests the loop takes light ones, and spares them the GIL."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._threads = ThreadPoolExecutor(THREADS, "batch")
        self._log_turn = threading.Lock()  # or the threads would pass SQLite's lock between themselves
        self._tasks: set[asyncio.Task[None]] = set()
        self._held_bytes = 0
        self._paces: dict[str | None, float] = {}  # seconds for each byte of the last batch, by `_kind`
        self.brief_at = 0.0  # when the last brief request came, by `time.perf_counter`

    @property
    def is_full(self) -> bool:
        return self._held_bytes > MAX_HELD_BYTES

    def predict(self, request: Request, finish: Finish, abandoned: Callable[[], bool]) -> None:
        """Call `finish` with the reply, once it is in the log, or with the error."""

        async def run() -> None:
            outcome: Outcome
            try:
                outcome = await self._predict(request, abandoned)
            except Exception as error:
                outcome = error
            self._held_bytes -= len(request.body)
            finish(outcome)

        self._held_bytes += len(request.body)
        self._tasks.add(task := asyncio.create_task(run()))
        task.add_done_callback(self._tasks.discard)

    async def _predict(self, request: Request, abandoned: Callable[[], bool]) -> Outcome:
        lull = time.perf_counter() > self.brief_at + LULL_SECONDS and len(self._tasks) <= LOOP_BATCHES
        state = self._scorer.state_at_once() if lull else None
        kind, started = self._kind(state, request), time.thread_time()
        if not kind or self._paces.get(kind, math.inf) * len(request.body) > LOOP_SECONDS:
            return await asyncio.wrap_future(self._threads.submit(self._on_thread, request, kind, abandoned))
        drafts = self._scorer.draft([request], state)
        with suppress(Busy):
            return self._timed(self._scorer.commit(drafts, at_once=True)[0], request, kind, started)
        return await asyncio.wrap_future(self._threads.submit(self._commit, drafts))

    def _on_thread(self, request: Request, kind: str | None, abandoned: Callable[[], bool]) -> Outcome:
        if abandoned():
            return ClientDisconnected("The client left while its request was waiting.")
        started = time.thread_time()
        return self._timed(self._commit(self._scorer.draft([request])), request, kind, started)

    def _commit(self, drafts: list[Draft | Outcome]) -> Outcome:
        with self._log_turn:
            return self._scorer.commit(drafts)[0]

    def _timed(self, outcome: Outcome, request: Request, kind: str | None, started: float) -> Outcome:
        if kind and not isinstance(outcome, Exception):
            self._paces[kind] = (time.thread_time() - started) / len(request.body)
        return outcome

    def _kind(self, state: State | None, request: Request) -> str | None:
        """The version, if the batch's time follows from its size: plain JSON, with no reasons to give."""
        serving = self._scorer.at_hand(state, request) if state else None
        if not serving or serving.policy.cut_offs or request.explain or request.idempotency_key is not None:
            return None
        return serving.version_id if request.form == "json" and tables.is_json(request.body) else None
