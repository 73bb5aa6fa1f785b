"""What a column's cells mean: inferred from all of them for a data set, or read as a known type."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from stolp_core import dates
from stolp_core.arrays import Indices, Mask, Vector
from stolp_core.cells import BLANK_WORDS, Lookup, tidy, to_text
from stolp_core.columns import Column
from stolp_core.errors import Fault, InputError, refuse_any
from stolp_core.model import Model
from stolp_core.sheets import Inferred, Sheet, numbers
from stolp_core.table import Numbers, Series, Table, Texts

# With more distinct numbers than this, and few words among them, a column is no list of categories.
MANY_NUMBERS = 20
FEW = 5
FEW_SHARE = 0.05
DATE_SAMPLE = 20
FAULTS_KEPT = 10
SERIAL_DAYS = 36_526, 51_135  # 2000 to 2039, as a spreadsheet counts

_CODE = r"^(?:0[0-9]+|[+-]?[0-9]{16,})$"
_SERIAL_DATES = (
    "The numbers may be dates, as a spreadsheet's count of days. If they are, save them as year-month-day."
)


def infer_table(sheet: Sheet) -> tuple[Inferred, list[Fault]]:
    """Every column with the type that its cells show, and the warnings."""
    mark = numbers.evident_mark(sheet)
    warnings = list(sheet.warnings)
    series, faults = {}, {}
    for name in sheet.names:
        cells = _stripped(sheet.column(name))
        try:
            found = _infer(cells, name, mark, warnings)
        except InputError as error:
            found, faults[name] = _texts(cells), error.faults
            warnings.append(error.faults[0])
        if isinstance(found, Numbers) and _are_serial_dates(found.values):
            warnings.append(Fault(_SERIAL_DATES, name))
        if isinstance(found, Numbers) and sheet.separator is None and cells.dtype == pl.String:
            found = replace(found, quoted=True)
        series[name] = found
    return Inferred(series, faults), warnings


def read_for(sheet: Sheet, model: Model) -> Table:
    """Rows to score, read by the model's column types.

    Columns that the model does not use come back blank: only their names matter, as near misses.
    """
    columns = list(model.columns.all)
    if model.identity:
        columns.append(Column(model.identity.name, "category", coded=model.identity.numeric))
    series = read_columns(sheet, columns)
    blank = Texts(np.full(sheet.rows, -1, dtype=np.int64), ())
    return Table({name: series.get(name, blank) for name in sheet.names})


def read_columns(sheet: Sheet, columns: Sequence[Column]) -> dict[str, Series]:
    """Those of the columns that the sheet has, by its names. No cell's reading depends on another cell."""
    names = Lookup((name, name) for name in sheet.names)
    series = {}
    for column in columns:
        name = names.get(column.name)
        if name and (name == column.name or name not in series):
            series[name] = _read(sheet, name, column)
    return series


def _read(sheet: Sheet, name: str, column: Column) -> Series:
    cells = _stripped(sheet.column(name))
    if column.type == "number":
        cells = numbers.narrowed(cells)
        values, strays = numbers.parse(cells, numbers.usual_mark(sheet))
        refuse_any(numbers.faults(cells, strays, name))
        return Numbers(values)
    texts = _texts(cells)
    if column.type == "date":
        texts, faults = _dates(texts, name, None)
        refuse_any(faults)
    return _plainly(texts, numbers.usual_mark(sheet)) if column.coded and sheet.separator else texts


def _plainly(texts: Texts, mark: str | None) -> Texts:
    """Ids or categories that are numbers, each in one spelling: 12.0, 12,0 and 1.2E+1 are all 12."""
    levels = numbers.narrowed(pl.Series(texts.levels, dtype=pl.String))
    values, _ = numbers.parse(levels, mark)
    other = (np.abs(values) < numbers.LARGEST_EXACT) & ~levels.str.contains("^[0-9]+$").to_numpy()
    spellings = levels.scatter(np.flatnonzero(other), list(map(to_text, values[other].tolist()))).to_list()
    return texts if tuple(spellings) == texts.levels else _recoded(texts.codes, spellings)


def _stripped(cells: pl.Series) -> pl.Series:
    return cells.str.strip_chars() if cells.dtype == pl.String else cells


def _infer(written: pl.Series, name: str, mark: str | None, warnings: list[Fault]) -> Series:
    """The column, or an `InputError` if it is meant as numbers and some cells are none."""
    cells = numbers.narrowed(written)
    values, strays = numbers.parse(cells, mark)
    faults = islice(numbers.faults(cells, strays, name), FAULTS_KEPT)
    if cells.dtype != pl.String:
        refuse_any(faults)
        return Numbers(values)
    counted = np.count_nonzero(~np.isnan(values))
    if not strays.any() and not counted:
        return _texts(written) if (cells != "").any() else Numbers(values)
    figures = _are_figures(cells, strays)
    codes = _codes(cells)
    if codes and figures:
        if _are_slips(cells, values, codes):
            message = "Among amounts, the number has a leading zero or too many digits, as a code would."
            refuse_any(Fault(message, name, position + 1) for position in codes)
        message = "A leading zero, or more digits than a number holds, makes this a column of categories."
        warnings.append(Fault(message, name, codes[0] + 1))
        return _texts(written)
    if not strays.any():
        return Numbers(values)
    errors = numbers.errors(cells)
    if figures or errors.sum() == strays.sum() or (len(codes) <= FEW and _are_dirt(cells, values, strays)):
        refuse_any(faults)
    if errors.any():
        warnings.append(Fault(numbers.ERROR_CELL, name, errors.arg_true()[0] + 1))
    if counted >= strays.sum() or _are_many(values):
        message = (
            f"Text among the numbers makes this a column of categories. Cells with text: {strays.sum()}."
        )
        warnings.append(Fault(message, name, int(strays.argmax()) + 1))
    return _refined(_texts(written), name, warnings)


