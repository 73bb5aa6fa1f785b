"""How kernels are compiled, cached and loaded.

Every kernel is serial and releases the GIL, so that plain threads spread the work: numba's own thread
pools abort after a fork or under two callers. There is no `fastmath`, which would break NaN checks and let
a row score differently alone and in a batch.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, cast, get_origin, get_type_hints

import numba
import numpy as np
from numba.core import caching
from numba.core.runtime import rtsys
from numba.extending import is_jitted

from stolp_core.arrays import layout

SCORING: list[Any] = []
FITTING: list[Any] = []

_SCALARS = {int: numba.int64, float: numba.float64, bool: numba.boolean}


class _InHome(caching.UserWideCacheLocator):  # type: ignore[misc]
    def ensure_cache_path(self) -> None:
        if not Path(self.get_cache_path()).is_absolute():  # numba would make a folder named `~`
            raise FileNotFoundError
        super().ensure_cache_path()


class _ReadOnly:
    def ensure_cache_path(self) -> None:
        """numba passes over a folder that it cannot write to, however much is cached there."""


class _Places(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _chosen = (caching.UserProvidedCacheLocator, caching.InTreeCacheLocator)
    _locator_classes = (*_chosen, _InHome, *(type(one.__name__, (_ReadOnly, one), {}) for one in _chosen))


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's cache, where a full disk or a file cut short costs only a compilation."""

    _impl_class = _Places

    def _load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            try:
                return super()._load_overload(sig, target_context)
            except EOFError, UnpicklingError:
                self.flush()
        return None

    def _save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super()._save_overload(sig, data)


class _ScoringCache(_Cache):
    """The same, less the setting up of the whole compiler that comes before each read.

    Scoring kernels link only to numba's runtime. After a miss the compiler sets itself up.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


def subroutine[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    """Compile a function that only kernels call."""
    function.__qualname__ += "_" + _fingerprint(function)
    compiler = numba.njit(nogil=True, error_model="numpy", no_cpython_wrapper=True, **options)
    return cast(Function, compiler(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A subroutine that costs less than a call to it would. It may neither make nor return an array.

    It counts no references: numba cannot always prune the counting, which can double the time of a loop.
    """
    return subroutine(function, forceinline=True, _nrt=False)


def fitting_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that training calls. Its annotations are its signature; arrays are C-ordered."""
    return _register(function, FITTING, _Cache)


def scoring_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that a stored model calls. Its annotations are its signature too."""
    return _register(function, SCORING, _ScoringCache)


def load(kernels: list[Any]) -> None:
    """Compile the kernels now, or read them from the cache, and forbid any later compilation."""
    for kernel in filter(is_jitted, kernels):
        hints = get_type_hints(kernel.py_func)
        signature = tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")
        if signature not in kernel.signatures:
            kernel.compile(signature)
        kernel.disable_compile()


def _register[Function: Callable[..., Any]](
    function: Function, kernels: list[Any], cache: type[_Cache]
) -> Function:
    function.__qualname__ += "_" + _fingerprint(function)
    kernel = numba.njit(nogil=True, error_model="numpy")(function)
    if is_jitted(kernel):
        kernel._cache = cache(function)
    kernels.append(kernel)
    return cast(Function, kernel)


def _fingerprint(function: Callable[..., Any]) -> str:
    """A hash of all that gets compiled into a function: its file, its helpers and its constants.

    numba names a cache entry after the function and watches only its own file, so the hash goes in the name.
    """
    digest = hashlib.sha256(Path(function.__code__.co_filename).read_bytes())
    for name, value in function.__globals__.items():
        if is_jitted(value):
            digest.update(value.py_func.__qualname__.encode())
        elif name.isupper() and isinstance(value, int | float | np.number):
            digest.update(repr(value).encode())
    return digest.hexdigest()[:12]


def _numba_type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is np.ndarray:
        dtype, dimensions = layout(hint)
        return numba.types.Array(numba.from_dtype(dtype), dimensions, "C")
    fields = [_numba_type(field) for field in get_type_hints(hint).values()]
    return numba.types.BaseTuple.from_types(fields, hint)
