"""Spreading independent work over the cores, on threads: kernels and BLAS release the GIL."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache

lazy import joblib  # scoring processes never load it

_share: ContextVar[int | None] = ContextVar("share", default=None)


def cores() -> int:
    """How many threads the caller may keep busy: all cores, or its share of them inside `spread`.

    No result may depend on this number.
    """
    return _share.get() or _machine_cores()


def spread[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, in order. A call costs about 10 ms, so give it coarse items."""
    threads = min(cores(), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    share = cores() // threads

    def run(item: Item) -> Result:
        _share.set(share)
        return work(item)

    return list(joblib.Parallel(threads, backend="threading", batch_size=1)(map(joblib.delayed(run), items)))


@cache
def _machine_cores() -> int:
    return int(joblib.cpu_count())
