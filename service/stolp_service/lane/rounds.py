"""Brief requests, scored on the event loop. Those in flight share the state, a kernel call and a commit."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from stolp_service import inference, tables
from stolp_service.database import Busy
from stolp_service.replies import Request
from stolp_service.scoring import Draft, Outcome, Scorer

BRIEF_BYTES, BRIEF_ROWS = 64 * 2**10, 16  # any row may need reasons
WAITING_THREADS = 4
GATHERING_TURNS = 8  # of the loop, for which a round lets requests that have already arrived join it
SLOW_SECONDS = 0.01  # after two commits in a row that hold the loop so long, a thread does them for a while
SPARING_SECONDS = 2.0

Finish = Callable[[Outcome], None]  # it never raises


def is_brief(request: Request) -> bool:
    """Whether it holds a few rows, and no file."""
    body = request.body
    if len(body) > BRIEF_BYTES:
        return False
    if request.form == "tensors":
        return inference.rows_claimed(body) <= BRIEF_ROWS
    return request.form == "json" and tables.is_json(body) and body.count(b"{") <= BRIEF_ROWS + 1


class Rounds[Item]:
    """Works in rounds. Each takes all the items that came during the one before, and none waits to fill."""

    def __init__(
        self,
        work: Callable[[Sequence[Item], Sequence[Finish]], Awaitable[None]],
        after: Rounds[Any] | None = None,
    ) -> None:
        self._work = work
        self._after = after
        self._joined: list[tuple[Item, Finish]] = []
        self.running: asyncio.Task[None] | None = None

    def join(self, item: Item, finish: Finish) -> None:
        self._joined.append((item, finish))
        self.running = self.running or asyncio.create_task(self._run())

    async def _run(self) -> None:
        while self._joined:
            for _ in range(GATHERING_TURNS):
                if not (self._after and self._after.running):
                    break
                await asyncio.sleep(0)
            (items, finishes), self._joined = zip(*self._joined, strict=True), []
            try:
                await self._work(items, finishes)
            except Exception as error:  # work passes nothing on until all that can fail is done
                for finish in finishes:
                    finish(error)
        self.running = None


class SharedScorer:
    """The steps of `Scorer.predict`, each taken for many requests at once. Threads do whatever may wait."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._drafting = Rounds(self._draft)
        self._drafting_keyed = Rounds(self._draft_on_thread, after=self._drafting)
        self._committing = Rounds(self._commit, after=self._drafting)
        self._alone: set[asyncio.Task[None]] = set()  # the loop keeps no task alive
        self._last_seconds = self._spared_until = 0.0
        # Apart, so that no kind of work queues behind another.
        self._state_thread = ThreadPoolExecutor(1, "state")
        self._log_thread = ThreadPoolExecutor(1, "log")
        self._waiting_threads = ThreadPoolExecutor(WAITING_THREADS, "waiting")

    def predict(self, request: Request, finish: Finish) -> None:
        """Call `finish` with the reply, once it is in the log, or with the error."""
        self._drafting.join(request, finish)

    async def _draft(self, requests: Sequence[Request], finishes: Sequence[Finish]) -> None:
        loop, scorer = asyncio.get_running_loop(), self._scorer
        state = scorer.state_at_once() or await loop.run_in_executor(self._state_thread, scorer.state)
        here, here_finishes = [], []
        for request, finish in zip(requests, finishes, strict=True):
            if not scorer.at_hand(state, request):  # alone, as its model may be slow to load
                self._alone.add(task := loop.create_task(self._draft_on_thread([request], [finish])))
                task.add_done_callback(self._alone.discard)
            elif request.idempotency_key is not None:  # together, to share the query for the keys
                self._drafting_keyed.join(request, finish)
            else:
                here.append(request)
                here_finishes.append(finish)
        self._pass_on(scorer.draft(here, state), here_finishes)

    async def _draft_on_thread(self, requests: Sequence[Request], finishes: Sequence[Finish]) -> None:
        drafted = self._waiting_threads.submit(self._scorer.draft, requests)
        self._pass_on(await asyncio.wrap_future(drafted), finishes)

    async def _commit(self, drafts: Sequence[Draft], finishes: Sequence[Finish]) -> None:
        if (outcomes := self._commit_here(drafts)) is None:
            outcomes = await asyncio.wrap_future(self._log_thread.submit(self._scorer.commit, drafts))
        self._pass_on(outcomes, finishes)

    def _commit_here(self, drafts: Sequence[Draft]) -> list[Outcome] | None:
        """None unless that is quick. A thread would hold SQLite's lock while it waits for the GIL."""
        started, outcomes = time.monotonic(), None
        if started < self._spared_until:
            return None
        with suppress(Busy):
            outcomes = self._scorer.commit(drafts, at_once=True)
        seconds = time.monotonic() - started
        if min(seconds, self._last_seconds) > SLOW_SECONDS:
            self._spared_until = started + seconds + SPARING_SECONDS
        self._last_seconds = seconds
        return outcomes

    def _pass_on(self, results: Iterable[Draft | Outcome], finishes: Sequence[Finish]) -> None:
        for result, finish in zip(results, finishes, strict=True):
            if isinstance(result, Draft):
                self._committing.join(result, finish)
            else:
                finish(result)
