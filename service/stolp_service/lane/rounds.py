"""Scoring on an event loop. Requests in flight share a look at the state, a kernel call and a commit.

The loop itself does only what is short. Threads do the rest.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Generic, TypeVar

from stolp_service.database import Busy
from stolp_service.replies import Request
from stolp_service.scoring import Draft, Outcome, Scorer
from stolp_service.state import State

SMALL_BYTES = 64 * 2**10
LOOKUP_THREADS = 4
BATCH_THREADS = 2
GATHERING_TURNS = 8  # of the loop, for which a commit lets requests that have already arrived join it
BATCH_SECONDS = 0.008  # of batches that the loop scores in a round, which spares them the fight for the GIL
LULL_SECONDS = 0.1  # it does so only when no small request has come for this long
LOOP_BYTES, LOOP_IDS = 2**20, 256  # the most that the loop commits itself
SLOW_SECONDS = 0.01  # after two commits in a row that hold the loop so long, a thread does them for a while
SPARING_SECONDS = 2.0

Item = TypeVar("Item")
Finish = Callable[[Outcome], None]


class Rounds(Generic[Item]):
    """Works in rounds. Each takes all the items that came during the one before, and none waits to fill."""

    def __init__(
        self, work: Callable[[list[Item], list[Finish]], Awaitable[None]], after: "Rounds[Any] | None" = None
    ) -> None:
        self._work = work
        self._after = after
        self._items: list[Item] = []
        self._finishes: list[Finish] = []
        self._task: asyncio.Task[None] | None = None

    def join(self, item: Item, finish: Finish) -> None:
        self._items.append(item)
        self._finishes.append(finish)
        if self._task is None:
            self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        while self._items:
            for _ in range(GATHERING_TURNS):
                if not (self._after and self._after._task):
                    break
                await asyncio.sleep(0)
            items, finishes = self._items, self._finishes
            self._items, self._finishes = [], []
            try:
                await self._work(items, finishes)
            except Exception as error:
                for finish in finishes:
                    finish(error)
        self._task = None


class SharedScorer:
    """The steps of `Scorer.predict`, each taken for many requests at once."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._drafting = Rounds(self._draft)
        self._drafting_keyed = Rounds(self._draft_keyed, after=self._drafting)
        self._committing = Rounds(self._commit, after=self._drafting)
        self._small_at = self._last_seconds = self._spared_until = 0.0
        # Apart, so that no kind of work queues behind another.
        self._state_thread = ThreadPoolExecutor(1, "state")
        self._log_thread = ThreadPoolExecutor(1, "log")
        self._lookup_threads = ThreadPoolExecutor(LOOKUP_THREADS, "lookup")
        self._batch_threads = ThreadPoolExecutor(BATCH_THREADS, "batch")

    def predict(self, request: Request, finish: Finish) -> None:
        """Call `finish` with the reply, once it is in the log, or with the error."""
        self._drafting.join(request, finish)

    async def _draft(self, requests: list[Request], finishes: list[Finish]) -> None:
        loop, scorer = asyncio.get_running_loop(), self._scorer
        state = scorer.state_at_once() or await loop.run_in_executor(self._state_thread, scorer.state)
        quick, quick_finishes, now = [], [], time.monotonic()
        batch_seconds = BATCH_SECONDS if now > self._small_at + LULL_SECONDS else 0.0
        for request, finish in zip(requests, finishes, strict=True):
            if len(request.body) > SMALL_BYTES or not scorer.is_quick(state, request):
                batch_seconds -= self._draft_batch(request, finish, state, batch_seconds)
                continue
            self._small_at = now
            if request.idempotency_key is None:
                quick.append(request)
                quick_finishes.append(finish)
            else:
                self._drafting_keyed.join(request, finish)
        self._pass_on(scorer.draft(quick, state), quick_finishes)

    def _draft_batch(self, request: Request, finish: Finish, state: State, allowed: float) -> float:
        """On the loop if it should take less than `allowed`. Returns the loop's seconds that it used."""
        if (seconds := self._scorer.expected_seconds(state, request)) < allowed:
            self._pass_on(self._scorer.draft_batch(request, state), [finish])
            return seconds
        threads = self._lookup_threads if len(request.body) <= SMALL_BYTES else self._batch_threads
        drafted = asyncio.wrap_future(threads.submit(self._scorer.draft_batch, request, state))
        drafted.add_done_callback(lambda _: self._pass_on(drafted.result(), [finish]))
        return 0.0

    async def _draft_keyed(self, requests: list[Request], finishes: list[Finish]) -> None:
        """Requests with idempotency keys share the query for them, which may have to wait."""
        loop = asyncio.get_running_loop()
        self._pass_on(
            await loop.run_in_executor(self._lookup_threads, self._scorer.draft, requests), finishes
        )

    async def _commit(self, drafts: list[Draft], finishes: list[Finish]) -> None:
        loop, commit = asyncio.get_running_loop(), self._scorer.commit
        if (outcomes := self._commit_here(drafts)) is None:
            outcomes = await loop.run_in_executor(self._log_thread, commit, drafts)
        self._pass_on(outcomes, finishes)

    def _commit_here(self, drafts: list[Draft]) -> list[Outcome] | None:
        """A small commit, if it is quick. A thread would hold SQLite's lock while it waits for the GIL."""
        started, outcomes = time.monotonic(), None
        size = sum(len(draft.entry.inputs) + len(draft.entry.answers) for draft in drafts)
        ids = sum(len(draft.applicant_keys) for draft in drafts)
        if started < self._spared_until or size > LOOP_BYTES or ids > LOOP_IDS:
            return None
        with suppress(Busy):
            outcomes = self._scorer.commit(drafts, at_once=True)
        seconds = time.monotonic() - started
        if min(seconds, self._last_seconds) > SLOW_SECONDS:
            self._spared_until = started + seconds + SPARING_SECONDS
        self._last_seconds = seconds
        return outcomes

    def _pass_on(self, results: Iterable[Draft | Outcome], finishes: list[Finish]) -> None:
        for result, finish in zip(results, finishes, strict=True):
            if isinstance(result, Draft):
                self._committing.join(result, finish)
            else:
                finish(result)
