"""The one error that the core raises for input it cannot use."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

MAX_FAULTS = 50


@dataclass(frozen=True)
class Fault:
    """What is wrong and where. Rows count from 1; a message never repeats a cell's value."""

    message: str
    field: str | None = None
    row: int | None = None

    def __str__(self) -> str:
        place = [f"row {self.row}"] if self.row else []
        place += [self.field] if self.field else []
        return f"{', '.join(place)}: {self.message}" if place else self.message


class InputError(ValueError):
    """A table, a request or a model file is unusable, for the listed `faults`."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        more = f" (and {len(self.faults) - 1} more)" if len(self.faults) > 1 else ""
        return f"{self.faults[0]}{more}"


def refusal(message: str, field: str | None = None, row: int | None = None) -> InputError:
    """The error for a single fault."""
    return InputError(Fault(message, field, row))


def refuse_any(faults: Iterable[Fault]) -> None:
    """Raise the first `MAX_FAULTS` of the faults, if there are any."""
    if found := list(islice(faults, MAX_FAULTS)):
        raise InputError(*found)


@contextmanager
def rows_after(start: int) -> Iterator[None]:
    """Number the faults of a slice of rows as the whole table does."""
    try:
        yield
    except InputError as error:
        faults = (replace(fault, row=fault.row and fault.row + start) for fault in error.faults)
        raise InputError(*faults) from None


def require(condition: object, what: str) -> None:
    """Refuse a stored model whose `what` is inconsistent. Kernels check no bounds, so this comes first."""
    if not condition:
        raise refusal(f"The model file is damaged: its {what} are inconsistent.")
