"""What each column of a table is for: as the user said, and otherwise as we guess."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from stolp_core.cells import Label, Lookup, tidy, to_text
from stolp_core.columns import Column, Columns, near_miss
from stolp_core.errors import Fault, refusal, refuse_any
from stolp_core.table import Numbers, Series, Table, Texts

MAX_LEVELS = 10_000
MAX_SPECIAL_VALUES = 50

_SINGLE_ROLES = ("target", "id_column", "weight_column", "membership_column", "time_column")
_ROWS_TO_JUDGE = 20  # with fewer, any column may be all distinct by chance
_named_like_id = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|guid|key|no|nr|index)(?:$|[\W_]))|[a-z]I[Dd]$").search


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Columns by name. Without `features`, every column that has no other role and looks useful is one."""

    target: str | None = None
    positive_class: Label | None = None
    features: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    special_values: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    id_column: str | None = None
    weight_column: str | None = None
    membership_column: str | None = None
    time_column: str | None = None
    protected: tuple[str, ...] = ()

    def resolve(self, table: Table) -> Roles:
        """The same roles under the table's own spellings."""
        names = Lookup((name, name) for name in table.series)
        faults = []

        def find(name: str, role: str) -> str:
            found = names.get(tidy(name))
            if found is None:
                faults.append(
                    Fault(f"The table has no column '{name}'.{near_miss(name, table.series)}", role)
                )
            return found or name

        def find_all(role: str) -> tuple[str, ...]:
            return tuple(dict.fromkeys(find(name, role) for name in getattr(self, role)))

        resolved = replace(
            self,
            features=None if self.features is None else find_all("features"),
            ignore=find_all("ignore"),
            categorical=find_all("categorical"),
            protected=find_all("protected"),
            special_values={
                find(name, "special_values"): codes for name, codes in self.special_values.items()
            },
            **{role: find(name, role) for role, name in self._singles().items()},
        )
        refuse_any(faults)
        refuse_any(resolved._clashes())
        return resolved

    def reserved(self) -> dict[str, str]:
        """The columns that cannot be features, each with its role."""
        lists = dict.fromkeys(self.ignore, "ignore") | dict.fromkeys(self.protected, "protected")
        return lists | {name: role for role, name in self._singles().items()}

    def reads(self, name: str) -> bool:
        """Whether training needs a column as its type says: spoiled amounts must not pass as categories."""
        if name in self.categorical:
            return False
        if role := self.reserved().get(name):
            return role not in ("ignore", "protected", "id_column")
        return self.features is None or name in self.features

    def _singles(self) -> dict[str, str]:
        return {role: name for role in _SINGLE_ROLES if (name := getattr(self, role)) is not None}

    def _clashes(self) -> Iterator[Fault]:
        for role, name in self._singles().items():
            if role != "target" and name == self.target:
                yield Fault(f"'{name}' is already the target.", role)
        reserved = self.reserved()
        for name in self.features or ():
            if name in reserved:
                yield Fault(f"'{name}' cannot be a feature: it is named in `{reserved[name]}`.", "features")


def choose_features(table: Table, roles: Roles) -> tuple[Columns, list[str]]:
    """The feature columns under resolved roles, and the warnings about them."""
    warnings = []
    names = roles.features
    if names is None:
        reserved = roles.reserved()
        objections = {
            name: _objection(name, series, name in roles.categorical)
            for name, series in table.series.items()
            if name not in reserved
        }
        names = tuple(name for name, objection in objections.items() if not objection)
        warnings += [
            f"'{name}' is left out: {objection}. To use it, name it in `features`."
            for name, objection in objections.items()
            if objection
        ]
    if not names:
        raise refusal(" ".join(["No column is left to learn from.", *warnings[:5]]), "features")
    columns = tuple(_column(name, table.series[name], roles) for name in names)
    for column in columns:
        warnings += case_warnings(column.name, column.levels)
    return Columns(columns), warnings


def case_warnings(name: str, levels: tuple[str, ...]) -> list[str]:
    """A warning if some levels differ only in letter case."""
    alike = sum(count for count in Counter(level.casefold() for level in levels).values() if count > 1)
    return [f"'{name}' has {alike} values that differ only in letter case; they stay apart."] if alike else []


def _objection(name: str, series: Series, categorical: bool) -> str | None:
    """Why a column is plainly no feature, or None."""
    filled = len(series) - int(series.blanks.sum())
    if filled == 0:
        return "it is blank"
    if isinstance(series, Numbers):
        if filled == len(series) and series.values.min() == series.values.max():
            return "it is constant"
        return "it looks like an identifier" if not categorical and _is_serial(name, series) else None
    if filled == len(series) and series.distinct == 1:
        return "it is constant"
    if categorical:
        return None
    if series.kind == "date":
        return "it is a date"
    if (
        series.distinct > MAX_LEVELS
        or series.distinct >= max(_ROWS_TO_JUDGE, 0.6 * filled)
        or _is_prose(series)
    ):
        return "it looks like an identifier or free text"
    return None


def _is_serial(name: str, series: Numbers) -> bool:
    """Whole numbers that count the rows off, or that seldom repeat and bear an identifier's name."""
    values = series.values[~series.blanks]
    if len(values) < _ROWS_TO_JUDGE or (values != np.rint(values)).any():
        return False
    if _named_like_id(name):
        return series.distinct > 0.8 * len(values)
    return bool(len(values) - 1 <= np.ptp(values) < 2 * len(values)) and series.distinct == len(values)


def _is_prose(series: Texts) -> bool:
    words = sum(level.count(" ") + 1 for level in series.levels)
    return series.distinct > 100 and words > 6 * series.distinct


def _column(name: str, series: Series, roles: Roles) -> Column:
    special = tuple(dict.fromkeys(map(float, roles.special_values.get(name, ()))))
    if len(special) > MAX_SPECIAL_VALUES or not np.isfinite(special).all():
        raise refusal(
            f"'{name}' may have up to {MAX_SPECIAL_VALUES} finite special values.", "special_values"
        )
    if name not in roles.categorical:
        if isinstance(series, Numbers):
            return Column(name, "number", special_values=special)
        if special:
            raise refusal(f"'{name}' does not hold numbers, so it has no special values.", "special_values")
        if series.kind == "date":
            return Column(name, "date")
    if series.distinct > MAX_LEVELS:
        raise refusal(f"A category may have {MAX_LEVELS:,} levels, and this has {series.distinct:,}.", name)
    if isinstance(series, Texts):
        return Column(name, "category", series.levels)
    numbers = np.unique(series.values[~series.blanks]).tolist()
    return Column(name, "category", tuple(map(to_text, numbers)), coded=True)
