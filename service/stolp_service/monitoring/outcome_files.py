"""Reading outcomes: two columns, named as in training or else `id` and `outcome`."""

from collections.abc import Iterator

from stolp_core.cells import Cell, Lookup, to_text
from stolp_core.columns import Column
from stolp_core.errors import Fault, refusal, refuse_any
from stolp_core.identity import Identity
from stolp_core.methods.protocol import UNLABELLED
from stolp_core.model import Model
from stolp_core.table import Table
from stolp_service import tables

MAX_ROWS = 1_000_000


def read(model: Model, body: bytes, media_type: str | None) -> tuple[list[tuple[Cell, bool]], int, list[str]]:
    """Each distinct id and whether it went bad; how many outcomes are still blank; and the warnings."""
    assert model.identity
    id_names, outcome_names = (model.identity.name, "id"), (model.target.name or "outcome", "outcome")
    columns = [Column(name, "category", coded=model.identity.numeric) for name in id_names]
    columns += [Column(name, "category", coded=model.target.coded) for name in outcome_names]
    table, warnings = tables.read_some(body, media_type, columns, _check_rows)
    identity = Identity(_name(table, *id_names), model.identity.numeric)
    ids = identity.of_table(table)
    labels = model.target.places_of(table.series[_name(table, *outcome_names)]).tolist()
    outcomes: dict[str, tuple[Cell, bool]] = {}

    def collect() -> Iterator[Fault]:
        for row, (id, label) in enumerate(zip(ids, labels, strict=True), 1):
            outcome = id, label == model.target.positive
            if id is None:
                yield Fault("The id is blank.", identity.name, row)
            elif label != UNLABELLED and outcomes.setdefault(to_text(id), outcome) != outcome:
                yield Fault("An earlier row gives this id another outcome.", identity.name, row)

    refuse_any(collect())
    return list(outcomes.values()), labels.count(UNLABELLED), warnings


def _check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise refusal(f"At most {MAX_ROWS:,} outcomes are taken in one request, blank ones included.")


def _name(table: Table, own: str, usual: str) -> str:
    names = Lookup((name, name) for name in table.series)
    if found := names.get(own) or names.get(usual):
        return found
    raise refusal(f"Expected a column named '{own}' or '{usual}'.", own)
