"""A method's parameters, declared once: validation and the API description derive from these fields."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_type_hints

from stolp_core.errors import Fault, refuse_any

ScaleName = Literal["raw", "range", "standard", "rank", "evidence", "blend"]


def param[Default](default: Default, doc: str, *, within: tuple[float, float] | None = None) -> Default:
    """Declare a parameter. Numbers state their inclusive limits; choices are a `Literal` annotation."""
    return field(default=default, metadata={"doc": doc, "within": within})


@dataclass(frozen=True)
class Declared:
    """One parameter as data. With a default of None, the method chooses the value."""

    name: str
    type: type[bool | int | float | str]
    default: Any
    doc: str
    choices: tuple[str, ...]
    within: tuple[float, float] | None

    def objection(self, value: object) -> str | None:
        """Why the value is not allowed, or None."""
        if value is None and self.default is None:
            return None
        if self.choices:
            return None if value in self.choices else f"Must be one of: {', '.join(self.choices)}."
        if self.within is None:
            return None if isinstance(value, bool) else "Must be true or false."
        low, high = self.within
        kind, noun = (Integral, "a whole number") if self.type is int else (Real, "a number")
        if isinstance(value, kind) and not isinstance(value, bool) and low <= float(value) <= high:
            return None
        return f"Must be {noun} from {low:g} to {high:g}."


@dataclass(frozen=True, kw_only=True)
class Params:
    """What every method takes."""

    variant: Literal["robust", "published"] = param(
        "robust", "`published` follows the paper; `robust` is our extension, made to rank well."
    )
    scale: ScaleName | None = param(  # noqa: RUF009  (it returns a field)
        None, "How columns become coordinates. By default `robust` chooses, and `published` takes `range`."
    )

    def __post_init__(self) -> None:
        refuse_any(self.faults())

    def faults(self) -> Iterator[Fault]:
        """What is wrong with the values. A method adds the rules that span several parameters."""
        for one in declared(type(self)):
            if objection := one.objection(getattr(self, one.name)):
                yield Fault(objection, f"params.{one.name}")


def declared(params: type[Params]) -> tuple[Declared, ...]:
    """The parameters of a `Params` class."""
    hints = get_type_hints(params)
    found = []
    for one in fields(params):
        hint = hints[one.name]
        if isinstance(hint, UnionType):
            hint = next(option for option in get_args(hint) if option is not NoneType)
        choices = get_args(hint)
        kind = str if choices else hint
        found.append(Declared(one.name, kind, one.default, choices=choices, **one.metadata))
    return tuple(found)
