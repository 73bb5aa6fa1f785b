"""Scoring on an event loop. Requests in flight share a look at the state, a kernel call and a commit.

The loop itself does only what is short and cannot wait. Threads do the rest.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Generic, TypeVar

from stolp_service.keys import Caller
from stolp_service.scoring import Draft, Outcome, Request, Scorer

SMALL_BYTES = 64 * 2**10  # as much of a body as uvicorn takes in unasked
LOOKUP_THREADS = 4
BATCH_THREADS = 2

Item = TypeVar("Item")
Answer = asyncio.Future[Outcome]


class Rounds(Generic[Item]):
    """Works in rounds. Each takes all the items that came during the one before, and none waits to fill."""

    def __init__(self, work: Callable[[list[Item], list[Answer]], Awaitable[None]]) -> None:
        self._work = work
        self._items: list[Item] = []
        self._answers: list[Answer] = []
        self._task: asyncio.Task[None] | None = None

    def join(self, item: Item, answer: Answer) -> None:
        self._items.append(item)
        self._answers.append(answer)
        if self._task is None:
            self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        while self._items:
            items, answers = self._items, self._answers
            self._items, self._answers = [], []
            try:
                await self._work(items, answers)
            except Exception as error:
                for answer in answers:
                    if not answer.done():
                        answer.set_result(error)
        self._task = None


class SharedScorer:
    """The steps of `Scorer.predict`, each taken for many requests at once."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._drafting = Rounds(self._draft)
        self._committing = Rounds(self._commit)
        # Apart, so that no kind of work queues behind another.
        self._state_thread = ThreadPoolExecutor(1, "state")
        self._log_thread = ThreadPoolExecutor(1, "log")
        self._lookup_threads = ThreadPoolExecutor(LOOKUP_THREADS, "lookup")
        self._batch_threads = ThreadPoolExecutor(BATCH_THREADS, "batch")

    def caller(self, authorization: str | None) -> Awaitable[Caller]:
        """The key that an `Authorization` header names, as of now."""
        return asyncio.get_running_loop().run_in_executor(
            self._lookup_threads, lambda: self._scorer.state().caller(authorization)
        )

    def predict(self, request: Request) -> Answer:
        """The reply, once it is in the log, or the error."""
        answer: Answer = asyncio.get_running_loop().create_future()
        self._drafting.join(request, answer)
        return answer

    async def _draft(self, requests: list[Request], answers: list[Answer]) -> None:
        loop, scorer = asyncio.get_running_loop(), self._scorer
        state = scorer.state_at_once() or await loop.run_in_executor(self._state_thread, scorer.state)
        quick, quick_answers = [], []
        for request, answer in zip(requests, answers, strict=True):
            small = len(request.body) <= SMALL_BYTES
            if small and scorer.is_quick(state, request):
                quick.append(request)
                quick_answers.append(answer)
            else:
                threads = self._lookup_threads if small else self._batch_threads
                drafted = loop.run_in_executor(threads, scorer.draft, [request], state)
                drafted.add_done_callback(partial(self._drafted, answer))
        self._pass_on(scorer.draft(quick, state), quick_answers)

    def _drafted(self, answer: Answer, drafted: asyncio.Future[list[Draft | Outcome]]) -> None:
        self._pass_on(drafted.result(), [answer])

    async def _commit(self, drafts: list[Draft], answers: list[Answer]) -> None:
        loop = asyncio.get_running_loop()
        self._pass_on(await loop.run_in_executor(self._log_thread, self._scorer.commit, drafts), answers)

    def _pass_on(self, results: Iterable[Draft | Outcome], answers: list[Answer]) -> None:
        for result, answer in zip(results, answers, strict=True):
            if isinstance(result, Draft):
                self._committing.join(result, answer)
            elif not answer.done():
                answer.set_result(result)