def _codes(cells: pl.Series) -> list[int]:
    """The positions of cells whose digits a float would not give back: more than `FEW` if there are."""
    matches = cells.str.contains(_CODE)
    if not matches.any():
        return []
    lost = (
        position
        for position, digits in zip(matches.arg_true(), cells.filter(matches), strict=True)
        if digits[0] == "0" or abs(float(digits)) >= numbers.LARGEST_EXACT
    )
    return list(islice(lost, FEW + 1))


def _are_many(values: Vector) -> bool:
    return len(np.unique(values[~np.isnan(values)])) > MANY_NUMBERS


def _are_serial_dates(values: Vector) -> bool:
    """Whether many whole numbers all lie among recent days, and repeat as ids would not."""
    first, last = SERIAL_DAYS
    if not first <= np.fmin.reduce(values) <= np.fmax.reduce(values) <= last:
        return False
    days = values[~np.isnan(values)]
    return not (days % 1).any() and MANY_NUMBERS < len(np.unique(days)) < len(days)


def _are_slips(cells: pl.Series, values: Vector, codes: list[int]) -> bool:
    """Whether the codes are a few faults in a column of amounts, which unlike codes vary in length."""
    return (
        len(codes) <= FEW
        and _are_many(values)
        and cells.filter(~np.isnan(values)).str.len_bytes().n_unique() > 1
    )


def _are_figures(cells: pl.Series, strays: Mask) -> bool:
    """Whether every stray cell is a number to a person. The first one settles it for most columns."""
    if not strays.any():
        return True
    first = cells.slice(int(strays.argmax()), 1)
    return numbers.formatted(first).all() and numbers.formatted(cells.filter(strays)).all()


def _are_dirt(cells: pl.Series, values: Vector, strays: Mask) -> bool:
    """Whether the stray cells are a few faults in a column of amounts."""
    others = cells.filter(strays)
    formatted = numbers.formatted(others)
    if not _are_many(values) and others.filter(formatted).n_unique() <= MANY_NUMBERS:
        return False
    words = others.filter(~formatted)
    return words.n_unique() <= FEW or len(words) <= FEW_SHARE * len(values)


def _texts(cells: pl.Series) -> Texts:
    if cells.dtype != pl.String:
        values, positions = np.unique(cells.to_numpy(), return_inverse=True)
        return _recoded(positions, list(map(to_text, values.tolist())))
    distinct = cells.unique().sort()
    positions = cells.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64)
    written = distinct.to_list()
    spellings = list(map(tidy, written))
    if spellings != written:
        return _recoded(positions, spellings)
    blanks = written[:1].count("")  # the empty text sorts first
    return Texts(positions - blanks, tuple(written[blanks:]))


def _recoded(positions: Indices, spellings: Sequence[str]) -> Texts:
    """The series of `spellings[position]`, in which -1 and the empty text are blanks."""
    levels = tuple(sorted(set(spellings) - {""}))
    code_of = {level: code for code, level in enumerate(levels)}
    codes = np.array([*(code_of.get(spelling, -1) for spelling in spellings), -1], dtype=np.int64)
    return Texts(codes[positions], levels)


def _refined(texts: Texts, name: str, warnings: list[Fault]) -> Texts:
    """The texts as booleans or dates, if they all are."""
    if all(level.lower() in ("false", "true") for level in texts.levels):
        return replace(_recoded(texts.codes, [level.lower() for level in texts.levels]), kind="boolean")
    spaced = texts.levels[:: len(texts.levels) // DATE_SAMPLE + 1]
    sample = [level for level in spaced if level.lower() not in BLANK_WORDS]
    if 2 * sum(map(dates.is_spelled_as_date, sample)) <= len(sample):
        return texts
    found, faults = _dates(texts, name, dates.evident_order(texts.levels))
    if fault := next(faults, None):
        warnings.append(replace(fault, message=f"{fault.message} The column was read as categories."))
        return texts
    return found


def _dates(texts: Texts, name: str, order: dates.Order | None) -> tuple[Texts, Iterator[Fault]]:
    """The texts as dates, and the faults of those that are none."""
    spellings = [""] * len(texts.levels)
    causes = {}
    for code, level in enumerate(texts.levels):
        try:
            if level.lower() not in BLANK_WORDS:
                spellings[code] = dates.to_iso(level, order)
        except ValueError as error:
            causes[code] = str(error)
    failed = np.flatnonzero(np.isin(texts.codes, list(causes)))
    faults = (Fault(causes[texts.codes[position]], name, int(position) + 1) for position in failed)
    return replace(_recoded(texts.codes, spellings), kind="date"), faults
